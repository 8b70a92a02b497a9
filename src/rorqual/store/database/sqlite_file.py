"""Opening and closing the embedded catalog's file, so that one who only reads leaves it as it was."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from rorqual.store import privacy

_BUSY_TIMEOUT = 300  # Seconds, for another's transaction.


class SqliteFile:
    def __init__(self, path: Path, newest_format: int) -> None:
        self._path = path
        self._log = Path(f"{path}-wal")
        self._log_at_start = self._log_state()
        self._copy_folder: tempfile.TemporaryDirectory[str] | None = None
        self.is_writable = os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())
        self.connection = self._connect_to_write() if self.is_writable else self._connect_to_read(newest_format)

    def close(self) -> None:
        """SQLite's last connection moves the write-ahead log into the file, unless it is a read-only one.

        A log that a crash has left must stay for a writer, so a read-only connection is made to be the last.
        """
        if self.is_writable and self._log_at_start and self._log_at_start == self._log_state():
            with suppress(sqlite3.Error), closing(_connect(self._path, "mode=ro")) as last:
                last.execute("PRAGMA user_version").fetchall()
                self.connection.close()
        self.connection.close()
        self._log_at_start = None
        if self._copy_folder:
            self._copy_folder.cleanup()

    def _connect_to_write(self) -> sqlite3.Connection:
        if not self._path.exists():  # Never otherwise: closing a file drops all of this process's locks on it.
            os.close(privacy.opener(self._path, os.O_CREAT | os.O_WRONLY))
        return _connect(self._path)

    def _connect_to_read(self, newest_format: int) -> sqlite3.Connection:
        """SQLite needs files beside one in WAL mode, unless it knows that nothing can change."""
        has_log = self._log.exists()
        if not has_log or Path(f"{self._path}-shm").exists():
            connection = _connect(self._path, "mode=ro" if has_log else "immutable=1")
            if connection.execute("PRAGMA user_version").fetchall()[0][0] >= newest_format:
                return connection
            connection.close()
        # It must be recovered or migrated, and that can only be done to a copy.
        self._copy_folder = tempfile.TemporaryDirectory(prefix="rorqual-")
        for path in filter(Path.exists, (self._path, self._log)):
            shutil.copyfile(path, Path(self._copy_folder.name, path.name))
        return _connect(Path(self._copy_folder.name, self._path.name))

    def _log_state(self) -> tuple[int, int] | None:
        try:
            status = self._log.stat()
        except OSError:
            return None
        return (status.st_size, status.st_mtime_ns) if status.st_size else None


def _connect(path: Path, options: str = "") -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?{options}"
    return sqlite3.connect(address, timeout=_BUSY_TIMEOUT, isolation_level=None, check_same_thread=False, uri=True)
