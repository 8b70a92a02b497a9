"""`crawl`, for scripts and notebooks, and `crawl_async`."""

import inspect
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from rorqual.api.options import Options
from rorqual.jobs.crawl.job import CrawlJob, Hooks
from rorqual.jobs.crawl.results import Interrupted, Plan, Progress, Result
from rorqual.model.errors import UsageError
from rorqual.policy.scope import Rule
from rorqual.read.document import Reader

if TYPE_CHECKING:
    import asyncio

    from rorqual.fetch.protocols.own import Fetcher
    from rorqual.jobs.crawl.callback import OnPage


def crawl(
    seeds: str | Iterable[str] = (),
    directory: str | os.PathLike[str] | None = None,
    *,
    on_page: "OnPage | None" = None,
    stop: Callable[[Progress], object] | None = None,
    on_start: Callable[[Plan], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    rules: Sequence[Rule] = (),
    readers: Sequence[Reader] = (),
    fetchers: "Mapping[str, Fetcher] | None" = None,
    **options: Unpack[Options],
) -> Result:
    """Start, extend or resume the crawl in `directory` (default `./crawl`), and return when it stops.

    `on_page` gets each page that came with a 2xx status, in this process, at least once across a crash.
    It may call `page.follow(...)`, and return or yield items. If it raises, the crawl saves and stops.
    `stop` is asked after each page and several times a second. `rules`, `readers` and `fetchers` (by scheme) run
    in the workers, and so does an `order` that is a function: it gets a URL's `Entry`, and the lowest goes first.
    The other options are the flags of `rorqual crawl`, with underscores.
    """
    for callback in (on_page, stop, on_start, on_progress):
        if inspect.iscoroutinefunction(callback) or inspect.isasyncgenfunction(callback):
            raise UsageError("An async callback needs `await rorqual.crawl_async(...)`.")
    hooks = Hooks(on_page, stop, on_start, on_progress, rules, readers, fetchers)
    return CrawlJob(seeds, directory, options, hooks).run()


async def crawl_async(
    seeds: str | Iterable[str] = (),
    directory: str | os.PathLike[str] | None = None,
    *,
    on_page: "OnPage | None" = None,
    stop: Callable[[Progress], object] | None = None,
    on_start: Callable[[Plan], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    rules: Sequence[Rule] = (),
    readers: Sequence[Reader] = (),
    fetchers: "Mapping[str, Fetcher] | None" = None,
    **options: Unpack[Options],
) -> Result:
    """`crawl` without blocking the event loop. Callbacks, async or not, run on that loop, one at a time.

    Cancelling it saves and stops the crawl.
    """
    import asyncio

    loop = asyncio.get_running_loop()
    cancelled = threading.Event()
    hooks = Hooks(
        on_page=on_page and _on_loop(on_page, loop, cancelled),
        stop=stop and _on_loop(stop, loop, cancelled),
        on_start=on_start and _on_loop(on_start, loop, cancelled),
        on_progress=on_progress and _on_loop(on_progress, loop, cancelled),
        rules=rules,
        readers=readers,
        fetchers=fetchers,
        is_cancelled=cancelled.is_set,
    )
    call = CrawlJob(seeds, directory, options, hooks)

    def run() -> Result:
        try:
            return call.run()
        except Interrupted as interrupted:
            return interrupted.result

    running = loop.run_in_executor(None, run)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        cancelled.set()
        await running
        raise


def _on_loop(
    callback: Callable[[Any], object], loop: "asyncio.AbstractEventLoop", cancelled: threading.Event
) -> Callable[[Any], object]:
    import asyncio
    import concurrent.futures

    async def call(argument: object) -> object:
        result = callback(argument)
        if inspect.isasyncgen(result):
            return [item async for item in result]
        return list(result) if inspect.isgenerator(result) else await result if inspect.isawaitable(result) else result

    def wait(argument: object) -> object:
        future = asyncio.run_coroutine_threadsafe(call(argument), loop)
        while not concurrent.futures.wait([future], timeout=0.05).done and not cancelled.is_set():
            pass
        if future.cancel() or future.cancelled():
            raise KeyboardInterrupt
        return future.result()

    return wait
