"""A crawl in a thread, for a program that has other things to do."""

import os
import threading
from collections.abc import Iterable
from concurrent.futures import wait
from typing import Literal, Unpack

from rorqual.api.options import Options
from rorqual.jobs.crawl.background import start_in_thread

AuditRun = Literal["again", "outside"]


class BackgroundCrawl:
    """Starts `crawl`, or `recrawl` of every page. What keeps it from starting is raised here.

    `audit` gives this call alone the settings of `check`. With "outside" it checks outside links, whatever is saved.
    """

    def __init__(
        self,
        seeds: str | Iterable[str] = (),
        directory: str | os.PathLike[str] | None = None,
        *,
        recrawl: bool = False,
        audit: AuditRun | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._cancelled = threading.Event()
        self.outcome = start_in_thread(seeds, directory, options, self._cancelled, recrawl=recrawl, audit=audit)

    def cancel(self) -> None:
        """Save and stop, as Ctrl-C does."""
        self._cancelled.set()
        wait([self.outcome])
