"""Starting a crawl in a thread of its own."""

import os
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from rorqual.jobs.crawl.arguments import Callbacks
from rorqual.jobs.crawl.check import AUDITS
from rorqual.jobs.crawl.job import CrawlJob
from rorqual.jobs.crawl.results import Plan, Result
from rorqual.jobs.crawl.revisits import Revisits


def start_in_thread(
    seeds: str | Iterable[str],
    directory: str | os.PathLike[str] | None,
    options: Mapping[str, Any],
    cancelled: threading.Event,
    *,
    recrawl: bool,
    audit: str | None,
) -> Future[Result]:
    """Returns once the crawl has started. What keeps it from starting is raised here."""
    started = Future[Plan]()
    outcome = Future[Result]()
    callbacks = Callbacks(on_start=started.set_result, is_cancelled=cancelled.is_set)
    unsaved = AUDITS[audit] if audit else None
    job = CrawlJob(seeds, directory, options, callbacks, Revisits(all=True) if recrawl else None, unsaved)

    def run() -> None:
        try:
            outcome.set_result(job.run_until_cancelled())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    either: list[Future[Any]] = [started, outcome]
    wait(either, return_when=FIRST_COMPLETED)
    if not started.done():
        outcome.result()
    return outcome
