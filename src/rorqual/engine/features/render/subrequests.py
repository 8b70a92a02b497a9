"""Answering a tab's requests from the crawl: offer the URL to its host's owner, and read back what it commits."""

from concurrent.futures import Future
from dataclasses import dataclass

from rorqual.engine.stored_body import read_start
from rorqual.engine.worker.hosts.host import Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.http import Head
from rorqual.model.outcomes import NOT_ADMITTED, QUEUED, WHOLE
from rorqual.model.records import Capture, Entry, Offer
from rorqual.model.rendering import TabResponse
from rorqual.model.vocabulary import DOCUMENTS, Action, Reason, Role
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.parameters import drop_parameters
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import host_of, resolve, site_of
from rorqual.read.body import MAX_READ_SIZE
from rorqual.store.archive.reader import DamagedRecord

# They describe the transfer, or would have the browser do something by itself.
_LEFT_OUT = ("content-encoding", "content-length", "transfer-encoding", "content-disposition", "set-cookie", "refresh")
_ALLOWED_ORIGIN = "access-control-allow-origin"


@dataclass
class Subrequest:
    task: Task  # Of the page that asks.
    url: str
    reply: Future[TabResponse | None]
    hops: int = 0
    is_offered: bool = False


class Subrequests:
    def __init__(self, parts: WorkerParts) -> None:
        self._catalog = parts.storage.catalog
        self._archive = parts.storage.archive
        self._frontier = parts.frontier
        self._budgets = parts.budgets
        self._since = parts.job.run_started or 0.0  # In a recrawl, a page must not be given the last run's data.
        self.held: dict[str, TabResponse] = {}  # Pages that are not in the archive until they have been rendered.

    def serve(self, want: Subrequest) -> bool:
        """Reply if that can be done now. Redirects are followed here, as Chromium would follow them unasked."""
        while offer := self._offer(want):
            if offer.url in self.held:
                return reply(want, self.held[offer.url])
            entry = self._catalog.urls.get(offer.url)
            is_settled = entry and entry.outcome != QUEUED and not _may_be_overturned(entry)
            logged = self._catalog.captures.one(entry.capture) if entry and is_settled else None
            is_old = bool(logged and logged.capture.time < self._since)
            if entry and entry.outcome == QUEUED and self._is_past_budget(entry):
                break
            if is_old or not is_settled:
                if not want.is_offered:
                    want.is_offered = True
                    if is_old:
                        offer = offer._replace(action=Action.REVISIT, since=self._since)
                    self._frontier.deliver(offer)
                return False
            if logged is None or logged.capture.outcome not in WHOLE or not logged.capture.warc:
                break
            if logged.capture.location is None:
                return reply(want, self._stored(logged.capture))
            want.url = logged.capture.location
            want.hops = want.hops + 1
            want.is_offered = False
        return reply(want, None)

    def _offer(self, want: Subrequest) -> Offer | None:
        """None if the scope refuses it."""
        page = want.task.entry
        url = resolve(want.url[:MAX_STORED_URL])
        if page is None or url is None or not is_web(url):
            return None
        url = url if want.hops else drop_parameters(url, want.task.host.settings.drop_params)
        offer = Offer(url, Role.ASSET, Reason.RENDER, page.depth, want.hops, want.task.url)
        return None if self._frontier.scope.refusal(offer) else offer

    def _is_past_budget(self, entry: Entry) -> bool:
        """A URL that is queued as a page is fetched as one, or not at all."""
        call = self._budgets.call
        is_spent = self._budgets.goal_is_met or bool(call and call.left <= 0)
        return is_spent and entry.role in DOCUMENTS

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


def _may_be_overturned(entry: Entry) -> bool:
    """What was refused as a link may well be fetched for a tab."""
    is_final = entry.reason == Reason.RENDER or entry.outcome == "host-bytes" or entry.outcome.startswith("trap-")
    return entry.outcome in NOT_ADMITTED and not is_final


def reply(want: Subrequest, answer: TabResponse | None) -> bool:
    if answer and site_of(host_of(resolve(want.url) or want.task.url)) != want.task.host.site:
        # Playwright lets any origin read an answer that names none, and it may have been fetched with credentials.
        answer = answer._replace(headers={_ALLOWED_ORIGIN: "https://nobody.invalid"} | answer.headers)
    if want.reply.set_running_or_notify_cancel():
        want.reply.set_result(answer)
    return True
