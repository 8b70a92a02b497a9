"""`crawl`, for scripts and notebooks, and `crawl_async`."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

from rorqual.api.options import Options
from rorqual.jobs.crawl.arguments import Callbacks
from rorqual.jobs.crawl.job import CrawlJob
from rorqual.jobs.crawl.results import Plan, Progress, Result
from rorqual.jobs.scraping.options import MAX_CALLBACKS, CallOptions, OnError
from rorqual.model.errors import UsageError
from rorqual.policy.scope import Rule
from rorqual.read.document import Reader

if TYPE_CHECKING:
    from rorqual.fetch.protocols.own import Fetcher
    from rorqual.views.pages.page import Callback


def crawl(
    seeds: str | Iterable[str] = (),
    directory: str | os.PathLike[str] | None = None,
    *,
    on_page: "Callback | None" = None,
    on_error: OnError = "raise",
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
    It may call `page.follow(...)`, and return or yield items. If it raises, the crawl saves and stops,
    unless `on_error` is "skip".
    `stop` is asked after each page and several times a second. `rules`, `readers` and `fetchers` (by scheme) run
    in the workers, and so does an `order` that is a function: it gets a URL's `Entry`, and the lowest goes first.
    The other options are the flags of `rorqual crawl`, with underscores.
    """
    for callback in (on_page, stop, on_start, on_progress):
        if inspect.iscoroutinefunction(callback) or inspect.isasyncgenfunction(callback):
            raise UsageError("An async callback needs `await rorqual.crawl_async(...)`.")
    callbacks = Callbacks(on_page, stop, on_start, on_progress, rules, readers, fetchers, CallOptions(on_error))
    return CrawlJob(seeds, directory, options, callbacks).run()


async def crawl_async(
    seeds: str | Iterable[str] = (),
    directory: str | os.PathLike[str] | None = None,
    *,
    on_page: "Callback | None" = None,
    on_error: OnError = "raise",
    max_callbacks: int = MAX_CALLBACKS,
    stop: Callable[[Progress], object] | None = None,
    on_start: Callable[[Plan], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    rules: Sequence[Rule] = (),
    readers: Sequence[Reader] = (),
    fetchers: "Mapping[str, Fetcher] | None" = None,
    **options: Unpack[Options],
) -> Result:
    """`crawl` without blocking the event loop. Callbacks run on that loop, up to `max_callbacks` side by side.

    Cancelling it saves and stops the crawl.
    """
    from rorqual.jobs.crawl.event_loop import crawl_beside_loop  # noqa: PLC0415

    call_options = CallOptions(on_error, max_callbacks)
    callbacks = Callbacks(on_page, stop, on_start, on_progress, rules, readers, fetchers, call_options)
    return await crawl_beside_loop(seeds, directory, options, callbacks)
