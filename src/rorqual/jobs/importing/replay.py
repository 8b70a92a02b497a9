"""Deriving depths, paths and the queue from seeds and stored links, as a crawl would, but with no request."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.pending import Pending
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import UNREACHED, Capture, Logged, Offer
from rorqual.model.request_key import captured_as, url_of
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Action, RunKind
from rorqual.policy import robots
from rorqual.policy.following import LLMS_TXT, probe_offer, seed_offers, sitemap_offer
from rorqual.policy.order import ORDERS
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import folder_of, host_of, origin_of, resolve
from rorqual.read import body
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog.queries.importing import answered_urls_at, probe_urls, recount_fetched_pages, untried_queue
from rorqual.store.storage import Storage

_WORKER = 0  # No crawl's worker has this number.
_HOSTS = 100
_OFFERS = 20_000


class Replay:
    def __init__(self, storage: Storage, settings: Settings) -> None:
        self._catalog = storage.catalog
        self._archive = storage.archive
        self._settings = settings
        self._pending = Pending(storage.catalog, storage.archive)
        self._scope = storage.catalog.scope(settings)
        order = ORDERS["breadth-first"]  # Scores are not in the archive.
        self._frontier = Frontier(storage.catalog, self._pending, self._scope, order, time.time)

    def run(self) -> None:
        catalog = self._catalog
        recount_fetched_pages(catalog)
        self._deliver(offer for url in catalog.seeds.given() for offer in seed_offers(url, self._settings))
        self._deliver(self._sitemaps())
        self._deliver(probe_offer(folder_of(entry.url), "")._replace(via=None) for entry in probe_urls(catalog))
        if self._settings.depth is None:  # Or links from an unknown depth might lead past it.
            # What no stored link leads to any more, or a callback asked for, has links of its own.
            self._deliver(entry.as_offer(Action.REPLAY) for entry in answered_urls_at(catalog, UNREACHED))
        for logged, rules in self._robots_files():
            self._settle_disallowed(logged, rules)

    def _robots_files(self) -> Iterator[tuple[Logged, robots.Robots]]:
        """The last that a crawl got from each origin."""
        catalog = self._catalog
        crawls = {run.id for run in self._catalog.runs.all() if run.kind != RunKind.IMPORT}
        for ids in catalog.robots.captures():
            for logged in catalog.captures.get(ids).values():
                capture = logged.capture
                text = b""
                if logged.run in crawls and capture.url == robots.robots_url(origin_of(capture.url)):
                    with suppress(DamagedRecord):
                        if capture.has_content and capture.outcome == FETCHED:
                            payload = self._archive.payload(capture)
                            text = body.beginning(self._archive.head(capture), payload, robots.MAX_SIZE)
                    agent = self._settings.for_host(host_of(capture.url)).user_agent
                    yield logged, robots.Robots(text, agent, capture.url)

    def _sitemaps(self) -> Iterator[Offer]:
        """Those that robots.txt names, or else the usual one; and llms.txt, if the crawl asked for it."""
        for logged, rules in self._robots_files():
            via = logged.capture.url
            if is_web(via) and host_of(via) in self._scope.roots.folders:
                home = origin_of(via) + "/"  # What is only guessed at is not named by robots.txt.
                named = (resolve(each, via) for each in rules.sitemaps or ["/sitemap.xml"])
                yield from (sitemap_offer(url, via if rules.sitemaps else home) for url in named if url)
                if self._catalog.urls.get(listing := origin_of(via) + LLMS_TXT):
                    yield sitemap_offer(listing, home)

    def _settle_disallowed(self, logged: Logged, rules: robots.Robots) -> None:
        """They left no record, and would make a finished crawl look unfinished."""
        catalog = self._catalog
        origin = origin_of(logged.capture.url)
        state = catalog.hosts.get(host_of(origin))
        if state is None or not state.queued or self._settings.for_host(state.name).ignore_robots:
            return
        for page in untried_queue(catalog, state.id):
            with catalog.transaction():
                for _, entry in page:
                    url = url_of(entry.url)
                    if origin_of(url) == origin and (rule := rules.rule_against(url)):
                        entry.outcome = "disallowed"
                        entry.detail = rule
                        capture = Capture(captured_as(entry.url), entry.role, logged.capture.time, entry.outcome, rule)
                        entry.capture = catalog.captures.append(logged.run, [capture], {})[0]
                catalog.urls.save(page)
        catalog.hosts.recount(state.id)

    def _deliver(self, offers: Iterable[Offer]) -> None:
        judged = (offer if offer.action else offer._replace(refusal=self._scope.refusal(offer)) for offer in offers)
        while some := list(islice(judged, _OFFERS)):
            self._catalog.inbox.post(some, self._settings)
        while self._catalog.inbox.has_mail():
            with self._catalog.transaction():
                self._read_mail()

    def _read_mail(self) -> None:
        catalog = self._catalog
        pending = self._pending
        frontier = self._frontier
        now = time.time()
        states = catalog.hosts.lease(_WORKER, -1.0, _HOSTS, lambda free: free, urgent_only=False).hosts
        hosts = {state.id: Host(state, self._settings.for_host(state.name), now) for state in states}
        for batch in catalog.inbox.read(_WORKER, _OFFERS):
            hosts[batch.host].offers += batch.offers
            pending.inbox_rows.append(batch.id)
        # The frontier owns no host, so each step of links is mail again, and memory stays flat.
        for host in hosts.values():
            frontier.admit(host)
        run = catalog.runs.last()
        pending.write(run.id if run else 1)
        catalog.hosts.save(host.snapshot(now, frontier.order) for host in hosts.values())
        catalog.hosts.release(list(hosts))
        catalog.inbox.post(pending.outbox, self._settings)
        pending.clear()
        frontier.hosts_to_check.clear()
