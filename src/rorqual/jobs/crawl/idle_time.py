"""Whether a crawl has time to spare for its indexes, and the process that then keeps them current."""

import time
from collections import deque
from contextlib import suppress

from rorqual.process.child import Child
from rorqual.store.storage import Location

INDEXER = "rorqual.jobs.crawl.indexer"

_WINDOW = 5.0  # Seconds over which the crawl's rate is measured.
_FEWEST = 100  # Responses. An index of fewer is made in a moment.
# Responses a second. One process can index about as many real pages as the first.
_SLOW = 40
_FAST = 80


class Pace:
    """A crawl is slow or fast by its last few seconds. Between the two rates it stays what it was.

    One that is fast on average has no idle time, even when it fetches nothing: it is then storing its last links.
    """

    def __init__(self) -> None:
        self._counts: deque[tuple[float, int]] = deque()
        self._first: tuple[float, int] | None = None
        self._is_slow = False

    def has_idle_time(self, now: float, responses: int) -> bool:
        counts = self._counts
        self._first = self._first or (now, responses)
        counts.append((now, responses))
        while len(counts) > 1 and now - counts[1][0] >= _WINDOW:
            counts.popleft()
        then, earlier = counts[0]
        if now - then >= _WINDOW:
            self._is_slow = (responses - earlier) / (now - then) <= (_FAST if self._is_slow else _SLOW)
        began, at_first = self._first
        return self._is_slow and _FEWEST <= responses - at_first <= _FAST * (now - began)


class IdleIndexing:
    """An index bears a kill at any moment, so the process is simply killed when the crawl speeds up or ends."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._pace = Pace()
        self._process: Child[Location, None] | None = None

    def tend(self, responses: int) -> None:
        """One that has died is not replaced. The first question meets the same trouble, and tells the user."""
        if not self._pace.has_idle_time(time.monotonic(), responses):
            self.stop()
        elif self._process is None:
            with suppress(OSError):
                self._process = Child(INDEXER, quiet=True)
                self._process.send(self._location)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None
