"""The file that a crawler writes, watched as it grows so that each line has a time."""

import contextlib
import time
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path


class OutputFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._growth: list[tuple[int, float]] = []  # Rising sizes, and when each was first seen.

    def sample(self) -> None:
        size = 0
        with contextlib.suppress(OSError):
            size = self.path.stat().st_size
        if self._growth and size < self._growth[-1][0]:  # It was begun again.
            self._growth.clear()
        if not self._growth or size > self._growth[-1][0]:
            self._growth.append((size, time.time()))

    def lines(self) -> Iterator[tuple[float, bytes]]:
        """Each line, with the time when the file was first seen to reach its end."""
        if not self.path.is_file():
            return
        self.sample()
        end = 0
        last = len(self._growth) - 1
        with self.path.open("rb") as file:
            for line in file:
                end += len(line)
                yield self._growth[min(bisect_left(self._growth, (end,)), last)][1], line
