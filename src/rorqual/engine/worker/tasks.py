"""Making the request for a URL that the scheduler has let start."""

from rorqual.engine.worker.hosts.address_slots import AddressSlots
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.embedding import accept_as_asset
from rorqual.fetch.request import Fetch
from rorqual.fetch.route import Route
from rorqual.model.records import Entry, Logged
from rorqual.model.request_key import url_of
from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy import robots, validators
from rorqual.policy.order import is_charged
from rorqual.policy.referrer import referer
from rorqual.policy.tab_headers import is_from_tab


class TaskMaker:
    def __init__(self, parts: WorkerParts, addresses: AddressSlots) -> None:
        self._job = parts.job
        self._frontier = parts.frontier
        self._pending = parts.pending
        self._budgets = parts.budgets
        self._cookies = parts.cookies
        self._hooks = parts.hooks
        self._addresses = addresses

    def spec_of_get(self, host: Host, url: str, entry: Entry) -> RequestSpec | None:
        """A page is asked for as a visitor would, although a script has asked for its URL in another way."""
        spec = self._pending.spec_of(url)
        is_visited = entry.role != Role.ASSET and entry.reason != Reason.FOLLOW
        return None if is_visited and is_from_tab(spec) and self._job.settings.renders_anywhere else spec

    def begin(
        self,
        host: Host,
        url: str,
        route: Route,
        entry: Entry,
        known: Logged | None,
        spec: RequestSpec | None,
        revealed: RequestSpec | None,
    ) -> Task:
        address = host.capped_address
        request = Fetch(
            url,
            route,
            self._cookies.jar(host),
            host.settings.max_response_size,
            any_media_type=entry.role in (Role.SITEMAP, Role.PROBE),
            keep_alive=address not in self._addresses.crowded,
            conditions=validators.conditions(known.capture) if known else (),
            offers_http2=host.offers_http2,
            referer=self._referer_for(url, entry) if accept_as_asset(entry) else None,
            spec=spec,
            revealed=revealed,
        )
        for hooks in self._hooks:
            request = hooks.before_request(host, entry, known, request)
        is_paid = is_charged(entry)
        host.begin_fetch(entry)
        if is_paid:
            self._budgets.take(host)
        return Task(host, url, entry, address, is_paid, request, known)

    def _referer_for(self, url: str, entry: Entry) -> str | None:
        """After a redirect, it is still the page that asks."""
        for _ in range(entry.hops):
            if entry.reason == Reason.REDIRECT and entry.via:
                entry = self._frontier.entry(entry.via) or entry
        return referer(url, url_of(entry.via)) if entry.via and entry.reason != Reason.NO_REFERRER else None

    def for_robots(self, host: Host, url: str, route: Route) -> Task:
        address = host.capped_address
        request = Fetch(
            url,
            route,
            self._cookies.jar(host),
            2 * robots.MAX_SIZE,
            any_media_type=True,
            keep_alive=address not in self._addresses.crowded,
            offers_http2=host.offers_http2,
        )
        return Task(host, url, None, address, False, request)
