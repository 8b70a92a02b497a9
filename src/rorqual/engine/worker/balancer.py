"""Which hosts a worker lets go of, and how many it takes."""

import heapq
import os
from collections.abc import Collection

from rorqual.engine.job import Job
from rorqual.engine.worker.budgets import Budgets
from rorqual.engine.worker.hosts.host import Host
from rorqual.policy import sharing
from rorqual.policy.sharing import Load
from rorqual.store.catalog import Catalog

FEW_HOSTS = 64  # Any worker may have so many.
_HOSTS_AT_A_TIME = 512
_WARMING = 1.0
_HOSTS_PER_SLOT = 12  # Enough to keep every slot busy while most hosts wait for their clocks.
_LINGER = 2.0  # An empty host keeps its connection this long, as more links to it may come.
_LONG_WAIT = 5.0
_LONG_STAY = 60.0  # After this, a host makes room if others wait for an owner. Coming back costs it a handshake.
_PATIENCE = 0.4  # How long hosts are left for other workers.
_PATIENCE_AFTER_GIVING = 2.5


class Balancer:
    def __init__(self, job: Job, catalog: Catalog, budgets: Budgets) -> None:
        self._job = job
        self._catalog = catalog
        self._budgets = budgets
        self._max_hosts = max(FEW_HOSTS, _HOSTS_PER_SLOT * job.concurrency)
        self._greedy_from: float | None = None
        self._gave = 0.0
        self._announced: tuple[Load | None, float] = None, 0.0
        self.others: list[Load] = []

    def to_release(self, hosts: Collection[Host], now: float, *, has_room: bool) -> set[Host]:
        is_full = len(hosts) > self._max_hosts - FEW_HOSTS // 2
        released = {host for host in hosts if not host.is_busy and self._is_over(host, now, is_full)}
        if self._job.order.compares_hosts and len(hosts) - len(released) >= self._max_hosts:
            # The worst make room, as better ones may be waiting for an owner.
            idle = (host for host in hosts if not host.is_busy)
            released.update(heapq.nlargest(self._max_hosts // 8, idle, lambda host: host.rank(self._job.order, now)))
        working = [host for host in hosts if host.state.queued and host not in released and not host.is_leaving]
        own = Load(len(working), self._job.concurrency, has_room)
        surplus = sharing.surplus(own, self.others, feeds_the_idle=self._catalog.database.is_shared)
        if surplus and now - self._gave > _PATIENCE_AFTER_GIVING:
            self._give_away(hosts, surplus, now)
        self._make_room(working, now)
        for host in hosts:
            if host.is_leaving and not host.clock.active:
                host.is_leaving = False
                if not host.is_busy:
                    released.add(host)
        return released

    def lease(self, hosts: Collection[Host], now: float, *, has_room: bool, has_slots: bool) -> list[Host]:
        """Inside a transaction."""
        job = self._job
        catalog = self._catalog
        owned = len(hosts)
        # Hosts take a moment to get going, and until then the worker cannot tell whether it has enough.
        room = min(_HOSTS_AT_A_TIME - sum(now - host.leased < _WARMING for host in hosts), self._max_hosts - owned)
        self.others = [load for worker, load in catalog.workers.loads(now).items() if worker != job.worker]
        own = Load(owned, job.concurrency, has_room and owned < self._max_hosts)
        is_greedy = self._greedy_from is not None and now > max(self._greedy_from, self._gave + _PATIENCE_AFTER_GIVING)
        states, left_some = catalog.hosts.lease(
            job.worker,
            now,
            max(0, room) if has_slots else 0,
            lambda free: free if is_greedy else sharing.share_of_free(own, self.others, free),
            urgent_only=self._budgets.pages_are_spent,
            best_first=job.order.compares_hosts,
        )
        self._greedy_from = (self._greedy_from or now + _PATIENCE) if left_some else None
        own = own._replace(hosts=owned + len(states))
        if own != self._announced[0] or now - self._announced[1] > 1:
            self._announced = own, now
            catalog.workers.announce(job.worker, os.getpid(), own, now)
        return [Host(state, job.settings.for_host(state.name), now) for state in states]

    def _is_over(self, host: Host, now: float, is_full: bool) -> bool:
        if not host.state.queued:
            return is_full or now - host.last_request > _LINGER
        if self._budgets.pages_are_spent and not host.queue.has_urgent(now):
            return True
        return host.clock.not_before > now + (1.0 if is_full else _LONG_WAIT)

    def _make_room(self, working: list[Host], now: float) -> None:
        """Or a few endless hosts would keep all others waiting for good. Those that have had the longest go first."""
        if working and now - working[0].leased > _LONG_STAY and not self._job.order.compares_hosts:
            most = max(1, len(working) // 16)
            for host in working[: min(most, len(self._catalog.hosts.waiting(self._job.worker, now, most)))]:
                host.is_leaving |= now - host.leased > _LONG_STAY

    def _give_away(self, hosts: Collection[Host], count: int, now: float) -> None:
        """Hosts at one address go together, and those with the coldest connections first."""
        groups: dict[object, list[Host]] = {}
        for host in hosts:
            groups.setdefault(host.state.address or host, []).append(host)
        for group in sorted(groups.values(), key=lambda group: max(host.last_request for host in group)):
            working = sum(bool(host.state.queued) for host in group)
            if 0 < working <= count:
                count = count - working
                self._gave = now
                for host in group:
                    host.is_leaving = True
