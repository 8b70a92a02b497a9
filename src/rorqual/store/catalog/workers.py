"""The workers of the current call: their leases, what they have done, and the pages they may still fetch."""

import dataclasses
import math
from enum import StrEnum
from typing import NamedTuple

from rorqual.model.records import Tally
from rorqual.policy.sharing import Load
from rorqual.store.catalog.calls import Calls
from rorqual.store.catalog.facts import Facts
from rorqual.store.database import Database, scalar

_TALLY = [field.name for field in dataclasses.fields(Tally)]
_TIME_TO_START = 10.0
_ABSENT_AFTER = 4.0  # Hosts are not left for a worker that has been silent this long.


class WorkerState(StrEnum):
    WORKING = "working"
    LEFT = "left"  # Its process is known to have ended.
    EXPIRED = "expired"  # Its lease has run out.


class WorkerRow(NamedTuple):
    id: int
    state: WorkerState
    machine: str
    home: str  # The lock file that its process holds, if any.
    pid: int | None
    slots: int
    hosts: int
    seen: float
    expires: float
    tally: Tally


class Workers:
    def __init__(self, database: Database, facts: Facts, calls: Calls) -> None:
        self._db = database
        self._facts = facts
        self._calls = calls

    def join(self, call: int, slots: int, lease: float, machine: str, home: str) -> int | None:
        """A new worker's id, or None if the call has ended."""
        with self._db.transaction():
            self._db.lock("call")
            if not self._calls.is_open(call):
                return None
            worker = self._facts.take_numbers("workers")[0]
            now = self._db.now()
            self._db.query(
                "INSERT INTO workers (id, machine, home, slots, seen, expires) VALUES (?, ?, ?, ?, ?, ?)",
                *(worker, machine, home, slots, now, now + max(lease, _TIME_TO_START)),
            )
        return worker

    def all(self) -> list[WorkerRow]:
        sql = f"SELECT {', '.join([*WorkerRow._fields[:-1], *_TALLY])} FROM workers ORDER BY id"
        return [
            WorkerRow._make([number, WorkerState(state), *rest[: -len(_TALLY)], Tally(*rest[-len(_TALLY) :])])
            for number, state, *rest in self._db.query(sql)
        ]

    def living(self) -> list[int]:
        return [worker for (worker,) in self._db.query("SELECT id FROM workers WHERE state = 'working'")]

    def overdue(self, now: float) -> list[int]:
        sql = "SELECT id FROM workers WHERE state = 'working' AND expires < ?"
        return [worker for (worker,) in self._db.query(sql, now)]

    def renew(self, worker: int, expires: float) -> bool:
        sql = "UPDATE workers SET expires = ? WHERE id = ? AND state = 'working' RETURNING id"
        return bool(self._db.query(sql, expires, worker))

    def hold(self, worker: int) -> bool:
        """Whether it still has its lease. If so, nobody can take that away until the transaction ends."""
        sql = f"SELECT 1 FROM workers WHERE id = ? AND state = 'working' {self._db.for_update}"
        return bool(self._db.query(sql, worker))

    def retire(self, worker: int, *, if_expired_at: float | None = None) -> bool:
        """False if another has done it, or if the lease was renewed after all."""
        state = WorkerState.LEFT if if_expired_at is None else WorkerState.EXPIRED
        moment = math.inf if if_expired_at is None else if_expired_at
        sql = "UPDATE workers SET state = ?, hosts = 0 WHERE id = ? AND state = 'working' AND expires < ? RETURNING id"
        if not self._db.query(sql, state, worker, moment):
            return False
        self._db.query("DELETE FROM reservations WHERE worker = ?", worker)
        return True

    def has_left(self, worker: int | None) -> bool:
        return scalar(self._db, "SELECT state FROM workers WHERE id = ?", worker) in (None, WorkerState.LEFT)

    def clear(self) -> None:
        self._db.query("DELETE FROM workers")

    def announce(self, worker: int, pid: int, load: Load, now: float) -> None:
        sql = "UPDATE workers SET pid = ?, hosts = ?, has_room = ?, seen = ? WHERE id = ?"
        self._db.query(sql, pid, load.hosts, load.has_room, now, worker)

    def loads(self, now: float) -> dict[int, Load]:
        sql = "SELECT id, hosts, slots, has_room = 1 AND seen > ? FROM workers WHERE state = 'working'"
        return {row[0]: Load(row[1], row[2], bool(row[3])) for row in self._db.query(sql, now - _ABSENT_AFTER)}

    def report(self, worker: int, tally: Tally) -> None:
        sql = f"UPDATE workers SET {', '.join(f'{name} = ?' for name in _TALLY)} WHERE id = ?"
        self._db.query(sql, *(getattr(tally, name) for name in _TALLY), worker)

    def total(self, worker: int | None = None) -> Tally:
        sums = ", ".join(f"COALESCE(SUM({name}), 0)" for name in _TALLY)
        return Tally(*self._db.query(f"SELECT {sums} FROM workers WHERE id = COALESCE(?, id)", worker)[0])

    def reserved_by_others(self, budget: str, worker: int) -> int:
        sql = "SELECT COALESCE(SUM(pages), 0) FROM reservations WHERE allowance = ? AND worker <> ?"
        return int(scalar(self._db, sql, budget, worker))

    def reserve(self, budget: str, worker: int, pages: int) -> None:
        self._db.query("DELETE FROM reservations WHERE allowance = ? AND worker = ?", budget, worker)
        if pages:
            self._db.query("INSERT INTO reservations VALUES (?, ?, ?)", budget, worker, pages)

    def strike(self, url: str, count: int) -> None:
        """Note that a worker died while reading this URL."""
        self._db.query("INSERT INTO strikes VALUES (?, ?)", url, count)

    def struck_out(self, count: int) -> set[str]:
        """The URLs that have this many strikes, and so must not be read again."""
        return {url for (url,) in self._db.query("SELECT url FROM strikes GROUP BY url HAVING SUM(count) >= ?", count)}

    def pardon(self) -> None:
        """Let the URLs that workers died on be read again."""
        self._db.query("DELETE FROM strikes")
