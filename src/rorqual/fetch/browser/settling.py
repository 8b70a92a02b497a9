"""Waiting until a page has nothing pending. Time on the clock proves nothing, as a loaded machine is quiet too."""

import asyncio
from typing import Any

from playwright.async_api import CDPSession, Page

from rorqual.fetch.browser.interception import Interceptor

_PAUSE = 0.05
_RESTLESS_LOOKS = 150  # More than the longest timer that `pending.js` waits for takes.
_LOADED_BY_BROWSER = ("Script", "Stylesheet")


class Settling:
    def __init__(self, page: Page, interceptor: Interceptor) -> None:
        self._page = page
        self._interceptor = interceptor
        self._loading: set[str] = set()
        self._is_restless = False

    async def watch(self, session: CDPSession) -> None:
        """A page cannot see its own `import()`. These events come in order with its answers, unlike Playwright's."""
        session.on("Network.requestWillBeSent", self._note_start)
        session.on("Network.loadingFinished", self._note_end)
        session.on("Network.loadingFailed", self._note_end)
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})

    async def wait(self, quiet_looks: int) -> None:
        """Of a page that has once been busy for too long, such as a live feed, only requests are awaited."""
        quiet = 0
        restless = 0
        while True:
            state = await self._page.evaluate("__rorqualPending.look()")
            is_only_polling = state["polls"] and not state["awaited"] and not self._loading
            if self._interceptor.waiting and not is_only_polling:
                quiet = 0
            elif self._loading or state["awaited"] or (state["isBusy"] and not self._is_restless):
                quiet = 0
                restless += 1
            else:
                quiet += 1
            self._is_restless |= restless >= _RESTLESS_LOOKS
            if quiet >= quiet_looks or restless >= _RESTLESS_LOOKS:
                return
            await asyncio.sleep(_PAUSE)

    def _note_start(self, event: dict[str, Any]) -> None:
        if event.get("type") in _LOADED_BY_BROWSER and event["loaderId"]:  # A worker's script ends in another session.
            self._loading.add(event["requestId"])

    def _note_end(self, event: dict[str, Any]) -> None:
        self._loading.discard(event["requestId"])
