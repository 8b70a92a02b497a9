"""A clock for waits and deadlines that must also be stored as times of day."""

import time


class SteadyClock:
    """The wall clock, but never going back. It does jump ahead, as after the machine has slept."""

    def __init__(self) -> None:
        self._wall = time.time()
        self._latest = self._wall

    def now(self) -> float:
        # Not by the monotonic clock: two readings are never of one instant, and the error would shorten a delay.
        wall = time.time()
        self._latest = wall if wall >= self._latest else self._latest + max(0.0, wall - self._wall)
        self._wall = wall
        return self._latest
