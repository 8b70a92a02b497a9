"""A worker's pages that wait for a tab or are in one.

Such a page is still `queued` in the catalog, and its response is not yet in the archive. So its host stays with this
worker, the crawl goes on until it is done, and after a kill it is simply fetched again.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from rorqual.engine.features.render.cookies import readable_cookies
from rorqual.engine.features.render.evidence import PageKind
from rorqual.engine.features.render.subrequests import Subrequest, Subrequests, answer_of, reply
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.browser.chromium import Chromium
from rorqual.fetch.browser.interception import TabJob
from rorqual.model.http import Exchange
from rorqual.model.rendering import Rendering, TabResponse
from rorqual.model.request_spec import RequestSpec
from rorqual.read.document import Document

_MOST_WAITING = 256
_MOST_WAITING_BYTES = 64 * 2**20


@dataclass(eq=False)
class HeldPage:
    task: Task
    exchange: Exchange
    document: Document
    kind: PageKind | None  # None if it is rendered whatever the evidence.
    is_doubtful: bool  # Most such pages turn out to need no tab.
    last_served: float = 0.0
    asked: deque[Subrequest] = field(default_factory=deque)  # Filled by the browser's thread.
    wants: list[Subrequest] = field(default_factory=list)
    unanswered: str | None = None

    @property
    def response(self) -> TabResponse:
        assert self.exchange.head is not None
        return answer_of(self.exchange.head, self.document.body)


class Tabs:
    def __init__(self, parts: WorkerParts, program: str) -> None:
        settings = parts.job.settings
        self._parts = parts
        self._size = settings.tabs
        self._wake = parts.wakeup.set
        self._subrequests = Subrequests(parts)
        self._chromium = Chromium(program, has_sandbox=settings.chromium_sandbox)
        self._waiting: list[HeldPage] = []
        self._waiting_on: Counter[Host] = Counter()
        self._with_samples_waiting: Counter[Host] = Counter()
        self._waiting_bytes = 0
        self._open: dict[Future[Rendering], HeldPage] = {}
        self.has_news = False  # Something may have been committed since the tabs' requests were last looked up.

    def are_full_for(self, host: Host) -> bool:
        """A host whose pages need no tab is held up only by the limits on memory."""
        is_crowded = len(self._waiting) >= _MOST_WAITING or self._waiting_bytes >= _MOST_WAITING_BYTES
        # Pages that overtook a sample would be read out of order, and evidence on machinery depends on the order.
        is_sampling = any(page.is_doubtful and page.task.host is host for page in self._open.values())
        return is_crowded or is_sampling or self._waiting_on[host] >= self._size or host in self._with_samples_waiting

    def add(self, page: HeldPage) -> None:
        self._subrequests.held[page.task.address_in_tab] = page.response
        self._waiting.append(page)
        self._waiting_on[page.task.host] += 1
        if page.is_doubtful:
            self._with_samples_waiting[page.task.host] += 1
        self._waiting_bytes += len(page.document.body)

    def finished(self, now: float) -> Iterator[tuple[HeldPage, Future[Rendering]]]:
        """Serve the open tabs, and give the pages that are done. It never waits."""
        has_news = self.has_news
        self.has_news = False
        for future, page in list(self._open.items()):
            if future.done():
                del self._open[future]
                self._subrequests.held.pop(page.task.address_in_tab, None)
                yield page, future
            else:
                self._serve(page, now, has_news)

    def fill(self, takes_turn: Callable[[HeldPage], bool | None]) -> Iterator[HeldPage]:
        """Open the pages that wait, and give those that are no longer wanted. None means that it is too soon to say."""
        for page in list(self._waiting):
            if len(self._open) >= self._size:
                return
            is_wanted = takes_turn(page)
            if is_wanted is None:
                continue
            self._waiting.remove(page)
            self._waiting_on -= Counter([page.task.host])
            self._with_samples_waiting -= Counter({page.task.host: int(page.is_doubtful)})
            self._waiting_bytes -= len(page.document.body)
            if not is_wanted:
                self._subrequests.held.pop(page.task.address_in_tab, None)
                yield page
                continue
            job = TabJob(page.task.address_in_tab, page.response, page.task.host.settings, partial(self._ask, page))
            future = self._chromium.render(job._replace(cookies=readable_cookies(self._parts, page.task.host)))
            future.add_done_callback(lambda _: self._wake())
            self._open[future] = page

    def close(self) -> None:
        self._chromium.close()

    def _ask(self, page: HeldPage, request: RequestSpec) -> Future[TabResponse | None]:
        """On the browser's thread."""
        want = Subrequest(page.task, request, Future())
        page.asked.append(want)
        self._wake()
        return want.reply

    def _serve(self, page: HeldPage, now: float, has_news: bool) -> None:
        fresh = [page.asked.popleft() for _ in range(len(page.asked))]
        before = len(page.wants)
        if has_news:
            page.wants = [want for want in page.wants if not self._subrequests.serve(want)]
        if not page.wants or len(page.wants) < before:
            page.last_served = now
        page.wants += [want for want in fresh if not self._subrequests.admit(want)]
        host = page.task.host
        if page.wants and now - page.last_served > host.settings.longest_wait + host.clock.delay:
            page.unanswered = page.wants[0].request.url
            while page.wants:
                reply(page.wants.pop(), None)
