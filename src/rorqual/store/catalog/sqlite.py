"""The embedded catalog: one SQLite file, shared by the processes of one machine."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rorqual.model.errors import FormatError
from rorqual.model.version import VERSION
from rorqual.store.catalog.database import Row, scalar
from rorqual.store.folder import storage_error


class Sqlite:
    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        """Open the file, and bring it up to the last of `migrations`."""
        self._name = str(path)
        self._data_version = None
        # Reading a file in WAL mode needs to create files beside it, unless SQLite knows it cannot change.
        is_frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
        address = path.absolute().as_uri() + ("?immutable=1" if is_frozen else "")
        try:
            self._connection = sqlite3.connect(
                address, timeout=300, isolation_level=None, check_same_thread=False, uri=True
            )
        except sqlite3.Error as error:
            raise storage_error(self._name, str(error)) from error
        try:
            self._migrate(migrations)
        except BaseException:
            self.close()
            raise
        # A power cut may cost the last commits but never consistency, and the archive is cut back to match.
        self.query("PRAGMA synchronous = NORMAL")
        self.query("PRAGMA cache_size = -32000")
        self.query("PRAGMA wal_autocheckpoint = 4000")
        self.query("PRAGMA journal_size_limit = 64000000")

    def query(self, sql: str, *parameters: object) -> list[Row]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise storage_error(self._name, str(error)) from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.DatabaseError as error:
            raise storage_error(self._name, str(error)) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        try:
            self.query("BEGIN IMMEDIATE")
            yield
            self.query("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.rollback()

    def has_changed(self) -> bool:
        previous, self._data_version = self._data_version, scalar(self, "PRAGMA data_version")
        return bool(previous != self._data_version)

    def damage(self) -> list[str]:
        return [message for (message,) in self.query("PRAGMA quick_check(10)") if message != "ok"]

    def compact(self) -> None:
        self.query("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()

    def _migrate(self, migrations: Sequence[str]) -> None:
        version = scalar(self, "PRAGMA user_version")
        if version > len(migrations):
            raise FormatError(
                f"{self._name} has format version {version}, but Rorqual {VERSION} reads only up to "
                f"version {len(migrations)}; upgrade Rorqual to open this newer format."
            )
        if version == len(migrations):
            return
        self.query("PRAGMA journal_mode = WAL")
        with self.transaction():
            version = scalar(self, "PRAGMA user_version")  # Another process may have been quicker.
            for script in migrations[version:]:
                for statement in script.split(";\n"):
                    self.query(statement)
            self.query(f"PRAGMA user_version = {len(migrations)}")
