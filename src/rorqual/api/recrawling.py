"""`recrawl`: another pass over a collection, once or again and again."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Unpack

from rorqual.api.options import Options
from rorqual.jobs.crawl.arguments import Callbacks
from rorqual.jobs.crawl.job import CrawlJob
from rorqual.jobs.crawl.results import Plan, Progress, Result
from rorqual.jobs.crawl.revisits import Revisits
from rorqual.jobs.crawl.watch import Watch
from rorqual.jobs.scraping.options import MAX_CALLBACKS, CallOptions, OnError
from rorqual.model import values
from rorqual.model.errors import UsageError
from rorqual.policy.hours import Hours
from rorqual.policy.scope import Rule
from rorqual.read.document import Reader
from rorqual.store.folder import DEFAULT
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.fetch.protocols.own import Fetcher
    from rorqual.views.pages.page import Callback


def recrawl(
    directory: str | os.PathLike[str] | None = None,
    *,
    all: bool = False,
    budget: int | None = None,
    watch: bool = False,
    hours: str | None = None,
    on_page: "Callback | None" = None,
    on_error: OnError = "raise",
    stop: Callable[[Progress], object] | None = None,
    on_start: Callable[[Plan], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    on_pass: Callable[[Result], object] | None = None,
    rules: Sequence[Rule] = (),
    readers: Sequence[Reader] = (),
    fetchers: "Mapping[str, Fetcher] | None" = None,
    **options: Unpack[Options],
) -> Result:
    """Visit again the pages that are due, or `all`, or the `budget` most worth it; and follow new links.

    With `watch` it goes on, within `hours` of the day if given, and hands each pass's result to `on_pass`.
    The other arguments are those of `crawl`. An unfinished recrawl is resumed.
    """
    try:
        budget = None if budget is None else int(str(values.count(1)(budget)))
    except ValueError as error:
        raise UsageError(f"--budget: {budget!r} {error}.") from None
    if all and budget is not None:
        raise UsageError("--all visits every page, so it takes no --budget; --max-pages bounds one call of it.")
    if hours and not watch:
        raise UsageError("--hours goes with --watch.")
    callbacks = Callbacks(on_page, stop, on_start, on_progress, rules, readers, fetchers, CallOptions(on_error))
    with ExitStack() as stack:
        if on_page:
            from rorqual.jobs.scraping.loop_caller import AnyCaller  # noqa: PLC0415

            callbacks.caller = AnyCaller(stack, MAX_CALLBACKS)
        if not watch:
            return CrawlJob((), directory, options, callbacks, Revisits(all, budget)).run()
        storage = stack.enter_context(Storage.find(DEFAULT if directory is None else directory, options.get("catalog")))
        allowed_hours = Hours.parse(hours) if hours else None
        return Watch(storage, directory, options, callbacks, allowed_hours).run(all, budget, on_pass)
