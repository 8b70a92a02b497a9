"""Hosts and their leases. One host has one owner at a time, and so has one IP address."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from rorqual.model.records import HostState
from rorqual.policy import host_notes
from rorqual.policy.urls import site_of
from rorqual.store.database import Database, scalar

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
    "best",
)
_SELECT = f"SELECT id, name, {', '.join(_STATE)}, (SELECT notes FROM host_notes WHERE host = id) FROM hosts"
_IS_FREE = (
    "h.worker IS NULL AND NOT EXISTS "
    "(SELECT 1 FROM hosts o WHERE o.address = h.address AND o.worker IS NOT NULL AND o.worker <> ?)"
)


class LeasedHosts(NamedTuple):
    hosts: list[HostState]
    left_some: bool  # Hosts with work were left for other workers.


class SavedClock(NamedTuple):
    name: str
    site: str
    address: str
    not_before: float
    crawl_delay: float


class Hosts:
    def __init__(self, database: Database) -> None:
        self._db = database

    def ids_of(self, names: Iterable[str]) -> dict[str, int]:
        """Of those that are known."""
        return dict(self._db.query_among("SELECT name, id FROM hosts WHERE name IN (?)", among=list(names)))

    def identify(self, names: Collection[str]) -> dict[str, int]:
        """The hosts' ids, adding those that are new."""
        ids = self.ids_of(names)
        if new := sorted(name for name in names if name not in ids):  # In one order, against deadlock.
            with self._db.transaction():
                self._db.insert("hosts", ("name", "site"), [(n, site_of(n)) for n in new], "ON CONFLICT DO NOTHING")
            ids.update(self.ids_of(new))
        return ids

    def unowned(self, hosts: Sequence[int]) -> dict[int, str]:
        """Those of the hosts that no worker has and that have no mail, with their names."""
        has_mail = "EXISTS (SELECT 1 FROM inbox WHERE host = hosts.id)"
        sql = f"SELECT id, name FROM hosts WHERE worker IS NULL AND NOT {has_mail} AND id IN (?)"
        return dict(self._db.query_among(sql, among=hosts))

    def get(self, name: str) -> HostState | None:
        return next((HostState(*row) for row in self._db.query(f"{_SELECT} WHERE name = ?", name)), None)

    def _with_notes_beyond_traps(self) -> list[HostState]:
        sql = "SELECT name FROM hosts JOIN host_notes ON host = id WHERE notes LIKE ?"
        return [state for (name,) in self._db.query(sql, "%\n%") if (state := self.get(name))]

    def waiting(
        self, worker: int, now: float, room: int, *, urgent_only: bool = False, best_first: bool = False
    ) -> list[int]:
        """Hosts with mail or due URLs that the worker could take: the first, for a few times its room."""
        sql = f"SELECT i.host FROM inbox i CROSS JOIN hosts h WHERE h.id = i.host AND {_IS_FREE} ORDER BY i.id LIMIT ?"
        with_mail = self._db.query(sql, worker, 4 * room)
        sql = f"SELECT id FROM hosts h WHERE due <= ? AND urgent >= ? AND {_IS_FREE}"
        values = now, int(urgent_only), worker, 4 * room
        due = self._db.query(f"{sql} AND best IS NOT NULL ORDER BY best LIMIT ?", *values) if best_first else []
        due += self._db.query(f"{sql} ORDER BY due LIMIT ?", *values)
        # Half the room is kept for due hosts, or a flood of new ones would starve them.
        return [host for (host,) in dict.fromkeys([*due[: room // 2], *with_mail, *due])]

    def lease(
        self,
        worker: int,
        now: float,
        limit: int,
        share: Callable[[int], int],
        *,
        urgent_only: bool,
        best_first: bool = False,
    ) -> LeasedHosts:
        """Take up to `limit` of the hosts that wait, and of so many no more than `share` says."""
        free = self.waiting(worker, now, limit, urgent_only=urgent_only, best_first=best_first) if limit else []
        wanted = free[: min(limit, share(len(free)))]
        sql = f"SELECT id, address FROM hosts WHERE worker IS NULL AND id IN (?) {self._db.skip_locked}"
        locked = self._db.query_among(sql, among=wanted)
        ours = self.claim({address for _, address in locked if address}, worker)
        taken = [host for host, address in locked if address is None or address in ours]
        self._db.query_among("UPDATE hosts SET worker = ? WHERE id IN (?)", worker, among=taken)
        states = {row[0]: HostState(*row) for row in self._db.query_among(f"{_SELECT} WHERE id IN (?)", among=taken)}
        return LeasedHosts([states[host] for host in wanted if host in states], len(taken) < len(free))

    def claim(self, addresses: Collection[str], worker: int) -> set[str]:
        """Those of the addresses that no other worker has, or can get until this transaction ends."""
        held = self._db.try_locks(addresses)
        sql = "SELECT DISTINCT address FROM hosts WHERE worker IS NOT NULL AND worker <> ? AND address IN (?)"
        return held - {address for (address,) in self._db.query_among(sql, worker, among=list(held))}

    def clocks(self, sites: Collection[str], now: float) -> list[SavedClock]:
        """Of the hosts of these sites, those that must still be waited for or have a Crawl-delay."""
        sql = (
            "SELECT name, site, address, not_before, notes FROM hosts "
            "LEFT JOIN host_notes ON host = id AND notes LIKE ? "
            "WHERE address IS NOT NULL AND (not_before > ? OR notes IS NOT NULL) AND site IN (?)"
        )
        rows = self._db.query_among(sql, f"%\n{host_notes.CRAWL_DELAY}%", now, among=list(sites))
        return [SavedClock._make([*row, host_notes.crawl_delay_in(host_notes.split(notes))]) for *row, notes in rows]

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

    def release(self, hosts: Sequence[int]) -> None:
        self._db.query_among("UPDATE hosts SET worker = NULL WHERE id IN (?)", among=hosts)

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

    def rank_anew(self, rank: Callable[[float, int], float] | None) -> None:
        """After the queues were reordered without an owner. `rank` is the order's `host_rank`, if it has one."""
        self._db.query("UPDATE hosts SET best = NULL WHERE best IS NOT NULL")
        if rank:
            sql = (
                "SELECT id, queued, (SELECT MIN(rank) FROM urls WHERE host = hosts.id AND outcome = 'queued') "
                "FROM hosts WHERE queued > 0"
            )
            rows = [(rank(first or 0.0, queued), host) for host, queued, first in self._db.query(sql)]
            self._db.execute_many("UPDATE hosts SET best = ? WHERE id = ?", rows)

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

    def start_run(self) -> None:
        """Start --max-host-bytes anew. A count of one byte stays, to tell that the host has answered before."""
        self._db.query("UPDATE hosts SET bytes = 1 WHERE bytes > 1")

    def forget_traps(self) -> None:
        """Other notes stay: what a form has spent outlasts a change of scope."""
        states = self._with_notes_beyond_traps()
        self._db.query("DELETE FROM host_notes")
        for state in states:
            state.notes = host_notes.join(host_notes.split(state.notes) | {"traps": ""})
        self.save(states)
