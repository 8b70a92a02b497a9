"""A worker's side of the Web of Data: dumps, harvests, and each seed host's description of itself."""

from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.hooks import Hooks, Judgement
from rorqual.engine.worker.hosts.host import Host
from rorqual.fetch.request import Fetch
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import UNLINKED, Entry, Logged, Offer
from rorqual.model.vocabulary import DOCUMENTS, Reason, Role
from rorqual.policy.following import HARVESTS, leads_on_harvest, offer_for
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import origin_of


class DataHooks(Hooks):
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier

    def before_request(self, host: Host, entry: Entry, known: Logged | None, request: Fetch) -> Fetch:
        return request._replace(may_be_dump=True) if host.settings.data and entry.role in DOCUMENTS else request

    def on_capture(self, host: Host, entry: Entry, judgement: Judgement) -> Judgement:
        if entry.reason not in HARVESTS:
            return judgement
        capture = judgement.capture
        if entry.reason == Reason.SPARQL and capture.location and capture.outcome == FETCHED:
            return self._checked_redirect(host, entry, judgement)
        if capture.status in (500, 504) and capture.link_set:
            return judgement._replace(is_retried=False)  # It leads to a smaller page of results, which is its retry.
        if judgement.is_retried:  # A smaller page beside the retry would harvest the rest twice.
            return judgement._replace(links=tuple(link for link in judgement.links if not leads_on_harvest(link)))
        return judgement

    def after_outcome(self, host: Host, entry: Entry, judgement: Judgement) -> None:
        """Ask for the VoID description. Like a sitemap it counts as no page, and its absence is no error."""
        capture = judgement.capture
        if not (host.settings.data and entry.role in DOCUMENTS and capture.has_content and is_web(entry.url)):
            return
        url = f"{origin_of(entry.url)}/.well-known/void"
        is_first = url not in host.done_once
        host.done_once.add(url)
        if is_first and host.name in self._frontier.scope.roots.folders:
            self._frontier.propose(Offer(url, Role.SITEMAP, Reason.VOID, UNLINKED, via=capture.url))

    def _checked_redirect(self, host: Host, entry: Entry, judgement: Judgement) -> Judgement:
        """A harvest that cannot go on where its endpoint has moved to must not pass for whole."""
        redirect = judgement.links[0]
        offer = offer_for(redirect, entry, judgement.capture, host.settings)
        refusal = offer and self._frontier.scope.refusal(offer)
        if not refusal:
            return judgement
        detail = f"the endpoint redirects to {redirect.target.partition('?')[0]}, which is {refusal.outcome}"
        return judgement._replace(capture=judgement.capture._replace(outcome="incomplete", detail=detail))
