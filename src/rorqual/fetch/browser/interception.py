"""What a tab asks for: each request is answered by the crawl, or refused."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from playwright.async_api import Error, Request, Route

from rorqual.model.rendering import TabResponse
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings

MAX_REQUESTS = 500
MAX_ROUTES = 1000

_SCRIPTED = ("xhr", "fetch")
_NEEDED = ("script", "stylesheet", *_SCRIPTED)
_SEEN = ("image", "font")


class TabJob(NamedTuple):
    url: str
    response: TabResponse
    settings: Settings
    ask: Callable[[RequestSpec], Future[TabResponse | None]]  # None refuses the request.
    loads_all: bool = False  # Pictures, fonts, audio and video too.


class Interceptor:
    def __init__(self, job: TabJob) -> None:
        self._job = job
        self._kinds: tuple[str, ...] = _NEEDED + _SEEN if job.settings.screenshots else _NEEDED
        if job.loads_all:
            self._kinds = (*_NEEDED, *_SEEN, "media")
        self._is_opened = False
        self.routes: dict[str, None] = {}
        self.requests: dict[str, None] = {}
        self.asked = 0
        self.waiting = 0

    async def intercept(self, route: Route) -> None:
        with contextlib.suppress(Error):  # The tab may have closed.
            if answer := await self._answer(route):
                with contextlib.suppress(Error):  # Chromium refuses some heads that libcurl takes.
                    return await route.fulfill(status=answer.status, headers=answer.headers, body=answer.body)
            await route.abort("aborted")  # Any other reason puts an error page in the place of a page that leaves.
        return None

    async def _answer(self, route: Route) -> TabResponse | None:
        request = route.request
        if request.method != "GET" and not (request.method == "POST" and request.resource_type in _SCRIPTED):
            return None
        if request.is_navigation_request():
            if not self._is_opened:
                self._is_opened = True
                return self._job.response
            if len(self.routes) < MAX_ROUTES:
                self.routes[request.url] = None  # Frames, pop-ups and moves are pages, each for its own tab.
            return None
        if request.resource_type not in self._kinds:
            return None
        self.asked += 1
        if self.asked > MAX_REQUESTS:
            return None
        if request.method == "GET":  # These become the page's links.
            self.requests[request.url] = None
        self.waiting += 1
        try:
            return await asyncio.wrap_future(self._job.ask(_spec_of(request)))
        finally:
            self.waiting -= 1


def _spec_of(request: Request) -> RequestSpec:
    """Where no script sets the headers, only the origin tells a server anything that the crawl does not."""
    is_scripted = request.resource_type in _SCRIPTED
    headers = tuple(each for each in request.headers.items() if is_scripted or each[0] == "origin")
    return RequestSpec(request.url, request.method, request.post_data_buffer or b"", headers)
