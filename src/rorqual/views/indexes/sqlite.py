"""SQLite for views: the transactions of an index's file, and scratch files."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from rorqual.model.errors import StorageError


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
