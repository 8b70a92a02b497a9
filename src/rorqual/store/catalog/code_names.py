"""The names of the rules and readers that a program gave the crawl. The code itself is never saved."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from rorqual.store.catalog.database import Database
from rorqual.store.catalog.facts import Facts

NOTE = "own-code"  # The field of a metadata record, from which a rebuilt catalog learns them.

_SCOPE_DIGEST = "digest of scope"
_FACT = "own code"


class CodeNames(NamedTuple):
    version: int = 0  # Counts the changes. Notes are put in order by this, and not by their dates.
    rules: Sequence[str] = ()
    readers: Sequence[str] = ()

    def as_note(self) -> tuple[str, str]:
        return NOTE, json.dumps(self._asdict())


def remembered(facts: Facts) -> CodeNames | None:
    fields = facts.get(_FACT)
    return CodeNames(**fields) if fields else None


def remember(facts: Facts, names: CodeNames) -> None:
    facts.set(_FACT, names._asdict())


def restore(database: Database, note: str) -> None:
    """Take in a note of the archive's, unless a later one is known."""
    facts = Facts(database)
    noted = CodeNames(**json.loads(note))
    with database.transaction():
        database.lock(_FACT)
        if noted.version > (remembered(facts) or CodeNames()).version:
            remember(facts, noted)
            # The rebuild judges links without the rules, so the next crawl must do that anew.
            facts.set(_SCOPE_DIGEST, NOTE)
