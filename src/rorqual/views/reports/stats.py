"""A description of a collection at one time, from one pass over its URLs' histories."""

import math
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import NamedTuple

from rorqual.model.records import UNLINKED, Entry
from rorqual.model.settings import Settings
from rorqual.model.units import format_moment, parse_stated_date
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy.history import GONE_STATUSES, is_conclusive, is_present
from rorqual.policy.kinds import kind_of_answer
from rorqual.policy.revisit import REMEMBERED_VISITS
from rorqual.policy.urls import host_of
from rorqual.views.indexes.changes import Changes, Comparisons
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.similar import Similar, SimilarIndex
from rorqual.views.pages.guesses import has_counted_result, is_miss
from rorqual.views.pages.history import History, histories, last_answer
from rorqual.views.pages.page import Source
from rorqual.views.pages.periods import Point
from rorqual.views.pages.soft_404 import Soft404s
from rorqual.views.reports.visits import changes_a_day


class Spread(NamedTuple):
    min: float
    median: float
    mean: float
    p90: float
    max: float
    of: int  # How many values.


@dataclass
class Stats:
    """docs/reference/history.md gives the meaning of each field."""

    at: str
    urls: int = 0
    pages: int = 0
    data: int = 0
    assets: int = 0
    redirects: int = 0
    gone: int = 0
    visits: int = 0
    bytes: int = 0
    duplicates: int = 0
    duplicate_bytes: int = 0
    near_duplicates: int | None = None
    soft_404s: int | None = None
    revisited: int = 0
    changed: int = 0
    statuses: dict[str, int] = field(default_factory=Counter)
    types: dict[str, int] = field(default_factory=Counter)
    depths: dict[str, int] = field(default_factory=Counter)
    languages: dict[str, int] = field(default_factory=Counter)
    hosts: dict[str, int] = field(default_factory=Counter)
    sizes: Spread | None = None
    since_visit: Spread | None = None
    ages: Spread | None = None
    lifespans: Spread | None = None
    changes_a_day: Spread | None = None


def stats_of(source: Source, follower: Follower, settings: Settings, at: float, *, marks: bool) -> Stats:
    with ExitStack() as stack:
        comparisons, sketches = follower.open(Comparisons(), SimilarIndex()) if marks else (None, None)
        changes = stack.enter_context(closing(Changes(follower, comparisons)))
        similar = stack.enter_context(closing(Similar(follower, sketches))) if marks else None
        census = _Census(source, settings, at, changes, similar)
        point = Point(at)
        for entry, history in histories(source.catalog):
            seen = [each for each in history if point.has_seen(each.capture.time)]
            if seen and not entry.is_outside and not is_miss(source.catalog, entry, last_answer(seen)):
                census.add(entry, seen)
        return census.result()


class _Census:
    def __init__(
        self, source: Source, settings: Settings, at: float, changes: Changes, similar: Similar | None
    ) -> None:
        self._source = source
        self._settings = settings
        self._changes = changes
        self._similar = similar
        self._now = time.time() if at == math.inf else at
        self._soft_404s = Soft404s(source)
        marked = 0 if similar else None
        self._stats = Stats(format_moment(self._now), near_duplicates=marked, soft_404s=marked)
        self._values: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._digests: set[bytes | None] = set()

    def add(self, entry: Entry, history: History) -> None:
        stats = self._stats
        answers = [each for each in history if is_conclusive(each.capture)]
        last = (answers or history)[0].capture
        stats.urls += 1
        stats.visits += len(history)
        if has_counted_result(entry, last):
            stats.statuses[str(last.status) if answers or last.outcome == "fetched" else last.outcome] += 1
        if entry.role in DOCUMENTS:
            self._add_lives(answers)
        if self._similar and is_present(last):
            page = self._source.page(entry, answers[0])
            self._soft_404s.mark(page)
            stats.soft_404s = (stats.soft_404s or 0) + bool(page.soft_404)
        kind = kind_of_answer(entry.role, last)
        if kind == "redirect":
            stats.redirects += 1
        elif kind:
            stats.bytes += last.size or 0
            stats.types[last.content_type or "unknown"] += 1
            stats.data += kind == "data"
            stats.assets += kind == "asset"
            if kind == "page":
                self._add_page(entry, answers)

    def result(self) -> Stats:
        stats = self._stats
        for name in ("statuses", "types", "languages", "hosts"):
            setattr(stats, name, dict(getattr(stats, name).most_common()))
        stats.depths = dict(sorted(stats.depths.items(), key=lambda item: (len(item[0]), item[0])))
        for name, values in self._values.items():
            setattr(stats, name, _spread(values))
        return stats

    def _add_lives(self, answers: History) -> None:
        born = None
        has_died = False
        for _, _, capture in reversed(answers):
            if kind_of_answer(Role.PAGE, capture) in ("page", "redirect"):
                born = capture.time if born is None else born
                has_died = False
            elif born is not None and capture.status in GONE_STATUSES:
                self._values["lifespans"].append(max(0.0, capture.time - born))
                born = None
                has_died = True
        self._stats.gone += has_died

    def _add_page(self, entry: Entry, answers: History) -> None:
        stats = self._stats
        last = answers[0].capture
        stats.pages += 1
        stats.hosts[host_of(entry.url)] += 1
        stats.languages[(last.language or "unknown").lower()] += 1
        stats.depths["unlinked" if entry.depth >= UNLINKED else str(entry.depth)] += 1
        self._values["sizes"].append(last.size or 0)
        self._values["since_visit"].append(max(0.0, self._now - last.time))
        self._add_likeness(answers)
        intervals = self._changes.intervals(answers)
        stats.revisited += bool(intervals)
        stats.changed += any(each.has_changed for each in intervals)
        if (rate := changes_a_day(intervals[:REMEMBERED_VISITS], self._settings, entry.url)) is not None:
            self._values["changes_a_day"].append(rate)
        first = answers[next((index for index, each in enumerate(intervals) if each.has_changed), -1)].capture
        stated = parse_stated_date(first.last_modified) if first.last_modified else None
        self._values["ages"].append(max(0.0, self._now - min(first.time, stated or math.inf)))

    def _add_likeness(self, answers: History) -> None:
        stats = self._stats
        last = answers[0].capture
        if last.size and last.digest in self._digests:
            stats.duplicates += 1
            stats.duplicate_bytes += last.size
        elif self._similar:
            page = self._source.page(None, answers[0])
            self._similar.mark(page)
            stats.near_duplicates = (stats.near_duplicates or 0) + bool(page.near_duplicate_of)
        self._digests.add(last.digest)


def _spread(values: Sequence[float]) -> Spread:
    ordered = sorted(values)
    count = len(values)
    median = (ordered[count // 2] + ordered[(count - 1) // 2]) / 2
    return Spread(ordered[0], median, sum(ordered) / count, ordered[math.ceil(0.9 * count) - 1], ordered[-1], count)
