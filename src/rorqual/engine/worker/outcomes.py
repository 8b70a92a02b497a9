"""What follows from a finished request: the host's clock, another try, the outcome, and new offers."""

from rorqual.engine.capture.reading import Captured
from rorqual.engine.worker.budgets import Budgets
from rorqual.engine.worker.dns import Dns
from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.host import Host, Task
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.robots import RobotsCache
from rorqual.fetch.transfer import RESEND_STOPPED
from rorqual.model.http import HTML_TYPES, Exchange
from rorqual.model.outcomes import FETCHED, QUEUED
from rorqual.model.records import DOCUMENTS, Capture, Entry, Link, Offer, Verdict
from rorqual.model.units import parse_stated_date
from rorqual.policy import retries
from rorqual.policy.following import HARVESTS, leads_on_harvest, offer_for, probe_offer, sitemap_offer, void_offer
from rorqual.policy.politeness import retry_after
from rorqual.policy.progress import ENDLESS
from rorqual.policy.schemes import is_web, may_be_endless
from rorqual.policy.urls import origin_of, resolve
from rorqual.read.headers import REDIRECT_STATUSES


class Outcomes:
    def __init__(
        self, pending: Pending, frontier: Frontier, dns: Dns, budgets: Budgets, run_started: float | None
    ) -> None:
        self._run_started = run_started
        self._pending = pending
        self._frontier = frontier
        self._dns = dns
        self._budgets = budgets
        self._robots = RobotsCache(pending)

    def free_host(self, task: Task, exchange: Exchange, now: float) -> None:
        """As soon as a request has ended. A page that is rendered comes to `handle` much later."""
        host = task.host
        entry = task.entry
        self._pending.hosts[host] = None
        self._pace(host, exchange, entry.attempts + 1 if entry else 1, now)
        if exchange.head:
            size = len(exchange.head.raw) + exchange.body.size
            host.state.bytes += size
            self._budgets.tally.bytes += size

    def handle(self, task: Task, exchange: Exchange, captured: Captured, now: float) -> None:
        host = task.host
        entry = task.entry
        capture = captured.capture
        if entry is None:
            host.clock.awaits_rules = False
            self._robots.record(capture, captured.body, now)
            self._robots.rules(host, origin_of(task.url), now)  # A Crawl-delay counts from this request on.
            return
        del host.active[entry.url]
        entry.attempts += 1
        if task.is_paid:
            # `--max-pages 1 example.org` should give a page, not a redirect to one.
            self._budgets.finish(host, counts=not (entry.reason == "seed" and capture.location))
        is_readable = entry.role == "page" and capture.status and (captured.links or entry.detail)
        is_watched = host.settings.avoid_traps and may_be_endless(entry.url)
        if task.known:  # All that it says has been seen before, and for a good reason.
            capture = capture._replace(stale=task.known.capture.stale)
        elif is_readable and is_watched and host.traps.is_stale(entry, captured.body):
            capture = capture._replace(stale=True)
        capture, again = self._check_loop(host, entry, capture) if capture.location else (capture, False)
        if entry.reason == "sparql" and capture.location and capture.outcome == FETCHED:
            capture = self._check_moved_harvest(host, entry, capture, captured.links[0])
        if captured.wording:
            capture = self._frontier.guide.judge(entry, capture, captured.wording)
        self._conclude(host, entry, capture, now)
        links = captured.links
        if entry.reason in HARVESTS and entry.outcome == QUEUED:
            # The page gets another try, and a smaller one beside it would harvest the rest twice.
            links = tuple(link for link in links if not leads_on_harvest(link))
        is_first = entry.outcome != QUEUED and not task.known
        self._frontier.follow(host, entry, capture, links, again, captured.wording, is_first=is_first)
        for url, stated in captured.dates if self._run_started else ():
            if self._run_started and (modified := parse_stated_date(stated)):
                since = min(modified, self._run_started)  # Once in a run, even if it claims to change tomorrow.
                self._frontier.deliver(Offer(url, "page", "sitemap", entry.depth, action="revisit", since=since))
        if entry.role in DOCUMENTS and capture.status == 200 and is_web(entry.url):
            self._explore(host, entry, capture)
        if host.forms and entry.outcome != QUEUED and is_web(entry.url):
            self._submit_forms(host, entry, capture, captured)

    def _submit_forms(self, host: Host, entry: Entry, capture: Capture, captured: Captured) -> None:
        from rorqual.engine.features.forms.host_forms import Surroundings

        assert host.forms is not None
        frontier = self._frontier
        rules = {origin: pair[0] for origin, pair in host.rules.items()}
        around = Surroundings(frontier.scope, frontier.entry, rules.get)
        host.forms.read(entry, capture, captured.links, captured.body, around)
        for offer in host.forms.offers(around):
            frontier.deliver(offer)

    def _pace(self, host: Host, exchange: Exchange, attempts: int, now: float) -> None:
        head = exchange.head
        failure = exchange.failure
        host.clock.finish(now, exchange.elapsed if head else 0.0)
        if failure and failure.outcome == "disconnected":
            host.offers_http2 = False  # Its HTTP/2 may be broken, or it may have asked for HTTP/1.1.
        if head and head.status >= 300:
            may_ask = head.status in REDIRECT_STATUSES or head.status in retries.PASSING_STATUSES
            pause = retry_after(head, now) if may_ask else None
            if pause is None and head.status == 429:
                pause = retries.back_off(attempts + 1)
            if pause:
                host.paused_until = now + pause
                host.clock.hold_until(host.paused_until)
                self._pending.commit_soon = True
        if failure is None or failure.outcome not in ("connect-error", "proxy-error"):
            host.failures = 0
            return
        host.failures += 1
        host.clock.hold_until(now + 0.05 * 2 ** min(host.failures, 8))
        if host.failures >= retries.MAX_FAILED_CONNECTIONS:
            host.closed = Verdict("host-unreachable", failure.detail)

    def _conclude(self, host: Host, entry: Entry, capture: Capture, now: float) -> None:
        verdict = Verdict(capture.outcome, capture.detail)
        # A kept-alive connection that had just been closed is nobody's fault, so it always gets another try.
        most = max(host.settings.retries, verdict == RESEND_STOPPED)
        # A page of results that failed is followed by a smaller one, which is its retry.
        has_successor = entry.reason in HARVESTS and capture.status in (500, 504) and capture.link_set
        is_passing = retries.is_passing(capture.outcome, capture.status) and verdict != ENDLESS
        if entry.attempts <= most and is_passing and not has_successor:
            self._pending.log(entry, capture)
            self._frontier.enqueue(host, entry, now + retries.back_off(entry.attempts))
        else:
            if verdict.outcome in ("connect-error", "proxy-error") and host.is_outage(verdict):
                verdict = verdict._replace(outcome="host-unreachable")
                capture = capture._replace(outcome=verdict.outcome)
            self._frontier.settle(host, entry, verdict, capture)
            self._budgets.count(entry.role, capture.outcome, capture.status)
            if capture.relevance is not None and capture.relevance >= host.settings.min_relevance:
                self._budgets.tally.relevant += 1
                self._pending.commit_soon |= self._budgets.goal_is_met

    def _check_loop(self, host: Host, entry: Entry, capture: Capture) -> tuple[Capture, bool]:
        """Mark a redirect that closes a loop, unless it may be a site's test of whether cookies work."""
        assert capture.location is not None
        url: str | None = capture.location
        for _ in range(host.settings.max_redirects + 1):
            if url is None or url == entry.url:
                break
            known = self._frontier.entry(url)
            earlier = self._pending.capture_of(known) if known and (known.status or 0) // 100 == 3 else None
            url = earlier.location if earlier else None
        if url != entry.url or capture.outcome != FETCHED:
            return capture, False
        target = entry if capture.location == entry.url else self._frontier.entry(capture.location)
        if target and target.attempts < 2 and self._dns.jar(host).lines():
            return capture, True
        return capture._replace(outcome="redirect-loop", detail=f"back to {capture.location}"), False

    def _check_moved_harvest(self, host: Host, entry: Entry, capture: Capture, redirect: Link) -> Capture:
        offer = offer_for(redirect, entry, capture, host.settings)
        if refusal := offer and self._frontier.scope.refusal(offer):
            detail = f"the endpoint redirects to {redirect.target.partition('?')[0]}, which is {refusal.outcome}"
            return capture._replace(outcome="incomplete", detail=detail)
        return capture

    def _explore(self, host: Host, entry: Entry, capture: Capture) -> None:
        """Look for a host's sitemaps, and for its way of saying that a page is missing. Once is enough."""
        origin = origin_of(entry.url)
        scope = self._frontier.scope
        offers: list[Offer] = []
        if origin not in host.explored:
            host.explored.add(origin)
            if host.settings.scope != "any" or host.settings.sitemaps or host.name in scope.roots.folders:
                rules = host.rules.get(origin)
                named = [resolve(text, entry.url) for text in rules[0].sitemaps] if rules else []
                via = f"{origin}/robots.txt" if any(named) else entry.url
                offers += [
                    sitemap_offer(url, via) for url in filter(None, named if any(named) else [f"{origin}/sitemap.xml"])
                ]
            if host.settings.data and host.name in scope.roots.folders:
                offers.append(void_offer(origin, capture.url))
        if "probe" not in host.explored and entry.depth and capture.content_type in HTML_TYPES:
            host.explored.add("probe")
            folders = scope.roots.folders.get(host.name) if host.settings.scope == "prefix" else None
            offers += [probe_offer(origin + min(folders or "/"), entry.url)] if host.settings.soft_404s else []
        for offer in offers:
            self._frontier.deliver(offer._replace(refusal=scope.refusal(offer)))
