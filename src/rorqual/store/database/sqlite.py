"""The embedded catalog: one SQLite file, shared by the processes of one machine."""

import itertools
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import NoneType
from typing import Any

from rorqual.model.errors import BusyError, StorageError
from rorqual.store.database import Row, last_number, marks, migrations, scalar, take_numbers
from rorqual.store.database.sqlite_file import SqliteFile
from rorqual.store.folder import storage_error

_MOST_AMONG = 500
_ROWS_AT_A_TIME = 1000
_BATCH_SIZES = (32, 1)  # Each has a statement of its own, which is slow to prepare.


class Sqlite:
    """A transaction keeps all other writers out, so it needs no lock beside that."""

    is_shared = False
    for_update = ""
    skip_locked = ""

    def __init__(self, path: Path, scripts: Sequence[str]) -> None:
        """Open the file, and bring it up to the last of the migrations in `scripts`."""
        if sqlite3.sqlite_version_info < (3, 35):  # For RETURNING.
            raise StorageError(f"This Python has SQLite {sqlite3.sqlite_version}; use one with SQLite 3.35 or later.")
        self._name = str(path)
        self._data_version = None
        try:
            self._file = SqliteFile(path, len(scripts))
        except (sqlite3.Error, OSError) as error:
            raise storage_error(self._name, error if isinstance(error, OSError) else str(error)) from error
        self._connection = self._file.connection
        try:
            self._migrate(scripts)
        except BaseException:
            self.close()
            raise
        self.query(f"PRAGMA query_only = {not self._file.is_writable}")
        self.query("PRAGMA synchronous = FULL")  # A purge deletes files once it has committed, so that must last.
        self.query("PRAGMA fullfsync = ON")  # Only macOS heeds it, and needs it.
        self.query("PRAGMA cache_size = -4000")  # The system's cache does the rest.
        self.query("PRAGMA wal_autocheckpoint = 40000")  # In a crawl, `checkpoint` nearly always comes first.
        self.query("PRAGMA journal_size_limit = 100000000")

    def tune_for_a_worker(self) -> None:
        # A power cut may cost the last commits but never consistency, and the archive is cut back to match.
        self.query("PRAGMA synchronous = NORMAL")
        self.query("PRAGMA cache_size = -32000")  # Enough for all that one commit changes.

    @contextmanager
    def commits(self, *, are_durable: bool) -> Iterator[None]:
        """A power cut may undo those that are not durable, each whole, until a later one has waited for the disk."""
        if self._connection.in_transaction:  # SQLite allows no change there.
            yield
            return
        usual = scalar(self, "PRAGMA synchronous")
        self.query(f"PRAGMA synchronous = {'FULL' if are_durable else 'NORMAL'}")
        try:
            yield
        finally:
            self.query(f"PRAGMA synchronous = {usual}")

    def query(self, sql: str, *parameters: object) -> list[Row]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            raise storage_error(self._name, str(error)) from error

    def query_among(self, sql: str, *parameters: object, among: Sequence[object]) -> list[Row]:
        rows = []
        for start in range(0, len(among), _MOST_AMONG):
            some = among[start : start + _MOST_AMONG]
            rows += self.query(sql.replace("IN (?)", f"IN ({marks(len(some))})"), *parameters, *some)
        return rows

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]], conflict: str = "") -> None:
        rows = iter(rows)
        while some := list(itertools.islice(rows, _ROWS_AT_A_TIME)):
            by_column = [_quick_to_bind(values) for values in zip(*some, strict=True)]
            slots = ", ".join("NULL" if values is None else "?" for values in by_column)
            values = list(itertools.chain.from_iterable(zip(*filter(None, by_column), strict=True)))
            self.execute_batches(f"INSERT INTO {table} ({', '.join(columns)}) VALUES (?) {conflict}", slots, values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.DatabaseError as error:
            raise storage_error(self._name, str(error)) from error

    def execute_batches(self, sql: str, slots: str, values: list[object], shared: Row = ()) -> None:
        """Run a statement for `VALUES (?)` with many rows at a time, which takes half as long as `execute_many`.

        `slots` is a row's SQL, and `values` has the rows end to end. The `shared` parameters come before them.
        """
        width = slots.count("?")
        start = 0
        for rows in _BATCH_SIZES:
            size = rows * width
            starts = range(start, len(values) - size + 1, size)
            if starts:
                statement = sql.replace("VALUES (?)", "VALUES " + ", ".join([f"({slots})"] * rows), 1)
                self.execute_many(statement, ((*shared, *values[each : each + size]) for each in starts))
            start += size * len(starts)

    def define(self, name: str, function: Callable[..., bool]) -> None:
        """Let statements call a function."""
        self._connection.create_function(name, -1, function)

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

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        self.query("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    def lock(self, name: str) -> None:
        pass

    def try_locks(self, names: Collection[str]) -> set[str]:
        return set(names)

    def take_capture_ids(self, count: int) -> Sequence[int]:
        return take_numbers(self, "captures", count)

    def last_capture_id(self) -> int:
        return last_number(self, "captures")

    def now(self) -> float:
        return time.time()

    def tables(self) -> dict[str, list[str]]:
        names = self.query("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        return {name: [column[1] for column in self.query(f"PRAGMA table_info({name})")] for (name,) in names}

    def dump(self, table: str, columns: Sequence[str]) -> Iterator[Row]:
        try:
            yield from self._connection.execute(f"SELECT {', '.join(columns)} FROM {table}")
        except sqlite3.DatabaseError as error:
            raise storage_error(self._name, str(error)) from error

    def resume_ids(self, last_capture: int) -> None:
        self.query("INSERT OR REPLACE INTO counters VALUES ('captures', ?)", last_capture)

    def has_changed(self) -> bool:
        previous = self._data_version
        self._data_version = scalar(self, "PRAGMA data_version")
        return bool(previous != self._data_version)

    def checkpoint(self) -> None:
        """Move the write-ahead log into the file. It waits for the disk, but for no reader."""
        self.query("PRAGMA wal_checkpoint(PASSIVE)")

    def damage(self) -> list[str]:
        return [message for (message,) in self.query("PRAGMA quick_check(10)") if message != "ok"]

    def compact(self) -> None:
        self.query("VACUUM")
        if scalar(self, "PRAGMA wal_checkpoint(TRUNCATE)"):
            raise BusyError(f"{self._name} keeps old rows for a program that is reading it; end that, and purge again.")

    def close(self) -> None:
        self._file.close()

    def _migrate(self, scripts: Sequence[str]) -> None:
        if not migrations.are_pending(self._name, scalar(self, "PRAGMA user_version"), scripts):
            return
        self.query("PRAGMA journal_mode = WAL")
        with self.transaction():
            version = scalar(self, "PRAGMA user_version")  # Another process may have been quicker.
            for statement in migrations.statements(scripts[version:], migrations.SQLITE):
                self.query(statement)
            self.query(f"PRAGMA user_version = {len(scripts)}")


def _quick_to_bind(column: tuple[Any, ...]) -> Iterable[object] | None:
    """The driver takes several times as long over None, a bool or bytes as over a number. None if it is all NULL."""
    kind = type(column[0])
    if kind not in (NoneType, bool, bytes) or set(map(type, column)) != {kind}:
        return column
    if kind is NoneType:
        return None
    return map(int if kind is bool else bytearray, column)
