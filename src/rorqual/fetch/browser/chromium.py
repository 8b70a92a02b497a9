"""One worker's Chromium and its tabs, driven from a thread so that the worker never waits for them."""

import asyncio
import contextlib
import threading
from concurrent.futures import Future

from rorqual.fetch.browser.interception import TabJob
from rorqual.fetch.browser.process import ChromiumProcess
from rorqual.fetch.browser.tab import Tab
from rorqual.fetch.browser.visit import PageVisit
from rorqual.model.rendering import Rendering

_CLOSE_TIMEOUT = 15.0


class Chromium:
    def __init__(self, program: str, *, has_sandbox: bool) -> None:
        self._program = program
        self._has_sandbox = has_sandbox
        self._process: ChromiumProcess | None = None
        self._idle: list[Tab] = []  # The one that has waited longest is first.
        self._starting = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def render(self, job: TabJob) -> Future[Rendering]:
        """The future raises only `NoBrowser`."""
        return asyncio.run_coroutine_threadsafe(self._render(job), self._loop)

    def try_out(self) -> None:
        """Raises `NoBrowser` unless it starts."""
        asyncio.run_coroutine_threadsafe(self._running(), self._loop).result()

    def close(self) -> None:
        with contextlib.suppress(TimeoutError):  # It ends anyway when we do, as its pipes close.
            asyncio.run_coroutine_threadsafe(self._end(), self._loop).result(_CLOSE_TIMEOUT)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _render(self, job: TabJob) -> Rendering:
        """A browser that dies takes innocent tabs with it, and a page can spoil its tab for the next."""
        for is_second_try in (False, True):
            process = await self._running()
            tab = Tab(process.devtools, job) if is_second_try else await self._tab_for(job, process)
            visit = PageVisit(tab, job)
            rendering = await visit.render()
            if tab.is_reusable:
                self._idle.append(tab)
                break
            if not await tab.close():
                await self._close(process)
            may_be_innocent = process is not self._process or (tab.pages > 1 and not visit.has_opened)
            if rendering.dom is not None or not may_be_innocent:
                break
        return rendering

    async def _tab_for(self, job: TabJob, process: ChromiumProcess) -> Tab:
        """A new tab costs several times what a page does. No more are kept than have been in use at once."""
        if tab := next((each for each in reversed(self._idle) if each.suits(job)), None):
            self._idle.remove(tab)
            return tab
        if self._idle:
            await self._idle.pop(0).close()
        return Tab(process.devtools, job)

    async def _running(self) -> ChromiumProcess:
        async with self._starting:
            if self._process is None or not self._process.devtools.is_open:
                await self._stop()
                self._process = await ChromiumProcess.start(self._program, has_sandbox=self._has_sandbox)
            return self._process

    async def _end(self) -> None:
        visits = asyncio.all_tasks() - {asyncio.current_task()}
        for task in visits:
            task.cancel()
        await asyncio.gather(*visits, return_exceptions=True)
        await self._stop()

    async def _close(self, only: ChromiumProcess) -> None:
        async with self._starting:
            if only is self._process:
                await self._stop()

    async def _stop(self) -> None:
        process = self._process
        self._process = None
        self._idle.clear()
        if process:
            await process.stop()
