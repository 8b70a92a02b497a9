"""The commit: all that a worker has done goes into the catalog, and new work comes out of it."""

import dataclasses
import time
from collections import Counter

from rorqual.engine.extensions import RULINGS
from rorqual.engine.job import READER_ANSWERED, Job
from rorqual.engine.worker.balancer import Balancer
from rorqual.engine.worker.budgets import Budgets
from rorqual.engine.worker.dns import Dns
from rorqual.engine.worker.frontier import Frontier, host_limit
from rorqual.engine.worker.host import Host
from rorqual.engine.worker.lease import Lease, LeaseLost
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.write_lock import WriteLock
from rorqual.model.records import Offer, Tally
from rorqual.store.archive import records
from rorqual.store.archive.writer import WarcWriter
from rorqual.store.catalog import Catalog, code_names
from rorqual.store.catalog.inbox import opens_host

_INTERVAL = 0.25  # The most work that a crash makes us repeat, unless commits are slow.
_LONGEST_INTERVAL = 2.0
_OFFERS_A_COMMIT = 20_000
_ENTRIES_IN_MEMORY = 32_768
# How many entries of one host's queue are held in memory.
_LEAST_WINDOW = 16
_WINDOW_AT_LIMIT = 64
_LARGEST_WINDOW = 1024


class Committer:
    def __init__(
        self,
        job: Job,
        catalog: Catalog,
        lease: Lease,
        write_lock: WriteLock,
        pending: Pending,
        writer: WarcWriter,
        frontier: Frontier,
        dns: Dns,
        budgets: Budgets,
    ) -> None:
        self._job = job
        self._catalog = catalog
        self._pending = pending
        self._writer = writer
        self._frontier = frontier
        self._dns = dns
        self._budgets = budgets
        self._lease = lease
        self._write_lock = write_lock
        self.balancer = Balancer(job, catalog, budgets)
        self._last = self._cost = 0.0
        self._seeds_version = 0
        self._reported = Tally()
        self._has_rules = bool(job.rules)
        self._silent_readers = job.own_readers
        self._unnoted_code = code_names.remembered(catalog.facts)
        self.call_has_ended = self.is_paused = self._is_outdated = False

    def is_due(self, now: float, *, is_idle: bool, is_behind: bool, free_until: float) -> bool:
        """Commits take a ninth of a busy worker's time, half if work waits for them, and any for which it has no use.

        Until `free_until`, it has no request under way and none to send.
        """
        since = now - self._last
        if not 0 <= since < 2 * _LONGEST_INTERVAL:
            return True
        if since >= min(max(_INTERVAL, 8 * self._cost), _LONGEST_INTERVAL):
            is_wanted = True
        elif is_idle and free_until > now + self._cost:
            is_wanted = bool(self._pending) or self._pending.commit_soon or self._has_news()
        elif self._pending.commit_soon:
            is_wanted = since >= (8 if is_behind else 1) * self._cost
        else:
            is_wanted = is_idle and since >= 3 * self._cost and (bool(self._pending) or self._has_news())
        return is_wanted and self._write_lock.take()

    def _has_news(self) -> bool:
        self._is_outdated = self._is_outdated or self._catalog.database.has_changed()
        return self._is_outdated

    def commit(self, *, has_slots: bool = False, has_cpu: bool = False, leaving: bool = False) -> None:
        self._write_lock.take(waits=True)
        began = self._lease.now()
        hosts = self._frontier.hosts
        has_room = has_slots and has_cpu
        self._is_outdated = False
        while unmerged := [host for host in hosts.values() if host.offers]:
            for host in unmerged:
                self._frontier.admit(host)
        was_leaving = [host for host in hosts.values() if host.is_leaving]
        released = (
            set(hosts.values()) if leaving else self.balancer.to_release(hosts.values(), began, has_room=has_room)
        )
        self._frontier.hosts_to_check.update(dict.fromkeys(was_leaving))
        self._drop(self._save(released))
        if leaving:
            self._write_lock.close()
            return
        # Apart from the save, which may wait for other workers' rows. This waits for none.
        with self._catalog.transaction():
            now = self._hold()
            fresh = self.balancer.lease(hosts.values(), now, has_room=has_room, has_slots=has_slots)
            self._budgets.renew(1 + len(self.balancer.others))
        self._write_lock.end()
        self._take_in(fresh, now)
        self._last = self._lease.now()
        self._cost = self._last - began

    def _save(self, released: set[Host]) -> set[Host]:
        """Returns the hosts that were let go."""
        catalog = self._catalog
        pending = self._pending
        guide = self._frontier.guide
        if self._unnoted_code and self._unnoted_code.version and pending:
            self._writer.append(records.metadata(time.time(), [self._unnoted_code.as_note()]))
            self._unnoted_code = None
        extents = self._writer.sync()
        if not (pending or released or extents):
            pending.clear()
            return released
        mail = catalog.inbox.address(pending.outbox, self._job.settings)
        with catalog.transaction():
            now = self._hold()
            released = released | self._claim_addresses()
            for host in released:
                host.clock.hold_until(host.clock.not_before + self._lease.slack)
            catalog.warcs.extend(extents)
            pending.write(self._job.run, with_scores=guide.order.scores_links)
            guide.save()
            catalog.inbox.send(mail)
            catalog.hosts.save(host.snapshot(now, guide.order) for host in released.union(pending.hosts))
            self._save_cookies_and_tally()
            if self._silent_readers and any(reader.has_answered for reader in self._silent_readers):
                catalog.facts.set(READER_ANSWERED, True)
                self._silent_readers = ()
            catalog.hosts.release([host.state.id for host in released])
        pending.clear()
        return released

    def _hold(self) -> float:
        if not self._lease.is_valid() or not self._catalog.workers.hold(self._job.worker):
            raise LeaseLost("its lease ran out")
        return self._lease.now()

    def _claim_addresses(self) -> set[Host]:
        """Record the hosts' addresses, and return the hosts whose address another worker has."""
        moved = [
            host for host in self._pending.hosts if host.wanted_address != host.state.address and not host.clock.active
        ]
        for host in moved:
            host.state.address = host.wanted_address
        ours = self._catalog.hosts.claim({host.state.address for host in moved if host.state.address}, self._job.worker)
        return {host for host in moved if host.state.address and host.state.address not in ours}

    def _save_cookies_and_tally(self) -> None:
        for site in sorted({host.site for host in self._pending.hosts}):
            if (jar := self._dns.jars.get(site)) and jar.changes:
                self._catalog.cookies.save(site, jar.changes)
                jar.changes = {}
        if self._budgets.tally != self._reported:
            self._reported = dataclasses.replace(self._budgets.tally)
            self._catalog.workers.report(self._job.worker, self._reported)

    def _drop(self, released: set[Host]) -> None:
        hosts = self._frontier.hosts
        for host in released:
            host.is_released = True
            del hosts[host.name]
        if released:
            for site in {host.site for host in released} - {host.site for host in hosts.values()}:
                self._dns.jars.pop(site, None)
                self._budgets.forget_site(site)

    def _take_in(self, fresh: list[Host], now: float) -> None:
        """Read what others have committed: seeds, then queues, then mail, as each depends on the last."""
        catalog = self._catalog
        frontier = self._frontier
        if (version := catalog.seeds.version()) != self._seeds_version:
            frontier.add_seeds(catalog.seeds.after(self._seeds_version))
            self._seeds_version = version
        call = catalog.calls.last()
        assert call is not None
        self.call_has_ended = catalog.database.is_shared and bool(call.id != self._job.call or call.stop_reason)
        self.is_paused = call.is_paused
        excludes_more = frontier.scope.excluded != (*call.exclude,)
        frontier.scope.excluded = (*call.exclude,)
        frontier.guide.refresh()
        admitted = catalog.inbox.admitted(host.state.id for host in fresh)
        for host in fresh:
            host.is_admitted = host.state.id in admitted
            host.clock.hold_until(host.clock.not_before + self._lease.slack)
            frontier.hosts[host.name] = host
            self._dns.refresh_cookies(host)
        self._fill_queues(now, anew=excludes_more)
        self._read_mail()

    def _fill_queues(self, now: float, *, anew: bool) -> None:
        hosts = self._frontier.hosts
        window = max(_LEAST_WINDOW, min(_LARGEST_WINDOW, _ENTRIES_IN_MEMORY // max(1, len(hosts))))
        for host in hosts.values():
            size = len(host.queue.entries)
            if host.state.queued and (
                host.leased == now or anew or (host.queue.has_more_on_disk and size < window // 4)
            ):
                # The URLs of a host that is at its limit wait for nothing, so they do not stay in memory.
                self._load_queue(host, max(window, _WINDOW_AT_LIMIT) if host_limit(host, "page") else window)
            elif size > 2 * window:
                host.queue.shorten(window)

    def _load_queue(self, host: Host, window: int) -> None:
        limit = window + len(host.active)
        loaded = self._catalog.urls.queue(host.state.id, host.name, limit)
        waiting = [entry for entry in loaded if entry.url not in host.active]
        host.queue.load(waiting, loaded[-1] if len(loaded) == limit else None)
        for entry in waiting:
            if refusal := self._frontier.scope.refusal(entry.as_offer()):  # The settings may have changed.
                self._frontier.settle(host, entry, refusal)
        self._frontier.hosts_to_check[host] = None

    def _read_mail(self) -> None:
        letters = self._catalog.inbox.read(self._job.worker, _OFFERS_A_COMMIT)
        by_id = {host.state.id: host for host in self._frontier.hosts.values()} if letters else {}
        seeds = []
        for letter in letters:
            host = by_id[letter.host]
            host.is_admitted = host.is_admitted or any(map(opens_host, letter.offers))
            host.offers += map(self._judged, letter.offers) if self._has_rules else letter.offers
            seeds += [
                offer.url for offer in letter.offers if offer.reason == "seed" and not (offer.via or offer.action)
            ]
            self._dns.refresh_cookies(host)
            self._frontier.hosts_to_check[host] = None
            self._pending.letters.append(letter.id)
        if seeds:
            self._writer.append(records.metadata(time.time(), [("seed", url) for url in seeds]))

    def _judged(self, offer: Offer) -> Offer:
        """`ping` has none of the user's rules."""
        if offer.reason != "ping":
            return offer
        refusal = self._frontier.scope.refusal(offer)
        return offer._replace(refusal=refusal) if refusal and refusal.outcome in RULINGS else offer

    def crowded_addresses(self) -> set[str]:
        """Addresses with more hosts than the cap allows connections, where idle ones must not stay open."""
        hosts = Counter(host.state.address for host in self._frontier.hosts.values())
        return {address for address, count in hosts.items() if address and count > self._job.settings.ip_connections}
