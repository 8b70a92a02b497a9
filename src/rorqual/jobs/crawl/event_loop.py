"""A crawl in a thread, whose callbacks run on the caller's event loop."""

import asyncio
import concurrent.futures
import dataclasses
import inspect
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rorqual.jobs.crawl.arguments import Callbacks
from rorqual.jobs.crawl.job import CrawlJob
from rorqual.jobs.crawl.results import Result
from rorqual.jobs.scraping.loop_caller import LoopCaller


async def crawl_beside_loop(
    seeds: str | Iterable[str],
    directory: str | os.PathLike[str] | None,
    options: Mapping[str, Any],
    callbacks: Callbacks,
) -> Result:
    loop = asyncio.get_running_loop()
    cancelled = threading.Event()
    callbacks = dataclasses.replace(
        callbacks,
        caller=LoopCaller(loop, callbacks.call_options.max_callbacks),
        stop=callbacks.stop and _on_loop(callbacks.stop, loop, cancelled),
        on_start=callbacks.on_start and _on_loop(callbacks.on_start, loop, cancelled),
        on_progress=callbacks.on_progress and _on_loop(callbacks.on_progress, loop, cancelled),
        is_cancelled=cancelled.is_set,
    )
    running = loop.run_in_executor(None, CrawlJob(seeds, directory, options, callbacks).run_until_cancelled)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        cancelled.set()
        await running
        raise


def _on_loop(
    callback: Callable[[Any], object], loop: asyncio.AbstractEventLoop, cancelled: threading.Event
) -> Callable[[Any], object]:
    """A function for the crawl's thread, which waits while the callback runs on the loop."""

    async def call(argument: object) -> object:
        result = callback(argument)
        return await result if inspect.isawaitable(result) else result

    def wait(argument: object) -> object:
        future = asyncio.run_coroutine_threadsafe(call(argument), loop)
        while True:
            done, _ = concurrent.futures.wait([future], timeout=0.05)
            if done or cancelled.is_set():
                break
        future.cancel()  # No effect if it is done.
        if future.cancelled():
            raise KeyboardInterrupt
        return future.result()

    return wait
