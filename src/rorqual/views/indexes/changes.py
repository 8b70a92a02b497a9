"""Whether a page has really changed, and how often it does. Noise, such as a clock in the footer, does not count."""

import fcntl
import hashlib
import itertools
import sqlite3
from contextlib import suppress

from rorqual.model.errors import StorageError
from rorqual.model.records import Logged
from rorqual.model.units import parse_stated_date
from rorqual.policy.history import is_conclusive
from rorqual.policy.revisit import Interval, change_rate
from rorqual.store.catalog import Catalog
from rorqual.store.index_folder import locked
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.follower import Follower, OpenIndex
from rorqual.views.indexes.follow.index import Index
from rorqual.views.pages.history import History
from rorqual.views.pages.noise.judge import Comparison, Judge, answers_differ
from rorqual.views.pages.page import Source

_KEEP = "INSERT OR IGNORE INTO comparisons VALUES (?, ?)"
_LEAST_QUIET = 2.0  # A page that is made for each request gives that moment as its Last-Modified.


class Comparisons(Index):
    """A cache by pair of captures, filled on demand. It follows the log only to share what another index parses."""

    name = "changes-6"
    schema = "CREATE TABLE comparisons (pair BLOB PRIMARY KEY, noise TEXT) WITHOUT ROWID"

    def __init__(self) -> None:
        self._judge: Judge | None = None

    def apply(self, build: Build, entries: Entries) -> None:
        source = entries.reader.source
        self._judge = self._judge or Judge(source)
        open_run = _open_run(source.catalog)
        for _, variants in entries.reader.pages(entries.urls()):
            for page in variants.values():
                if not (page.capture and page.cursor and page.run) or not is_conclusive(page.capture):
                    continue
                newer = Logged(page.cursor, page.run, page.capture)
                older = source.catalog.captures.last_answer(page.capture.previous)
                if older and answers_differ(older.capture, newer.capture) and not _cached(build.db, older, newer):
                    comparison = self._judge.judge(older, newer, page)
                    if _is_final(comparison, newer, open_run):
                        build.db.execute(_KEEP, (_key(older, newer), comparison.reason))

    def release(self) -> None:
        self._judge = None


class Changes:
    """Two captures are read from the archive once, and the comparison is kept in `indexes/`."""

    def __init__(self, follower: Follower, build: Build | None = None) -> None:
        catalog = follower.storage.catalog
        self._judge = Judge(Source(catalog, follower.storage.archive))
        self._open_run = _open_run(catalog)
        self._cache = OpenIndex(follower, Comparisons(), build, catches_up=False)

    def noise_between(self, older: Logged, newer: Logged) -> str | None:
        """For two answers in a row that differ: why that is no change, or None if it is one."""
        with suppress(StorageError):  # It is only a cache.
            if known := self._cache.ask(lambda build: _cached(build.db, older, newer)):
                return known[0]
        comparison = self._judge.judge(older, newer)
        if _is_final(comparison, newer, self._open_run):
            with suppress(StorageError):
                self._cache.ask(lambda build: _keep(build, _key(older, newer), comparison.reason))
        return comparison.reason

    def intervals(self, history: History) -> list[Interval]:
        found = []
        for newer, older in itertools.pairwise(each for each in history if is_conclusive(each.capture)):
            visit = newer.capture
            has_changed = answers_differ(older.capture, visit) and not self.noise_between(older, newer)
            modified = parse_stated_date(visit.last_modified) if has_changed and visit.last_modified else None
            quiet = visit.time - modified if modified and visit.time - modified > _LEAST_QUIET else None
            length = max(0.0, visit.time - older.capture.time)  # Where the clock was set back, it tells nothing.
            found.append(Interval(length, has_changed, quiet))
        return found

    def rate(self, history: History, assumed_interval: float) -> float:
        """Changes a second."""
        return change_rate(self.intervals(history), assumed_interval)

    def close(self) -> None:
        self._cache.close()


def _open_run(catalog: Catalog) -> int | None:
    run = catalog.runs.last()
    return run.id if run and not run.finished else None


def _is_final(comparison: Comparison, newer: Logged, open_run: int | None) -> bool:
    """The rest of a run may yet show that a change was the whole site's, and a damaged record may be put back."""
    return newer.run != open_run and comparison.is_read


def _key(older: Logged, newer: Logged) -> bytes:
    """Not by their ids, which a restored catalog gives out again."""
    facts = [(capture.url, capture.time, capture.digest) for _, _, capture in (older, newer)]
    return hashlib.sha256(ascii(facts).encode()).digest()[:16]


def _cached(db: sqlite3.Connection, older: Logged, newer: Logged) -> tuple[str | None] | None:
    rows = db.execute("SELECT noise FROM comparisons WHERE pair = ?", (_key(older, newer),)).fetchall()
    return rows[0] if rows else None


def _keep(build: Build, key: bytes, noise: str | None) -> None:
    """Not if the build is in use, nor if it was dropped: a new one must not get what was read before."""
    with suppress(OSError), locked(build.folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
        build.db.execute(_KEEP, (key, noise))
