"""A clock for waits and deadlines that must also be stored as times of day."""

import time


class SteadyClock:
    """The wall clock, but never going back. It does jump ahead, as after the machine has slept."""

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def now(self) -> float:
        ticks = time.monotonic()
        wall = time.time()
        if wall >= ticks + self._offset:
            self._offset = wall - ticks
            return wall
        return ticks + self._offset
