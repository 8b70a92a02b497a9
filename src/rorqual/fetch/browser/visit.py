"""One page in a tab: load it, scroll, press what reveals, and take its DOM."""

import asyncio
import base64
import re
from collections.abc import Coroutine
from contextlib import suppress

from rorqual.fetch.browser.devtools import BrowserError, DevToolsSession, Message, ScriptError
from rorqual.fetch.browser.interception import MAX_REQUESTS, MAX_ROUTES, Interceptor, TabJob
from rorqual.fetch.browser.process import first_line
from rorqual.fetch.browser.revealing import Revealing
from rorqual.fetch.browser.settling import QUIET_LOOKS, Settling
from rorqual.fetch.browser.tab import HEIGHT, WIDTH, Tab
from rorqual.model.rendering import Rendering

_MAX_DOM = 50 * 2**20
_MAX_SHOT_HEIGHT = 8000
_STEP = 0.1
_PLAIN_WAIT = 1.0
_STEP_TIMEOUT = 15.0  # For a step that runs none of the page's own code.

_TAKE = """(size, most) => {
  __rorqualScrolling.collect();
  const html = (document.doctype ? "<!DOCTYPE html>" : "") + __rorqualPressing.write().slice(0, size).toWellFormed();
  const routes = [...__rorqualPage.routes].slice(0, most);
  return { html, routes, address: __rorqualPressing.address(), location: location.href, ...__rorqualPage.halt() };
}"""
_CLOSED_ROOT = re.compile(rb"shadowrootmode\s*=\s*[\"']?closed", re.IGNORECASE)
_REWIND = "() => { scrollTo({top: 0, behavior: 'instant'}); return document.documentElement.scrollHeight }"


class PageVisit:
    def __init__(self, tab: Tab, job: TabJob) -> None:
        self._tab = tab
        self._job = job
        self._settings = job.settings
        self.has_opened = False  # Until then, the tab shows the page before.
        self._screenshot: bytes | None = None
        self._has_tried_screenshot = not job.settings.screenshots

    async def render(self) -> Rendering:
        try:
            session = await asyncio.wait_for(self._tab.ready_for(self._job.url), 4 * _STEP_TIMEOUT)
            interceptor = Interceptor(session, self._job, self._tab.frame)
            try:
                return await self._render(session, interceptor)
            except (ScriptError, TypeError, ValueError, LookupError, AttributeError):
                # A page can redefine all that we call in it.
                return await asyncio.wait_for(self._take_plainly(session, interceptor), self._settings.render_timeout)
            finally:
                interceptor.close()
        except TimeoutError:
            return Rendering(detail=f"the tab hung; --render-timeout is {self._settings.render_timeout:g} s")
        except BrowserError as error:
            return Rendering(detail=f"the tab failed: {first_line(str(error))}")

    async def _render(self, session: DevToolsSession, interceptor: Interceptor) -> Rendering:
        settling = Settling(session, interceptor)
        revealing = Revealing(session, interceptor, settling, self._settings)
        is_settled = await self._within_limit(self._run(session, settling, revealing), interceptor)
        if not self.has_opened:
            raise TimeoutError
        timeout = _STEP_TIMEOUT if is_settled else min(_STEP_TIMEOUT, self._settings.render_timeout)
        taken = await asyncio.wait_for(session.evaluate(_TAKE, _MAX_DOM, MAX_ROUTES), timeout)
        if not taken["location"].startswith("http"):
            raise BrowserError("its page went away")
        await self._take_screenshot(session)
        detail = revealing.detail
        if not is_settled:
            detail = "it was still busy at --render-timeout"
        elif interceptor.asked > MAX_REQUESTS:
            detail = f"its requests past {MAX_REQUESTS} were refused"
        elif self._settings.screenshots and not self._screenshot:
            detail = detail or "no screenshot could be taken"
        routes = (*interceptor.routes, *(route for route in taken["routes"][:MAX_ROUTES] if isinstance(route, str)))
        dom = taken["html"][:_MAX_DOM].encode(errors="replace")
        if is_settled:
            self._tab.leave(taken["location"], has_stored=bool(taken["hasStored"] or self._job.cookies))
        return Rendering(dom, str(taken["address"]), routes, tuple(interceptor.requests), self._screenshot, detail)

    async def _take_plainly(self, session: DevToolsSession, interceptor: Interceptor) -> Rendering:
        await asyncio.sleep(_PLAIN_WAIT)
        while interceptor.waiting:
            await asyncio.sleep(_PLAIN_WAIT)
        root = (await session.call("DOM.getDocument", depth=0))["root"]
        html = (await session.call("DOM.getOuterHTML", nodeId=root["nodeId"]))["outerHTML"]
        dom = html[:_MAX_DOM].encode(errors="replace")
        detail = "its scripts replace what a tab relies on, so it was taken as it stood"
        return Rendering(dom, root["documentURL"], tuple(interceptor.routes), tuple(interceptor.requests), None, detail)

    async def _within_limit(self, work: Coroutine[None, None, None], interceptor: Interceptor) -> bool:
        """The time that a tab waits for the crawl is not its own: a host's delay may be long."""
        running = asyncio.ensure_future(work)
        left = self._settings.render_timeout
        try:
            while left > 0:
                await asyncio.wait([running], timeout=_STEP)
                if running.done():
                    running.result()
                    return True
                if not interceptor.waiting:
                    left -= _STEP
            return False
        finally:
            running.cancel()

    async def _run(self, session: DevToolsSession, settling: Settling, revealing: Revealing) -> None:
        for line in self._job.cookies:
            with suppress(BrowserError):  # Chromium refuses some that libcurl takes.
                await session.call("Network.setCookie", **_cookie_in(line))
        if failure := (await session.call("Page.navigate", url=self._job.url)).get("errorText"):
            raise BrowserError(failure)
        self.has_opened = True
        await settling.wait(QUIET_LOOKS)
        if _CLOSED_ROOT.search(self._job.response.body):
            await _reveal_closed_roots(session)
        await revealing.scroll()
        await self._take_screenshot(session)  # As a visitor finds the page.
        await revealing.press()

    async def _take_screenshot(self, session: DevToolsSession) -> None:
        if self._has_tried_screenshot:
            return
        try:
            async with asyncio.timeout(2 * _STEP_TIMEOUT):
                height = min(max(await session.evaluate(_REWIND), HEIGHT), _MAX_SHOT_HEIGHT)
                clip = {"x": 0, "y": 0, "width": WIDTH, "height": height, "scale": 1}
                shot = await session.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=height > HEIGHT)
                self._screenshot = base64.b64decode(shot["data"])
        except (BrowserError, TimeoutError, TypeError):
            self._screenshot = None
        self._has_tried_screenshot = True


def _cookie_in(line: str) -> Message:
    domain, _, path, secure, _, name, *value = line.split("\t")
    return {"name": name, "value": "".join(value), "domain": domain, "path": path, "secure": secure == "TRUE"}


async def _reveal_closed_roots(session: DevToolsSession) -> None:
    """No script sees a closed shadow root that the parser made."""
    await session.call("DOM.enable")
    for node in (await session.call("DOM.getFlattenedDocument", depth=-1, pierce=True))["nodes"]:
        for root in node.get("shadowRoots", ()):
            if root["shadowRootType"] == "closed":
                found = await session.call("DOM.resolveNode", backendNodeId=root["backendNodeId"])
                keep = "function () { __rorqualDom.keepRoot(this) }"
                await session.call(
                    "Runtime.callFunctionOn", objectId=found["object"]["objectId"], functionDeclaration=keep
                )
    await session.call("DOM.disable")
