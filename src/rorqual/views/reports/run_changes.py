"""What changed between two runs, to page through. Every answer is `Diff`'s, which an index keeps."""

import itertools
import json
import operator
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rorqual.model.errors import UsageError
from rorqual.model.records import Logged
from rorqual.model.units import format_moment
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.storage import Storage
from rorqual.views.indexes.diffs import DiffFilter, DiffIndex, RunPair, counts_of, verdict_on
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.kept import KeptAnswers, check_window
from rorqual.views.pages.noise.judge import Comparison
from rorqual.views.pages.page import Source
from rorqual.views.reports.diff import LINK_CHANGES, NOISE, PAGE_CHANGES, SITE, UNSEEN, Diff, Difference
from rorqual.views.reports.side_by_side import LinePair, side_by_side
from rorqual.views.reports.text_diff import HiddenLines, Sides, hidden_lines

COUNTED = (*PAGE_CHANGES, *LINK_CHANGES, SITE, NOISE)
MAX_ROWS = 1000

_LONGEST_TEXT = 2000


class RunChoice(NamedTuple):
    run: int
    kind: str
    started: str
    is_complete: bool


@dataclass(frozen=True)
class ChangeList:
    """`counts` are of all the differences, and `total` of those that were asked for. `unseen` were not compared."""

    before: int
    after: int
    counts: dict[str, int]
    total: int
    offset: int
    differences: list[Difference]
    unseen: dict[str, int]


class PageCopy(NamedTuple):
    time: str
    status: int | None
    is_stored: bool


@dataclass(frozen=True)
class PageSides:
    """`change` is None if the page is the same, and one of `UNSEEN` if the later run did not see it.

    `text` and `markup` each end after `MAX_ROWS` rows and one more.
    """

    url: str
    change: str | None
    reason: str | None
    old: PageCopy | None
    new: PageCopy | None
    text: list[LinePair]
    markup: list[LinePair]
    is_damaged: bool = False  # A copy cannot be read, so there is no text.


class RunChanges(KeptAnswers):
    """By default of the last two runs. Run 0 is the empty collection."""

    def __init__(
        self,
        follower: Callable[[], Follower],
        known_as: Callable[[str], str],
        before: int | None,
        after: int | None,
        *,
        catches_up: bool,
    ) -> None:
        super().__init__(follower, catches_up=catches_up)
        self._known_as = known_as
        runs = follower().storage.catalog.runs.all()
        self.runs = [RunChoice(run.id, str(run.kind), format_moment(run.started), run.is_complete) for run in runs]
        last = runs[-1].id if runs else 0
        after = last if after is None else after
        self.pair = RunPair(max(0, after - 1) if before is None else before, after)
        if not all(0 <= run <= last for run in self.pair):
            raise UsageError(f"There is no such run; choose among those up to run {last}.")

    def listed(self, change: str | None = None, *, contains: str = "", offset: int = 0, limit: int = 100) -> ChangeList:
        """One kind of difference, or else the pages that were added, changed or gone."""
        check_window(offset, limit)
        wanted = self._filter(change, contains)

        def read(db: sqlite3.Connection) -> ChangeList:
            counts = dict.fromkeys((*COUNTED, *UNSEEN), 0) | (counts_of(db, self.pair) or {})
            unseen = {name: counts.pop(name) for name in UNSEEN}
            rows = db.execute(*wanted.statement(offset, limit))
            return ChangeList(*self.pair, counts, wanted.count(db), offset, list(map(_difference, rows)), unseen)

        return self._ask(read)

    def differences(self, change: str | None = None, *, contains: str = "") -> Iterator[Difference]:
        """All that `listed` pages through."""
        return map(_difference, self._stream(*self._filter(change, contains).statement()))

    def sides(self, url: str, *, whole: bool = False) -> PageSides:
        """One page before and after. Noise is shown only where nothing else differs."""
        storage = self._follower().storage
        diff = self._diff(Source(storage.catalog, storage.archive))
        older, newer = diff.answers(url)
        url = self._known_as(url)
        change, reason, hidden = self._verdict_on(diff, url)
        if change is None and (unseen := next(diff.unseen(url), None)):
            is_forward = self.pair.before < self.pair.after
            old, new = (_copy(older), None) if is_forward else (None, _copy(newer))
            return PageSides(url, unseen.change, None, old, new, [], [])
        try:
            sides = diff.sides(older, newer, HiddenLines(*json.loads(hidden)) if hidden else HiddenLines())
        except DamagedRecord:
            return PageSides(url, change, reason, _copy(older), _copy(newer), [], [], is_damaged=True)
        markup = sides.part(is_text=False)
        return PageSides(
            url,
            change,
            reason,
            _copy(older),
            _copy(newer),
            _rows(sides.part(is_text=True), whole=whole),
            _rows(markup, whole=False) if operator.ne(*markup.compared()) else [],
        )

    def _verdict_on(self, diff: Diff, url: str) -> tuple[str | None, str | None, str | None]:
        """Judging one page reads a sample of its site, but that is still far less than comparing all."""
        if self.freshness().is_current:
            return self._ask(lambda db: verdict_on(db, self.pair, url))
        for each, comparison in diff.judged(url):
            if comparison:
                return each.change, each.reason, _hidden(comparison)
        return None, None, None

    def _filter(self, change: str | None, contains: str) -> DiffFilter:
        if change not in (None, *COUNTED, *UNSEEN):
            raise UsageError(f"`change` must be one of {', '.join((*COUNTED, *UNSEEN))}.")
        if len(contains) > _LONGEST_TEXT:
            raise UsageError(f"The text to look for has over {_LONGEST_TEXT:,} characters; give a part of it.")
        return DiffFilter(self.pair, [change] if change else PAGE_CHANGES, contains.strip())

    def _diff(self, source: Source) -> Diff:
        return Diff(source, *self.pair, self._known_as, exact=False)

    def _index(self, storage: Storage) -> DiffIndex:
        return DiffIndex(storage, self.pair, self._compare)

    def _compare(self, source: Source) -> Iterator[Sequence[Any]]:
        diff = self._diff(source)
        yield from itertools.starmap(_row, diff.judged())
        yield from (_row(each, None) for each in diff.unseen())

    def _is_there(self, db: sqlite3.Connection) -> bool:
        return counts_of(db, self.pair) is not None


def _row(found: Difference, comparison: Comparison | None) -> Sequence[Any]:
    return *found[:-1], found.text and json.dumps(found.text), comparison and _hidden(comparison)


def _hidden(comparison: Comparison) -> str:
    return json.dumps(hidden_lines(comparison) if comparison.is_change else HiddenLines())


def _difference(row: Sequence[Any]) -> Difference:
    found = Difference._make(row)
    return found._replace(text=tuple(json.loads(row[-1]))) if found.text else found


def _copy(logged: Logged | None) -> PageCopy | None:
    if logged is None:
        return None
    capture = logged.capture
    return PageCopy(format_moment(capture.time), capture.status, bool(capture.warc))


def _rows(sides: Sides, *, whole: bool) -> list[LinePair]:
    return list(itertools.islice(side_by_side(sides, whole=whole), MAX_ROWS + 1))
