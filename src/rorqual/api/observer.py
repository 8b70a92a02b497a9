"""The caller's side of a running crawl: its callback, its stop condition and its view of progress."""

import time
from collections.abc import Callable

from rorqual.api.follower import Follower
from rorqual.api.results import Progress
from rorqual.model.records import Tally
from rorqual.store.catalog import Catalog
from rorqual.views.status import waiting_for

_REFRESH = 0.25


class Caller:
    def __init__(
        self,
        catalog: Catalog,
        follower: Follower | None,
        stop: Callable[[Progress], object] | None,
        on_progress: Callable[[Progress], object] | None,
        is_cancelled: Callable[[], bool],
    ) -> None:
        self._catalog, self._follower, self._stop, self._on_progress = catalog, follower, stop, on_progress
        self._is_cancelled = is_cancelled
        self._started = self._refreshed = time.monotonic()
        self._tally = Tally()
        self._queue: tuple[int, int, str | None] = (*catalog.hosts.queue_size(), None)
        self._has_stopped = False

    @property
    def items(self) -> int:
        return self._follower.items if self._follower else 0

    def observe(self, tally: Tally) -> bool:
        if self._is_cancelled():
            raise KeyboardInterrupt
        self._tally = tally
        if (self._stop or self._on_progress) and time.monotonic() - self._refreshed >= _REFRESH:
            hosts = self._catalog.hosts
            self._queue = *hosts.queue_size(), next((waiting_for(host, time.time()) for host in hosts.slowest(1)), None)
            self._refreshed = time.monotonic()
            if self._on_progress:
                self._on_progress(self._progress())
        if self._follower is None or self._has_stopped:
            return True
        return self._follower.advance(lambda: self.wants_stop() or self._is_cancelled())

    def wants_stop(self) -> bool:
        self._has_stopped = self._has_stopped or bool(self._stop and self._stop(self._progress()))
        return self._has_stopped

    def _progress(self) -> Progress:
        tally, (queued, hosts, waiting), elapsed = self._tally, self._queue, time.monotonic() - self._started
        return Progress(
            tally.pages, tally.assets, tally.bytes, tally.errors, self.items, queued, hosts, elapsed, waiting
        )
