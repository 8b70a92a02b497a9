"""The vectors, and where in which page each one's text stands.

A text has one vector however many pages have it. So neither a duplicate nor the unchanged part of a page is embedded.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from rorqual.views.indexes.search.documents import key_of

SEGMENT_SIZE = 50_000  # Vectors. It bounds the memory that a writer needs, and what an update writes.

# An id is never used again, as a segment's file goes on naming a vector that has been deleted.
TABLES = """
CREATE TABLE pages (key INTEGER PRIMARY KEY, version INTEGER NOT NULL);
CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, vector BLOB NOT NULL);
CREATE TABLE passages (
    page INTEGER, start INTEGER, end INTEGER NOT NULL, vector INTEGER NOT NULL, PRIMARY KEY (page, start)
) WITHOUT ROWID;
CREATE INDEX passages_by_vector ON passages (vector);
CREATE TABLE segments (number INTEGER PRIMARY KEY, file TEXT, is_stale INTEGER NOT NULL);
"""


class VectorTables:
    """A page goes by the key that it has in the search index."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def version_of(self, url: str) -> int | None:
        rows = self._db.execute("SELECT version FROM pages WHERE key = ?", (key_of(url),)).fetchall()
        return rows[0][0] if rows else None

    def has_vector(self, digest: bytes) -> bool:
        return bool(self._db.execute("SELECT 1 FROM vectors WHERE digest = ?", (digest,)).fetchall())

    def add_vector(self, digest: bytes, vector: bytes) -> None:
        self._mark_stale(self._db.execute("INSERT INTO vectors VALUES (NULL, ?, ?) RETURNING id", (digest, vector)))

    def set_page(self, url: str, version: int | None, passages: Sequence[tuple[int, int, bytes]]) -> list[int]:
        """Each passage is a start, an end and a digest. Without a version the page goes. Returns its old vectors."""
        key = key_of(url)
        old = self._db.execute("DELETE FROM passages WHERE page = ? RETURNING vector", (key,)).fetchall()
        self._db.execute("DELETE FROM pages WHERE key = ?", (key,))
        if version is not None:
            self._db.execute("INSERT INTO pages VALUES (?, ?)", (key, version))
        sql = "INSERT INTO passages SELECT ?, ?, ?, id FROM vectors WHERE digest = ?"
        self._db.executemany(sql, [(key, *passage) for passage in passages])
        return [vector for (vector,) in old]

    def drop_unused(self, vectors: Iterable[int]) -> None:
        sql = "DELETE FROM vectors WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM passages WHERE vector = ?1) RETURNING id"
        for vector in vectors:
            self._mark_stale(self._db.execute(sql, (vector,)))

    def stale_segments(self) -> list[tuple[int, str | None]]:
        return self._db.execute("SELECT number, file FROM segments WHERE is_stale").fetchall()

    def segment_files(self) -> list[str]:
        return [file for (file,) in self._db.execute("SELECT file FROM segments WHERE file NOT NULL ORDER BY number")]

    def set_segment(self, number: int, file: str | None) -> None:
        self._db.execute("UPDATE segments SET file = ?, is_stale = 0 WHERE number = ?", (file, number))

    def vectors_in(self, segment: int) -> Iterator[tuple[int, bytes]]:
        first = segment * SEGMENT_SIZE
        return self._db.execute(
            "SELECT id, vector FROM vectors WHERE id >= ? AND id < ?", (first, first + SEGMENT_SIZE)
        )

    def pages_with(self, vector: int, limit: int) -> list[int]:
        sql = "SELECT page FROM passages WHERE vector = ? LIMIT ?"
        return [page for (page,) in self._db.execute(sql, (vector, limit))]

    def passages_in(self, pages: Sequence[int]) -> Iterator[tuple[int, int, int, bytes]]:
        """Each one's page, start, end and vector. Those of a page come together."""
        return self._db.execute(
            "SELECT page, start, end, vectors.vector FROM passages CROSS JOIN vectors ON id = passages.vector "
            "WHERE page IN (SELECT value FROM json_each(?)) ORDER BY page, start",
            (json.dumps(pages),),
        )

    def _mark_stale(self, vectors: sqlite3.Cursor) -> None:
        sql = "INSERT INTO segments VALUES (?, NULL, 1) ON CONFLICT DO UPDATE SET is_stale = 1"
        self._db.executemany(sql, [(vector // SEGMENT_SIZE,) for (vector,) in vectors.fetchall()])
