"""A tab, in a profile of its own. It shows pages of one origin in turn, and none finds what the last has stored."""

import asyncio
from pathlib import Path

from rorqual.fetch.browser.devtools import BrowserError, DevTools, DevToolsSession, Message
from rorqual.fetch.browser.interception import TabJob
from rorqual.policy.urls import origin_of

WIDTH = 1280
HEIGHT = 800

_MOST_PAGES = 200  # A renderer's memory grows with each.
_CLOSE_TIMEOUT = 15.0
_SCRIPTS = ("prelude.js", "dom.js", "pending.js", "scrolling.js", "pressing.js")
_WATCHERS = "".join(Path(__file__).with_name(name).read_text() for name in _SCRIPTS)
_STORAGE = "indexeddb,cache_storage,file_systems,storage_buckets"


class Tab:
    def __init__(self, devtools: DevTools, job: TabJob) -> None:
        self._devtools = devtools
        self._origin = origin_of(job.url)
        self._user_agent = job.settings.user_agent
        self._profile: str | None = None
        self._session: DevToolsSession | None = None
        self.frame = ""
        self.pages = 0
        self._has_stored = False
        self._address: str | None = None  # Of the page that it has shown to the end.

    @property
    def is_reusable(self) -> bool:
        return bool(self._address and self._session and not self._session.fate) and self.pages < _MOST_PAGES

    def suits(self, job: TabJob) -> bool:
        return self.is_reusable and (origin_of(job.url), job.settings.user_agent) == (self._origin, self._user_agent)

    async def ready_for(self, url: str) -> DevToolsSession:
        last = self._address
        self._address = None
        self.pages += 1
        if self._session is None or last is None:
            return await self._open()
        if self._has_stored:
            await self._session.call("Network.clearBrowserCookies")
            await self._session.call("Storage.clearDataForOrigin", origin=self._origin, storageTypes=_STORAGE)
        if "#" in url and url.partition("#")[0] == last.partition("#")[0]:  # That would only scroll the last page.
            await self._session.call("Page.navigate", url="about:blank")
        return self._session

    def leave(self, address: str, *, has_stored: bool) -> None:
        """Its page has ended well, and been halted."""
        self._address = address
        self._has_stored = has_stored

    async def close(self) -> bool:
        """False if the browser no longer answers."""
        if self._session:
            self._session.end("the tab was closed")
        try:
            closing = self._devtools.browser.call("Target.disposeBrowserContext", browserContextId=self._profile)
            await asyncio.wait_for(closing, _CLOSE_TIMEOUT)
        except (BrowserError, TimeoutError):
            return False
        return True

    async def _open(self) -> DevToolsSession:
        browser = self._devtools.browser
        self._profile = (await browser.call("Target.createBrowserContext"))["browserContextId"]
        browser.tell("Browser.setDownloadBehavior", behavior="deny", browserContextId=self._profile)
        target = await browser.call("Target.createTarget", url="about:blank", browserContextId=self._profile)
        self.frame = target["targetId"]
        attached = await browser.call("Target.attachToTarget", targetId=self.frame, flatten=True)
        session = self._devtools.session(attached["sessionId"])
        self._session = session
        session.handlers["Inspector.targetCrashed"] = lambda _: session.end("it crashed")
        session.handlers["Page.javascriptDialogOpening"] = self._decline
        session.tell("Page.enable")
        session.tell("Page.addScriptToEvaluateOnNewDocument", source=_WATCHERS)
        session.tell("Emulation.setUserAgentOverride", userAgent=self._user_agent)
        session.tell("Emulation.setFocusEmulationEnabled", enabled=True)
        session.tell(
            "Emulation.setDeviceMetricsOverride", width=WIDTH, height=HEIGHT, deviceScaleFactor=1, mobile=False
        )
        session.tell("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0)
        await session.call("Fetch.enable")
        return session

    def _decline(self, dialog: Message) -> None:
        assert self._session is not None
        self._session.tell("Page.handleJavaScriptDialog", accept=dialog["type"] == "beforeunload")
