"""What a page asks for: each request is answered by the caller, or refused."""

import asyncio
import base64
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from rorqual.fetch.browser.devtools import BrowserError, DevToolsSession, Message
from rorqual.model.rendering import TabResponse
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings
from rorqual.policy.pressing import may_follow_press
from rorqual.policy.reads import is_pixel, only_reads

MAX_REQUESTS = 500
MAX_ROUTES = 1000

_SCRIPTED = ("XHR", "Fetch")
_NEEDED = ("Script", "Stylesheet", *_SCRIPTED)
_SEEN = ("Image", "Font")
_LOADED_BY_BROWSER = ("Script", "Stylesheet")
_LASTING = {"cache-control": "max-age=31536000, immutable"}
# A page may show a picture only once it has loaded, or put another in the place of one that fails.
_BLANK_PICTURE = TabResponse(
    200,
    {"content-type": "image/svg+xml", "access-control-allow-origin": "*"},
    b'<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>',
)


class TabJob(NamedTuple):
    url: str
    response: TabResponse
    settings: Settings
    ask: Callable[[RequestSpec], Future[TabResponse | None]]  # None refuses the request.
    loads_all: bool = False  # Pictures, fonts, audio and video too.
    cookies: Sequence[str] = ()  # Those that its scripts may read, as lines of the Netscape format.


class Interceptor:
    def __init__(self, session: DevToolsSession, job: TabJob, frame: str) -> None:
        self._session = session
        self._frame = frame
        self._job = job
        self._kinds: tuple[str, ...] = _NEEDED + _SEEN if job.settings.screenshots else _NEEDED
        if job.loads_all:
            self._kinds = (*_NEEDED, *_SEEN, "Media")
        self._is_opened = False
        self._is_closed = False
        self._answering: set[asyncio.Task[None]] = set()
        self._reads: list[RequestSpec] = []  # What its scripts have asked for.
        self.routes: dict[str, None] = {}
        self.requests: dict[str, None] = {}
        self.loading: set[str] = set()  # Scripts and styles. A page cannot see its own `import()`.
        self.asked = 0
        self.waiting = 0
        self.has_pressed = False
        self.is_guessing = False  # The control that was last pressed did not say what it does.
        session.handlers |= {
            "Fetch.requestPaused": self._intercept,
            "Network.requestWillBeSent": self._note_start,
            "Network.loadingFinished": self._note_end,
            "Network.loadingFailed": self._note_end,
            "Page.windowOpen": lambda window: self._note_route(window["url"]),
        }

    def close(self) -> None:
        self._is_closed = True
        for task in self._answering:
            task.cancel()

    async def next_answer(self, timeout: float) -> None:
        if self._answering:
            await asyncio.wait(self._answering, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)

    def _intercept(self, paused: Message) -> None:
        task = asyncio.ensure_future(self._reply(paused))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)

    async def _reply(self, paused: Message) -> None:
        name = paused["requestId"]
        try:
            if answer := await self._answer(paused):
                await self._session.call("Fetch.fulfillRequest", requestId=name, **_fulfilment(answer))
                return
        except BrowserError:
            pass  # Chromium refuses some heads that libcurl takes.
        # Any other reason puts an error page in the place of a page that leaves.
        self._session.tell("Fetch.failRequest", requestId=name, errorReason="Aborted")

    async def _answer(self, paused: Message) -> TabResponse | None:
        request = paused["request"]
        kind = paused["resourceType"]
        url = request["url"] + request.get("urlFragment", "")
        method = request["method"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        if kind == "Other" and headers.get("accept") == "*/*" and "sec-purpose" not in headers:
            kind = "Script"  # A worker's. The others of that kind are icons and prefetches.
        if kind == "Document" and not self._is_opened and paused["frameId"] == self._frame:
            self._is_opened = True
            return self._job.response
        if self._is_closed or not self._is_opened:
            return None
        if method == "OPTIONS" and "access-control-request-method" in headers:
            return _allowance(headers)
        if method != "GET" and not (method == "POST" and kind in _SCRIPTED):
            return None
        if kind == "Document":
            self._note_route(url)
        if kind == "Image" and (kind not in self._kinds or is_pixel(RequestSpec(request["url"]))):
            return _BLANK_PICTURE
        if kind not in self._kinds or headers.get("accept") == "text/event-stream":
            return None
        # Where no script sets the headers, only the origin tells a server anything that the crawl does not.
        sent = tuple(each for each in headers.items() if kind in _SCRIPTED or each[0] == "origin")
        body = b"".join(base64.b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        spec = RequestSpec(request["url"], method, body, sent)
        if not spec.url.startswith("http"):
            return None
        if self.has_pressed and not may_follow_press(spec, self._reads if self.is_guessing else None):
            return None
        answer = await self._ask(spec, kind)
        if answer and answer.status == 200 and kind in _LOADED_BY_BROWSER:  # The next page would get the same.
            return answer._replace(headers=answer.headers | _LASTING)
        return answer

    async def _ask(self, spec: RequestSpec, kind: str) -> TabResponse | None:
        self.asked += 1
        if self.asked > MAX_REQUESTS:
            return None
        if kind in _SCRIPTED:
            self._reads.append(spec)
        if spec.method == "GET" and only_reads(spec):  # These become the page's links, which the crawl follows.
            self.requests[spec.url] = None
        self.waiting += 1
        try:
            return await asyncio.wrap_future(self._job.ask(spec))
        finally:
            self.waiting -= 1

    def _note_route(self, url: str) -> None:
        """Frames, pop-ups and moves are pages, each for its own tab. A guess must lead the crawl nowhere."""
        if len(self.routes) < MAX_ROUTES and not self.is_guessing:
            self.routes[url] = None

    def _note_start(self, event: Message) -> None:
        # A worker's script has no loader, and ends in another session.
        if event.get("type") in _LOADED_BY_BROWSER and event["loaderId"] and self._is_opened:
            self.loading.add(event["requestId"])
            url = event["request"]["url"]
            if url.startswith("http") and not self.has_pressed and len(self.requests) < MAX_REQUESTS:
                self.requests[url] = None  # It is not intercepted if the tab still has it from another page.

    def _note_end(self, event: Message) -> None:
        self.loading.discard(event["requestId"])


def _fulfilment(answer: TabResponse) -> Message:
    return {
        "responseCode": answer.status,
        "responsePhrase": "Archived",  # Chromium knows none for an unusual status.
        "responseHeaders": [{"name": name, "value": value} for name, value in answer.headers.items()],
        "body": base64.b64encode(answer.body).decode(),
    }


def _allowance(preflight: dict[str, str]) -> TabResponse:
    """A preflight guards against writes, which never leave. The answer to the request itself must allow the read."""
    headers = {
        "access-control-allow-origin": preflight.get("origin", "*"),
        "access-control-allow-credentials": "true",
        "access-control-allow-methods": preflight["access-control-request-method"],
        "access-control-allow-headers": preflight.get("access-control-request-headers", ""),
    }
    return TabResponse(204, headers, b"")
