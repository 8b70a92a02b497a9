"""Answering a tab's requests from the crawl: offer the URL to its host's owner, and read back what it commits."""

from concurrent.futures import Future
from dataclasses import dataclass

from rorqual.engine.stored_body import read_start
from rorqual.engine.worker.hosts.host import Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.http import Head
from rorqual.model.outcomes import BODY_WITHHELD, NOT_ADMITTED, QUEUED, WHOLE
from rorqual.model.records import Capture, Entry, Offer
from rorqual.model.rendering import TabResponse
from rorqual.model.request_key import is_read, key_after_redirect
from rorqual.model.request_spec import RequestSpec
from rorqual.model.secrets import has_login
from rorqual.model.vocabulary import DOCUMENTS, Action, Reason, Role
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.login_rules import named_hosts
from rorqual.policy.parameters import drop_parameters
from rorqual.policy.reads import lacks_query_text, only_reads, unknown_hash
from rorqual.policy.redirects import spec_after_redirect
from rorqual.policy.schemes import is_web
from rorqual.policy.tab_headers import has_held, headers_to_send, variant_of
from rorqual.policy.urls import host_of, origin_of, resolve, site_of
from rorqual.read.body import MAX_READ_SIZE
from rorqual.store.archive.reader import DamagedRecord

# They describe the transfer, or would have the browser do something by itself.
_LEFT_OUT = ("content-encoding", "content-length", "transfer-encoding", "content-disposition", "set-cookie", "refresh")
_WANTS_TOKEN = (401, 403, 419)


@dataclass
class Subrequest:
    task: Task  # Of the page that asks.
    request: RequestSpec  # As the browser has it until it is admitted, and then as the crawl stores it.
    reply: Future[TabResponse | None]
    hops: int = 0
    offered: str | None = None  # The key that was last offered.
    outdated: int | None = None  # The capture that a new one is to replace.
    is_retried: bool = False


class Subrequests:
    def __init__(self, parts: WorkerParts) -> None:
        self._catalog = parts.storage.catalog
        self._archive = parts.storage.archive
        self._frontier = parts.frontier
        self._job = parts.job
        self._pending = parts.pending
        self._budgets = parts.budgets
        self._held_headers = parts.held_headers
        self._since = parts.job.run_started or 0.0  # In a recrawl, a page must not be given the last run's data.
        call = self._catalog.calls.last()
        self._reads_since = max(self._since, call.started if call else 0.0)
        self.held: dict[str, TabResponse] = {}  # Pages that are not in the archive until they have been rendered.

    def admit(self, want: Subrequest) -> bool:
        """Take a new request, and reply if that can be done now."""
        url = resolve(want.request.url[:MAX_STORED_URL])
        if url is None or not is_web(url):
            return reply(want, None)
        url = drop_parameters(url, want.task.host.settings.drop_params)
        headers = headers_to_send(url, want.request.method, dict(want.request.headers))
        spec = want.request._replace(url=url, headers=headers)
        if not only_reads(spec):
            return reply(want, unknown_hash(want.task.url) if lacks_query_text(spec) else None)
        spec = self._held_headers.hidden(spec)
        want.request = spec if spec.method == "GET" else spec._replace(variant=variant_of(spec))
        return self.serve(want)

    def serve(self, want: Subrequest) -> bool:
        """Reply if that can be done now. A request with headers is led through redirects as the crawl led it."""
        while offer := self._offer(want):
            if offer.url in self.held:
                return reply(want, self.held[offer.url])
            entry = self._catalog.urls.get(offer.url)
            if entry and entry.outcome == QUEUED and self._is_past_budget(entry):
                break
            if entry is None or entry.outcome == QUEUED or _may_be_overturned(entry):
                return self._ask(want, offer)
            logged = self._catalog.captures.one(entry.capture)
            if logged is None:
                break
            capture = logged.capture
            if entry.capture == want.outdated:
                return False
            since = self._reads_since if is_read(offer.url) else self._since
            if capture.time < since and want.outdated is None:
                return self._ask_again(want, offer._replace(action=Action.REVISIT, since=since), entry)
            if self._may_overcome(want, capture):
                want.is_retried = True
                return self._ask_again(want, offer._replace(action=Action.RETRY), entry)
            if capture.outcome not in WHOLE or not capture.warc:
                break
            if capture.location is None:
                return reply(want, None if self._is_private(want) else self._stored(capture))
            if want.request.is_plain:  # A script or a style sheet has the URL that it came from as its base.
                return reply(want, TabResponse(capture.status or 0, {"location": capture.location}, b""))
            if not _redirect(want, capture.status or 0, capture.location):
                break
        return reply(want, None)

    def _offer(self, want: Subrequest) -> Offer | None:
        """None if the scope refuses it."""
        page = want.task.entry
        if page is None:
            return None
        if not want.request.variant and not self._may_go_by_url(want):
            want.request = want.request._replace(variant=variant_of(want.request))
        offer = Offer(want.request.key, Role.ASSET, Reason.RENDER, page.depth, want.hops, want.task.address_in_tab)
        return None if self._frontier.scope.refusal(offer) else offer

    def _may_go_by_url(self, want: Subrequest) -> bool:
        """Whether a GET's answer can be its URL's. With headers, not if that is a page or is asked for otherwise."""
        stored = self._pending.spec_of(want.request.url)
        if not want.request.headers:
            return not has_held(stored)
        entry = self._frontier.entry(want.request.url)
        is_taken = entry is not None and entry.outcome not in NOT_ADMITTED
        if entry and is_taken and entry.role not in (Role.ASSET, Role.PROBE):
            return False
        if stored:
            return variant_of(stored) == variant_of(want.request)
        return not (is_taken or want.hops)

    def _may_overcome(self, want: Subrequest, capture: Capture) -> bool:
        """Whether the stored answer is a refusal, and this tab has a token that has not been tried."""
        if want.is_retried or not want.request.headers:
            return False
        stored = self._catalog.requests.get(want.request.key) if capture.status in _WANTS_TOKEN else None
        return capture.outcome == BODY_WITHHELD or (stored is not None and stored.headers != want.request.headers)

    def _ask_again(self, want: Subrequest, offer: Offer, entry: Entry) -> bool:
        want.offered = None
        want.outdated = entry.capture
        return self._ask(want, offer)

    def _ask(self, want: Subrequest, offer: Offer) -> bool:
        if offer.url != want.offered:
            want.offered = offer.url
            if not want.request.is_plain:
                self._pending.specs[offer.url] = want.request
                if host := self._frontier.hosts.get(host_of(offer.url)):
                    host.has_gets_with_headers |= not want.request.variant
            self._frontier.deliver(offer)
            self._pending.commit_soon |= host_of(offer.url) not in self._frontier.hosts
        return False

    def _is_past_budget(self, entry: Entry) -> bool:
        """A URL that is queued as a page is fetched as one, or not at all."""
        call = self._budgets.call
        is_spent = self._budgets.goal_is_met or bool(call and call.left <= 0)
        return is_spent and entry.role in DOCUMENTS

    def _is_private(self, want: Subrequest) -> bool:
        """Whether it was fetched with the user's login, for another site's page. A browser would have sent none."""
        job = self._job
        host = host_of(want.request.url)
        site = site_of(host)
        if not job.is_logged_in or site == want.task.host.site:
            return False
        hosts = [*self._frontier.scope.roots.folders, *named_hosts(job.settings)]
        has_cookies = any(site in sites for sites in job.cookies.values())
        return has_cookies or site in map(site_of, hosts) or has_login(job.settings.sites.get(host, {}))

    def _stored(self, capture: Capture) -> TabResponse | None:
        if (capture.size or 0) > MAX_READ_SIZE:
            return None
        try:
            return answer_of(*read_start(self._archive, capture))
        except DamagedRecord:
            return None


def answer_of(head: Head, content: bytes) -> TabResponse:
    headers = {name: value for name, value in head.as_dict().items() if name not in _LEFT_OUT}
    return TabResponse(head.status, headers, content)


def _redirect(want: Subrequest, status: int, location: str) -> bool:
    """Go on where the crawl has gone on. False if that is nowhere."""
    url = resolve(location[:MAX_STORED_URL])
    if url is None or not is_web(url):
        return False
    following = spec_after_redirect(want.request, key_after_redirect(want.request.key, status, url))
    if following is None:
        return False
    if not following.headers:  # Another origin must still be told whose script asks.
        origin = {"origin": origin_of(want.task.url)} if want.request.headers else {}
        following = following._replace(headers=headers_to_send(url, following.method, origin))
    want.request = following
    want.hops += 1
    want.outdated = None
    return True


def _may_be_overturned(entry: Entry) -> bool:
    """What was refused as a link may well be fetched for a tab."""
    is_final = entry.reason == Reason.RENDER or entry.outcome == "host-bytes" or entry.outcome.startswith("trap-")
    return entry.outcome in NOT_ADMITTED and not is_final


def reply(want: Subrequest, answer: TabResponse | None) -> bool:
    if want.reply.set_running_or_notify_cancel():
        want.reply.set_result(answer)
    return True
