"""Transactions on an index's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    """The lock comes first, because a transaction that has begun by reading cannot wait for it."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield
