"""A crawl in a thread, for a program that has other things to do."""

import os
import threading
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Unpack

from rorqual.api.options import Options
from rorqual.jobs.crawl.job import CrawlJob, Hooks
from rorqual.jobs.crawl.results import Interrupted, Plan, Result
from rorqual.jobs.crawl.revisits import Revisits


class BackgroundCrawl:
    """Starts `crawl`, or `recrawl` of every page. What keeps it from starting is raised here."""

    def __init__(
        self,
        seeds: str | Iterable[str] = (),
        directory: str | os.PathLike[str] | None = None,
        *,
        recrawl: bool = False,
        **options: Unpack[Options],
    ) -> None:
        self._cancelled = threading.Event()
        started = Future[Plan]()
        self.outcome = Future[Result]()
        hooks = Hooks(on_start=started.set_result, is_cancelled=self._cancelled.is_set)
        call = CrawlJob(seeds, directory, options, hooks, Revisits(all=True) if recrawl else None)
        threading.Thread(target=self._run, args=[call], daemon=True).start()
        either: list[Future[Any]] = [started, self.outcome]
        wait(either, return_when=FIRST_COMPLETED)
        if not started.done():
            self.outcome.result()

    def cancel(self) -> None:
        """Save and stop, as Ctrl-C does."""
        self._cancelled.set()
        wait([self.outcome])

    def _run(self, call: CrawlJob) -> None:
        try:
            self.outcome.set_result(call.run())
        except Interrupted as interrupted:
            self.outcome.set_result(interrupted.result)
        except BaseException as error:
            self.outcome.set_exception(error)
