"""Whether a page has changed between two captures, and if not, why its bytes have."""

import heapq
import itertools
import re
import zlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from urllib.parse import unquote

from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Capture, Logged
from rorqual.model.vocabulary import Role
from rorqual.policy.history import is_conclusive, is_denial, is_present
from rorqual.policy.urls import host_of, target_of
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.pages.history import History, history_of
from rorqual.views.pages.noise.edits import Edit, edits_between
from rorqual.views.pages.noise.lines import Line, page_lines
from rorqual.views.pages.noise.signs import Noise, evident_noise, may_vary
from rorqual.views.pages.noise.site import LEAST_PAGES, Sampled, SiteEvidence, Spot, slot_of
from rorqual.views.pages.noise.times import Fetches
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.periods import Point

Pair = tuple[Logged | None, Logged | None]  # The older and the newer.
_Compared = tuple[list[Line], list[Line], list[Edit]]

_LARGEST = 5_000_000  # Bytes. Any difference in a larger body is a change.
_SCANNED = 20_000  # Of a host's URLs,
_CANDIDATES = 400  # so many are drawn,
_SAMPLE = 40  # and so many of those that a run visited are compared.
_LONGEST_HISTORY = 200
_EARLIER_FETCHES = 2
_TEMPORARY = (302, 303, 307)
_RANDOM = re.compile(r"random|zuf[aä]ll|hasard|al[eé]at[oó]|casual[ei]|willekeurig|losow|случайн|随机", re.IGNORECASE)


@dataclass
class Comparison:
    is_change: bool = False
    is_read: bool = True  # False if a record is damaged, which is for `verify` to report.
    lines: tuple[list[Line], list[Line]] | None = None  # Those that the edits are of.
    changes: list[Edit] = field(default_factory=list)
    noise: list[tuple[Noise, Edit]] = field(default_factory=list)
    site_wide: dict[Hashable, list[Edit]] = field(default_factory=dict)  # By a key that is the same on other pages.

    @property
    def reason(self) -> str | None:
        """Why it is no change."""
        return None if self.is_change else ", ".join(sorted({why for why, _ in self.noise})) or str(Noise.MARKUP)


def answers_differ(old: Capture, new: Capture) -> bool:
    """Whether there is anything to judge, between two conclusive captures."""
    if (old.status, old.location) != (new.status, new.location):
        return True
    facts = ("digest", "robots", "canonical")
    return is_present(new) and not new.location and any(getattr(old, name) != getattr(new, name) for name in facts)


class Judge:
    """`pair_in` picks the captures of other pages to learn from. By default they are those of the same run."""

    def __init__(self, source: Source, pair_in: Callable[[History], Pair] | None = None) -> None:
        self._source = source
        self._pair_in = pair_in
        self._lines: dict[int, list[Line]] = {}
        self._sampled: dict[tuple[int, int], _Compared] = {}  # Of the last sample, whose pages are judged next.
        self._candidates = lru_cache(2)(self._draw)
        self._evidence = lru_cache(256)(self._gather)

    def judge(self, older: Logged, newer: Logged, parsed: Page | None = None) -> Comparison:
        """`parsed` is the newer one's page, if the caller has it."""
        if not _is_comparable(older.capture, newer.capture):
            return Comparison(is_change=True)
        sampled = self._sampled.get((older.id, newer.id))
        try:
            old, new, edits = sampled or self._compared(older, newer, parsed)
        except DamagedRecord:
            return Comparison(is_change=True, is_read=False)
        comparison = Comparison(lines=(old, new))
        if self._is_random_redirect(older, newer):
            comparison.noise = [(Noise.RANDOM, edit) for edit in edits]
            return comparison
        earlier = lru_cache(1)(lambda: self._always_replaced(older))
        for edit in edits:
            why = _explain(edit, older, newer)
            if not why and (found := self._evidence_for(newer).explain(edit)):
                why, key = found
                if why == Noise.SITE_WIDE:
                    comparison.site_wide.setdefault(key, []).append(edit)
            if not why and may_vary(edit) and slot_of(edit) in earlier():
                why = Noise.EVERY_FETCH
            if why:
                comparison.noise.append((why, edit))
            else:
                comparison.changes.append(edit)
                comparison.is_change = True
        return comparison

    def _lines_of(self, logged: Logged, parsed: Page | None = None) -> list[Line]:
        """The last few are kept, as a capture is compared with both its neighbours."""
        lines = self._lines.pop(logged.id, None) or page_lines(parsed or self._source.page(None, logged))
        self._lines[logged.id] = lines
        if len(self._lines) > 2 * (_EARLIER_FETCHES + 1):
            del self._lines[next(iter(self._lines))]
        return lines

    def _sound_lines_of(self, logged: Logged) -> list[Line]:
        try:
            return self._lines_of(logged)
        except DamagedRecord:
            return []

    def _evidence_for(self, newer: Logged) -> SiteEvidence:
        capture = newer.capture
        return self._evidence(host_of(capture.url), capture.content_type, None if self._pair_in else newer.run)

    def _compared(self, older: Logged, newer: Logged, parsed: Page | None = None) -> _Compared:
        old = self._lines_of(older)
        new = self._lines_of(newer, parsed)
        return old, new, [self._with_files(edit, older, newer) for edit in edits_between(old, new)]

    def _with_files(self, edit: Edit, older: Logged, newer: Logged) -> Edit:
        if not (edit.old and edit.new and edit.is_in_query and edit.is_of_asset):
            return edit
        files = self._content_at(edit.old.url, older.run), self._content_at(edit.new.url, newer.run)
        return edit._replace(is_same_file=_is_same_file(*files))

    def _is_random_redirect(self, older: Logged, newer: Logged) -> bool:
        """One to the latest release leads to a page that is new, and one that was set by hand then stays."""
        old = older.capture
        new = newer.capture
        if new.status not in _TEMPORARY or old.location == new.location:
            return False
        if not (self._content_at(new.location, older.run) and self._content_at(old.location, newer.run)):
            return False
        before = self._source.catalog.captures.last_answer(old.previous)
        earliest = before and self._source.catalog.captures.last_answer(before.capture.previous)
        targets = {each.capture.location for each in (earliest, before, older, newer) if each} - {None}
        return len(targets) > _EARLIER_FETCHES + 1 or bool(_RANDOM.search(unquote(target_of(new.url))))

    def _content_at(self, url: str | None, run: int) -> Capture | None:
        catalog = self._source.catalog
        point = Point(run=run)
        answer = point.answer(history_of(catalog, catalog.urls.get(url), point.is_enough)) if url else None
        return answer.capture if answer and answer.capture.has_content else None

    def _always_replaced(self, logged: Logged) -> set[Spot]:
        """The slots whose terms were replaced at each of the last fetches up to this one."""
        slots = []
        for _ in range(_EARLIER_FETCHES):
            before = self._source.catalog.captures.last_answer(logged.capture.previous)
            if not before or not _is_comparable(before.capture, logged.capture):
                return set()
            try:
                slots.append(set(map(slot_of, edits_between(self._lines_of(before), self._lines_of(logged)))))
            except DamagedRecord:
                return set()
            logged = before
        return set.intersection(*slots)

    def _draw(self, host: str) -> list[History]:
        """By a hash, so that the sample is spread over the site and always the same."""
        catalog = self._source.catalog
        pages = (entry for entry in itertools.islice(catalog.urls.tried_on(host), _SCANNED) if entry.role == Role.PAGE)
        drawn = heapq.nsmallest(_CANDIDATES, pages, key=lambda entry: zlib.crc32(entry.url.encode()))
        heads = [entry.capture or 0 for entry in drawn]
        return list(catalog.captures.histories(heads, lambda history: len(history) >= _LONGEST_HISTORY).values())

    def _gather(self, host: str, content_type: str | None, run: int | None) -> SiteEvidence:
        pair_in = self._pair_in or (lambda history: _pair_of_run(history, run))
        pairs = [
            (older, newer)
            for older, newer in map(pair_in, self._candidates(host))
            if older and newer and older is not newer and _is_comparable(older.capture, newer.capture)
            if newer.capture.has_content and newer.capture.content_type == content_type
        ][:_SAMPLE]
        if sum(answers_differ(older.capture, newer.capture) for older, newer in pairs) < LEAST_PAGES:
            return SiteEvidence()
        sample: list[Sampled] = []
        self._sampled = {}
        for older, newer in pairs:
            if not answers_differ(older.capture, newer.capture):
                sample.append((partial(self._sound_lines_of, older), []))
                continue
            with suppress(DamagedRecord):
                self._sampled[older.id, newer.id] = self._compared(older, newer)
                lines, _, edits = self._sampled[older.id, newer.id]
                sample.append((lines.copy, [edit for edit in edits if not _explain(edit, older, newer)]))
        return SiteEvidence(sample)


def _explain(edit: Edit, older: Logged, newer: Logged) -> Noise | None:
    return evident_noise(edit, Fetches(older.capture.time, newer.capture.time))


def _is_same_file(old: Capture | None, new: Capture | None) -> bool | None:
    if not (old and new and old.digest):
        return None
    if old.digest == new.digest:
        return True
    return None if new.content_type in HTML_TYPES else False  # A frame's bytes may differ by noise of its own.


def _is_comparable(old: Capture, new: Capture) -> bool:
    if is_denial(old) or is_denial(new):  # A login form may come with a page's status.
        return False
    is_stored = not (old.source or new.source)
    return is_stored and old.status == new.status and max(old.size or 0, new.size or 0) <= _LARGEST


def _pair_of_run(history: History, run: int | None) -> Pair:
    answers = (each for each in history if is_conclusive(each.capture))
    return next(((older, newer) for newer, older in itertools.pairwise(answers) if newer.run == run), (None, None))
