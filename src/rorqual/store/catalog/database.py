"""The little that the catalog asks of a database. All SQL above this line is common to SQLite and PostgreSQL."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

Row = tuple[Any, ...]


class Database(Protocol):
    def query(self, sql: str, *parameters: object) -> list[Row]:
        """Run one statement with `?` placeholders, and return all its rows, so that no read stays open."""

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing. Inside another transaction it is part of that one."""

    def has_changed(self) -> bool:
        """Whether another process may have committed since the last call. Cheap enough to poll."""

    def damage(self) -> list[str]:
        """What the database's own check finds."""

    def compact(self) -> None:
        """Rewrite the storage, so that deleted rows leave no trace."""

    def close(self) -> None: ...


def scalar(database: Database, sql: str, *parameters: object) -> Any:
    """The first value of the first row, or None."""
    rows = database.query(sql, *parameters)
    return rows[0][0] if rows else None


def marks(count: int) -> str:
    return ", ".join("?" * count)
