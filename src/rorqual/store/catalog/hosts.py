"""Hosts and their leases. One host has one owner at a time, and so has one IP address."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from rorqual.model.records import HostState
from rorqual.policy.urls import site_of
from rorqual.store.catalog.database import Database, scalar

_STATE = (
    "network",
    "address",
    "not_before",
    "delay",
    "due",
    "waiting",
    "queued",
    "urgent",
    "pages",
    "bytes",
    "sequence",
)
_SELECT = f"SELECT id, name, {', '.join(_STATE)}, (SELECT notes FROM host_notes WHERE host = id) FROM hosts"
_IS_FREE = (
    "h.worker IS NULL AND NOT EXISTS "
    "(SELECT 1 FROM hosts o WHERE o.address = h.address AND o.worker IS NOT NULL AND o.worker <> ?)"
)


class Lease(NamedTuple):
    hosts: list[HostState]
    left_some: bool  # Hosts with work were left for other workers.
    loads: dict[int, int]  # The number of hosts that each living worker now has.


class Hosts:
    def __init__(self, database: Database) -> None:
        self._db = database

    def identify(self, name: str) -> int:
        """The host's id, adding the host if it is new."""
        known = scalar(self._db, "SELECT id FROM hosts WHERE name = ?", name)
        if known is not None:
            return int(known)
        self._db.query("INSERT INTO hosts (name, site) VALUES (?, ?) ON CONFLICT DO NOTHING", name, site_of(name))
        return self.identify(name)

    def get(self, name: str) -> HostState | None:
        return next((HostState(*row) for row in self._db.query(f"{_SELECT} WHERE name = ?", name)), None)

    def lease(self, worker: int, now: float, limit: int, *, greedy: bool, urgent_only: bool) -> Lease:
        """Take up to `limit` hosts that have mail or due URLs; unless `greedy`, no more than a fair share."""
        loads: dict[int, int] = dict(
            self._db.query("SELECT id, (SELECT COUNT(*) FROM hosts WHERE worker = w.id) FROM workers w WHERE alive = 1")
        )
        horizon = limit * len(loads)
        with_mail = self._db.query(
            f"SELECT DISTINCT h.id FROM inbox i CROSS JOIN hosts h WHERE h.id = i.host AND {_IS_FREE} LIMIT ?",
            worker,
            horizon,
        )
        due = self._db.query(
            f"SELECT id FROM hosts h WHERE due <= ? AND urgent >= ? AND {_IS_FREE} ORDER BY due LIMIT ?",
            *(now, int(urgent_only), worker, horizon),
        )
        # Half the room is kept for due hosts, or a flood of new ones would starve them.
        free = list(dict.fromkeys([*due[: limit // 2], *with_mail, *due]))
        share = math.ceil((sum(loads.values()) + len(free)) / len(loads)) - loads[worker]
        taken = free[: limit if greedy else max(0, min(limit, share))]
        self._db.execute_many("UPDATE hosts SET worker = ? WHERE id = ?", [(worker, host) for (host,) in taken])
        loads[worker] += len(taken)
        states = [HostState(*self._db.query(f"{_SELECT} WHERE id = ?", host)[0]) for (host,) in taken]
        return Lease(states, len(taken) < len(free), loads)

    def save(self, states: Iterable[HostState]) -> None:
        states = list(states)
        self._db.execute_many(
            f"UPDATE hosts SET {', '.join(f'{name} = ?' for name in _STATE)} WHERE id = ?",
            [(*(getattr(state, name) for name in _STATE), state.id) for state in states],
        )
        self._db.execute_many(
            "INSERT INTO host_notes VALUES (?, ?) ON CONFLICT (host) DO UPDATE SET notes = excluded.notes",
            [(state.id, state.notes) for state in states if state.notes],
        )

    def release(self, hosts: Iterable[int]) -> None:
        self._db.execute_many("UPDATE hosts SET worker = NULL WHERE id = ?", [(host,) for host in hosts])

    def is_taken(self, address: str, worker: int) -> bool:
        """Whether another worker owns a host at this address."""
        sql = "SELECT 1 FROM hosts WHERE address = ? AND worker IS NOT NULL AND worker <> ? LIMIT 1"
        return bool(self._db.query(sql, address, worker))

    def orphan(self, worker: int, now: float) -> None:
        """Free a dead worker's hosts. It may just have sent a request to any whose clock allowed one."""
        self._db.query("UPDATE hosts SET not_before = ? + delay WHERE worker = ? AND not_before <= ?", now, worker, now)
        self._db.query("UPDATE hosts SET due = not_before WHERE worker = ? AND due < not_before", worker)
        self._db.query("UPDATE hosts SET worker = NULL WHERE worker = ?", worker)

    def recount(self, host: int) -> None:
        """Bring a host's row into line after its queue was changed without an owner."""
        queued = scalar(self._db, "SELECT COUNT(*) FROM urls WHERE host = ? AND outcome = 'queued'", host)
        due = "not_before" if queued else "NULL"
        self._db.query(f"UPDATE hosts SET queued = ?, due = {due} WHERE id = ?", queued, host)

    def has_work(self, *, urgent_only: bool) -> bool:
        # One statement, so that work on its way from the inbox to a queue is seen in one of them.
        sql = (
            "SELECT EXISTS (SELECT 1 FROM inbox) OR EXISTS (SELECT 1 FROM hosts WHERE due IS NOT NULL AND urgent >= ?)"
        )
        return bool(scalar(self._db, sql, int(urgent_only)))

    def queue_size(self) -> tuple[int, int]:
        """The number of queued URLs, and of the hosts that they are on."""
        sql = "SELECT COALESCE(SUM(queued), 0), COUNT(*) FROM hosts WHERE due IS NOT NULL"
        urls, hosts = self._db.query(sql)[0]
        return urls, hosts

    def slowest(self, limit: int) -> list[HostState]:
        """The hosts whose queues will take longest."""
        sql = f"{_SELECT} WHERE due IS NOT NULL ORDER BY due + queued * delay DESC LIMIT ?"
        return [HostState(*row) for row in self._db.query(sql, limit)]

    def pages_of_site(self, site: str) -> int:
        return int(scalar(self._db, "SELECT COALESCE(SUM(pages), 0) FROM hosts WHERE site = ?", site))

    def forget_traps(self) -> None:
        self._db.query("DELETE FROM host_notes")
