"""The names of the rules and readers that a program gave the crawl. The code itself is never saved."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from rorqual.store.archive.records import NoteKind
from rorqual.store.catalog.facts import Facts
from rorqual.store.database import Database

_SCOPE_DIGEST = "digest of scope"
_FACT = "own code"


class CodeNames(NamedTuple):
    version: int = 0  # Counts the changes. Notes are put in order by this, and not by their dates.
    rules: Sequence[str] = ()
    readers: Sequence[str] = ()
    dropped_rules: Sequence[str] = ()  # The crawl goes on without these, and what they refused stays refused.

    def as_note(self) -> tuple[NoteKind, str]:
        return NoteKind.OWN_CODE, json.dumps(self._asdict())


def remembered(facts: Facts) -> CodeNames | None:
    fields = facts.get(_FACT)
    return CodeNames(**fields) if fields else None


def rule_behind(detail: str | None) -> str:
    """The name of the rule that gave a URL this detail, by refusing it or by failing."""
    return (detail or "").partition(" raised ")[0]


def remember(facts: Facts, names: CodeNames) -> None:
    facts.set(_FACT, names._asdict())


def restore(database: Database, note: str) -> None:
    """Take in a note of the archive's, unless a later one is known."""
    facts = Facts(database)
    noted = CodeNames(**json.loads(note))
    with database.transaction():
        database.lock(_FACT)
        if noted.version > (remembered(facts) or CodeNames()).version:
            # What a dropped rule refused is not in the archive, so the user must be asked again.
            remember(facts, noted._replace(rules=sorted([*noted.rules, *noted.dropped_rules]), dropped_rules=[]))
            # The rebuild judges links without the rules, so the next crawl must do that anew.
            facts.set(_SCOPE_DIGEST, NoteKind.OWN_CODE)
