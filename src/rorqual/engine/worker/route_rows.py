"""The rows of hash routes: setting aside those that can have no tab, and taking them up again. See `policy.routes`."""

from collections.abc import Iterable
from typing import Protocol

from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.pending import Pending
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Entry, Offer, Verdict
from rorqual.model.request_key import is_route, url_of
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy import routes
from rorqual.policy.following import MAX_STORED_URL, adopt, precedence
from rorqual.policy.schemes import is_web
from rorqual.policy.scope import Scope
from rorqual.store.catalog import Catalog


class _Frontier(Protocol):
    scope: Scope

    def entry(self, url: str) -> Entry | None: ...
    def propose(self, offer: Offer) -> None: ...
    def deliver(self, offer: Offer) -> None: ...
    def settle(self, host: Host, entry: Entry, verdict: Verdict) -> None: ...


class RouteRows:
    def __init__(self, frontier: _Frontier, catalog: Catalog, pending: Pending) -> None:
        self._frontier = frontier
        self._catalog = catalog
        self._pending = pending

    def offer(self, offer: Offer, refusal: Verdict | None, blocked: Verdict | None) -> None:
        """A link to a route is one to its app too. If the app is not wanted as a page, it is no more than that."""
        app = offer._replace(url=url_of(offer.url))
        of_app = None
        if refusal:
            app, of_app = self._frontier.scope.placed(app)
            app = app._replace(refusal=of_app or app.refusal or blocked)
        self._frontier.deliver(app)
        if app.role == Role.PAGE and not of_app:
            self._frontier.deliver(offer._replace(refusal=refusal or offer.refusal))

    def holds(self, host: Host, offer: Offer, entry: Entry | None) -> bool:
        """Whether the offer of a route must stay out of the queue."""
        is_set_aside = entry is not None and entry.outcome == routes.SAME_PAGE
        if entry and is_set_aside and (offer.refusal or (entry.attempts and offer.reason != Reason.SEED)):
            return True  # One that has been tried has shown what it is.
        page = None if offer.refusal else self._page_for(offer)
        if page:
            entry = entry or Entry(*offer[:6], outcome="")
            if precedence(offer) > precedence(entry):
                adopt(entry, offer)
            self.set_aside(host, entry, page)
        return page is not None

    def set_aside(self, host: Host, entry: Entry, page: str) -> None:
        """Give a route the outcome `same-page`, from which it may be taken up again."""
        host.has_routes = True
        self._frontier.settle(host, entry, Verdict(routes.SAME_PAGE, page))

    def waiting_for(self, host: Host, page: str) -> list[Entry]:
        """The routes that are to be judged anew when this page has an outcome. None that was sent there is."""
        found = self._set_aside_under(host, page if is_route(page) else f"{page}#")
        return [entry for entry in found if entry.detail == page and not routes.is_redirect(entry.url, page)]

    def sent_to(self, host: Host, address: str) -> list[Entry]:
        """The routes that their router has redirected to this one, with whatever query."""
        found = self._set_aside_under(host, f"{url_of(address)}#")
        sent = (entry for entry in found if routes.is_redirect(entry.url, entry.detail or ""))
        return [entry for entry in sent if routes.have_one_path(entry.detail or "", address)]

    def take_up(self, host: Host, entries: Iterable[Entry]) -> None:
        for entry in entries:
            entry.attempts = 0
            self._pending.touch(host, entry)
            self._frontier.propose(entry.as_offer())

    def _set_aside_under(self, host: Host, start: str) -> list[Entry]:
        if not (host.has_routes or host.had_owner):
            return []
        entries = {entry.url: entry for entry in self._catalog.urls.starting_at(host.state.id, start)}
        if host.has_routes:
            entries |= host.unsaved
        return [
            entry for entry in entries.values() if entry.outcome == routes.SAME_PAGE and entry.url.startswith(start)
        ]

    def _page_for(self, offer: Offer) -> str | None:
        """The page that a route comes to for now, if it cannot have a tab yet."""
        url = url_of(offer.url)
        app = self._frontier.entry(url)
        capture = self._pending.capture_of(app) if app and app.role == Role.PAGE else None
        if capture and capture.location and is_web(capture.location):  # A browser takes the fragment along.
            moved = (capture.location + offer.url.removeprefix(url))[:MAX_STORED_URL]
            self._frontier.propose(offer._replace(url=moved, hops=offer.hops + 1, via=offer.via or offer.url))
        if not (capture and capture.dom_back):
            return url
        parent = routes.parent_of(offer.url)
        known = self._frontier.entry(parent[0]) if parent else None
        return known.url if known and known.outcome == QUEUED else None
