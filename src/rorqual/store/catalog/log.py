"""The log of captures as its followers see it: which log it is, and how far one has read."""

import hashlib
import os
import re
from typing import NamedTuple

from rorqual.model.vocabulary import RunKind
from rorqual.store.catalog.facts import Facts
from rorqual.store.database import Database

_EDITION = "log edition"
_PULLED = re.compile(r"\w+\.(?P<entry>[0-9]{1,18})\.(?P<pull>\w+)")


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
        return Position(name, entry, self.check_of(entry))

    def holds(self, position: Position) -> bool:
        """Whether all that was read up to there is still what the log says."""
        return position.log == self.name() and self.continues(position.entry, position.check)

    def check_of(self, entry: int) -> str:
        """A digest of the last entry up to there. If a pull made that entry, its id and the pull's mark follow."""
        sql = (
            "SELECT captures.id, url, time, record_id, kind, run, started FROM captures "
            "LEFT JOIN runs ON runs.id = run WHERE captures.id <= ? ORDER BY captures.id DESC LIMIT 1"
        )
        for number, url, time, record_id, kind, run, started in self._db.query(sql, entry):
            digest = _digest(number, url, time, record_id)
            return f"{digest}.{number}.{_digest(run, started)}" if kind == RunKind.PULL else digest
        return "empty"

    def continues(self, entry: int, check: str) -> bool:
        """Whether this log has grown from the one that gave the check, whatever was rewritten in it since."""
        if entry > self._db.last_capture_id():
            return False
        return check == self.check_of(entry) or self._was_superseded(check)

    def mark_rewritten(self) -> None:
        """For the transaction that changes old entries. A counter could repeat itself after a restored backup."""
        self._facts.set(_EDITION, os.urandom(6).hex())

    def _was_superseded(self, check: str) -> bool:
        """A pull deletes the entry that a newer summary replaces. That is no rewrite, as the new one names the URL."""
        pulled = _PULLED.fullmatch(check)
        if not pulled or self._db.query("SELECT 1 FROM captures WHERE id = ?", int(pulled["entry"])):
            return False
        pulls = self._db.query("SELECT id, started FROM runs WHERE kind = 'pull'")
        return any(_digest(*pull) == pulled["pull"] for pull in pulls)


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]
