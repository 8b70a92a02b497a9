"""The commit: all that a worker has done goes into the catalog, and hosts change hands."""

import dataclasses
import time
from contextlib import nullcontext

from rorqual.engine.job import READER_ANSWERED
from rorqual.engine.worker.balancer import Balancer
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.lease import LeaseLost
from rorqual.engine.worker.parts import WorkerParts
from rorqual.engine.worker.refill import Refill
from rorqual.engine.worker.refusals import Refusals
from rorqual.engine.worker.write_lock import WriteLock
from rorqual.model.records import Tally
from rorqual.store.archive import records
from rorqual.store.archive.records import NoteKind
from rorqual.store.catalog import code_names

_INTERVAL = 0.25  # The most work that a crash makes us repeat, unless commits are slow.
_LONGEST_INTERVAL = 2.0


class Committer:
    def __init__(self, parts: WorkerParts) -> None:
        catalog = parts.storage.catalog
        self._parts = parts
        self._job = parts.job
        self._catalog = catalog
        self._pending = parts.pending
        self._frontier = parts.frontier
        self._lease = parts.lease
        self._write_lock = WriteLock(None if catalog.server else parts.storage.folder.scratch)
        self._balancer = Balancer(parts.job, catalog, parts.budgets)
        self._refill = Refill(parts)
        self._refusals = Refusals(catalog.file, catalog.hosts, parts.frontier.hosts) if catalog.file else None
        self._last = 0.0  # When the last commit ended.
        self._cost = 0.0  # How long it took.
        self._is_outdated = False
        self._reported = Tally()
        self._silent_readers = parts.job.own_readers
        self._unnoted_code = code_names.remembered(catalog.facts)
        self.call_has_ended = False
        self.is_paused = False

    def is_due(self, now: float, *, is_idle: bool, is_behind: bool, free_until: float) -> bool:
        """Commits may take a ninth of a busy worker's time, half if work waits for them, and all of its idle time.

        Until `free_until`, it has no request under way and none to send. With True, the caller has the write lock.
        """
        since = now - self._last
        if not 0 <= since < 2 * _LONGEST_INTERVAL:
            return True
        if since >= min(max(_INTERVAL, 8 * self._cost), _LONGEST_INTERVAL):
            is_wanted = True
        elif is_idle and free_until > now + self._cost:
            is_wanted = self._pending.has_work or self._pending.commit_soon or self._has_news()
        elif self._pending.commit_soon:
            is_wanted = since >= (8 if is_behind else 1) * self._cost
        else:
            is_wanted = is_idle and since >= 3 * self._cost and (self._pending.has_work or self._has_news())
        if not is_wanted:
            return False
        return self._write_lock.take()

    def commit(self, *, has_slots: bool = False, has_cpu: bool = False, leaving: bool = False) -> None:
        self._write_lock.take(waits=True)
        began = self._lease.now()
        hosts = self._frontier.hosts.values()
        has_room = has_slots and has_cpu
        self._is_outdated = False
        self._frontier.admit_all()
        was_leaving = [host for host in hosts if host.is_leaving]
        released = set(hosts) if leaving else self._balancer.to_release(hosts, began, has_room=has_room)
        self._frontier.check(was_leaving)
        released = self._save(released)
        self._drop(released)
        if leaving:
            self._write_lock.close()
            return
        # A transaction of its own, as the save may wait for other workers' rows, and this must wait for none.
        with self._catalog.transaction():
            now = self._hold_lease()
            fresh = self._balancer.lease(hosts, now, has_room=has_room, has_slots=has_slots)
            self._parts.budgets.renew(1 + len(self._balancer.others))
        self._write_lock.end()
        call = self._refill.run(fresh, now)
        self.call_has_ended = self._catalog.database.is_shared and bool(call.id != self._job.call or call.stop_reason)
        self.is_paused = call.is_paused
        self._last = self._lease.now()
        self._cost = self._last - began

    def other_workers_with_hosts(self) -> int:
        return sum(bool(load.hosts) for load in self._balancer.others)

    def _has_news(self) -> bool:
        self._is_outdated = self._is_outdated or self._catalog.database.has_changed()
        return self._is_outdated

    def _save(self, released: set[Host]) -> set[Host]:
        """Returns the hosts that were let go."""
        catalog = self._catalog
        pending = self._pending
        order = self._frontier.order
        if self._unnoted_code and self._unnoted_code.version and pending.has_work:
            self._parts.writer.append(records.metadata(time.time(), [self._unnoted_code.as_note()]))
            self._unnoted_code = None
        if leaving := pending.about_to_leave():  # Or a rebuilt catalog would send those again that got no answer.
            self._parts.writer.append(records.metadata(time.time(), [(NoteKind.SENT, name.hex()) for name in leaving]))
        extents = self._parts.writer.sync()  # First, or the catalog could name bytes that a power cut loses.
        if not (pending.has_work or released or extents):
            pending.clear()
            return released
        mail = catalog.inbox.address(pending.outbox, self._job.settings)
        durability = catalog.file.commits(are_durable=True) if leaving and catalog.file else nullcontext()
        with durability, catalog.transaction():
            now = self._hold_lease()
            released = released | self._claim_addresses()
            for host in released:
                host.clock.hold_until(host.clock.not_before + self._lease.slack)
            catalog.warcs.extend(extents)
            pending.write(self._job.run, with_scores=order.scores_links)
            for hooks in self._parts.hooks:
                hooks.on_commit()
            if self._refusals:
                self._refusals.store(pending.refused, mail)
            catalog.inbox.send(mail)
            catalog.hosts.save(host.snapshot(now, order) for host in released.union(pending.hosts))
            self._parts.cookies.save(pending.hosts)
            self._report()
            catalog.hosts.release([host.state.id for host in released])
        pending.clear()
        return released

    def _hold_lease(self) -> float:
        """Keep others from retiring this worker until the transaction ends. Returns the time."""
        if not self._lease.is_valid() or not self._catalog.workers.hold(self._job.worker):
            raise LeaseLost("its lease ran out")
        return self._lease.now()

    def _claim_addresses(self) -> set[Host]:
        """Record the hosts' addresses, and return the hosts whose address another worker has."""
        at_rest = (host for host in self._pending.hosts if not host.clock.active)
        moved = [host for host in at_rest if host.dns.wanted_address != host.state.address]
        for host in moved:
            host.state.address = host.dns.wanted_address
        ours = self._catalog.hosts.claim({host.state.address for host in moved if host.state.address}, self._job.worker)
        return {host for host in moved if host.state.address and host.state.address not in ours}

    def _report(self) -> None:
        tally = self._parts.budgets.tally
        if tally != self._reported:
            self._reported = dataclasses.replace(tally)
            self._catalog.workers.report(self._job.worker, self._reported)
        if any(reader.has_answered for reader in self._silent_readers):
            self._catalog.facts.set(READER_ANSWERED, True)
            self._silent_readers = ()

    def _drop(self, released: set[Host]) -> None:
        if not released:
            return
        hosts = self._frontier.hosts
        for host in released:
            host.is_released = True
            del hosts[host.name]
        for site in {host.site for host in released} - {host.site for host in hosts.values()}:
            self._parts.cookies.forget(site)
            self._parts.budgets.forget_site(site)
