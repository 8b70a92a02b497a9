"""What is counted of one URL. The meanings are those of `rorqual stats`."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from rorqual.model.records import UNLINKED, Capture, Entry
from rorqual.model.request_key import address_of
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy.history import is_conclusive
from rorqual.policy.kinds import kind_of_answer
from rorqual.policy.urls import host_of
from rorqual.views.pages.guesses import has_counted_result
from rorqual.views.pages.history import History, Viewpoint, last_answer

SIZES = ("0-1kB", "1-3kB", "3-10kB", "10-30kB", "30-100kB", "100-300kB", "300kB-1MB", "1-3MB", "3MB+")
SPEEDS = ("0-10ms", "10-30ms", "30-100ms", "100-300ms", "300ms-1s", "1-3s", "3-10s", "10s+")
FACETS = ("result", "kind", "type", "depth", "size", "language", "speed")
NO_PAGE = "none"  # The change of a visit that failed, or found no page then or before.

_SIZE_BOUNDS = (1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6, 3e6)
_SPEED_BOUNDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)


class CountedFacts(NamedTuple):
    """A facet is None where the URL does not count in it."""

    capture: int  # The latest.
    site: str
    role: str
    bytes: int
    result: str
    is_result_counted: bool
    kind: str | None
    type: str | None
    depth: str | None
    size: str | None
    language: str | None
    speed: str | None
    # The table of URLs sorts and searches by these.
    distance: int
    content_type: str | None
    length: int | None
    elapsed: float | None
    time: float
    words: str

    def counted(self) -> Iterator[tuple[str, str]]:
        for facet in FACETS:
            if (value := getattr(self, facet)) is not None and (facet != "result" or self.is_result_counted):
                yield facet, value
        if self.role != Role.OUTSIDE:
            yield "tried", "urls"
        if self.kind == "page":
            yield "site", self.site


class CountedVisit(NamedTuple):
    run: int
    change: str
    captures: int


def facts_of(entry: Entry, history: History) -> CountedFacts:
    last = last_answer(history)
    kind = kind_after(entry, last)
    has_body = kind not in (None, "redirect", "outside")
    is_timed = last.status and not entry.is_outside
    is_page = kind == "page"
    return CountedFacts(
        history[0].id,
        host_of(entry.url),
        str(entry.shown_role),
        bytes=(last.size or 0) if has_body else 0,
        result=result_of(last),
        is_result_counted=has_counted_result(entry, last),
        kind=kind,
        type=(last.content_type or "unknown") if has_body else None,
        depth=depth_name(entry.depth) if is_page else None,
        size=SIZES[bisect_right(_SIZE_BOUNDS, last.size or 0)] if is_page else None,
        language=(last.language or "unknown").lower() if is_page else None,
        speed=SPEEDS[bisect_right(_SPEED_BOUNDS, last.elapsed)] if is_timed and last.elapsed is not None else None,
        distance=min(entry.depth, UNLINKED),
        content_type=last.content_type,
        length=last.size,
        elapsed=last.elapsed,
        time=last.time,
        words=f"{unquote(address_of(entry.url))}\n{last.title or ''}".casefold(),
    )


def kind_after(entry: Entry, last: Capture) -> str | None:
    if entry.is_outside:
        return "outside"
    return kind_of_answer(entry.role, last)


def result_of(last: Capture) -> str:
    return str(last.status) if is_conclusive(last) or last.outcome == "fetched" else last.outcome


def depth_name(depth: int) -> str:
    return "unlinked" if depth >= UNLINKED else str(depth)


def visits_of(entry: Entry, history: History) -> list[CountedVisit]:
    if entry.shown_role not in (*DOCUMENTS, Role.ASSET):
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
