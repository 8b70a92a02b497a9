"""Starting requests: which host is due, which of its URLs is next, and whether anything forbids it."""

import heapq
import math
from collections import Counter

from rorqual.engine.features.data.stored_pages import would_render
from rorqual.engine.job import Job
from rorqual.engine.worker.balancer import FEW_HOSTS
from rorqual.engine.worker.budgets import Budgets
from rorqual.engine.worker.dns import Dns
from rorqual.engine.worker.frontier import Frontier, host_limit
from rorqual.engine.worker.host import Host, Task
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.ready_hosts import RankedHosts, ReadyHosts
from rorqual.engine.worker.robots import NeededFile, RobotsCache
from rorqual.fetch.client import Client
from rorqual.fetch.route import ACCEPT_PAGES, accept_for
from rorqual.fetch.transfer import Fetch
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import DOCUMENTS, Capture, Entry, Offer, Verdict
from rorqual.policy import robots, validators, variants
from rorqual.policy.order import URGENT, is_charged
from rorqual.policy.traps import SUSPECT
from rorqual.policy.urls import host_of, origin_of
from rorqual.store.archive.reader import ArchiveReader

_TWIN_WAIT = 0.5
_ASK_AGAIN = 5.0  # A request for another host's robots.txt is lost if that host's owner dies.


class Scheduler:
    def __init__(
        self,
        job: Job,
        client: Client[Task],
        frontier: Frontier,
        pending: Pending,
        dns: Dns,
        budgets: Budgets,
        archive: ArchiveReader,
    ) -> None:
        self._job = job
        self._client = client
        self._frontier = frontier
        self._pending = pending
        self._dns = dns
        self._budgets = budgets
        self._robots = RobotsCache(pending)
        self._archive = archive
        self._order = frontier.guide.order
        self._ready = RankedHosts(self._rank) if self._order.compares_hosts else ReadyHosts()
        self._worst_affordable = math.inf
        self._parked: dict[Host, None] = {}  # Until the next commit.
        self._at_address: Counter[str] = Counter()
        self._address_queues: dict[str, dict[Host, None]] = {}
        self.crowded_addresses: set[str] = set()
        self.tabs_are_full = self._was_full = False

    def dispatch(self, now: float) -> float:
        """Start all that may start, and return when to call again."""
        frontier = self._frontier
        ready = self._ready
        if self._dns.resolver.pending:
            frontier.hosts_to_check.update(dict.fromkeys(self._dns.resolved(now)))
        while not self._budgets.bytes_are_spent:
            while frontier.hosts_to_check:
                hosts_to_check = frontier.hosts_to_check
                frontier.hosts_to_check = {}
                for host in hosts_to_check:
                    self._wake(host, now)
            if len(self._client) >= self._job.concurrency:
                self._was_full = True
                break
            if due := ready.take(now):
                self._advance(due, now)
            elif not frontier.hosts_to_check:
                self._was_full = False
                return ready.next_moment()
        return math.inf

    def could_use_more_hosts(self, *, is_flat_out: bool) -> bool:
        """More than it can keep busy would only fill memory, unless the order wants many to choose from."""
        has_enough = (self._was_full or is_flat_out) and len(self._frontier.hosts) >= FEW_HOSTS
        return len(self._client) < self._job.concurrency and (self._order.compares_hosts or not has_enough)

    def unpark(self) -> None:
        self._frontier.hosts_to_check.update(self._parked)
        self._parked = {}
        if self._order.scores_links and self._job.bounds.max_pages and self._budgets.call:
            self._worst_affordable = self._rank_at(self._budgets.call.left)

    def _rank(self, host: Host, now: float) -> float:
        self._frontier.admit(host)
        return host.rank(self._order, now)

    def _rank_at(self, place: int) -> float:
        """What is left of --max-pages is kept for the best URLs, even if their hosts must be waited for."""
        queues = [host.queue.entries for host in self._frontier.hosts.values()]
        if len(queues) < 2 or not 0 < place < sum(map(len, queues)):
            return math.inf
        best = heapq.nsmallest(place, (entry.rank for queue in queues for entry in queue.values() if is_charged(entry)))
        return best[-1] if len(best) == place else math.inf

    def finished(self, task: Task) -> None:
        self._frontier.hosts_to_check[task.host] = None
        if task.address:
            self._at_address[task.address] -= 1
            if not self._at_address[task.address]:
                del self._at_address[task.address]
            # Those who waited go first, or one host would keep the address to itself.
            self._frontier.hosts_to_check = self._address_queues.pop(task.address, {}) | self._frontier.hosts_to_check

    def _advance(self, host: Host, now: float) -> None:
        """Start the host's next requests, or arrange to be woken when it can."""
        while not host.clock.is_full and len(self._client) < self._job.concurrency:
            self._frontier.admit(host)
            need = self._robots.wanted_by_others(host, now) if host.wanted_robots else None
            if host.unfinished:
                goes_on = self._ask_for_the_rest(host, now)
            elif need and need.due <= now:
                goes_on = self._start(host, need.url, None, now)
            elif entry := host.queue.first(now):
                goes_on = self._try(host, entry, now)
            else:
                goes_on = self._wake(host, host.queue.next_due(now))
                if host.queue.has_more_on_disk:
                    self._park(host, commit_soon=not host.queue.entries)
            if not goes_on:
                self._wake(host, need.due if need and need.due > now else math.inf)
                return
        if not host.clock.is_full:
            self._wake(host, now)

    def _try(self, host: Host, entry: Entry, now: float) -> bool:
        """Start or settle one URL. False if the host must wait."""
        verdict = host.closed or (None if entry.attempts else self._limit_reached(host, entry))
        url = variants.plain(entry.url)
        if verdict is None and url != entry.url and not entry.attempts:
            first = self._frontier.entry(url)
            if first and first.outcome == QUEUED:
                self._frontier.enqueue(host, entry, now + _TWIN_WAIT)
                return True
            if not variants.may_differ(entry.role, self._pending.capture_of(first) if first else None):
                verdict = Verdict(variants.SAME_VARIANT)
        if verdict is None and host.settings.render != "never" and entry.role == "page":
            if self.tabs_are_full and entry.rank > URGENT:
                return self._park(host, commit_soon=False)
            if entry.rank <= URGENT and is_charged(entry) and self._budgets.has_no_page_for(host):
                self._frontier.enqueue(host, entry)  # A tab had it brought forward, where it would hold up assets.
                return True
        if verdict is None and not self._is_affordable(host, entry):
            return False
        if verdict is None and not host.settings.ignore_robots:
            origin = origin_of(entry.url)
            if self._dns.route(host, origin, now) is None and not host.closed:
                return self._await_name(host)
            rules = host.closed or self._robots.rules(host, origin, now)
            if isinstance(rules, NeededFile):
                return self._get_robots(host, rules, now)
            if isinstance(rules, Verdict):
                verdict = rules
            elif rule := rules.rule_against(url):
                verdict = Verdict("disallowed", rule)
        if verdict is None:
            return self._start(host, url, entry, now)
        self._frontier.settle(host, entry, verdict)
        self._budgets.count(entry.role, verdict.outcome, None)
        return True

    def _limit_reached(self, host: Host, entry: Entry) -> Verdict | None:
        site = self._budgets.of_site(host) if entry.role != "asset" else None
        if site and site.is_exhausted:
            return Verdict("site-pages", f"--max-site-pages is {site.limit}")
        is_suspect = entry.detail == SUSPECT and host.settings.avoid_traps
        return host_limit(host, entry.role) or (host.traps.spent(entry.url) if is_suspect else None)

    def _is_affordable(self, host: Host, entry: Entry) -> bool:
        """A page takes a ticket. A sitemap or a probe takes none, but is pointless once pages run out."""
        if entry.attempts or entry.role == "asset":
            return True
        if entry.rank > self._worst_affordable or self._budgets.goal_is_met or self._frontier.guide.holds_back(entry):
            return self._park(host, commit_soon=False)
        binding = self._budgets.binding(host)
        for place, budget in enumerate(binding):
            if (budget.tickets if entry.role in DOCUMENTS else budget.left) <= 0:
                # A ticket that is held but not asked for again is given back, and the two would never meet.
                for wanted in binding[: place + 1]:
                    wanted.denied += host not in self._parked
                return self._park(host, commit_soon=not budget.was_short)
        return True

    def _get_robots(self, host: Host, need: NeededFile, now: float) -> bool:
        if need.due > now:
            return self._wake(host, need.due)
        if host_of(need.url) == host.name:
            return self._start(host, need.url, None, now)
        if host.asked != (need, now // _ASK_AGAIN):
            host.asked = need, now // _ASK_AGAIN
            self._frontier.deliver(Offer(need.url, "robots", "redirect", 0))
        return self._park(host, commit_soon=False)

    def _start(self, host: Host, url: str, entry: Entry | None, now: float) -> bool:
        accept = accept_for(entry.role, entry.reason) if entry else ACCEPT_PAGES
        route = self._dns.route(host, origin_of(url), now, accept)
        if route is None:
            if host.closed and entry is None:
                self._robots.record(Capture(url, "robots", now, *host.closed), b"", now)
                self._pending.hosts[host] = None
            return bool(host.closed) or self._await_name(host)
        if not self._may_send(host, now):
            return False
        address = host.state.address
        if address:
            self._at_address[address] += 1
        if entry:
            host.queue.remove(entry)
            host.active[entry.url] = entry
        is_paid = bool(entry and is_charged(entry))
        if is_paid:
            self._budgets.take(host)
        host.clock.start(now)
        host.clock.awaits_rules = entry is None
        host.last_request = now
        size = host.settings.max_response_size if entry else 2 * robots.MAX_SIZE
        is_exempt = entry is None or entry.role in ("sitemap", "probe")
        keep_alive = address not in self.crowded_addresses
        may_be_dump = bool(entry and host.settings.data and entry.role in DOCUMENTS)
        known = self._pending.readable_copy(entry) if entry and entry.capture else None
        # A 304 would tell nothing of what a page's scripts show now.
        is_rendered = (
            known
            and entry
            and entry.role == "page"
            and would_render(self._archive, known.capture, host.settings.render)
        )
        conditions = validators.conditions(known.capture) if known and not is_rendered else ()
        jar = self._dns.jar(host)
        request = Fetch(url, route, jar, size, is_exempt, keep_alive, may_be_dump, conditions, host.offers_http2)
        self._client.start(request, Task(host, url, entry, address, is_paid, request, known), now)
        return True

    def _ask_for_the_rest(self, host: Host, now: float) -> bool:
        if not self._may_send(host, now):
            return False
        task = host.unfinished.pop(0)._replace(address=host.state.address)
        if task.address:
            self._at_address[task.address] += 1
        host.clock.start(now)
        host.last_request = now
        self._client.start(task.request._replace(offers_http2=host.offers_http2), task, now)
        return True

    def _may_send(self, host: Host, now: float) -> bool:
        state = host.state
        if host.wanted_address != state.address or state.delay < host.clock.least_delay:
            # The catalog must know first: the address, to keep it to one worker, and the delay, for a
            # successor to keep if this worker dies.
            self._pending.hosts[host] = None
            return self._park(host, commit_soon=True)
        if now < host.clock.not_before:
            return self._wake(host, host.clock.not_before)
        if state.address and self._at_address[state.address] >= self._job.settings.ip_connections:
            self._address_queues.setdefault(state.address, {})[host] = None
            return False
        return True

    def _await_name(self, host: Host) -> bool:
        return not host.is_resolving and self._wake(host, host.addresses_expire)

    def _wake(self, host: Host, moment: float) -> bool:
        self._ready.wake(host, moment)
        return False

    def _park(self, host: Host, *, commit_soon: bool) -> bool:
        self._parked[host] = None
        self._pending.commit_soon |= commit_soon
        return False
