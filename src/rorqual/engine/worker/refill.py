"""After a commit: reading new work from the catalog, where other workers and the supervisor have put it."""

import time

from rorqual.engine.extensions import RULINGS
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.records import Offer
from rorqual.model.vocabulary import Reason, Role
from rorqual.store.archive import records
from rorqual.store.archive.records import NoteKind
from rorqual.store.catalog.calls import Call
from rorqual.store.catalog.inbox import opens_host

_OFFERS_PER_COMMIT = 20_000
_ENTRIES_IN_MEMORY = 32_768
# How many entries of one host's queue are held in memory.
_LEAST_WINDOW = 16
_WINDOW_AT_LIMIT = 64
_LARGEST_WINDOW = 1024


class Refill:
    def __init__(self, parts: WorkerParts) -> None:
        self._parts = parts
        self._catalog = parts.storage.catalog
        self._frontier = parts.frontier
        self._has_own_rules = bool(parts.job.rules)
        self._seeds_version = 0

    def run(self, fresh: list[Host], now: float) -> Call:
        """Seeds, then queues, then mail, as each depends on the last. Returns the call as it now stands."""
        self._read_seeds()
        call = self._catalog.calls.last()
        assert call is not None
        excluded = tuple(call.exclude)
        excludes_more = excluded != self._frontier.scope.excluded
        self._frontier.scope.excluded = excluded
        self._take_hosts(fresh)
        self._look_for_headers(fresh)
        self._fill_queues(now, anew=excludes_more)
        self._read_mail()
        return call

    def _read_seeds(self) -> None:
        version = self._catalog.seeds.version()
        if version != self._seeds_version:
            self._frontier.add_seeds(self._catalog.seeds.after(self._seeds_version))
            self._seeds_version = version

    def _take_hosts(self, fresh: list[Host]) -> None:
        admitted = self._catalog.inbox.admitted(host.state.id for host in fresh)
        for host in fresh:
            host.is_admitted = host.state.id in admitted
            host.clock.hold_until(host.clock.not_before + self._parts.lease.slack)
            self._frontier.hosts[host.name] = host
            self._parts.cookies.refresh(host)

    def _look_for_headers(self, hosts: list[Host]) -> None:
        """Only on a host where some GET has headers does each GET take a look-up."""
        by_id = {host.state.id: host for host in hosts if not host.has_gets_with_headers}
        for number in self._catalog.requests.hosts_with_headers(by_id) if by_id else ():
            by_id[number].has_gets_with_headers = True

    def _fill_queues(self, now: float, *, anew: bool) -> None:
        hosts = self._frontier.hosts
        window = max(_LEAST_WINDOW, min(_LARGEST_WINDOW, _ENTRIES_IN_MEMORY // max(1, len(hosts))))
        for host in hosts.values():
            size = len(host.queue.entries)
            runs_low = host.queue.has_more_on_disk and size < window // 4
            if host.state.queued and (host.leased == now or anew or runs_low):
                # The URLs of a host that is at its limit are refused at once, so more of them cost no memory.
                self._load_queue(host, max(window, _WINDOW_AT_LIMIT) if host.limit_reached(Role.PAGE) else window)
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
        self._frontier.check([host])

    def _read_mail(self) -> None:
        batches = self._catalog.inbox.read(self._parts.job.worker, _OFFERS_PER_COMMIT)
        by_id = {host.state.id: host for host in self._frontier.hosts.values()} if batches else {}
        seeds: list[str] = []
        for batch in batches:
            host = by_id[batch.host]
            host.is_admitted = host.is_admitted or any(map(opens_host, batch.offers))
            host.offers += map(self._judged, batch.offers) if self._has_own_rules else batch.offers
            seeds += (offer.url for offer in batch.offers if _is_given_seed(offer))
            self._parts.cookies.refresh(host)
            self._frontier.check([host])
            self._parts.pending.inbox_rows.append(batch.id)
        self._look_for_headers([by_id[batch.host] for batch in batches])
        if seeds:  # A rebuild finds them there.
            self._parts.writer.append(records.metadata(time.time(), [(NoteKind.SEED, url) for url in seeds]))

    def _judged(self, offer: Offer) -> Offer:
        """`ping` runs without the user's rules, so they are asked here."""
        if offer.reason != Reason.PING:
            return offer
        refusal = self._frontier.scope.refusal(offer)
        return offer._replace(refusal=refusal) if refusal and refusal.outcome in RULINGS else offer


def _is_given_seed(offer: Offer) -> bool:
    return offer.reason == Reason.SEED and not offer.via and not offer.action
