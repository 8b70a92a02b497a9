"""The index of duplicates and near-duplicates, by one-permutation MinHash. It knows pages as they now are.

A page is sketched by the least hash in each of 128 bins of its three-word shingles. The share of bins
in which two sketches agree estimates the share of shingles that the two pages have in common.
"""

import sqlite3
import zlib
from array import array
from collections.abc import Iterator
from contextlib import suppress

from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import WHOLE
from rorqual.model.records import Capture
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy.history import is_conclusive
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog import Catalog
from rorqual.views.indexes.follow.build import Build, writing
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.examining import Examiner
from rorqual.views.indexes.follow.follower import Follower, OpenIndex
from rorqual.views.indexes.follow.index import Index, OnProgress
from rorqual.views.indexes.follow.page_reader import Variants
from rorqual.views.pages.page import Page
from rorqual.views.pages.words import own_words, shingles_of

RESEMBLANCE = 0.85

_BINS = 128
_BANDS = 10
_BAND_WIDTH = 6
_CANDIDATES_PER_BAND = 8
_MIN_WORDS = 12
_PAGES_PER_COMMIT = 500
_UNJUDGED = 0  # In `near`.
_COMPARED = (*DOCUMENTS, Role.ASSET)

# A page's id is the capture since which it has had these bytes, and `seen` the newest that had them. It is judged
# by earlier pages alone, so the marks do not depend on when the index caught up. Only the first of a group has bands.
_SCHEMA = """
CREATE TABLE pages (id INTEGER PRIMARY KEY, url TEXT NOT NULL, digest BLOB NOT NULL, seen INTEGER, near INTEGER);
CREATE INDEX pages_by_url ON pages (url);
CREATE INDEX pages_by_digest ON pages (digest);
CREATE INDEX pages_by_near ON pages (near) WHERE near IS NOT NULL;
CREATE TABLE sketches (digest BLOB NOT NULL UNIQUE, sketch BLOB NOT NULL);
CREATE TABLE bands (key INTEGER, page INTEGER, PRIMARY KEY (key, page)) WITHOUT ROWID;
"""
_CANDIDATES = "SELECT id, sketch FROM bands JOIN pages ON id = page JOIN sketches USING (digest) WHERE key = ?"
_EARLIER = f"{_CANDIDATES} AND page < ? ORDER BY page DESC LIMIT {_CANDIDATES_PER_BAND}"
_LATER = f"{_CANDIDATES} AND page > ? ORDER BY page LIMIT {_CANDIDATES_PER_BAND}"


class Similar:
    """Marks pages. Without a `build` that has caught up, it has one do so first."""

    def __init__(self, follower: Follower, build: Build | None = None) -> None:
        self._index = OpenIndex(follower, SimilarIndex(), build or follower.open(SimilarIndex())[0])

    def mark(self, page: Page) -> None:
        sql = (
            "SELECT (SELECT url FROM pages WHERE digest = p.digest ORDER BY id LIMIT 1), "
            "(SELECT url FROM pages WHERE id = p.near) "
            "FROM pages p INDEXED BY pages_by_url WHERE url = ? AND digest = ?"
        )
        key = page.url, None if page.is_custom else _digest_of(page.capture)
        for same, near in self._index.ask(lambda build: build.db.execute(sql, key).fetchall()):
            page.duplicate_of = None if same == page.url else same
            page.near_duplicate_of = None if near == page.url else near

    def could_not_read(self, page: Page) -> bool:
        """Whether a damaged record kept the page from being compared."""
        return self._index.ask(lambda build: build.is_damaged(page.url))

    def close(self) -> None:
        self._index.close()


class _Sketcher(Examiner[None, dict[bytes, bytes]]):
    def examine(self, url: str, variants: Variants, known: None) -> dict[bytes, bytes]:
        sketches = {}
        for digest, page in _bodies(variants).items():
            with suppress(DamagedRecord):
                if _can_be_sketched(page):
                    sketches[digest] = _sketch(page).tobytes()
        return sketches


class SimilarIndex(Index):
    name = "similar-3"
    schema = _SCHEMA
    cache_mb = 4
    entries_per_commit = _PAGES_PER_COMMIT

    def apply(self, build: Build, entries: Entries) -> None:
        db = build.db
        is_seen = "SELECT 1 FROM pages INDEXED BY pages_by_url WHERE url = ? AND seen >= ?"
        news = [
            each
            for each in entries.logged
            if each.capture.role in _COMPARED
            and not each.capture.stands_for
            and not db.execute(is_seen, (each.capture.url, each.id)).fetchone()
        ]
        unsketched = []
        for url, variants in entries.reader.pages(entries.urls(news)):
            bodies = _bodies(variants)
            _update_rows(db, entries.reader.source.catalog, url, bodies)
            build.set_damage(url, ())
            unsketched += [(digest, url) for digest, page in bodies.items() if _can_be_sketched(page)]
        # One URL is enough for each body, unless its record is damaged.
        for candidates in (dict(reversed(unsketched)).items(), unsketched):
            urls = dict.fromkeys(url for digest, url in candidates if _sketch_of(db, digest) is None)
            for url, sketches in entries.examined(_Sketcher, urls):
                lost = {digest: b"" for digest, each in unsketched if each == url} if sketches is None else {}
                _keep_sketches(db, sketches or lost)

    def is_settled(self, build: Build) -> bool:
        return _first_unjudged(build.db) is None

    def settle(self, build: Build, report: OnProgress) -> None:
        while not self.is_settled(build):
            with writing(build.db):
                for _ in range(_PAGES_PER_COMMIT):
                    if number := _first_unjudged(build.db):
                        _judge(build.db, number)


def _update_rows(db: sqlite3.Connection, catalog: Catalog, url: str, current: dict[bytes, Page]) -> None:
    """Give the URL a row for each body that it has now."""
    known = dict(db.execute("SELECT seen, id FROM pages WHERE url = ?", (url,)))
    wanted = {_first_with_body(catalog, page, known): (digest, page.cursor) for digest, page in current.items()}
    for number, (digest, seen) in wanted.items():
        if number in known.values():
            db.execute("UPDATE pages SET seen = ? WHERE id = ?", (seen, number))
        else:
            _judge_first_again(db, digest)
            db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", (number, url, digest, seen, _UNJUDGED))
    for number in set(known.values()) - wanted.keys():
        ((digest,),) = db.execute("DELETE FROM pages WHERE id = ? RETURNING digest", (number,)).fetchall()
        _drop_bands(db, number, _sketch_of(db, digest))
        if not _judge_first_again(db, digest):
            db.execute("DELETE FROM sketches WHERE digest = ?", (digest,))


def _first_with_body(catalog: Catalog, page: Page, known: dict[int, int]) -> int:
    """`known` has the answer for some captures, which saves walking a long history."""
    assert page.capture and page.cursor
    first = page.cursor
    previous = page.capture.previous
    while first not in known and (logged := catalog.captures.one(previous)):
        if is_conclusive(logged.capture):
            if _digest_of(logged.capture) != page.capture.digest:
                break
            first = logged.id
        previous = logged.capture.previous
    return known.get(first, first)


def _bodies(variants: Variants) -> dict[bytes, Page]:
    compared = (page for page in variants.values() if page.role != Role.OUTSIDE)
    return {digest: page for page in compared if (digest := _digest_of(page.capture))}


def _can_be_sketched(page: Page) -> bool:
    return page.content_type in HTML_TYPES and page.warc is not None


def _keep_sketches(db: sqlite3.Connection, sketches: dict[bytes, bytes]) -> None:
    for digest, sketch in sketches.items():
        if db.execute("INSERT OR IGNORE INTO sketches VALUES (?, ?)", (digest, sketch)).rowcount:
            _judge_first_again(db, digest)


def _sketch_of(db: sqlite3.Connection, digest: bytes) -> "array[int] | None":
    row = db.execute("SELECT sketch FROM sketches WHERE digest = ?", (digest,)).fetchone()
    return array("I", row[0]) if row else None


def _judge_first_again(db: sqlite3.Connection, digest: bytes) -> bool:
    """False if no page has these bytes."""
    sql = "UPDATE pages SET near = ? WHERE id = (SELECT MIN(id) FROM pages WHERE digest = ?)"
    return db.execute(sql, (_UNJUDGED, digest)).rowcount > 0


def _first_unjudged(db: sqlite3.Connection) -> int | None:
    row = db.execute("SELECT id FROM pages WHERE near = ? ORDER BY id LIMIT 1", (_UNJUDGED,)).fetchone()
    return row[0] if row else None


def _judge(db: sqlite3.Connection, number: int) -> None:
    (digest,) = db.execute("SELECT digest FROM pages WHERE id = ?", (number,)).fetchone()
    bins = _sketch_of(db, digest)
    is_copy = db.execute("SELECT 1 FROM pages WHERE digest = ? AND id < ?", (digest, number)).fetchone()
    earlier = _resembling(db, _EARLIER, number, bins) if bins and not is_copy else {}
    db.execute("UPDATE pages SET near = ? WHERE id = ?", (max(earlier, key=earlier.__getitem__, default=None), number))
    if not bins or is_copy or earlier:
        _drop_bands(db, number, bins)
        return
    db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", [(key, number) for key in _band_keys(bins)])
    later = _resembling(db, _LATER, number, bins)
    db.executemany("UPDATE pages SET near = ? WHERE id = ?", [(_UNJUDGED, each) for each in later])


def _drop_bands(db: sqlite3.Connection, number: int, bins: "array[int] | None") -> None:
    """The page is the first of no group now, so those that were judged by it are to be judged again."""
    if bins:
        db.executemany("DELETE FROM bands WHERE key = ? AND page = ?", [(key, number) for key in _band_keys(bins)])
        db.execute("UPDATE pages SET near = ? WHERE near = ?", (_UNJUDGED, number))


def _resembling(db: sqlite3.Connection, sql: str, number: int, bins: "array[int]") -> dict[int, float]:
    candidates = {row[0]: row[1] for key in _band_keys(bins) for row in db.execute(sql, (key, number))}
    scores = {page: _resemblance(bins, array("I", sketch)) for page, sketch in sorted(candidates.items())}
    return {page: score for page, score in scores.items() if score >= RESEMBLANCE}


def _digest_of(capture: Capture | None) -> bytes | None:
    """None for what is not compared."""
    return capture.digest if capture and capture.has_content and capture.size and capture.outcome in WHOLE else None


def _sketch(page: Page) -> "array[int]":
    """Empty if it has too few words to compare."""
    words = own_words(page)
    if len(words) < _MIN_WORDS:
        return array("I")
    shingles = shingles_of(words)
    least = {each % _BINS: each for each in sorted(map(zlib.crc32, map(str.encode, shingles)), reverse=True)}
    return array("I", [least.get(index, 0) for index in range(_BINS)])


def _band_keys(bins: "array[int]") -> Iterator[int]:
    for band in range(_BANDS):
        part = bins[band * _BAND_WIDTH : (band + 1) * _BAND_WIDTH]
        if any(part):
            yield band << 32 | zlib.crc32(part.tobytes())


def _resemblance(ours: "array[int]", theirs: "array[int]") -> float:
    filled = [one == other for one, other in zip(ours, theirs, strict=True) if one or other]
    return sum(filled) / len(filled)
