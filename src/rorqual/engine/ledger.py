"""The commit: all that a worker has done goes into the catalog, and new work comes out of it."""

import dataclasses
import time
from collections import Counter

from rorqual.engine.allowances import Allowances
from rorqual.engine.batch import Batch
from rorqual.engine.frontier import Frontier
from rorqual.engine.host import Host
from rorqual.engine.job import Job
from rorqual.engine.reach import Reach
from rorqual.model.errors import RorqualError
from rorqual.model.records import Tally
from rorqual.store.archive import records
from rorqual.store.archive.writer import WarcWriter
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.hosts import Lease
from rorqual.store.catalog.inbox import opens_host

_INTERVAL = 0.25  # The most work that a crash makes us repeat, unless commits are slow.
_HOSTS_A_LEASE = 256
_HOSTS_A_SLOT = 12  # Enough to keep every slot busy while most hosts wait for their clocks.
_OFFERS_A_COMMIT = 20_000
_ENTRIES_IN_MEMORY = 16_384
_LINGER = 2.0  # An empty host keeps its connection this long, as more links to it may come.
_LONG_WAIT = 5.0
_PATIENCE = 0.4  # How long hosts are left for other workers.


class LeaseLost(RorqualError):
    """This worker was given up for dead, so its hosts may have new owners."""


class Ledger:
    def __init__(
        self,
        job: Job,
        catalog: Catalog,
        batch: Batch,
        writer: WarcWriter,
        frontier: Frontier,
        reach: Reach,
        allowances: Allowances,
    ) -> None:
        self._job, self._catalog, self._batch, self._writer = job, catalog, batch, writer
        self._frontier, self._reach, self._allowances = frontier, reach, allowances
        self._max_hosts = max(64, _HOSTS_A_SLOT * job.concurrency)
        self._last = self._cost = 0.0
        self._seeds_version = 0
        self._reported = Tally()
        self._left_since: float | None = None
        self.loads = {job.worker: 0}

    def is_due(self, now: float, *, is_idle: bool) -> bool:
        since = now - self._last
        if since >= min(max(_INTERVAL, 8 * self._cost), 2.0) or since < 0:
            return True
        if self._batch.is_pressing:
            return since >= self._cost
        return is_idle and since >= 3 * self._cost and (bool(self._batch) or self._catalog.database.has_changed())

    def commit(self, *, has_room: bool = False, is_saturated: bool = False, leaving: bool = False) -> None:
        began = time.time()
        catalog, batch, worker, hosts = self._catalog, self._batch, self._job.worker, self._frontier.hosts
        while unmerged := [host for host in hosts.values() if host.offers]:
            for host in unmerged:
                self._frontier.admit(host)
        extents = self._writer.sync()
        with catalog.transaction():
            now = time.time()
            if worker not in catalog.workers.living():
                raise LeaseLost("The worker has lost its lease.")
            released = set(hosts.values()) if leaving else self._to_release(now, is_saturated)
            released |= self._claim_addresses()
            catalog.warcs.extend(extents)
            batch.write(self._job.run)
            catalog.inbox.post(batch.outbox, self._job.settings)
            catalog.hosts.save(host.snapshot(now) for host in released.union(batch.hosts))
            self._save_cookies_and_tally()
            room = min(_HOSTS_A_LEASE, self._max_hosts - len(hosts) + len(released)) if has_room else 0
            catalog.hosts.release(host.state.id for host in released)
            lease = self._lease(now, room)
            self._allowances.renew(len(lease.loads))
        batch.clear()
        self._drop(released)
        if not leaving:
            self._take_in(lease, now)
        self._last = time.time()
        self._cost = self._last - began

    def _to_release(self, now: float, is_saturated: bool) -> set[Host]:
        hosts = self._frontier.hosts.values()
        is_full = len(hosts) > self._max_hosts - _HOSTS_A_LEASE // 8
        patience = 1.0 if is_full else _LONG_WAIT
        released, working = set(), []
        for host in hosts:
            if host.is_busy:
                continue
            if not host.state.queued:
                is_over = is_full or now - host.last_request > _LINGER
            elif self._allowances.pages_are_spent and not host.queue.has_urgent(now):
                is_over = True
            else:
                is_over = host.clock.not_before > now + patience
                working += [] if is_over or host.state.address else [host]
            if is_over:
                released.add(host)
        if is_saturated and len(self.loads) > 1:
            # A worker that is short of CPU hands hosts to one that has fewer.
            surplus = (len(working) - min(self.loads.values())) // 2
            released.update(working[: max(0, surplus)])
        return released

    def _claim_addresses(self) -> set[Host]:
        """Record the hosts' addresses, and return the hosts whose address another worker has."""
        lost = set()
        for host in self._batch.hosts:
            if host.wanted_address != host.state.address and not host.clock.active:
                address = host.state.address = host.wanted_address
                if address and self._catalog.hosts.is_taken(address, self._job.worker):
                    lost.add(host)
        return lost

    def _save_cookies_and_tally(self) -> None:
        for site in {host.site for host in self._batch.hosts}:
            if (jar := self._reach.jars.get(site)) and jar.changes:
                self._catalog.cookies.save(site, jar.changes)
                jar.changes = {}
        if self._allowances.tally != self._reported:
            self._reported = dataclasses.replace(self._allowances.tally)
            self._catalog.workers.report(self._job.worker, self._reported)

    def _lease(self, now: float, room: int) -> Lease:
        greedy = self._left_since is not None and now - self._left_since > _PATIENCE
        lease = self._catalog.hosts.lease(
            self._job.worker, now, room, greedy=greedy, urgent_only=self._allowances.pages_are_spent
        )
        self._left_since = (self._left_since or now) if lease.left_some else None
        self.loads = lease.loads
        return lease

    def _drop(self, released: set[Host]) -> None:
        hosts = self._frontier.hosts
        for host in released:
            host.is_released = True
            del hosts[host.name]
        if released:
            for site in {host.site for host in released} - {host.site for host in hosts.values()}:
                self._reach.jars.pop(site, None)
                self._allowances.forget_site(site)

    def _take_in(self, lease: Lease, now: float) -> None:
        """Read what others have committed: seeds, then queues, then mail, as each depends on the last."""
        catalog, frontier = self._catalog, self._frontier
        if (version := catalog.seeds.version()) != self._seeds_version:
            frontier.add_seeds(catalog.seeds.after(self._seeds_version))
            self._seeds_version = version
        fresh = [Host(state, self._job.settings.for_host(state.name), now) for state in lease.hosts]
        for host in fresh:
            host.is_admitted = catalog.inbox.is_admitted(host.state.id)
            frontier.hosts[host.name] = host
            self._reach.refresh_cookies(host)
        window = max(16, min(1024, _ENTRIES_IN_MEMORY // max(1, len(frontier.hosts))))
        for host in frontier.hosts.values():
            size = len(host.queue.entries)
            is_low = host.queue.has_more_on_disk and size < window // 4
            if host.state.queued and (host.leased == now or is_low or size > 2 * window):
                self._load_queue(host, window)
        self._read_mail()

    def _load_queue(self, host: Host, window: int) -> None:
        limit = window + len(host.active)
        loaded = self._catalog.urls.queue(host.state.id, host.name, limit)
        waiting = [entry for entry in loaded if entry.url not in host.active]
        host.queue.load(waiting, loaded[-1] if len(loaded) == limit else None)
        for entry in waiting:
            if refusal := self._frontier.scope.refusal(entry.as_offer()):  # The settings may have changed.
                self._frontier.settle(host, entry, refusal)
        self._frontier.stirred[host] = None

    def _read_mail(self) -> None:
        letters = self._catalog.inbox.read(self._job.worker, _OFFERS_A_COMMIT)
        by_id = {host.state.id: host for host in self._frontier.hosts.values()} if letters else {}
        seeds = []
        for letter in letters:
            host = by_id[letter.host]
            host.is_admitted = host.is_admitted or any(map(opens_host, letter.offers))
            host.offers += letter.offers
            seeds += [
                offer.url for offer in letter.offers if offer.reason == "seed" and not (offer.via or offer.action)
            ]
            self._reach.refresh_cookies(host)
            self._frontier.stirred[host] = None
            self._batch.letters.append(letter.id)
        if seeds:
            self._writer.append(records.metadata(time.time(), [("seed", url) for url in seeds]))

    def crowded_addresses(self) -> set[str]:
        """Addresses with more hosts than the cap allows connections, where idle ones must not stay open."""
        hosts = Counter(host.state.address for host in self._frontier.hosts.values())
        return {address for address, count in hosts.items() if address and count > self._job.settings.ip_connections}
