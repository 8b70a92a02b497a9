"""One page in a profile of its own: load it, scroll, and take its DOM. Every request is answered from outside."""

import asyncio
import re
from pathlib import Path

from playwright.async_api import Browser, BrowserContext, CDPSession, Page

from rorqual.fetch.browser.interception import MAX_REQUESTS, MAX_ROUTES, Interceptor, TabJob
from rorqual.fetch.browser.settling import Settling
from rorqual.model.rendering import Rendering

_MAX_DOM = 50 * 2**20
_WIDTH = 1280
_HEIGHT = 800
_MAX_SHOT_HEIGHT = 8000
_STEP = 0.1
_QUIET_LOOKS = 3
_MAX_SCREENS = 200
_STEP_TIMEOUT = 15.0  # For a step that runs none of the page's own code.

_PRELUDE = """(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"])
    delete window[name];
  const routes = new Set();
  Object.defineProperty(window, "__rorqualRoutes", {value: routes});
  for (const name of ["pushState", "replaceState"]) {
    const original = History.prototype[name];
    History.prototype[name] = function (...values) {
      original.apply(this, values);
      routes.add(location.href);
    };
  }
})()"""
_WATCHERS = "".join(Path(__file__).with_name(name).read_text() for name in ("dom.js", "pending.js", "scrolling.js"))
_TAKE = """([size, routes]) => {
  __rorqualScrolling.collect();
  const html = __rorqualDom.write(document.documentElement).slice(0, size).toWellFormed();
  return [(document.doctype ? "<!DOCTYPE html>" : "") + html, [...window.__rorqualRoutes].slice(0, routes)];
}"""
_CLOSED_ROOT = re.compile(rb"shadowrootmode\s*=\s*[\"']?closed", re.IGNORECASE)
_REWIND = "() => { scrollTo({top: 0, behavior: 'instant'}); return document.documentElement.scrollHeight }"


class Tab:
    def __init__(self, job: TabJob) -> None:
        self._job = job
        self._settings = job.settings
        self._interceptor = Interceptor(job)
        self._context: BrowserContext | None = None
        self._has_crashed = False
        self._has_skipped_rows = False

    async def render(self, browser: Browser) -> Rendering:
        try:
            page = await asyncio.wait_for(self._open(browser), 4 * _STEP_TIMEOUT)
            is_settled = await self._run_within_limit(page)
            if page.url == "about:blank":
                raise TimeoutError
            timeout = _STEP_TIMEOUT if is_settled else min(_STEP_TIMEOUT, self._settings.render_timeout)
            dom, pushed = await asyncio.wait_for(page.evaluate(_TAKE, [_MAX_DOM, MAX_ROUTES]), timeout)
            routes = (*self._interceptor.routes, *(route for route in pushed[:MAX_ROUTES] if isinstance(route, str)))
            rendering = Rendering(
                dom[:_MAX_DOM].encode(errors="replace"), page.url, routes, tuple(self._interceptor.requests)
            )
        except TimeoutError:
            return Rendering(detail=f"the tab hung; --render-timeout is {self._settings.render_timeout:g} s")
        except Exception as error:  # A page can redefine all that we call in it.
            return Rendering(detail="the tab crashed" if self._has_crashed else f"the tab failed: {first_line(error)}")
        if not is_settled:
            rendering = rendering._replace(detail="it was still busy at --render-timeout")
        elif self._interceptor.asked > MAX_REQUESTS:
            rendering = rendering._replace(detail=f"its requests past {MAX_REQUESTS} were refused")
        elif self._has_skipped_rows:
            rendering = rendering._replace(detail=f"a list's rows past {_MAX_SCREENS} screens were skipped")
        return await self._with_screenshot(page, rendering) if self._settings.screenshots else rendering

    async def close(self) -> bool:
        """False if the browser no longer answers."""
        try:
            if self._context:
                await asyncio.wait_for(self._context.close(), _STEP_TIMEOUT)
        except Exception:
            return False
        return self._context is not None

    async def _open(self, browser: Browser) -> Page:
        context = await browser.new_context(
            user_agent=self._settings.user_agent,
            viewport={"width": _WIDTH, "height": _HEIGHT},
            service_workers="block",
            accept_downloads=False,
        )
        self._context = context
        await context.add_init_script(_PRELUDE)
        await context.add_init_script(_WATCHERS)
        await context.route(lambda _: True, self._interceptor.intercept)
        page = await context.new_page()
        page.on("crash", self._note_crash)
        return page

    def _note_crash(self, _: Page) -> None:
        self._has_crashed = True

    async def _run_within_limit(self, page: Page) -> bool:
        """The time that a tab waits for the crawl is not its own: a host's delay may be long."""
        running = asyncio.ensure_future(self._run(page))
        left = self._settings.render_timeout
        try:
            while left > 0 and not running.done():
                await asyncio.wait([running], timeout=_STEP)
                if not self._interceptor.waiting:
                    left -= _STEP
            return running.done() and running.result()
        finally:
            running.cancel()

    async def _run(self, page: Page) -> bool:
        session = await page.context.new_cdp_session(page)
        settling = Settling(page, self._interceptor)
        await settling.watch(session)
        await page.goto(self._job.url, wait_until="commit", timeout=0)
        await settling.wait(_QUIET_LOOKS)
        if _CLOSED_ROOT.search(self._job.response.body):
            await _reveal_closed_roots(session)
        await self._scroll(page, settling)
        return True

    async def _scroll(self, page: Page, settling: Settling) -> None:
        ends = 0
        screens = 0
        while ends < self._settings.max_scrolls:
            is_hurried = screens >= _MAX_SCREENS
            step = await page.evaluate("isHurried => __rorqualScrolling.step(isHurried)", is_hurried)
            if not step["hasMoved"]:
                break
            screens += 1
            ends += step["isAtEnd"] or is_hurried
            self._has_skipped_rows |= step["skipsRows"]
            await settling.wait(_QUIET_LOOKS if step["isAtEnd"] else 1)

    async def _with_screenshot(self, page: Page, rendering: Rendering) -> Rendering:
        try:
            async with asyncio.timeout(2 * _STEP_TIMEOUT):
                height = min(max(await page.evaluate(_REWIND), _HEIGHT), _MAX_SHOT_HEIGHT)
                image = await page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": _WIDTH, "height": height})
        except Exception:
            return rendering._replace(detail=rendering.detail or "no screenshot could be taken")
        return rendering._replace(screenshot=image)


async def _reveal_closed_roots(session: CDPSession) -> None:
    """No script sees a closed shadow root that the parser made."""
    await session.send("DOM.enable")
    for node in (await session.send("DOM.getFlattenedDocument", {"depth": -1, "pierce": True}))["nodes"]:
        for root in node.get("shadowRoots", ()):
            if root["shadowRootType"] == "closed":
                found = await session.send("DOM.resolveNode", {"backendNodeId": root["backendNodeId"]})
                keep = "function () { __rorqualDom.keepRoot(this) }"
                call = {"objectId": found["object"]["objectId"], "functionDeclaration": keep}
                await session.send("Runtime.callFunctionOn", call)
    await session.send("DOM.disable")


def first_line(error: Exception) -> str:
    return ascii(str(error).partition("\n")[0][:200])[1:-1]
