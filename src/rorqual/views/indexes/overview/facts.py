"""What is counted of one URL. The meanings are those of `rorqual stats`."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rorqual.model.records import UNLINKED, Entry
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy.history import is_conclusive, is_present
from rorqual.policy.urls import host_of
from rorqual.views.pages.history import History, Viewpoint

SIZES = ("0-1kB", "1-3kB", "3-10kB", "10-30kB", "30-100kB", "100-300kB", "300kB-1MB", "1-3MB", "3MB+")
SPEEDS = ("0-10ms", "10-30ms", "30-100ms", "100-300ms", "300ms-1s", "1-3s", "3-10s", "10s+")
FACETS = ("result", "kind", "type", "depth", "size", "language", "speed")
NO_PAGE = "none"  # The change of a visit that failed, or found no page then or before.

_SIZE_BOUNDS = (1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6, 3e6)
_SPEED_BOUNDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)


class CountedFacts(NamedTuple):
    """A facet is None where the URL does not count in it."""

    capture: int
    site: str
    role: str
    outcome: str
    status: int | None
    bytes: int
    result: str
    kind: str | None
    type: str | None
    depth: str | None
    size: str | None
    language: str | None
    speed: str | None

    def counted(self) -> Iterator[tuple[str, str]]:
        yield from ((facet, value) for facet in FACETS if (value := getattr(self, facet)) is not None)
        if self.kind == "page":
            yield "site", self.site


class CountedVisit(NamedTuple):
    run: int
    change: str
    captures: int


def facts_of(entry: Entry, history: History) -> CountedFacts:
    number, _, last = next((each for each in history if is_conclusive(each.capture)), history[0])
    is_redirect = is_present(last) and (last.status or 0) >= 300
    has_body = is_present(last) and not is_redirect
    is_page = has_body and entry.role in DOCUMENTS
    kind = None
    if is_redirect:
        kind = "redirect"
    elif has_body:
        kind = "page" if is_page else str(entry.role)
    return CountedFacts(
        number,
        host_of(entry.url),
        str(entry.role),
        last.outcome,
        last.status,
        bytes=(last.size or 0) if has_body else 0,
        result=str(last.status) if is_conclusive(last) or last.outcome == "fetched" else last.outcome,
        kind=kind,
        type=(last.content_type or "unknown") if has_body else None,
        depth=depth_name(entry.depth) if is_page else None,
        size=SIZES[bisect_right(_SIZE_BOUNDS, last.size or 0)] if is_page else None,
        language=(last.language or "unknown").lower() if is_page else None,
        speed=SPEEDS[bisect_right(_SPEED_BOUNDS, last.elapsed)] if last.status and last.elapsed is not None else None,
    )


def depth_name(depth: int) -> str:
    return "unlinked" if depth >= UNLINKED else str(depth)


def visits_of(entry: Entry, history: History) -> list[CountedVisit]:
    if entry.role not in (*DOCUMENTS, Role.ASSET):
        return []
    newest = {each.run: index for index, each in reversed(list(enumerate(history)))}
    visits = []
    for run, captures in Counter(each.run for each in history).items():
        version = Viewpoint(run=run).version(_enough(history, newest[run]))
        visits.append(CountedVisit(run, (version and version.change) or NO_PAGE, captures))
    return visits


def _enough(history: History, start: int) -> History:
    """From `start` back to the second answer, which keeps a long history from taking quadratic time."""
    answers = 0
    for end in range(start, len(history)):
        answers += is_conclusive(history[end].capture)
        if answers == 2:
            break
    return history[start : end + 1]
