"""The differences between two runs, kept for the pairs of runs that were last compared."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from rorqual.store.database import marks
from rorqual.store.storage import Storage
from rorqual.views.indexes.follow.build import Build, writing
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.index import Index, OnProgress
from rorqual.views.indexes.follow.page_reader import PageReader
from rorqual.views.indexes.kept import as_in_urls
from rorqual.views.pages.page import Source

_PAIRS_KEPT = 12
_COLUMNS = "change, url, target, kind, old_status, new_status, reason, text"
_OF_PAIR = "before = ? AND after = ?"


class RunPair(NamedTuple):
    before: int
    after: int


class DiffIndex(Index):
    """It settles on one pair of runs, whose rows `compare` gives. Only those of pages have `hidden` lines."""

    name = "diffs-4"
    schema = f"""
    CREATE TABLE pairs (id INTEGER PRIMARY KEY, before, after, is_current, counts, UNIQUE (before, after));
    CREATE TABLE differences (pair INTEGER, {_COLUMNS}, hidden);
    CREATE INDEX pages_by_url ON differences (pair, url) WHERE hidden IS NOT NULL;
    CREATE INDEX differences_by_change ON differences (pair, change);
    """
    cache_mb = 16
    entries_per_commit = 20_000

    def __init__(self, storage: Storage, pair: RunPair, compare: Callable[[Source], Iterable[Sequence[Any]]]) -> None:
        self._storage = storage
        self._pair = pair
        self._compare = compare

    def apply(self, build: Build, entries: Entries) -> None:
        """A later run changes nothing of what earlier ones found, unless it is a pull, which deletes their entries."""
        runs = (
            0 if each.capture.source or each.capture.outcome == "forgotten" else each.run for each in entries.logged
        )
        build.db.execute("UPDATE pairs SET is_current = 0 WHERE MAX(before, after) >= ?", (min(runs, default=0),))

    def is_settled(self, build: Build) -> bool:
        return bool(build.db.execute(f"SELECT 1 FROM pairs WHERE {_OF_PAIR} AND is_current", self._pair).fetchall())

    def settle(self, build: Build, report: OnProgress) -> None:
        db = build.db
        reader = PageReader(self._storage)
        damaged = reader.watch()
        with writing(db):
            db.execute(f"DELETE FROM pairs WHERE {_OF_PAIR}", self._pair)
            oldest_kept = "SELECT id FROM pairs ORDER BY id DESC LIMIT 1 OFFSET ?"
            db.execute(f"DELETE FROM pairs WHERE id <= ({oldest_kept})", (_PAIRS_KEPT - 1,))
            db.execute("DELETE FROM differences WHERE pair NOT IN (SELECT id FROM pairs)")
            number = db.execute("INSERT INTO pairs VALUES (NULL, ?, ?, 1, NULL)", self._pair).lastrowid
            rows = ((number, *row) for row in self._compare(reader.source))
            db.executemany("INSERT INTO differences VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            counts = db.execute("SELECT change, COUNT(*) FROM differences WHERE pair = ? GROUP BY change", (number,))
            db.execute("UPDATE pairs SET counts = ? WHERE id = ?", (json.dumps(dict(counts)), number))
            # A page that could not be read counts as changed, so the runs are compared again once it can be.
            build.set_damage(repr(self._pair), damaged)


class DiffFilter(NamedTuple):
    pair: RunPair
    changes: Sequence[str]
    contains: str = ""

    def count(self, db: sqlite3.Connection) -> int:
        rows, values = self._rows()
        return int(db.execute(f"SELECT COUNT(*) {rows}", values).fetchone()[0])

    def statement(self, offset: int = 0, limit: int = -1) -> tuple[str, list[object]]:
        """In the order of the diff. Only the rows' ids are sorted, which is several times as quick."""
        rows, values = self._rows()
        ids = f"SELECT rowid {rows} ORDER BY rowid LIMIT ? OFFSET ?"
        return f"SELECT {_COLUMNS} FROM differences WHERE rowid IN ({ids}) ORDER BY rowid", [*values, limit, offset]

    def _rows(self) -> tuple[str, list[object]]:
        rows = (
            f"FROM differences WHERE pair = (SELECT id FROM pairs WHERE {_OF_PAIR}) "
            f"AND change IN ({marks(len(self.changes))})"
        )
        if not self.contains:
            return rows, [*self.pair, *self.changes]
        # LIKE ignores case without making a copy of each URL.
        pattern = re.sub(r"[%_!]", r"!\g<0>", as_in_urls(self.contains))
        return f"{rows} AND url LIKE ? ESCAPE '!'", [*self.pair, *self.changes, f"%{pattern}%"]


def counts_of(db: sqlite3.Connection, pair: RunPair) -> dict[str, int] | None:
    """None if the runs have not been compared."""
    rows = db.execute(f"SELECT counts FROM pairs WHERE {_OF_PAIR}", pair).fetchall()
    return json.loads(rows[0][0]) if rows else None


def verdict_on(db: sqlite3.Connection, pair: RunPair, url: str) -> tuple[str | None, str | None, str | None]:
    """A page's change, reason and hidden lines; none of them if it is the same."""
    sql = (
        "SELECT change, reason, hidden FROM differences "
        f"WHERE pair = (SELECT id FROM pairs WHERE {_OF_PAIR}) AND url = ? AND hidden IS NOT NULL"
    )
    return db.execute(sql, (*pair, url)).fetchone() or (None, None, None)
