"""Watching over one call of a crawl: keep the workers alive, and decide when it is over."""

import shutil
import time
from collections.abc import Callable
from typing import Protocol

from rorqual.engine.crew import Crew
from rorqual.engine.job import PAGE_CEILING, Job
from rorqual.engine.prepare import Preparation
from rorqual.model.records import Tally
from rorqual.store.catalog import Catalog
from rorqual.store.folder import Folder

_TICK = 0.02
_LEAD = 32  # Pages that workers may be ahead of a callback; a tenth of the crawl so far if that is more.


class Observer(Protocol):
    """The caller's side of a crawl. It runs in the caller's process, between the supervisor's checks."""

    def observe(self, tally: Tally) -> bool:
        """Do a short spell of work, and tell whether all that was committed before it has been seen."""

    def wants_stop(self) -> bool: ...


class Supervisor:
    def __init__(self, job: Job, folder: Folder, catalog: Catalog, preparation: Preparation) -> None:
        self._job, self._folder, self._catalog, self._preparation = job, folder, catalog, preparation
        self._started = time.monotonic()
        self._ceiling = 0

    def run(self, lock: int, observer: Observer) -> str:
        """Crawl, and return why it stopped. The first KeyboardInterrupt saves; a second stops at once."""
        crew = Crew(self._job, self._folder, self._catalog, lock)
        try:
            try:
                self._raise_ceiling(0)
                if self._lacks_space():
                    return "min-free"
                crew.start()
                while (reason := self._check(observer, crew.replace_the_dead)) is None:
                    time.sleep(_TICK)
            finally:
                crew.stop()
        finally:
            crew.kill()
        self._catalog.warcs.seal_all()
        while reason in ("max-bytes", "max-time") and not observer.wants_stop():
            if observer.observe(self._catalog.workers.total()):
                break
        return reason

    def _check(self, observer: Observer, replace_the_dead: Callable[[], None]) -> str | None:
        catalog, bounds = self._catalog, self._job.bounds
        while True:
            replace_the_dead()
            last_capture, tally = catalog.captures.last_id(), catalog.workers.total()
            has_seen_all = observer.observe(tally)
            if observer.wants_stop():
                return "stop-condition"
            if bounds.max_time and time.monotonic() - self._started >= bounds.max_time:
                return "max-time"
            if has_seen_all:
                break
        self._raise_ceiling(tally.spent)
        # In this order: work that ends between these reads has then left a capture that we notice.
        if not catalog.hosts.has_work(urgent_only=False):
            is_over = catalog.captures.last_id() == last_capture and not self._preparation.reconsider()
            return "finished" if is_over else None
        if bounds.max_bytes and tally.bytes >= bounds.max_bytes:
            return "max-bytes"
        if bounds.max_pages and tally.spent >= bounds.max_pages and not catalog.hosts.has_work(urgent_only=True):
            return "max-pages" if catalog.captures.last_id() == last_capture else None
        return "min-free" if self._lacks_space() else None

    def _raise_ceiling(self, pages_seen: int) -> None:
        ceiling = pages_seen + max(_LEAD, pages_seen // 10)
        if self._job.is_paced and ceiling != self._ceiling:
            self._ceiling = ceiling
            self._catalog.facts.set(PAGE_CEILING, ceiling)

    def _lacks_space(self) -> bool:
        disk, least = shutil.disk_usage(self._folder.archive), self._job.settings.min_free
        return disk.free < (min(disk.total // 100, 500 * 10**6) if least is None else least)
