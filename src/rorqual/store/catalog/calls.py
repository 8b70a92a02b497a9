"""A call is one use of the `crawl` command. Its terms are kept here, so that every worker that joins it obeys them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rorqual.store.catalog.facts import Facts
from rorqual.store.database import Database


class Call(NamedTuple):
    id: int
    run: int
    bounds: dict[str, Any]
    started: float
    is_paced: bool  # It waits for the caller's callback, and cannot go on without that.
    has_own_code: bool  # Rules or readers. Code is never taken from the catalog.
    stop_reason: str | None = None
    is_paused: bool = False
    exclude: Sequence[str] = ()  # Added since it began.


class Calls:
    def __init__(self, database: Database, facts: Facts) -> None:
        self._db = database
        self._facts = facts

    def last(self) -> Call | None:
        fields = self._facts.get("call")
        return Call(**fields) if fields else None

    def is_open(self, number: int) -> bool:
        call = self.last()
        return call is not None and call.id == number and call.stop_reason is None

    def next_id(self) -> int:
        return call.id + 1 if (call := self.last()) else 1

    def open(self, call: Call) -> None:
        self._facts.set("call", call._asdict())

    def close(self, number: int, reason: str) -> bool:
        """No worker can join afterwards. False if it was closed already."""
        return self.amend(lambda call: call._replace(stop_reason=reason), number)

    def amend(self, change: Callable[[Call], Call], number: int | None = None) -> bool:
        """Change the open call, if there is one and it has this number."""
        with self._db.transaction():
            self._db.lock("call")
            call = self.last()
            if call is None or number not in (None, call.id) or call.stop_reason:
                return False
            self._facts.set("call", change(call)._asdict())
        return True
