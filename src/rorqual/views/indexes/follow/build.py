"""One build of an index: a folder, with a SQLite file for the index's tables and its position in the log."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rorqual.model.errors import StorageError
from rorqual.model.records import Place
from rorqual.store.catalog.log import Position
from rorqual.store.index_folder import remove

FILE_NAME = "index.sqlite"

_BUSY_TIMEOUT = 300  # Seconds. Writers take turns by the folder's lock, so only a checkpoint is waited for.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE position (log TEXT NOT NULL, entry INTEGER NOT NULL, digest TEXT NOT NULL, inputs TEXT NOT NULL);
CREATE TABLE damaged (url TEXT, warc TEXT, start INTEGER, PRIMARY KEY (url, warc, start)) WITHOUT ROWID;
CREATE INDEX damaged_by_place ON damaged (warc, start);
"""
_SAMPLES = 4  # From each end of a file's damage. A file is put back as a whole, so a few records show whether it was.


class DamagedIndex(Exception):
    """The build must be made anew."""


class Build:
    def __init__(self, folder: Path, cache_mb: int) -> None:
        self.folder = folder
        address = f"{(folder / FILE_NAME).absolute().as_uri()}?mode=rw"
        # A generator that holds it may be resumed by any thread.
        self.db = sqlite3.connect(
            address, uri=True, timeout=_BUSY_TIMEOUT, isolation_level=None, check_same_thread=False
        )
        try:
            # With a write-ahead log, NORMAL may lose the last commits to a power cut, but never damages the file.
            self.db.executescript(
                f"PRAGMA synchronous = NORMAL; PRAGMA cache_size = -{cache_mb * 1000}; "
                "PRAGMA journal_size_limit = 64000000"
            )
        except BaseException:
            self.db.close()
            raise

    @staticmethod
    def create_file(folder: Path, schema: str) -> None:
        """The build is not whole until `begin` has given it a position."""
        path = folder / FILE_NAME
        path.touch(folder.stat().st_mode & 0o666)  # SQLite gives the files beside it the same mode.
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.executescript(f"PRAGMA synchronous = OFF; {schema}; {_SCHEMA}")

    def begin(self, position: Position, inputs: str) -> None:
        self.db.execute("INSERT INTO position VALUES (?, ?, ?, ?)", (*position, inputs))

    def is_made_from(self, inputs: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM position WHERE inputs = ?", (inputs,)).fetchall())

    def position(self) -> Position:
        for row in self.db.execute("SELECT log, entry, digest FROM position").fetchall():
            return Position(*row)
        raise DamagedIndex("it has no position")

    def move_to(self, position: Position) -> None:
        self.db.execute("UPDATE position SET log = ?, entry = ?, digest = ?", position)

    def set_damage(self, url: str, places: Iterable[Place]) -> None:
        """The records that the URL needed when it was last read, and that could not be read."""
        self.db.execute("DELETE FROM damaged WHERE url = ?", (url,))
        self.db.executemany("INSERT OR IGNORE INTO damaged VALUES (?, ?, ?)", [(url, *place) for place in places])

    def is_damaged(self, url: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM damaged WHERE url = ? LIMIT 1", (url,)).fetchall())

    def count_damaged(self) -> int:
        return int(self.db.execute("SELECT COUNT(DISTINCT url) FROM damaged").fetchone()[0])

    def damage_samples(self) -> list[Place]:
        """A few of the damaged records of each file."""
        samples: set[Place] = set()
        warc = ""
        while warc := self.db.execute("SELECT MIN(warc) FROM damaged WHERE warc > ?", (warc,)).fetchone()[0]:
            for order in ("ASC", "DESC"):
                sql = f"SELECT DISTINCT warc, start FROM damaged WHERE warc = ? ORDER BY start {order} LIMIT ?"
                samples.update(map(Place._make, self.db.execute(sql, (warc, _SAMPLES))))
        return sorted(samples)

    def damaged_in(self, warc: str) -> list[str]:
        return [url for (url,) in self.db.execute("SELECT url FROM damaged WHERE warc = ? ORDER BY start", (warc,))]

    def is_dropped(self) -> bool:
        return not os.access(self.folder, os.F_OK)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """For an answer that is read bit by bit, and so cannot be begun again."""
        try:
            yield
        except sqlite3.Error as error:
            if is_corruption(error):
                raise self.discarded(error) from error
            remedy = "check that its disk, and that of temporary files, has room"
            raise StorageError(f"Cannot use {self.folder} ({error}); {remedy}.") from error

    def discarded(self, damage: Exception) -> StorageError:
        """Remove the build, and give the error for an answer that was already under way."""
        with suppress(OSError):
            remove(self.folder)
        return StorageError(f"Cannot use {self.folder} ({damage}); the same command again makes it anew.")

    def close(self) -> None:
        self.db.close()


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    """Take the lock first, because a transaction that has begun by reading cannot wait for it."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield


def is_corruption(error: BaseException) -> bool:
    """Python's own errors have no result code."""
    return isinstance(error, DamagedIndex) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE
