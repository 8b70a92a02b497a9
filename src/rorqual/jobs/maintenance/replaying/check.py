"""Running every stored page in a tab. The browser's thread only hands over: all reading is done in the caller's."""

import dataclasses
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from queue import SimpleQueue

from rorqual.fetch.browser.chromium import Chromium
from rorqual.fetch.browser.interception import TabJob
from rorqual.jobs.maintenance.replaying.answers import ArchivedAnswers, OpenPage, response_of
from rorqual.jobs.maintenance.replaying.results import ReplayCheck, ReplayedPage
from rorqual.jobs.maintenance.replaying.text import text_difference
from rorqual.model.errors import StorageError
from rorqual.model.http import HTML_TYPES
from rorqual.model.rendering import Rendering, TabResponse
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import host_of
from rorqual.read.body import MAX_READ_SIZE, DecodeError
from rorqual.read.document import Document
from rorqual.read.html.tree import Tree
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog.owed import Owed
from rorqual.store.storage import Storage
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.selection import Selection, select_pages

_UNREADABLE = "its record cannot be read"


class ReplayChecker:
    def __init__(
        self, storage: Storage, settings: Settings, program: str, on_progress: Callable[[int], object] | None
    ) -> None:
        self._storage = storage
        self._settings = settings
        self._on_progress = on_progress
        self._program = program
        self._answers = ArchivedAnswers(storage, storage.catalog.scope(settings))
        self._owed: Owed | None = Owed(storage.catalog.database)  # None once the catalog has refused a write.
        self._steps = SimpleQueue[Callable[[], None]]()
        self._open: set[Future[Rendering]] = set()
        self._result = ReplayCheck()
        self.notes: list[str] = []

    def run(self) -> ReplayCheck:
        source = Source(self._storage.catalog, self._storage.archive)
        self._write(Owed.clear)
        with closing(Chromium(self._program, has_sandbox=self._settings.chromium_sandbox)) as chromium:
            try:
                for page in filter(_is_html, select_pages(source, Selection(ok=True))):
                    self._serve_until(self._settings.tabs - 1)
                    self._start(chromium, page)
                self._serve_until(0)
            finally:
                for tab in self._open:
                    tab.cancel()
        self._result.findings.sort(key=lambda page: page.url)
        self._result.to_fetch = self._owed.count() if self._owed else 0
        return self._result

    def _serve_until(self, open_tabs: int) -> None:
        while len(self._open) > open_tabs:
            self._steps.get()()

    def _start(self, chromium: Chromium, page: Page) -> None:
        if (page.size or 0) > MAX_READ_SIZE:
            self.notes.append(f"{page.url} was not replayed, as it is larger than {MAX_READ_SIZE:,} bytes")
            return
        try:
            response = response_of(page)
        except (DamagedRecord, DecodeError):
            self._report(ReplayedPage(page.url, _UNREADABLE))
            return
        opened = OpenPage(page)
        settings = dataclasses.replace(self._settings.for_host(host_of(page.url)), screenshots=False)
        tab = chromium.render(TabJob(page.url, response, settings, partial(self._ask, opened), loads_all=True))
        self._open.add(tab)
        tab.add_done_callback(lambda _: self._steps.put(partial(self._finish, opened, tab)))

    def _ask(self, opened: OpenPage, request: RequestSpec) -> Future[TabResponse | None]:
        reply = Future[TabResponse | None]()
        self._steps.put(partial(self._reply, opened, request, reply))
        return reply

    def _reply(self, opened: OpenPage, request: RequestSpec, reply: Future[TabResponse | None]) -> None:
        answer = self._answers.answer(opened, request)
        if reply.set_running_or_notify_cancel():
            reply.set_result(answer)

    def _finish(self, opened: OpenPage, tab: Future[Rendering]) -> None:
        self._open.remove(tab)
        rendering = tab.result()
        url = opened.page.url
        found = ReplayedPage(url)
        if rendering.dom is None:
            found.error = rendering.detail
        else:
            if rendering.detail:
                self.notes.append(f"{url} was replayed only in part: {rendering.detail}")
            tree = Tree(Document(rendering.address or url, rendering.dom, "text/html", "utf-8"))
            self._answers.look_up_frames(opened, tree)
            try:
                found.lost, found.added, found.more_lines = text_difference(
                    opened.page, tree, lacks_requests=bool(opened.missing)
                )
            except DamagedRecord:
                found.error = _UNREADABLE
        found.missing = sorted(opened.missing.values(), key=lambda each: each.url)
        if opened.owed:
            self._write(lambda owed: owed.add(opened.owed))
        self._report(found)

    def _report(self, page: ReplayedPage) -> None:
        self._result.pages += 1
        if page.has_findings:
            self._result.findings.append(page)
        if self._on_progress:
            self._on_progress(self._result.pages)

    def _write(self, change: Callable[[Owed], None]) -> None:
        try:
            if self._owed:
                change(self._owed)
        except StorageError as error:
            self._owed = None
            self.notes.append(f"This is only a report, and `crawl --retry-failed` will not learn of it. {error}")


def _is_html(page: Page) -> bool:
    return bool(page.warc) and page.content_type in HTML_TYPES and is_web(page.url) and not page.is_custom
