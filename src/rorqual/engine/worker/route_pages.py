"""Telling, before it is archived, whether a route's tab showed a page of its own. See `policy.routes`."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from rorqual.engine.worker.hooks import Answer
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import CONTENT_STATUSES, Entry, Offer
from rorqual.model.request_key import url_of
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy import routes
from rorqual.policy.error_pages import names_the_error
from rorqual.policy.following import MAX_STORED_URL, probe_offer
from rorqual.policy.parameters import drop_parameters
from rorqual.read.document import Document
from rorqual.read.html.passages import passages_of
from rorqual.read.html.places import may_name_a_place
from rorqual.store.archive.reader import DamagedRecord

_COMPARED_SIZE = 400_000  # Passages end there, and two pages may differ further on.


class RoutePages:
    def __init__(self, parts: WorkerParts, uncommitted_doms: Mapping[str, bytes]) -> None:
        self._archive = parts.storage.archive
        self._frontier = parts.frontier
        self._pending = parts.pending
        self._budgets = parts.budgets
        self._uncommitted_doms = uncommitted_doms

    def absorbs(self, answer: Answer) -> bool:
        """Settle a route that is no further page. Its response is then dropped, as the app's capture has it."""
        task = answer.task
        entry = task.entry
        page = self._page_behind(entry, answer) if entry and entry.role == Role.PAGE else None
        if entry is None or page is None:
            return False
        answer.exchange.body.close()
        task.host.end_fetch(entry)
        if task.is_paid:
            self._budgets.finish(task.host, counts=False)
        rows = self._frontier.routes
        rows.set_aside(task.host, entry, page)
        self._frontier.check([task.host])
        rows.take_up(task.host, rows.waiting_for(task.host, entry.url))
        return True

    def _page_behind(self, entry: Entry, answer: Answer) -> str | None:
        app = url_of(entry.url)
        if answer.rendering is None:
            head = answer.exchange.head
            return app if head and head.status in CONTENT_STATUSES and not answer.exchange.failure else None
        dom = answer.rendering.dom
        if dom is None or entry.status:
            return None
        settings = answer.task.host.settings
        address = routes.resolve_address(answer.rendering.address) or app
        ended = drop_parameters(address, settings.drop_params)[:MAX_STORED_URL]
        if routes.is_redirect(entry.url, ended) and not (
            self._is_lacking(entry, ended) or self._leads_to(ended, entry)
        ):
            self._follow_redirect(entry, ended, settings)
            return ended
        if entry.reason == Reason.SEED:
            return None
        parent, _ = routes.parent_of(entry.url) or (app, "")
        if self._frontier.entry(parent) is None and may_name_a_place(entry.url, dom):
            offer = entry.as_offer()._replace(url=parent)
            if not self._frontier.scope.refusal(offer):
                self._frontier.deliver(offer)
                return parent
        if self._leads_to(parent, entry):
            parent = app
        if parent != app and self._is_awaited(parent):
            return parent  # It is taken up again when the two can be compared.
        return next((page for page in dict.fromkeys((parent, app)) if _show_the_same(dom, self._dom_of(page))), None)

    def _is_lacking(self, entry: Entry, ended: str) -> bool:
        """Whether it went where the app sends unknown routes. It is then stored, for the audit to report its links."""
        probe = self._frontier.entry(probe_offer(routes.root_of(entry.url), entry.url).url)
        capture = self._pending.capture_of(probe) if probe else None
        if capture and capture.canonical:
            return routes.have_one_path(capture.canonical, ended)
        return names_the_error(routes.as_path(ended))

    def _leads_to(self, key: str, entry: Entry) -> bool:
        """Routes may send each other back and forth, and one of them has to be the page."""
        passed = {entry.url}
        while key not in passed and (step := self._frontier.entry(key)) and step.outcome == routes.SAME_PAGE:
            passed.add(key)
            key = step.detail or ""
        return key == entry.url

    def _follow_redirect(self, entry: Entry, ended: str, settings: Settings) -> None:
        reason = entry.reason if entry.reason in (Reason.SEED, Reason.FOLLOW) else Reason.REDIRECT
        self._frontier.propose(Offer(ended, Role.PAGE, reason, entry.depth, entry.hops + 1, entry.url))
        if entry.depth and settings.soft_404s:  # If the probe ends there too, this route is taken up again.
            self._frontier.propose(probe_offer(routes.root_of(entry.url), entry.url))

    def _is_awaited(self, key: str) -> bool:
        entry = self._frontier.entry(key)
        return entry is not None and entry.outcome == QUEUED

    def _dom_of(self, key: str) -> bytes | None:
        if key in self._uncommitted_doms:
            return self._uncommitted_doms[key]
        entry = self._frontier.entry(key)
        copy = self._pending.good_copy(entry) if entry else None
        with suppress(DamagedRecord):  # For `verify` to report.
            return self._archive.dom(self._pending.response_of(copy.capture)) if copy else None
        return None


def _show_the_same(dom: bytes, other: bytes | None) -> bool:
    if other is None or max(len(dom), len(other)) > _COMPARED_SIZE:
        return dom == other
    if dom == other:
        return True
    # A router may keep all of its views in the DOM and hide some, which only the main text shows.
    return _passages(dom) == _passages(other) and _main_text(dom) == _main_text(other) != ""


@lru_cache(maxsize=4)  # Every route is compared with its app.
def _passages(dom: bytes) -> tuple[object, ...]:
    """Without the title, which follows the place that the page is scrolled to in some apps."""
    runs, pictures, links = passages_of(dom.decode(errors="replace").split("</title>", 1)[-1])
    return [run.text for run in runs], pictures, links


def _main_text(dom: bytes) -> str:
    from rorqual.read.text import content_of  # noqa: PLC0415

    content = content_of(Document("http://host/", dom, "text/html", "utf-8"))
    return content.text if content else ""
