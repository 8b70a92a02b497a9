"""How long a worker may act, and the clock that it acts by."""

import threading
import time
from collections.abc import Callable

from rorqual.model.clock import SteadyClock
from rorqual.model.errors import RorqualError, StorageError
from rorqual.store.catalog import Catalog

_MOST_DRIFT = 5.0


class LeaseLost(RorqualError):
    """This worker may have been given up for dead, so its hosts may have new owners."""


class Lease:
    """On one machine it lasts as long as the process, whose death is seen at once."""

    slack = 0.0  # The most that `now` may be off the database's clock.
    longest_sending: float | None = None

    def __init__(self) -> None:
        self.now: Callable[[], float] = SteadyClock().now

    def is_valid(self) -> bool:
        return True


class ClusterLease(Lease):
    """Invariant: it ends here before it ends in the catalog, as it counts from before the renewal was sent.

    One thread renews it, so that it outlasts a long read or upload. Another ends the process when it runs out, which
    cuts off every request under way, even while the worker waits for a database that it cannot reach.
    """

    def __init__(self, catalog: Catalog, worker: int, seconds: float, on_end: Callable[[str], object]) -> None:
        self._catalog = catalog
        self._worker = worker
        self._seconds = seconds
        self._on_end = on_end
        assert catalog.server is not None
        catalog.server.act_as(worker, seconds)
        offset = catalog.database.now() - time.monotonic()
        self.now = lambda: time.monotonic() + offset
        self.longest_sending = seconds / 2  # Or it could arrive when the cable is back, and the host another's.
        self._ends = 0.0, 0.0
        self._renew()
        for job in (self._keep_renewing, self._watch):
            threading.Thread(target=job, daemon=True).start()

    def is_valid(self) -> bool:
        # The monotonic clock stands still while the machine sleeps, and the other can be set back.
        return time.monotonic() < self._ends[0] and time.time() < self._ends[1]

    def _renew(self) -> None:
        with self._catalog.transaction():
            ends = (time.monotonic() + self._seconds, time.time() + self._seconds)
            before = self.now()
            true_time = self._catalog.database.now()
            self.slack = max(true_time - before, self.now() - true_time)
            if true_time - self.now() > _MOST_DRIFT or before - true_time > _MOST_DRIFT:
                raise LeaseLost("the database's clock has jumped")
            if not self._catalog.workers.renew(self._worker, true_time + self._seconds):
                raise LeaseLost("it was given up for dead")
        self._ends = ends

    def _keep_renewing(self) -> None:
        try:
            while True:
                time.sleep(self._seconds / 6)
                self._renew()
        except (LeaseLost, StorageError) as error:
            self._on_end(str(error) if self.is_valid() else "its lease ran out")

    def _watch(self) -> None:
        while self.is_valid():
            time.sleep(0.05)
        self._on_end("its lease ran out")
