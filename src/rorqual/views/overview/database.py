"""The overview's file in `indexes/`."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from rorqual.model.errors import StorageError

FILE_NAME = "overview-1.sqlite"
TABLES = ("progress", "urls", "visits", "counts", "anchors", "stops", "groups", "sizes", "edges")

# `sizes` and `edges` hold differences, so that the graph at a stop is the sum of the rows up to it.
_SCHEMA = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64000;
CREATE TABLE IF NOT EXISTS progress (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE IF NOT EXISTS urls (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, seen INTEGER, folder TEXT, versions TEXT,
    capture INTEGER, site TEXT, role TEXT, outcome TEXT, status INTEGER, bytes INTEGER,
    result TEXT, kind TEXT, type TEXT, depth TEXT, size TEXT, language TEXT, speed TEXT
);
CREATE INDEX IF NOT EXISTS urls_by_folder ON urls (folder) WHERE folder IS NOT NULL;
CREATE TABLE IF NOT EXISTS visits (
    id INTEGER, run INTEGER, change TEXT, captures INTEGER, PRIMARY KEY (id, run)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS counts (facet TEXT, value TEXT, count INTEGER, PRIMARY KEY (facet, value)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS anchors (run INTEGER PRIMARY KEY, time REAL);
CREATE TABLE IF NOT EXISTS stops (stop INTEGER PRIMARY KEY, time REAL, run INTEGER);
CREATE TABLE IF NOT EXISTS groups (parent TEXT, name TEXT, count INTEGER, PRIMARY KEY (parent, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sizes (name TEXT, stop INTEGER, count INTEGER, PRIMARY KEY (name, stop)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS edges (
    source TEXT, target TEXT, stop INTEGER, count INTEGER, PRIMARY KEY (source, target, stop)
) WITHOUT ROWID;
"""


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[sqlite3.Connection]:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    # A collection that cannot be written to gets a temporary view.
    path = folder / FILE_NAME if os.access(folder, os.W_OK) else ""
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=300, isolation_level=None)) as db:
            db.executescript(_SCHEMA)
            yield db
    except sqlite3.Error as error:
        raise StorageError(f"Cannot use indexes/{FILE_NAME} ({error}); delete that file.") from error


def progress(db: sqlite3.Connection) -> dict[str, int]:
    return {"cursor": 0, "basis": 0, "settled": 0} | dict(db.execute("SELECT name, value FROM progress"))


def is_temporary(db: sqlite3.Connection) -> bool:
    return not db.execute("PRAGMA database_list").fetchone()[2]
