"""What changed between two runs or moments."""

import itertools
import logging
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from rorqual.model.errors import UsageError
from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.request_key import address_of
from rorqual.model.units import format_moment, parse_moment
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy.history import change_of, is_denial, is_present
from rorqual.policy.kinds import kind_of_answer
from rorqual.policy.urls import host_of, origin_of
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.pages.denials import Denials
from rorqual.views.pages.history import History, histories
from rorqual.views.pages.noise.edits import Edit
from rorqual.views.pages.noise.judge import Comparison, Judge, answers_differ
from rorqual.views.pages.noise.lines import page_lines
from rorqual.views.pages.noise.site import Spot
from rorqual.views.pages.page import Source
from rorqual.views.pages.periods import Edge, Periods, Point, variant_histories
from rorqual.views.pages.text import lines_of
from rorqual.views.reports.text_diff import HiddenLines, Sides, hidden_lines, lines_diff, text_diff
from rorqual.views.reports.visits import never_visited

PAGE_CHANGES = ("added", "changed", "gone")
LINK_CHANGES = ("gained", "lost")
SITE = "site"
NOISE = "noise"
UNANSWERED = "unanswered"
UNVISITED = "unvisited"
UNSEEN = (UNANSWERED, UNVISITED)

_WATCHED = ("page", "data")

When = str | date | int


class Difference(NamedTuple):
    change: str
    url: str
    target: str | None = None  # This and `kind` are a link's.
    kind: str | None = None
    old_status: int | None = None
    new_status: int | None = None
    reason: str | None = None  # Why it is noise, or on how many pages a site has changed.
    text: tuple[str, ...] | None = None  # The lines that a site lost and gained.


class Diff:
    """Iterate over it for the differences: each page's own, then its links', and after a host's pages the site's."""

    def __init__(
        self,
        source: Source,
        before: When | None,
        after: When | None,
        known_as: Callable[[str], str],
        *,
        exact: bool,
    ) -> None:
        self._source = source
        self._judge = Judge(source, self._answers)
        self._known_as = known_as
        self._is_exact = exact
        self._denials = Denials(source.catalog)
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

    def differences(self, url: str | None = None, *, assets: bool = False, noise: bool = False) -> Iterator[Difference]:
        """Of all pages, and `assets` if asked; or of one URL. With `noise`, also the pages that differ only in that."""
        return (each for each, _ in self.judged(url, assets=assets) if noise or each.change != NOISE)

    def judged(self, url: str | None = None, *, assets: bool = False) -> Iterator[tuple[Difference, Comparison | None]]:
        """Every difference, noise too. A page's own comes with the comparison that it rests on."""
        roles = (*DOCUMENTS, Role.ASSET) if assets else DOCUMENTS
        pages = (page for page in histories(self._source.catalog, self._is_enough) if page[0].shown_role in roles)
        return self._of(pages if url is None else self._variants(url))

    def unseen(self, url: str | None = None) -> Iterator[Difference]:
        """The pages that could not be compared, as they gave no answer between the two times or were not visited."""
        if self._before == self._after:
            return
        pages = histories(self._source.catalog, self._is_enough) if url is None else self._variants(url)
        for entry, history in pages:
            older, newer = self._answers(history)
            copy = self._before.answer(history)
            if copy is None or older is not newer or kind_of_answer(entry.shown_role, copy.capture) not in _WATCHED:
                continue
            was_visited = len(self._before.known(history)) != len(self._after.known(history))
            yield Difference(UNANSWERED if was_visited else UNVISITED, address_of(entry.url))

    def text(self, url: str, *, noise: bool = False) -> Iterator[str]:
        """The lines of a unified diff of one page, with its `noise` if asked; of its source, if the diff is exact."""
        for entry, history in self._variants(url):
            try:
                hunks = list(self._hunks(entry, history, noise=noise))
            except DamagedRecord as error:
                logging.getLogger("rorqual").warning(
                    "The text of %s cannot be compared. %s", address_of(entry.url), error
                )
                continue
            if hunks:
                yield from (f"--- {self.before}", f"+++ {self.after}", *hunks)

    def answers(self, url: str) -> tuple[Logged | None, Logged | None]:
        """The two captures of a page that are compared. Where it has a twin, those of the first that differ."""
        pairs = [self._answers(history) for _, history in self._variants(url)]
        return next((pair for pair in pairs if _facts(pair[0]) != _facts(pair[1])), pairs[0])

    def sides(self, older: Logged | None, newer: Logged | None, hidden: HiddenLines | None = None) -> Sides:
        """What two answers say. Unless it is told which lines are `hidden`, it judges which are noise."""
        older, newer = (each if each and is_present(each.capture) else None for each in (older, newer))
        comparison = self._judge.judge(older, newer) if older and newer and hidden is None else Comparison()
        pages = (self._source.page(None, each) if each else None for each in (older, newer))
        old, new = comparison.lines or (page_lines(page) if page else [] for page in pages)
        return Sides.of(old, new, hidden or hidden_lines(comparison))

    def _hunks(self, entry: Entry, history: History, *, noise: bool) -> Iterator[str]:
        answers = self._answers(history)
        if not self._is_exact:
            return lines_diff(self.sides(*answers, HiddenLines() if noise else None))
        pages = [self._source.page(entry, each) if each and is_present(each.capture) else None for each in answers]
        old_source, new_source = (lines_of(page, exact=True) if page else [] for page in pages)
        return text_diff(old_source, new_source)

    def _variants(self, url: str) -> list[tuple[Entry, History]]:
        known_as = self._known_as(url)
        if found := variant_histories(self._source.catalog, known_as):
            return found
        raise never_visited(known_as)

    def _is_enough(self, history: History) -> bool:
        return self._before.is_enough(history) and self._after.answer(history) is not None

    def _answers(self, history: History) -> tuple[Logged | None, Logged | None]:
        last_word = self._denials.last_word
        return last_word(self._before.known(history)), last_word(self._after.known(history))

    def _copies(self, history: History) -> tuple[Logged | None, Logged | None]:
        """The answers, but for a denial the good copy before it, whose links stand."""
        return self._before.answer(history), self._after.answer(history)

    def _unequal_answers(self, history: History) -> History:
        """The part of the history that is compared, or none of it if both times say the same."""
        pairs = self._answers(history), self._copies(history)
        if all(_facts(older) == _facts(newer) for older, newer in pairs):
            return []
        return [each for each in history if any(each in pair for pair in pairs)]

    def _of(self, pages: Iterable[tuple[Entry, History]]) -> Iterator[tuple[Difference, Comparison | None]]:
        periods = Periods(self._source.catalog)
        unequal = ((entry, answers) for entry, history in pages if (answers := self._unequal_answers(history)))
        for _, of_host in itertools.groupby(periods.with_links(unequal), lambda page: host_of(page[0].url)):
            site = _SiteChanges()
            for entry, history, packed in of_host:
                url = address_of(entry.url)
                older, newer = self._answers(history)
                old = older.capture if older else None
                new = newer.capture if newer else None
                copies = [copy.capture if copy else None for copy in self._copies(history)]
                change = _change(old, new, copies[0])
                comparison = Comparison(is_change=True)
                if change == "changed" and older and newer and not self._is_exact:
                    comparison = self._judge.judge(older, newer)
                    site.add(url, comparison)
                statuses = old and old.status, new and new.status
                if not comparison.is_change:
                    yield Difference(NOISE, url, None, None, *statuses, comparison.reason), comparison
                    continue
                if change:
                    yield Difference(change, url, None, None, *statuses), comparison
                had, has = (periods.edges(copy, packed) for copy in copies)
                yield from ((each, None) for each in _link_changes(url, had, has, comparison))
            yield from ((each, None) for each in site.differences())


class _SiteChanges:
    """What changed on most of a host's pages, each as the first page had it."""

    def __init__(self) -> None:
        self._home = ""
        self._pages = 0
        self._edits: dict[Hashable, list[Edit]] = {}

    def add(self, url: str, comparison: Comparison) -> None:
        if comparison.site_wide:
            self._home = self._home or f"{origin_of(url)}/"
            self._pages += 1
            self._edits = comparison.site_wide | self._edits

    def differences(self) -> Iterator[Difference]:
        edits = [edit for each in self._edits.values() for edit in each]
        lines = ((sign, line) for edit in edits for sign, line in (("-", edit.old), ("+", edit.new)))
        if text := tuple(dict.fromkeys(sign + line.text for sign, line in lines if line)):
            pages = f"{self._pages:,} pages" if self._pages > 1 else "most pages"
            is_alike = not any(isinstance(key, Spot) for key in self._edits)
            reason = f"alike on {pages}" if is_alike else f"on {pages}, not all alike"
            yield Difference(SITE, self._home, reason=reason, text=text)


def _link_changes(url: str, had: dict[Edge, None], has: dict[Edge, None], comparison: Comparison) -> list[Difference]:
    noisy = _targets(edit for _, edit in comparison.noise) - _targets(comparison.changes)
    gained = [Difference("gained", url, *edge) for edge in has if edge not in had]
    lost = [Difference("lost", url, *edge) for edge in had if edge not in has]
    return [each for each in (*gained, *lost) if each.target not in noisy]


def _targets(edits: Iterable[Edit]) -> set[str | None]:
    return {line.url for edit in edits for line in (edit.old, edit.new) if line}


def _facts(logged: Logged | None) -> object:
    facts = ("status", "location", "digest", "link_set", "robots", "canonical")
    return logged and [getattr(logged.capture, name) for name in facts]


def _change(old: Capture | None, new: Capture | None, old_copy: Capture | None) -> str | None:
    """`old_copy` is `old`, or the good copy before it if that is a denial."""
    if new is None:  # The later of the two was named first.
        return "gone" if old and is_present(old) else None
    if is_denial(new):
        return "changed" if old and is_present(old) else None
    change = change_of(new, old_copy)
    if change == "unchanged":
        return "changed" if old and (is_denial(old) or answers_differ(old, new)) else None
    return "added" if change == "new" else change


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
