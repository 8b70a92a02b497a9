"""A worker's pages that wait for a tab or are in one.

Such a page is still `queued` in the catalog, and its response is not yet in the archive. So its host stays with this
worker, the crawl goes on until it is done, and after a kill it is simply fetched again.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from rorqual.engine.features.render.subrequests import Subrequest, Subrequests, reply
from rorqual.engine.worker.hooks import Answer
from rorqual.engine.worker.hosts.host import Task
from rorqual.fetch.browser import find_chromium
from rorqual.model.http import Exchange
from rorqual.model.rendering import Rendering, TabResponse
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings

if TYPE_CHECKING:
    from rorqual.fetch.browser.chromium import Chromium


@dataclass
class _Tab:
    task: Task
    exchange: Exchange
    page: TabResponse
    last_served: float = 0.0
    asked: deque[Subrequest] = field(default_factory=deque)  # Filled by the browser's thread.
    wants: list[Subrequest] = field(default_factory=list)
    unanswered: str | None = None


class Tabs:
    def __init__(self, settings: Settings, subrequests: Subrequests) -> None:
        self._settings = settings
        self._subrequests = subrequests
        self._chromium: Chromium | None = None
        self._waiting: deque[_Tab] = deque()
        self._open: dict[Future[Rendering], _Tab] = {}
        self.has_news = False  # Something may have been committed since the tabs' requests were last looked up.

    @property
    def are_full(self) -> bool:
        return len(self._waiting) >= self._settings.tabs

    def add(self, task: Task, exchange: Exchange, page: TabResponse) -> None:
        self._subrequests.held[task.address_in_tab] = page
        self._waiting.append(_Tab(task, exchange, page))

    def finished(self, now: float) -> Iterator[Answer]:
        """Open tabs and serve them, and give the pages that are done. It never waits."""
        has_news = self.has_news
        self.has_news = False
        for future, tab in list(self._open.items()):
            if not future.done():
                self._serve(tab, now, has_news)
                continue
            del self._open[future]
            self._subrequests.held.pop(tab.task.address_in_tab, None)
            rendering = future.result()
            if tab.unanswered and not rendering.detail:
                rendering = rendering._replace(detail=f"rendered without {tab.unanswered[:200]}, which was slow")
            yield Answer(tab.task, tab.exchange, rendering)
        while self._waiting and len(self._open) < self._settings.tabs:
            self._start(self._waiting.popleft())

    def close(self) -> None:
        for future in self._open:
            future.cancel()
        if self._chromium:
            self._chromium.close()

    def _start(self, tab: _Tab) -> None:
        from rorqual.fetch.browser.chromium import Chromium  # noqa: PLC0415
        from rorqual.fetch.browser.interception import TabJob  # noqa: PLC0415

        self._chromium = self._chromium or Chromium(
            find_chromium(self._settings.chromium), has_sandbox=self._settings.chromium_sandbox
        )
        task = tab.task
        job = TabJob(task.address_in_tab, tab.page, task.host.settings, partial(_ask, tab))
        self._open[self._chromium.render(job)] = tab

    def _serve(self, tab: _Tab, now: float, has_news: bool) -> None:
        fresh = [tab.asked.popleft() for _ in range(len(tab.asked))]
        before = len(tab.wants)
        if has_news:
            tab.wants = [want for want in tab.wants if not self._subrequests.serve(want)]
        if not tab.wants or len(tab.wants) < before:
            tab.last_served = now
        tab.wants += [want for want in fresh if not self._subrequests.admit(want)]
        if tab.wants and now - tab.last_served > tab.task.host.settings.longest_wait + tab.task.host.clock.delay:
            tab.unanswered = tab.wants[0].request.url
            while tab.wants:
                reply(tab.wants.pop(), None)


def _ask(tab: _Tab, request: RequestSpec) -> Future[TabResponse | None]:
    want = Subrequest(tab.task, request, Future())
    tab.asked.append(want)
    return want.reply
