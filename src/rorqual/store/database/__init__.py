"""What the catalog needs from a database, and the two that give it: SQLite and PostgreSQL.

All that differs between them is in this folder, and so is the format of the tables, in `migrations`.
It does not import the catalog.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

Row = tuple[Any, ...]

LONGEST_KEY = 600  # Characters. PostgreSQL refuses an index entry of over 2,704 bytes.


class Database(Protocol):
    is_shared: bool  # By machines, so that a worker's death cannot be seen and its lease must expire.
    for_update: str  # Endings for a SELECT that lock its rows, where a transaction does not lock all.
    skip_locked: str

    def query(self, sql: str, *parameters: object) -> list[Row]:
        """Run one statement with `?` placeholders, and return all its rows, so that no read stays open."""

    def query_among(self, sql: str, *parameters: object, among: Sequence[object]) -> list[Row]:
        """Run a statement whose last placeholder is `IN (?)`, for any number of values."""

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def insert(self, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]], conflict: str = "") -> None:
        """Add rows in bulk, in their order. `conflict` is an ON CONFLICT clause; if it updates, no key may repeat."""

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing. Inside another transaction it is part of that one."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads that all see one state, and hold up no commit."""

    def lock(self, name: str) -> None:
        """Wait until no other transaction holds this name, and hold it to the end of this one."""

    def try_locks(self, names: Collection[str]) -> set[str]:
        """Hold those of the names that are free."""

    def take_capture_ids(self, count: int) -> Sequence[int]:
        """Rising ids, for captures that this transaction will add."""

    def last_capture_id(self) -> int:
        """No capture with this id or a lower one is yet to be committed."""

    def now(self) -> float:
        """The clock that all workers go by."""

    def has_changed(self) -> bool:
        """Whether another process is known to have committed since the last call. Cheap enough to poll."""

    def tables(self) -> dict[str, list[str]]:
        """Each table's columns."""

    def dump(self, table: str, columns: Sequence[str]) -> Iterator[Row]: ...

    def resume_ids(self, last_capture: int) -> None:
        """After rows have been copied in with their ids, have new ids follow them."""

    def damage(self) -> list[str]:
        """What the database's own check finds."""

    def compact(self) -> None:
        """Rewrite the storage, so that deleted rows leave no trace."""

    def close(self) -> None: ...


def scalar(database: Database, sql: str, *parameters: object) -> Any:
    """The first value of the first row, or None."""
    rows = database.query(sql, *parameters)
    return rows[0][0] if rows else None


def take_numbers(database: Database, counter: str, count: int) -> range:
    """Numbers never used before. The counter's row stays locked until commit, so their order is commit order."""
    sql = (
        "INSERT INTO counters VALUES (?, ?) "
        "ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value RETURNING value"
    )
    last = scalar(database, sql, counter, count)
    return range(last - count + 1, last + 1)


def last_number(database: Database, counter: str) -> int:
    return int(scalar(database, "SELECT value FROM counters WHERE name = ?", counter) or 0)


def marks(count: int) -> str:
    """So many placeholders."""
    return ", ".join("?" * count)


def literals(values: Iterable[str | int]) -> str:
    """For `IN (...)`. Nothing is escaped, so the values must be the program's own constants."""
    return ", ".join(map(repr, values))


def short_key(text: str) -> str:
    """The text itself, unless it is too long for an index."""
    if len(text) <= LONGEST_KEY:
        return text
    return f"{text[:LONGEST_KEY]} {hashlib.sha256(text.encode()).hexdigest()}"
