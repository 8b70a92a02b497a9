"""The SQLite file of a view in `indexes/`. It holds nothing that cannot be worked out again from the log."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rorqual.model.errors import StorageError

_PATIENCE = 300  # Seconds, for another command that is updating the same view.
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class IndexFile:
    """A damaged one is made anew. A collection that cannot be written to gets a temporary copy."""

    def __init__(self, path: Path, schema: str, *, cache_mb: int = 2) -> None:
        self._path, self._schema, self._cache_mb = path, schema, cache_mb
        self.is_temporary = not _is_writable(path)
        with self.errors():
            try:
                self.db = self._connect(may_copy=True)
            except sqlite3.Error as error:
                if not self.is_temporary and _code(error) not in _DAMAGED:
                    raise
                self._discard()
                self.db = self._connect(may_copy=False)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"Cannot use {self._path} ({error}); {self._remedy(_code(error))}.") from error

    def close(self) -> None:
        self.db.close()

    def _connect(self, *, may_copy: bool) -> sqlite3.Connection:
        # A generator that holds it may be resumed by any thread.
        db = sqlite3.connect(
            "" if self.is_temporary else self._path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
        )
        try:
            if not self.is_temporary:
                _use_wal(db)
            elif may_copy:
                _copy(self._path, db)
            # With a write-ahead log, NORMAL may lose the last commits to a power cut, but never damages the file.
            db.executescript(
                f"PRAGMA synchronous = NORMAL; PRAGMA cache_size = -{self._cache_mb * 1000}; "
                f"PRAGMA journal_size_limit = 64000000; {self._schema}"
            )
        except BaseException:
            db.close()
            raise
        return db

    def _remedy(self, code: int) -> str:
        if code == sqlite3.SQLITE_BUSY:
            return "another command is updating it, so try again when that has ended"
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return "check that its disk, and that of temporary files, has room"
        if code in _DAMAGED and self._discard():
            return "it has been deleted, and the same command again makes it anew"
        return "delete that file, and it is made anew"

    def _discard(self) -> bool:
        """The log goes first: beside a new file, it would damage that too."""
        if not self.is_temporary:
            with suppress(OSError):
                for ending in ("-wal", "-shm", ""):
                    Path(f"{self._path}{ending}").unlink(missing_ok=True)
                return True
        return False


@contextmanager
def opened(path: Path, schema: str, *, cache_mb: int = 2) -> Iterator[IndexFile]:
    with closing(IndexFile(path, schema, cache_mb=cache_mb)) as file, file.errors():
        yield file


@contextmanager
def scratch() -> Iterator[sqlite3.Connection]:
    """For what would otherwise grow in memory. It is a temporary file once it outgrows SQLite's cache."""
    try:
        with closing(sqlite3.connect("")) as db:
            yield db
    except sqlite3.Error as error:
        raise StorageError(f"Cannot use a temporary file ({error}); check that its disk has room.") from error


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    """The lock comes first, because a transaction that has begun by reading cannot wait for it."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield


def _is_writable(path: Path) -> bool:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
    is_barred = os.access(path, os.F_OK) and not os.access(path, os.W_OK)
    return os.access(path.parent, os.W_OK | os.X_OK) and not is_barred


def _use_wal(db: sqlite3.Connection) -> None:
    """Of two that make the switch at once, SQLite fails one without waiting, since they could deadlock."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _copy(path: Path, db: sqlite3.Connection) -> None:
    # Reading a file in WAL mode needs files beside it, unless SQLite is told that it cannot change.
    mode = "mode=ro" if os.access(f"{path}-wal", os.F_OK) else "mode=ro&immutable=1"
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as original:
        original.backup(db)


def _code(error: sqlite3.Error) -> int:
    """The primary result code. Python's own errors have none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
