"""Whether a page has really changed, and how often it does. Noise, such as a clock in the footer, does not count."""

import fcntl
import hashlib
import itertools
import sqlite3
from contextlib import suppress

from rorqual.model.errors import StorageError
from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Capture, Logged
from rorqual.model.units import parse_stated_date
from rorqual.model.vocabulary import LinkKind
from rorqual.policy.history import is_conclusive, is_present
from rorqual.policy.revisit import Interval, change_rate
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.index_folder import locked
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.follower import Follower, OpenIndex
from rorqual.views.indexes.follow.index import Index
from rorqual.views.pages.history import History
from rorqual.views.pages.noise import steady_text
from rorqual.views.pages.page import Page, Source

_KEEP = "INSERT OR IGNORE INTO texts VALUES (?, ?)"
_LEAST_QUIET = 2.0  # A page that is made for each request gives that moment as its Last-Modified.


class TextDigests(Index):
    """A cache by body, which is filled on demand. It follows the log only to share what another index parses."""

    name = "changes-2"
    schema = "CREATE TABLE texts (body BLOB PRIMARY KEY, text BLOB NOT NULL) WITHOUT ROWID"

    def apply(self, build: Build, entries: Entries) -> None:
        captures = entries.reader.source.catalog.captures
        for _, variants in entries.reader.pages(entries.urls()):
            for page in variants.values():
                now = page.capture
                if not (now and now.previous and _has_text(now) and is_present(now)) or _cached(build.db, now):
                    continue
                history = captures.histories([now.previous]).get(now.previous, [])
                if any(is_present(each.capture) and each.capture.digest != now.digest for each in history):
                    with suppress(DamagedRecord):
                        build.db.execute(_KEEP, (now.digest, _steady_digest(page)))


class Changes:
    """Texts are read from the archive once, and their digests kept in `indexes/`."""

    def __init__(self, follower: Follower, build: Build | None = None) -> None:
        self._source = Source(follower.storage.catalog, follower.storage.archive)
        self._cache = OpenIndex(follower, TextDigests(), build, catches_up=False)

    def differ(self, older: Logged, newer: Logged) -> bool:
        """For two conclusive captures of one URL: in status, target, words or anchors."""
        old = older.capture
        new = newer.capture
        if (old.status, old.location) != (new.status, new.location):
            return True
        if old.digest == new.digest or new.location or not is_present(new):
            return False
        if old.link_set != new.link_set and self._anchors(old) != self._anchors(new):
            return True
        return self._text_digest(older) != self._text_digest(newer)

    def intervals(self, history: History) -> list[Interval]:
        found = []
        for newer, older in itertools.pairwise(each for each in history if is_conclusive(each.capture)):
            visit = newer.capture
            has_changed = self.differ(older, newer)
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

    def _anchors(self, capture: Capture) -> set[str]:
        asset = LinkKind.ASSET
        return {link.target for link in self._source.catalog.captures.links(capture.link_set) if link.kind != asset}

    def _text_digest(self, logged: Logged) -> bytes | None:
        capture = logged.capture
        if not _has_text(capture):
            return capture.digest
        with suppress(StorageError):  # It is only a cache.
            if known := self._cache.ask(lambda build: _cached(build.db, capture)):
                return known
        try:
            digest = _steady_digest(self._source.page(None, logged))
        except DamagedRecord:
            return capture.digest  # For `verify` to report.
        with suppress(StorageError):
            self._cache.ask(lambda build: _keep(build, capture, digest))
        return digest


def _has_text(capture: Capture) -> bool:
    return not capture.source and capture.content_type in (*HTML_TYPES, "text/plain")


def _cached(db: sqlite3.Connection, capture: Capture) -> bytes | None:
    rows = db.execute("SELECT text FROM texts WHERE body = ?", (capture.digest,)).fetchall()
    return rows[0][0] if rows else None


def _keep(build: Build, capture: Capture, digest: bytes) -> None:
    """Not if the build is in use, nor if it was dropped: a new one must not get what was read before."""
    with suppress(OSError), locked(build.folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
        build.db.execute(_KEEP, (capture.digest, digest))


def _steady_digest(page: Page) -> bytes:
    return hashlib.sha256(steady_text(page).encode(errors="replace")).digest()[:16]
