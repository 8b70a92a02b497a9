"""The caller's side of a running crawl: its callback, its stop condition and its view of progress."""

import dataclasses
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from rorqual.jobs.crawl.idle_time import IdleIndexing
from rorqual.jobs.crawl.results import Progress
from rorqual.model.errors import UnavailableError
from rorqual.model.records import Tally
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.workers import WorkerState
from rorqual.views.reports.status import WorkerStatus, waiting_for, workers_of

if TYPE_CHECKING:
    from rorqual.jobs.scraping.runner import CallbackRunner

_REFRESH = 0.25
_LONG_SILENCE = 10.0


class CrawlObserver:
    """The supervisor calls it several times a second."""

    def __init__(
        self,
        catalog: Catalog,
        callback: "CallbackRunner | None",
        stop: Callable[[Progress], object] | None,
        on_progress: Callable[[Progress], object] | None,
        is_cancelled: Callable[[], bool],
        indexing: IdleIndexing | None = None,
    ) -> None:
        self._catalog = catalog
        self._callback = callback
        self._stop = stop
        self._on_progress = on_progress
        self._is_cancelled = is_cancelled
        self._indexing = indexing
        self._started = time.monotonic()
        self._next_refresh = self._started + _REFRESH
        self._workers: tuple[WorkerStatus, ...] = ()
        self._own_workers: frozenset[int] = frozenset()
        self._tally = Tally()
        self._queued_urls, self._queued_hosts = catalog.hosts.queue_size()
        self._waiting: str | None = None
        self._has_stopped = False

    @property
    def items(self) -> int:
        return self._callback.items if self._callback else 0

    def observe(self, tally: Tally, own_workers: set[int]) -> bool:
        if self._is_cancelled():
            raise KeyboardInterrupt
        self._tally = tally
        if self._indexing:
            self._indexing.tend(tally.pages + tally.assets)
        if (self._stop or self._on_progress) and time.monotonic() >= self._next_refresh:
            self.refresh(own_workers)
        if self._callback is None or self._has_stopped:
            return True
        return self._callback.advance(lambda: self.wants_stop() or self._is_cancelled())

    def unseen(self, last_capture: int) -> int:
        return self._callback.unseen(last_capture) if self._callback else 0

    def wants_stop(self) -> bool:
        self._has_stopped = self._has_stopped or bool(self._stop and self._stop(self._progress()))
        return self._has_stopped

    def during_outage(self, error: UnavailableError) -> None:
        if self._is_cancelled():
            raise KeyboardInterrupt
        if self._on_progress:
            self._on_progress(dataclasses.replace(self._progress(), waiting=str(error), outage=str(error)))

    def refresh(self, own_workers: set[int]) -> None:
        self._own_workers = frozenset(own_workers)
        catalog = self._catalog
        began = time.monotonic()
        now = catalog.database.now()
        waiting = next((waiting_for(host, now) for host in catalog.hosts.slowest(1)), None)
        self._workers = tuple(workers_of(catalog, now))
        if not any(worker.state == WorkerState.WORKING for worker in self._workers):
            waiting = "waiting for a worker to join"
        for worker in self._workers:
            if worker.state == WorkerState.WORKING and worker.silent_for > _LONG_SILENCE:
                waiting = f"worker {worker.id} (process {worker.pid}) has been silent for {worker.silent_for:.0f} s"
        self._waiting = waiting
        self._queued_urls, self._queued_hosts = catalog.hosts.queue_size()
        # A refresh costs more as the hosts grow in number, so it is held to a twentieth of the time.
        self._next_refresh = began + max(_REFRESH, 20 * (time.monotonic() - began))
        if self._on_progress:
            self._on_progress(self._progress())

    def _progress(self) -> Progress:
        return Progress(
            pages=self._tally.pages,
            assets=self._tally.assets,
            bytes=self._tally.bytes,
            errors=self._tally.errors,
            items=self.items,
            queued=self._queued_urls,
            hosts=self._queued_hosts,
            elapsed=time.monotonic() - self._started,
            waiting=self._waiting,
            workers=self._workers,
            own_workers=self._own_workers,
        )
