"""The archive's files."""

import os
import re
import time
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from rorqual.store.archive.writer import Extent
from rorqual.store.catalog.facts import Facts
from rorqual.store.database import Database, scalar

OWN_NAME = re.compile(r"rorqual-\d{14}-(\d+)-\w+\.warc\.gz")


def number_of(name: str) -> int:
    """Files are numbered in the order they were begun. The time in a name may be from a wrong clock."""
    return int(OWN_NAME.sub(r"\1", name))


def in_log_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (number_of(name), name))


class WarcState(StrEnum):
    OPEN = "open"  # It is being written to.
    FULL = "full"  # It has yet to be put in its final form.
    SEALED = "sealed"
    DOOMED = "doomed"  # A purge has replaced it, and it has yet to be deleted.


class WarcFile(NamedTuple):
    name: str
    length: int
    state: WarcState
    worker: int | None


class Warcs:
    def __init__(self, database: Database, facts: Facts) -> None:
        self._db = database
        self._facts = facts

    def all(self) -> list[WarcFile]:
        return [_file(*row) for row in self._db.query("SELECT name, length, state, worker FROM warcs ORDER BY name")]

    def any(self) -> bool:
        return bool(self._db.query("SELECT 1 FROM warcs LIMIT 1"))

    def unsealed(self) -> list[WarcFile]:
        sql = "SELECT name, length, state, worker FROM warcs WHERE state <> 'sealed' ORDER BY name"
        return [_file(*row) for row in self._db.query(sql)]

    def newest(self, count: int) -> list[str]:
        sql = "SELECT name FROM warcs WHERE length > 0 ORDER BY name DESC LIMIT ?"
        return [name for (name,) in self._db.query(sql, count)]

    def claim(self, worker: int) -> str:
        """An open file that recovery has put in order, or else a new one."""
        with self._db.transaction():
            sql = "SELECT name FROM warcs WHERE state <> 'sealed' AND state = 'open' AND worker IS NULL LIMIT 1"
            name = scalar(self._db, f"{sql} {self._db.skip_locked}")
            name = name or self.register()
            self._db.query("UPDATE warcs SET worker = ? WHERE name = ?", worker, name)
        return str(name)

    def register(self) -> str:
        """Name a new file. The random part keeps apart the files of collections that are put together."""
        with self._db.transaction():
            serial = self._facts.take_numbers("warcs")[0]
            name = f"rorqual-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}-{serial:05}-{os.urandom(3).hex()}.warc.gz"
            self._db.query("INSERT INTO warcs (name) VALUES (?)", name)
        return name

    def register_in_place_of(self, old: str) -> str:
        name = f"{old.rpartition('-')[0]}-{os.urandom(3).hex()}.warc.gz"
        self._db.query("INSERT INTO warcs (name) VALUES (?)", name)
        return name

    def adopt(self, name: str, length: int, *, is_final: bool) -> None:
        """A file that a lost catalog had named. New files are numbered after it."""
        row = name, length, WarcState.SEALED if is_final else WarcState.FULL
        self._db.insert("warcs", ("name", "length", "state"), [row], "ON CONFLICT DO NOTHING")
        self.number_after([name])

    def number_after(self, names: Iterable[str]) -> None:
        highest = max(map(number_of, filter(OWN_NAME.fullmatch, names)), default=0)
        if (lead := highest - self._facts.last_number("warcs")) > 0:
            self._facts.take_numbers("warcs", lead)

    def extend(self, extents: Iterable[Extent]) -> None:
        self._db.execute_many(
            "UPDATE warcs SET length = ?, state = ? WHERE name = ?",
            [(length, WarcState.FULL if is_full else WarcState.OPEN, name) for name, length, is_full in extents],
        )

    def disown(self, name: str) -> None:
        self._db.query("UPDATE warcs SET worker = NULL WHERE name = ?", name)

    def seal(self, name: str) -> None:
        self._db.query("UPDATE warcs SET state = 'sealed', worker = NULL WHERE name = ? AND state <> 'doomed'", name)

    def doom(self, name: str, size: int) -> None:
        """Have it deleted, even if the catalog did not know it."""
        conflict = "ON CONFLICT (name) DO UPDATE SET state = excluded.state"
        self._db.insert("warcs", ("name", "length", "state"), [(name, size, WarcState.DOOMED)], conflict)

    def expect_back(self, name: str) -> None:
        """Keep the row of a file that is gone, so that it is reported as missing."""
        self._db.query("UPDATE warcs SET state = 'sealed' WHERE name = ?", name)

    def remove(self, name: str) -> None:
        self._db.query("DELETE FROM warcs WHERE name = ?", name)


def _file(name: str, length: int, state: str, worker: int | None) -> WarcFile:
    return WarcFile(name, length, WarcState(state), worker)
