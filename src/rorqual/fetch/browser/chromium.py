"""One worker's Chromium, driven from a thread so that the worker never waits for a tab.

It is held by pipes, and ends when they close, however the worker dies.
"""

import asyncio
import contextlib
import os
import re
import threading
from concurrent.futures import Future
from pathlib import Path

from playwright.async_api import Browser, Playwright, async_playwright

from rorqual.fetch.browser.interception import TabJob
from rorqual.fetch.browser.tab import Tab, first_line
from rorqual.model.errors import RorqualError
from rorqual.model.rendering import Rendering

# Whatever escapes interception goes to a proxy that has no address, and no name or address resolves.
_NO_NETWORK = [
    "--proxy-server=http://no-proxy.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
_LEAN = ["--disable-gpu", "--js-flags=--max-old-space-size=1024"]
_CLOSE_TIMEOUT = 10.0
_AS_NOBODY = Path(__file__).with_name("as_nobody.sh")
_HARMLESS_VARIABLE = re.compile(
    r"PATH|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|LD_LIBRARY_PATH|FONTCONFIG_\w+|CHROME_DEVEL_SANDBOX"
)
_COMPLAINT = re.compile(r"\[err\] (?:\[.*?\] )?(.*(?:sandbox|namespace|setpriv|denied).*)")  # In Playwright's log.


class Chromium:
    def __init__(self, program: str, *, has_sandbox: bool) -> None:
        self._program = program
        self._has_sandbox = has_sandbox
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def render(self, job: TabJob) -> Future[Rendering]:
        """The future raises only if Chromium cannot be started."""
        return asyncio.run_coroutine_threadsafe(self._render(job), self._loop)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # It ends anyway when we do, as its pipes close.
            asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(_CLOSE_TIMEOUT)

    async def _render(self, job: TabJob) -> Rendering:
        for _ in range(2):  # A browser that dies takes innocent tabs with it.
            browser = await self._running()
            tab = Tab(job)
            rendering = await tab.render(browser)
            if not await tab.close():
                await self._close(browser)
            elif browser.is_connected():
                break
            if rendering.dom is not None:
                break
        return rendering

    async def _running(self) -> Browser:
        async with self._starting:
            if self._browser is None or not self._browser.is_connected():
                await self._stop_driver()
                try:
                    self._playwright = await async_playwright().start()
                    self._browser = await self._launch(self._playwright)
                except Exception as error:  # Playwright raises plain ones when its driver fails.
                    raise self._refusal(error) from None
            return self._browser

    async def _launch(self, playwright: Playwright) -> Browser:
        program = self._program
        environment: dict[str, str | float | bool] | None = None
        if self._has_sandbox and os.geteuid() == 0:
            # Root's environment may hold keys, which are not for `nobody` to read.
            environment = {name: value for name, value in os.environ.items() if _HARMLESS_VARIABLE.fullmatch(name)}
            environment["RORQUAL_CHROMIUM"] = str(Path(program).absolute())
            program = str(_AS_NOBODY)
        return await playwright.chromium.launch(
            executable_path=program,
            args=[*_NO_NETWORK, *_LEAN],
            env=environment,
            chromium_sandbox=self._has_sandbox,
            handle_sigint=False,
        )

    def _refusal(self, error: Exception) -> RorqualError:
        complaint = _COMPLAINT.search(str(error))
        cause = first_line(Exception(complaint[1]) if complaint else error)
        if not self._has_sandbox:
            return RorqualError(f"{self._program} did not start ({cause}); try another --chromium.")
        user = " as the user nobody" if os.geteuid() == 0 else ""
        return RorqualError(
            f"{self._program} did not start in its sandbox{user} ({cause}); allow user namespaces, "
            "try another --chromium, or, for sites that you trust, say --no-chromium-sandbox."
        )

    async def _close(self, only: Browser | None = None) -> None:
        async with self._starting:
            if only in (None, self._browser):
                await self._stop_driver()

    async def _stop_driver(self) -> None:
        """As it ends, the driver closes its browser, and kills one that does not answer."""
        playwright = self._playwright
        self._playwright = None
        self._browser = None
        if playwright:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(playwright.stop(), _CLOSE_TIMEOUT)
