"""The archive's files. One is `open`, `sealed`, or `doomed`: replaced by a purge and yet to be deleted."""

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from rorqual.store.archive.writer import Extent
from rorqual.store.catalog.database import Database, scalar
from rorqual.store.catalog.facts import Facts


class WarcFile(NamedTuple):
    name: str
    length: int
    state: str
    worker: int | None


class Warcs:
    def __init__(self, database: Database, facts: Facts) -> None:
        self._db, self._facts = database, facts

    def all(self) -> list[WarcFile]:
        return [WarcFile(*row) for row in self._db.query("SELECT name, length, state, worker FROM warcs ORDER BY name")]

    def claim(self, worker: int) -> str:
        """An open file that recovery has put in order, or else a new one."""
        with self._db.transaction():
            name = scalar(self._db, "SELECT name FROM warcs WHERE state = 'open' AND worker IS NULL LIMIT 1")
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

    def extend(self, extents: Iterable[Extent]) -> None:
        self._db.execute_many(
            "UPDATE warcs SET length = ?, state = ? WHERE name = ?",
            [(length, "sealed" if sealed else "open", name) for name, length, sealed in extents],
        )

    def disown(self, name: str) -> None:
        self._db.query("UPDATE warcs SET worker = NULL WHERE name = ?", name)

    def seal_all(self) -> None:
        self._db.query("UPDATE warcs SET state = 'sealed', worker = NULL WHERE state = 'open'")

    def doom(self, name: str) -> None:
        self._db.query("UPDATE warcs SET state = 'doomed' WHERE name = ?", name)

    def remove(self, name: str) -> None:
        self._db.query("DELETE FROM warcs WHERE name = ?", name)
