"""Starting requests: which host is due, which of its URLs is next, and whether anything forbids it.

A step that returns False has arranged for the host to be looked at again: at a time, after the next commit, or when
a look-up or a request that it waits for has ended.
"""

import heapq
import math
from collections import Counter
from typing import TYPE_CHECKING

from rorqual.engine.worker.balancer import FEW_HOSTS
from rorqual.engine.worker.hosts.address_slots import AddressSlots
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.hosts.ready_hosts import RankedHosts, ReadyHosts
from rorqual.engine.worker.hosts.servers import Servers
from rorqual.engine.worker.parts import WorkerParts
from rorqual.engine.worker.robots import NeededFile
from rorqual.engine.worker.suspects import Turn
from rorqual.engine.worker.tasks import TaskMaker
from rorqual.engine.worker.unsafe import UnsafeRequests
from rorqual.fetch.client import Client
from rorqual.fetch.route import ACCEPT_PAGES, Route, accept_for
from rorqual.model.http import Exchange
from rorqual.model.outcomes import BODY_WITHHELD, QUEUED, SESSION_ENDED
from rorqual.model.records import Entry, Offer, Verdict
from rorqual.model.request_key import SAFE_METHODS, RequestKey, is_custom, is_follow_up, is_route, is_unsafe, url_of
from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import DOCUMENTS, Reason, Role
from rorqual.policy import routes, variants
from rorqual.policy.order import AT_ONCE, URGENT, is_charged
from rorqual.policy.urls import host_of, origin_of

if TYPE_CHECKING:
    from rorqual.engine.worker.login.form_logins import FormLogins

_TWIN_WAIT = 0.5


class Scheduler:
    def __init__(self, parts: WorkerParts, client: Client[Task], logins: "FormLogins | None") -> None:
        self._job = parts.job
        self._client = client
        self._logins = logins
        self._frontier = parts.frontier
        self._pending = parts.pending
        self._budgets = parts.budgets
        self._dns = parts.dns
        self._robots = parts.robots
        self._hooks = parts.hooks
        self._parts = parts
        self._order = parts.frontier.order
        self._ready = RankedHosts(self._rank) if self._order.compares_hosts else ReadyHosts()
        self._addresses = AddressSlots(parts.job.settings.ip_connections)
        self._tasks = TaskMaker(parts, self._addresses)
        self._servers = Servers(parts.storage.catalog, parts.lease)
        self.unsafe = UnsafeRequests(parts)
        self._parked: dict[Host, None] = {}  # Until the next commit.
        self._worst_affordable = math.inf
        self._was_full = False

    def start_requests(self, now: float) -> float:
        """Start all that may start, and return when to call again."""
        frontier = self._frontier
        if self._dns.is_waiting:
            frontier.check(self._dns.resolved(now))
        while not self._budgets.bytes_are_spent:
            while frontier.hosts_to_check:
                for host in frontier.take_hosts_to_check():
                    self._ready.wake(host, now)
            if len(self._client) >= self._job.concurrency:
                self._was_full = True
                break
            if due := self._ready.take(now):
                self._advance(due, now)
            elif not frontier.hosts_to_check:
                self._was_full = False
                return self._ready.next_moment()
        return math.inf

    def finish(self, task: Task, exchange: Exchange, now: float) -> None:
        """Free the host as soon as a request has ended. The response may be judged much later."""
        host = task.host
        host.finish_request(exchange, now)
        self._pending.hosts[host] = None
        if head := exchange.head:
            self._budgets.count_bytes(host, len(head.raw) + exchange.body.size)
            if head.status >= 300 and host.pause_if_asked(head, task.entry.attempts + 1 if task.entry else 1, now):
                self._pending.commit_soon = True  # Or a successor would not know of the pause.
            host.back_off(task, head, now)
            if host.clock.server.backoff.is_given_up:
                self._postpone_server(host, head.status)
        self._frontier.hosts_to_check[host] = None
        # Those who waited go first, or one host would keep the server or the address to itself.
        if waiting := self._servers.release(host):
            self._frontier.check_first(waiting)
        if task.address:
            self._frontier.check_first(self._addresses.release(task.address))

    def could_use_more_hosts(self, *, is_flat_out: bool) -> bool:
        """More than it can keep busy would only fill memory, unless the order wants many to choose from."""
        has_enough = (self._was_full or is_flat_out) and len(self._frontier.hosts) >= FEW_HOSTS
        return len(self._client) < self._job.concurrency and (self._order.compares_hosts or not has_enough)

    def after_commit(self, other_workers: int) -> None:
        hosts = self._frontier.hosts.values()
        self.unsafe.after_commit()
        self._servers.regroup(hosts)
        self._frontier.check(self._parked)
        self._parked = {}
        if self._order.scores_links and self._job.bounds.max_pages and self._budgets.call:
            self._worst_affordable = self._rank_at(self._budgets.call.left)
        self._client.keep_connections(sum(host.settings.host_connections for host in hosts))
        self._addresses.note_crowding(Counter(host.capped_address for host in hosts))
        if bandwidth := self._job.settings.bandwidth:
            self._client.bandwidth = bandwidth / (1 + other_workers)

    def _postpone_server(self, failed: Host, status: int) -> None:
        hosts = [host for host in self._frontier.hosts.values() if host.clock.server is failed.clock.server]
        for host in hosts:
            host.closed = host.closed or Verdict("host-unreachable", f"it kept answering with status {status}")
        self._frontier.check(hosts)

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

    def _advance(self, host: Host, now: float) -> None:
        while not host.clock.is_full and len(self._client) < self._job.concurrency:
            self._frontier.admit(host)
            for_others = self._robots.wanted_by_others(host, now) if host.robots.wanted else None
            if not self._take_step(host, for_others, now):
                if for_others and for_others.due > now:
                    self._ready.wake(host, for_others.due)
                return
        if not host.clock.is_full:
            self._ready.wake(host, now)
        elif host.clock.active < host.clock.server.active:
            self._servers.wait(host)

    def _take_step(self, host: Host, for_others: NeededFile | None, now: float) -> bool:
        if host.unfinished:
            return self._send_unfinished(host, now)
        if for_others and for_others.due <= now:
            return self._start(host, for_others.url, None, now)
        if host.kept_for:
            if host.kept_for in host.active:
                self._park(host)
                return False
            host.kept_for = None
        if entry := self._next_entry(host, now):
            return self._try(host, entry, now)
        self._ready.wake(host, host.queue.next_due(now))
        if host.queue.has_more_on_disk:
            self._park(host, commit_soon=not host.queue.entries)
        return False

    def _next_entry(self, host: Host, now: float) -> Entry | None:
        """After many errors, one from far off in the queue: it may be only one part of the site that is broken."""
        backoff = host.clock.server.backoff
        if backoff.errors and backoff.is_failing and not host.closed and host.queue.first_rank(now) != AT_ONCE:
            entry = host.queue.last_untried(now)
            if entry and entry.rank <= self._worst_affordable and not self._budgets.has_no_page_for(host):
                return entry
        return host.queue.first(now)

    def _try(self, host: Host, entry: Entry, now: float) -> bool:
        """Start one URL, or settle it without a request."""
        url = url_of(entry.url)
        has_fragment = url != entry.url
        if has_fragment and is_unsafe(entry.url) and (verdict := self.unsafe.objection(entry)):
            return self._settle(host, entry, verdict)
        if verdict := host.closed or self._limit_reached(host, entry, now):
            return self._settle(host, entry, verdict)
        if has_fragment and host.settings.render == "never" and is_route(entry.url):
            return self._settle(host, entry, Verdict(routes.SAME_PAGE, url))
        if has_fragment and not (is_custom(entry.url) or is_route(entry.url) or entry.attempts):
            first = self._frontier.entry(url)
            if first and first.outcome == QUEUED:
                self._frontier.enqueue(host, entry, now + _TWIN_WAIT)
                return True
            if not variants.may_differ(entry.role, self._pending.capture_of(first) if first else None):
                return self._settle(host, entry, Verdict(variants.SAME_VARIANT))
        if entry.rank <= URGENT and is_charged(entry) and self._budgets.has_no_page_for(host):
            self._frontier.enqueue(host, entry)  # It was brought forward, where it would now hold up assets.
            return True
        if not self._is_affordable(host, entry):
            return False
        if entry.detail and (turn := self._take_suspects_turn(host, entry)) != Turn.FETCH:
            return turn == Turn.MOVED
        if host.settings.ignore_robots:
            return self._start(host, url, entry, now)
        return self._start_if_allowed(host, url, entry, now)

    def _limit_reached(self, host: Host, entry: Entry, now: float) -> Verdict | None:
        if entry.attempts or entry.rank == AT_ONCE:
            return None
        site = self._budgets.of_site(host) if entry.role != Role.ASSET else None
        if site and site.is_exhausted:
            return Verdict("site-pages", f"--max-site-pages is {site.limit}")
        is_suspect = (entry.detail or host.session_ids.renewed) and not is_custom(entry.url)
        return host.limit_reached(entry.role) or (
            self._parts.evidence.refusal(host, entry, now) if is_suspect else None
        )

    def _take_suspects_turn(self, host: Host, entry: Entry) -> Turn:
        turn = self._parts.evidence.take_turn(host, entry)
        if turn == Turn.AFTER_COMMIT:
            self._park(host, commit_soon=True)
        return turn

    def _is_affordable(self, host: Host, entry: Entry) -> bool:
        """A page takes a ticket. A sitemap or a probe takes none, but is pointless once pages run out."""
        if entry.attempts or entry.role == Role.ASSET or entry.rank == AT_ONCE:
            return True
        is_held_back = self._hooks and any(hooks.holds_back(host, entry) for hooks in self._hooks)
        if is_held_back or entry.rank > self._worst_affordable or self._budgets.goal_is_met:
            self._park(host)
            return False
        binding = self._budgets.binding(host)
        for place, budget in enumerate(binding):
            if (budget.tickets if entry.role in DOCUMENTS else budget.left) <= 0:
                # A ticket that is held but not asked for again is given back, and the two would never meet.
                for wanted in binding[: place + 1]:
                    wanted.denied += host not in self._parked
                self._park(host, commit_soon=not budget.was_short)
                return False
        return True

    def _start_if_allowed(self, host: Host, url: str, entry: Entry, now: float) -> bool:
        origin = origin_of(url)
        if self._dns.route(host, origin, now) is None and not host.closed:
            self._await_name(host)
            return False
        rules = host.closed or self._robots.rules(host, origin, now)
        if isinstance(rules, NeededFile):
            return self._get_robots(host, rules, now)
        if isinstance(rules, Verdict):
            return self._settle(host, entry, rules)
        if rule := rules.rule_against(url):
            return self._settle(host, entry, Verdict("disallowed", rule))
        return self._start(host, url, entry, now)

    def _get_robots(self, host: Host, need: NeededFile, now: float) -> bool:
        if need.due > now:
            self._ready.wake(host, need.due)
            return False
        if host_of(need.url) == host.name:
            return self._start(host, need.url, None, now)
        if self._robots.is_time_to_ask(host, need, now):
            self._frontier.deliver(Offer(need.url, Role.ROBOTS, Reason.REDIRECT, 0))
        self._park(host)
        return False

    def _settle(self, host: Host, entry: Entry, verdict: Verdict) -> bool:
        self._frontier.settle(host, entry, verdict)
        self._budgets.count(entry.role, verdict.outcome, None)
        return True

    def _start(self, host: Host, url: str, entry: Entry | None, now: float) -> bool:
        """Without an entry, the URL is that of a robots.txt."""
        accept = accept_for(entry) if entry else ACCEPT_PAGES
        route = self._dns.route(host, origin_of(url), now, accept)
        if route is None:
            if host.closed is None:
                self._await_name(host)
            elif entry is None:
                self._robots.take_failure(host, url, host.closed, now)
            return host.closed is not None
        if self._logins and not self._logins.lets_send(host, is_robots=entry is None):
            return False
        if not self._may_send(host, now):
            return False
        host.clock.server.awaits_rules = entry is None
        if entry is None:
            task = self._tasks.for_robots(host, url, route)
        elif " " in entry.url:  # As `is_custom`, without the cost of a call.
            return self._start_custom(host, url, route, entry, now)
        else:
            spec = self._tasks.spec_of_get(host, url, entry) if host.has_gets_with_headers else None
            known = self._pending.readable_copy(entry) if entry.capture else None
            revealed = spec and self._parts.revealed(spec)
            if spec and not revealed:
                return self._settle(host, entry, Verdict(BODY_WITHHELD))
            task = self._tasks.begin(host, url, route, entry, known, spec, revealed)
        self._send(task, now)
        return True

    def _start_custom(self, host: Host, url: str, route: Route, entry: Entry, now: float) -> bool:
        """It has no known copy, so it is never conditional."""
        key = RequestKey.parse(entry.url)
        goes_freely = not (is_unsafe(entry.url) or is_follow_up(entry.url))
        if not (goes_freely or self.unsafe.may_start(host, entry)):
            return False
        spec = self._pending.spec_of(entry.url)
        if spec is None and key.method in SAFE_METHODS and not key.body_digest:
            spec = RequestSpec(url, key.method, variant=key.variant)
        if spec and self._logins and self._logins.outlived_session(host, entry, spec):
            return self._settle(host, entry, Verdict(SESSION_ENDED))
        revealed = spec and self._parts.revealed(spec)
        if not revealed:
            return self._settle(host, entry, Verdict(BODY_WITHHELD))
        task = self._tasks.begin(host, url, route, entry, None, spec, revealed)
        if not goes_freely:
            self.unsafe.keep_host_for(host, entry)
        if is_unsafe(entry.url):
            self.unsafe.mark(task)
        else:
            self._send(task, now)
        return True

    def _send_unfinished(self, host: Host, now: float) -> bool:
        if not self._may_send(host, now):
            return False
        task = host.unfinished.pop(0)
        request = task.request._replace(offers_http2=host.offers_http2)
        self._send(task._replace(address=host.capped_address, request=request), now)
        return True

    def _may_send(self, host: Host, now: float) -> bool:
        state = host.state
        if host.dns.wanted_address != state.address or state.delay < host.clock.least_delay:
            # The catalog must know first: the address, to keep it to one worker, and the delay, for a
            # successor to keep if this worker dies.
            self._pending.hosts[host] = None
            self._park(host, commit_soon=True)
            return False
        if now < host.clock.not_before:
            self._ready.wake(host, host.clock.not_before)
            return False
        if state.address and self._addresses.is_full(state.address):
            self._addresses.wait(state.address, host)
            return False
        return True

    def _send(self, task: Task, now: float) -> None:
        if task.address:
            self._addresses.take(task.address)
        task.host.start_request(now)
        self._client.start(task.request, task, now)

    def _await_name(self, host: Host) -> None:
        if not host.dns.is_resolving:
            self._ready.wake(host, host.dns.expires)

    def _park(self, host: Host, *, commit_soon: bool = False) -> None:
        self._parked[host] = None
        self._pending.commit_soon |= commit_soon
