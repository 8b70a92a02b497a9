"""The log of captures as its followers see it: which log it is, and how far one has read."""

import hashlib
import os
from typing import NamedTuple

from rorqual.store.catalog.database import Database
from rorqual.store.catalog.facts import Facts

_EDITION = "log edition"


class Position(NamedTuple):
    log: str
    entry: int  # The id of the last one that was read.
    check: str  # A restored log gives the same ids to other entries, which this tells apart.


class Log:
    def __init__(self, database: Database, facts: Facts) -> None:
        self._db = database
        self._facts = facts

    def name(self) -> str:
        """It changes with a rebuild, a copy, and whenever entries are rewritten."""
        return f"{self._facts.get('id')}-{self._facts.get(_EDITION, 0)}"

    def end(self) -> Position:
        return self.position(self.name(), self._db.last_capture_id())

    def position(self, name: str, entry: int) -> Position:
        """`name` is the log's from before the entries were read, so that a rewrite meanwhile is noticed."""
        sql = "SELECT id, url, time, record_id FROM captures WHERE id <= ? ORDER BY id DESC LIMIT 1"
        last = ascii(self._db.query(sql, entry))
        return Position(name, entry, hashlib.sha256(last.encode()).hexdigest()[:16])

    def holds(self, position: Position) -> bool:
        """Whether all that was read up to there is still what the log says."""
        is_reached = position.entry <= self._db.last_capture_id()
        return is_reached and position == self.position(self.name(), position.entry)

    def mark_rewritten(self) -> None:
        """For the transaction that changes old entries. A counter could repeat itself after a restored backup."""
        self._facts.set(_EDITION, os.urandom(6).hex())
