"""A temporary SQLite file, for what would otherwise grow in memory. It is on disk once it outgrows SQLite's cache."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from rorqual.model.errors import StorageError
from rorqual.store.database import Row


class Scratch:
    """Rows under their keys, and lines to be sorted."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        connection.execute("CREATE TABLE keyed (key TEXT UNIQUE, fields BLOB)")
        connection.execute("CREATE TABLE lines (line BLOB)")

    def add(self, key: str, row: Row) -> None:
        """The key must be new, and the row must hold only numbers, text, bytes and None."""
        self._db.execute("INSERT INTO keyed VALUES (?, ?)", [key, marshal.dumps(row)])

    def get(self, key: str) -> Row | None:
        found = self._db.execute("SELECT fields FROM keyed WHERE key = ?", [key]).fetchone()
        return marshal.loads(found[0]) if found else None

    def add_line(self, line: bytes) -> None:
        self._db.execute("INSERT INTO lines VALUES (?)", [line])

    def sorted_lines(self) -> Iterator[bytes]:
        return (line for (line,) in self._db.execute("SELECT line FROM lines ORDER BY line"))


class ScratchSet:
    """Texts, in the order in which they came."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        connection.execute("CREATE TABLE members (id INTEGER PRIMARY KEY, text TEXT UNIQUE)")

    def __contains__(self, text: object) -> bool:
        return self._db.execute("SELECT 1 FROM members WHERE text = ?", [text]).fetchone() is not None

    def update(self, texts: Iterable[str]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO members (text) VALUES (?)", zip(texts))

    def batches(self) -> Iterator[list[str]]:
        """What is added meanwhile comes too."""
        after = 0
        while rows := self._db.execute("SELECT * FROM members WHERE id > ? ORDER BY id LIMIT 300", [after]).fetchall():
            yield [text for _, text in rows]
            after = rows[-1][0]


@contextmanager
def scratch() -> Iterator[Scratch]:
    with _nameless_database() as connection:
        yield Scratch(connection)


@contextmanager
def scratch_set(texts: Iterable[str] = ()) -> Iterator[ScratchSet]:
    with _nameless_database() as connection:
        members = ScratchSet(connection)
        members.update(texts)
        yield members


@contextmanager
def _nameless_database() -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect("")) as connection:
            yield connection
    except sqlite3.Error as error:
        raise StorageError(f"Cannot use a temporary file ({error}); check that its disk has room.") from error
