"""A worker's side of rendering: responses go to a tab and come back, and their hosts wait while the tabs are busy."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING

from rorqual.engine.capture.decoding import Decoded
from rorqual.engine.features.render.choice import Choice
from rorqual.engine.features.render.stored_pages import EMPTY_SHELL, NO_BROWSER, RUN_OF_CHANGE, needs_rendering
from rorqual.engine.worker.hooks import Answer, Hooks, Judgement
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.browser import NoBrowser, find_chromium
from rorqual.fetch.request import Fetch
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import CONTENT_STATUSES, Entry, Logged
from rorqual.model.rendering import Rendering
from rorqual.model.request_key import is_custom
from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.order import URGENT
from rorqual.policy.schemes import is_web
from rorqual.policy.tab_headers import is_from_tab
from rorqual.read import body
from rorqual.read.document import Document

if TYPE_CHECKING:
    from rorqual.engine.features.render.tabs import HeldPage, Tabs

_SHOWN = (Role.PAGE, Role.PROBE)


class RenderHooks(Hooks):
    def __init__(self, parts: WorkerParts) -> None:
        self._parts = parts
        self._pending = parts.pending
        self._choice = Choice(parts)
        self._is_newly_on = parts.storage.catalog.facts.get(RUN_OF_CHANGE) == parts.job.run
        self._tabs: Tabs | None = None  # Until a page needs one.
        self._no_browser: str | None = None  # Why, once that is known.
        self._is_noted = False
        self._shells: set[str] = set()  # Those that go on unrendered.

    def holds_back(self, host: Host, entry: Entry) -> bool:
        """More pages would only wait in memory. One that a tab has asked for is urgent, and must not wait."""
        is_full = self._tabs is not None and self._tabs.are_full_for(host)
        return is_full and _may_be_rendered(host, entry) and entry.rank > URGENT

    def before_request(self, host: Host, entry: Entry, known: Logged | None, request: Fetch) -> Fetch:
        if known and _may_be_rendered(host, entry) and self._is_for_a_tab(host, known):
            return request._replace(conditions=())  # A 304 would tell nothing of what its scripts show now.
        if request.spec and entry.role == Role.ASSET and is_from_tab(request.spec):
            return _with_users_headers(request)
        return request

    def keeps(self, task: Task, decoded: Decoded) -> bool:
        document = _page_in(task, decoded)
        if document is None:
            return False
        is_forced = self._choice.is_forced(task, document.body)
        kind = None if is_forced else self._choice.kind_of(task, document.body)
        if not (is_forced or kind):
            return False
        tabs = self._open_tabs()
        if tabs is None:
            self._go_without(task, document)
            if kind:
                kind.group.is_promising = kind.is_shell  # Only those are counted.
            return False
        from rorqual.engine.features.render.tabs import HeldPage  # noqa: PLC0415

        tabs.add(HeldPage(task, decoded.fetched.exchange, document, kind, self._choice.is_doubtful(task.host, kind)))
        return True

    def poll(self, now: float) -> Iterator[Answer]:
        if self._tabs is None:
            return
        for page, future in self._tabs.finished(now):
            yield Answer(page.task, page.exchange, self._rendering_of(page, future))
        for page in self._tabs.fill(self._takes_turn):
            if self._no_browser:
                self._go_without(page.task, page.document)
            yield Answer(page.task, page.exchange)

    def on_capture(self, host: Host, entry: Entry, judgement: Judgement) -> Judgement:
        if self._tabs and entry.reason == Reason.RENDER:
            self._pending.commit_soon = True  # A tab reads only what is committed.
        if entry.url not in self._shells:
            return judgement
        self._shells.remove(entry.url)
        capture = judgement.capture
        return judgement._replace(capture=capture._replace(detail=capture.detail or EMPTY_SHELL))

    def wants_again(self, host: Host, entry: Entry) -> bool:
        """HTML that was fetched as an asset was not rendered. With its headers, a tab may get no page."""
        is_candidate = host.settings.render != "never" and entry.role == Role.ASSET and entry.status in CONTENT_STATUSES
        capture = self._pending.capture_of(entry) if is_candidate and not is_custom(entry.url) else None
        if capture is None:
            return False
        may_need_tab = host.settings.render == "always" or entry.reason == Reason.RENDER
        return (may_need_tab and capture.content_type in HTML_TYPES) or is_from_tab(self._pending.spec_of(entry.url))

    def on_commit(self) -> None:
        if self._no_browser and not self._is_noted:
            self._is_noted = True
            self._parts.storage.catalog.facts.set(NO_BROWSER, self._no_browser)

    def after_commit(self) -> None:
        if self._tabs:
            self._tabs.has_news = True

    def close(self) -> None:
        if self._tabs:
            self._tabs.close()
        self._parts.held_headers.close()

    def _is_for_a_tab(self, host: Host, known: Logged) -> bool:
        mode = host.settings.render
        if known.capture.dom_back:
            return True
        may_have_changed = self._is_newly_on or mode == "always"  # Asking takes a read of the archive.
        return may_have_changed and needs_rendering(self._parts.storage.archive, known.capture, mode)

    def _open_tabs(self) -> Tabs | None:
        if self._tabs is None and not self._no_browser:
            try:
                program = find_chromium(self._parts.job.settings.chromium)
            except NoBrowser as error:
                self._do_without(error)
                return None
            from rorqual.engine.features.render.tabs import Tabs  # noqa: PLC0415

            self._tabs = Tabs(self._parts, program)
        return None if self._no_browser else self._tabs

    def _takes_turn(self, page: HeldPage) -> bool | None:
        return not self._no_browser and (page.kind is None or self._choice.takes_turn(page.task.host, page.kind))

    def _rendering_of(self, page: HeldPage, future: Future[Rendering]) -> Rendering | None:
        if page.kind:
            self._choice.end_turn(page.task.host, page.kind)
        try:
            rendering = future.result()
        except NoBrowser as error:
            self._do_without(error)
            self._go_without(page.task, page.document)
            return None
        if page.unanswered and not rendering.detail:
            rendering = rendering._replace(detail=f"rendered without {page.unanswered[:200]}, which was slow")
        return self._choice.weigh(page.task.host, page.kind, page.document, rendering) if page.kind else rendering

    def _do_without(self, error: NoBrowser) -> None:
        """A crawl that did not ask for a browser must not stop for the lack of one."""
        if self._parts.job.must_render:
            raise error
        self._no_browser = str(error)

    def _go_without(self, task: Task, document: Document) -> None:
        if task.entry and self._choice.is_shell(task, document.body):
            self._shells.add(task.entry.url)


def _page_in(task: Task, decoded: Decoded) -> Document | None:
    """If it is a whole page of HTML that may be rendered."""
    capture = decoded.capture
    is_page = capture.content_type in HTML_TYPES and capture.outcome == FETCHED and capture.has_content
    if not (is_page and decoded.payload_digest and task.entry and _may_be_rendered(task.host, task.entry)):
        return None
    if (capture.size or 0) > body.MAX_READ_SIZE:
        return None
    if decoded.document or task.request.conditions:
        return decoded.document
    exchange = decoded.fetched.exchange  # It is unchanged, but may have been asked for to be rendered.
    assert exchange.head is not None
    content = body.measure(body.decode(exchange.head, exchange.body), keep=body.MAX_READ_SIZE, limit=capture.size or 0)
    return Document(task.url, content.start, *exchange.head.media_type(), task.role, task.host.settings)


def _may_be_rendered(host: Host, entry: Entry) -> bool:
    return host.settings.render != "never" and entry.role in _SHOWN and is_web(entry.url) and not is_custom(entry.url)


def _with_users_headers(request: Fetch) -> Fetch:
    """A header that the user gave, such as a real token, prevails over a script's."""
    given = {line.partition(b":")[0].decode().lower() for line in request.route.headers} - {"accept"}

    def yielding(spec: RequestSpec | None) -> RequestSpec | None:
        return spec and spec._replace(headers=tuple(each for each in spec.headers if each[0] not in given))

    return request._replace(spec=yielding(request.spec), revealed=yielding(request.revealed))
