"""Waiting until a page has nothing pending. Time on the clock proves nothing, as a loaded machine is quiet too."""

import asyncio

from rorqual.fetch.browser.devtools import DevToolsSession
from rorqual.fetch.browser.interception import Interceptor

QUIET_LOOKS = 2
_PAUSE = 0.05
_RESTLESS_LOOKS = 150  # More than the longest timer that `pending.js` waits for takes.
_LOOKS_AT_BLANK = 10  # A page that shows nothing may be waiting for something that we cannot see.


class Settling:
    def __init__(self, session: DevToolsSession, interceptor: Interceptor) -> None:
        self._session = session
        self._interceptor = interceptor
        self._is_restless = False

    async def wait(self, quiet_looks: int) -> None:
        """Of a page that has once been busy for too long, such as a live feed, only requests are awaited."""
        interceptor = self._interceptor
        quiet = 0
        restless = 0
        while True:
            state = await self._session.evaluate("() => __rorqualPending.look()")
            is_loading = bool(interceptor.loading or state["awaited"])
            if interceptor.waiting and (is_loading or not state["polls"]):
                quiet = 0
                await interceptor.next_answer(4 * _PAUSE)
                continue
            if is_loading or (state["isBusy"] and not self._is_restless):
                quiet = 0
                restless += 1
            else:
                quiet += 1
            self._is_restless |= restless >= _RESTLESS_LOOKS
            if quiet >= (_LOOKS_AT_BLANK if state["isBlank"] else quiet_looks) or restless >= _RESTLESS_LOOKS:
                return
            if restless > 3 or state["isBlank"]:  # Most pages are done within a few frames.
                await asyncio.sleep(_PAUSE)
