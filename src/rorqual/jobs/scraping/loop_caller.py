"""Calling callbacks side by side, on an event loop in another thread."""

import asyncio
import inspect
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

from rorqual.jobs.scraping.calling import Caller, DirectCaller, is_async
from rorqual.jobs.scraping.json_values import items_in
from rorqual.views.pages.page import Callback, Page


class LoopCaller:
    def __init__(self, loop: asyncio.AbstractEventLoop, most: int) -> None:
        self._loop = loop
        self._slots = asyncio.Semaphore(most)
        self.window = 4 * most  # Results are taken in order, and one slow call should not leave the slots empty.

    def check(self, callback: Callback) -> None:
        pass

    def start(self, callback: Callback, page: Page) -> "Future[list[str]]":
        return asyncio.run_coroutine_threadsafe(self._call(callback, page), self._loop)

    async def _call(self, callback: Callback, page: Page) -> list[str]:
        try:
            async with self._slots:
                return await _items_of(callback(page))
        except asyncio.CancelledError as error:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            raise RuntimeError("The callback awaited something that had been cancelled.") from error


async def _items_of(returned: object) -> list[str]:
    if inspect.isasyncgen(returned):  # Each is stored as it is yielded, as the callback may change it later.
        return [text async for item in returned for text in items_in([item])]
    return list(items_in(await returned if inspect.isawaitable(returned) else returned))


class AnyCaller:
    """For a caller without a loop. Calls are made in this thread, until an async callback needs a loop of ours."""

    def __init__(self, stack: ExitStack, most: int) -> None:
        self._stack = stack
        self._most = most
        self._caller: Caller = DirectCaller()

    @property
    def window(self) -> int:
        return self._caller.window

    def check(self, callback: Callback) -> None:
        if isinstance(self._caller, DirectCaller) and is_async(callback):
            self._caller = LoopCaller(self._stack.enter_context(_own_loop()), self._most)

    def start(self, callback: Callback, page: Page) -> "Future[list[str]]":
        return self._caller.start(callback, page)


@contextmanager
def _own_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """In a thread, since this one may have a running loop already, as a notebook's has."""
    started = Future[asyncio.AbstractEventLoop]()
    has_ended = asyncio.Event()

    async def serve() -> None:
        started.set_result(asyncio.get_running_loop())
        await has_ended.wait()

    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    loop = started.result()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(has_ended.set)
        thread.join()
