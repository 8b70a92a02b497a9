"""Duplicates and near-duplicates: a view that follows the log, kept in `indexes/`. It knows pages as they now are.

A page is sketched by the least hash in each of 128 bins of its three-word shingles. The share of bins
in which two sketches agree estimates the share of shingles that the two pages have in common.
"""

import itertools
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import WHOLE
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.index_file import IndexFile, writing
from rorqual.views.page import Page, Source
from rorqual.views.pages import current_variants

FILE_NAME = "similar-1.sqlite"
RESEMBLANCE = 0.85

_BINS, _BANDS, _BAND_WIDTH = 128, 10, 6
_CANDIDATES_A_BAND = 8
_MIN_WORDS = 12
_PAGES_A_COMMIT = 500
_UNJUDGED = 0  # In `near`: the page that it was judged by has gone.
_TELLING = "(status > 0 OR outcome = 'forgotten') AND stands_for IS NULL AND role IN ('page', 'asset', 'data')"
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # Chinese and Japanese have no spaces.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS cursor (id INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, digest BLOB NOT NULL, sketch BLOB, near INTEGER
);
CREATE INDEX IF NOT EXISTS pages_by_url ON pages (url);
CREATE INDEX IF NOT EXISTS pages_by_digest ON pages (digest);
CREATE INDEX IF NOT EXISTS pages_by_near ON pages (near) WHERE near IS NOT NULL;
CREATE TABLE IF NOT EXISTS bands (key INTEGER, page INTEGER, PRIMARY KEY (key, page)) WITHOUT ROWID;
"""


class Similar:
    def __init__(self, source: Source, folder: Path) -> None:
        self._source = source
        self._file = IndexFile(folder / FILE_NAME, _SCHEMA, cache_mb=4)
        self._db = self._file.db

    def catch_up(self) -> None:
        """To where the log ends now, so that it returns even if a crawl is quicker."""
        end = self._source.catalog.captures.last_id()
        with self._file.errors():
            while self._cursor() < end:
                with writing(self._db):
                    self._follow(end)
            # Last, or a group whose pages all change would be judged again for each of them.
            while self._unjudged():
                with writing(self._db):
                    self._judge_again()

    def mark(self, page: Page) -> None:
        sql = (
            "SELECT (SELECT url FROM pages WHERE digest = p.digest ORDER BY id LIMIT 1), "
            "(SELECT url FROM pages WHERE id = p.near) "
            "FROM pages p INDEXED BY pages_by_url WHERE url = ? AND digest = ?"
        )
        with self._file.errors():
            rows = self._db.execute(sql, (page.url, _digest_of(page))).fetchall()
        for urls in rows:
            page.duplicate_of, page.near_duplicate_of = (url if url != page.url else None for url in urls)

    def close(self) -> None:
        self._file.close()

    def _cursor(self) -> int:
        return int(self._db.execute("SELECT COALESCE(MAX(id), 0) FROM cursor").fetchone()[0])

    def _follow(self, end: int) -> None:
        cursor = self._cursor()
        log = self._source.catalog.captures.after(cursor, f"id <= ? AND {_TELLING}", end)
        some = list(itertools.islice(log, _PAGES_A_COMMIT))
        is_seen = "SELECT 1 FROM pages INDEXED BY pages_by_url WHERE url = ? AND id >= ?"
        urls = dict.fromkeys(
            each.capture.url for each in some if not self._db.execute(is_seen, (each.capture.url, each.id)).fetchone()
        )
        variants = current_variants(self._source, urls)
        for url in urls:
            self._update(url, variants.pop(url, {}).values())
        self._db.execute("DELETE FROM cursor")
        self._db.execute("INSERT INTO cursor VALUES (?)", (some[-1].id if some else max(cursor, end),))

    def _unjudged(self) -> list[int]:
        sql = "SELECT id FROM pages WHERE near = ? ORDER BY id LIMIT ?"
        return [number for (number,) in self._db.execute(sql, (_UNJUDGED, _PAGES_A_COMMIT))]

    def _judge_again(self) -> None:
        for number in self._unjudged():
            self._db.execute("DELETE FROM pages WHERE id = ?", (number,))
            if logged := self._source.catalog.captures.one(number):
                self._add(self._source.page(None, logged), logged.capture.digest)

    def _update(self, url: str, variants: Iterable[Page]) -> None:
        current = {digest: page for page in variants if (digest := _digest_of(page))}
        known = dict(self._db.execute("SELECT digest, id FROM pages WHERE url = ?", (url,)))
        for digest in known.keys() - current.keys():
            self._remove(known[digest], digest)
        for digest in current.keys() - known.keys():
            self._add(current[digest], digest)

    def _remove(self, number: int, digest: bytes) -> None:
        """The pages that were judged by this one are to be judged again."""
        ((sketch,),) = self._db.execute("DELETE FROM pages WHERE id = ? RETURNING sketch", (number,)).fetchall()
        keys = _band_keys(array("I", sketch)) if sketch else ()
        self._db.executemany("DELETE FROM bands WHERE key = ? AND page = ?", [(key, number) for key in keys])
        self._db.execute("UPDATE pages SET near = ? WHERE near = ?", (_UNJUDGED, number))
        heir = "id = (SELECT MIN(id) FROM pages WHERE digest = ?) AND id > ? AND sketch IS NULL"
        self._db.execute(f"UPDATE pages SET near = ? WHERE {heir}", (_UNJUDGED, digest, number))

    def _add(self, page: Page, digest: bytes | None) -> None:
        same = self._db.execute("SELECT 1 FROM pages WHERE digest = ? AND id < ?", (digest, page.cursor)).fetchone()
        bins = None if same else _sketch(page)
        keys = list(_band_keys(bins)) if bins else []
        near = self._nearest(bins, keys) if bins else None
        is_first = bins is not None and near is None
        row = page.cursor, page.url, digest, bins.tobytes() if bins and is_first else None, near
        self._db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)
        if is_first:
            self._db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", [(key, page.cursor) for key in keys])

    def _nearest(self, bins: "array[int]", keys: list[int]) -> int | None:
        sql = "SELECT id, sketch FROM bands JOIN pages ON id = page WHERE key = ? ORDER BY page DESC LIMIT ?"
        candidates = {row[0]: row[1] for key in keys for row in self._db.execute(sql, (key, _CANDIDATES_A_BAND))}
        scores = {page: _resemblance(bins, array("I", sketch)) for page, sketch in sorted(candidates.items())}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= RESEMBLANCE else None


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _digest_of(page: Page) -> bytes | None:
    """None for what is not compared."""
    is_whole = page.status == 200 and page.size and page.outcome in WHOLE
    return page.capture.digest if is_whole and page.capture else None


def _sketch(page: Page) -> "array[int] | None":
    try:
        tree = page.tree if page.content_type in HTML_TYPES else None
    except DamagedRecord:
        return None  # A damaged record is for `verify` to report.
    words = words_of(tree.own_text()) if tree else []
    if len(words) < _MIN_WORDS:
        return None
    shingles = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    least = {each % _BINS: each for each in sorted(map(zlib.crc32, map(str.encode, shingles)), reverse=True)}
    return array("I", [least.get(index, 0) for index in range(_BINS)])


def _band_keys(bins: "array[int]") -> Iterator[int]:
    for band in range(_BANDS):
        if any(part := bins[band * _BAND_WIDTH : (band + 1) * _BAND_WIDTH]):
            yield band << 32 | zlib.crc32(part.tobytes())


def _resemblance(ours: "array[int]", theirs: "array[int]") -> float:
    filled = [one == other for one, other in zip(ours, theirs, strict=True) if one or other]
    return sum(filled) / len(filled)
