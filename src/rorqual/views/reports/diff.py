"""What changed between two runs or moments."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import date
from typing import NamedTuple

from rorqual.model.errors import UsageError
from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.request_key import url_of
from rorqual.model.units import format_moment, parse_moment
from rorqual.model.vocabulary import DOCUMENTS, LinkKind, Role
from rorqual.policy.history import change_of, is_present
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.indexes.changes import Changes
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.pages.history import History, histories
from rorqual.views.pages.page import Source
from rorqual.views.pages.periods import Edge, Periods, Point, variant_histories
from rorqual.views.reports.text_diff import text_diff
from rorqual.views.reports.visits import never_visited

PAGE_CHANGES = ("added", "changed", "gone")
LINK_CHANGES = ("gained", "lost")

When = str | date | int


class Difference(NamedTuple):
    change: str
    url: str
    target: str | None = None  # This and `kind` are a link's.
    kind: str | None = None
    old_status: int | None = None
    new_status: int | None = None


class Diff:
    """Iterate over it for the differences: each page's own, and then those of its links."""

    def __init__(
        self,
        source: Source,
        follower: Follower,
        before: When | None,
        after: When | None,
        known_as: Callable[[str], str],
        *,
        exact: bool,
    ) -> None:
        self._source = source
        self._follower = follower
        self._known_as = known_as
        self._is_exact = exact
        run = source.catalog.runs.last()
        last = run.id if run else 0
        if before is None:
            later = last if after is None else _point(after, last).run
            if later == math.inf:
                raise UsageError("A moment needs another to be compared with; name the earlier one too.")
            if later < 2:
                raise UsageError("There are not two runs to compare yet; `rorqual recrawl --all` makes another.")
            before = int(later) - 1
        self._before = _point(before, last)
        self._after = _point(last if after is None else after, last)
        self.before = _name(self._before)
        self.after = _name(self._after)

    def __iter__(self) -> Iterator[Difference]:
        return self.differences()

    def differences(self, url: str | None = None, *, assets: bool = False) -> Iterator[Difference]:
        """Of all pages, and `assets` if asked; or of one URL."""
        if url is not None:
            return self._of(self._variants(url))
        roles = (*DOCUMENTS, Role.ASSET) if assets else DOCUMENTS
        return self._of(page for page in histories(self._source.catalog, self._is_enough) if page[0].role in roles)

    def text(self, url: str) -> Iterator[str]:
        """The lines of a unified diff of one page's text; of its source, if the diff is exact."""
        for entry, history in self._variants(url):
            older, newer = self._answers(history)
            old = self._source.page(entry, older) if older and is_present(older.capture) else None
            new = self._source.page(entry, newer) if newer and is_present(newer.capture) else None
            try:
                yield from text_diff(old, new, (self.before, self.after), exact=self._is_exact)
            except DamagedRecord as error:
                logging.getLogger("rorqual").warning("The text of %s cannot be compared. %s", url_of(entry.url), error)

    def _variants(self, url: str) -> list[tuple[Entry, History]]:
        known_as = self._known_as(url)
        if found := variant_histories(self._source.catalog, known_as):
            return found
        raise never_visited(known_as)

    def _is_enough(self, history: History) -> bool:
        return self._before.is_enough(history) and self._after.answer(history) is not None

    def _answers(self, history: History) -> tuple[Logged | None, Logged | None]:
        return self._before.answer(history), self._after.answer(history)

    def _unequal_answers(self, history: History) -> History:
        """The two that are compared, in the history's order, or none if they say the same."""
        older, newer = self._answers(history)
        return [each for each in history if each is older or each is newer] if _facts(older) != _facts(newer) else []

    def _of(self, pages: Iterable[tuple[Entry, History]]) -> Iterator[Difference]:
        periods = Periods(self._source.catalog)
        unequal = ((entry, answers) for entry, history in pages if (answers := self._unequal_answers(history)))
        with closing(Changes(self._follower)) as changes:
            for entry, history, packed in periods.with_links(unequal):
                url = url_of(entry.url)
                older, newer = self._answers(history)
                old = older.capture if older else None
                new = newer.capture if newer else None
                change = _change(old, new)
                had = periods.edges(old, packed)
                has = periods.edges(new, packed)
                if change == "changed" and older and newer and not (self._is_exact or changes.differ(older, newer)):
                    change = None
                gained = [edge for edge in has if edge not in had]
                lost = [edge for edge in had if edge not in has]
                if not self._is_exact:
                    really_gained = _without_stamps(gained, lost)
                    lost = _without_stamps(lost, gained)
                    gained = really_gained
                if change:
                    yield Difference(change, url, None, None, old.status if old else None, new.status if new else None)
                yield from (Difference("gained", url, *edge) for edge in gained)
                yield from (Difference("lost", url, *edge) for edge in lost)


def _facts(logged: Logged | None) -> object:
    return logged and (logged.capture.status, logged.capture.location, logged.capture.digest, logged.capture.link_set)


def _change(old: Capture | None, new: Capture | None) -> str | None:
    if new is None:  # The later of the two was named first.
        return "gone" if old and is_present(old) else None
    change = change_of(new, old)
    if change == "unchanged":
        return None
    return "added" if change == "new" else change


def _without_stamps(edges: list[Edge], opposite: list[Edge]) -> list[Edge]:
    """`style.css?v=2` in place of `style.css?v=1` is noise."""
    asset = LinkKind.ASSET
    assets = {target.partition("?")[0] for target, kind in opposite if kind == asset}
    return [(target, kind) for target, kind in edges if kind != asset or target.partition("?")[0] not in assets]


def _point(when: When, last_run: int) -> Point:
    text = str(when).strip()
    if text.isdecimal() and len(text) < 19 and int(text) <= last_run:
        return Point(run=int(text))
    try:
        return Point(parse_moment(when))
    except ValueError as error:
        raise UsageError(f"{text[:100]!r} is not a run (the last is {last_run}), and {error}.") from None


def _name(point: Point) -> str:
    return f"run {point.run}" if point.at == math.inf else format_moment(point.at)
