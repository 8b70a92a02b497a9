"""PDF files and office documents that wait for their links. A thread waits for the reader, so that the loop need not.

Meanwhile a file is not archived and its URL stays queued, so a kill loses nothing.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from rorqual.engine.capture.decoding import Decoded
from rorqual.engine.capture.file_links import with_file_links
from rorqual.engine.worker.hosts.host import Task

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

_MOST_FILES = 64  # Each may hold a file open.
_MOST_BYTES = 100_000_000


class FileQueue:
    def __init__(self) -> None:
        self._waiting: deque[tuple[Task, int, Future[Decoded]]] = deque()
        self._size = 0

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def is_full(self) -> bool:
        return len(self._waiting) >= _MOST_FILES or self._size >= _MOST_BYTES

    def add(self, task: Task, decoded: Decoded) -> None:
        size = decoded.capture.size or 0
        self._size += size
        self._waiting.append((task, size, self._thread.submit(with_file_links, decoded)))

    def finished(self) -> Iterator[tuple[Task, Decoded]]:
        while self._waiting and self._waiting[0][2].done():
            task, size, future = self._waiting.popleft()
            self._size -= size
            yield task, future.result()

    @cached_property
    def _thread(self) -> "ThreadPoolExecutor":
        from concurrent.futures import ThreadPoolExecutor  # noqa: PLC0415

        return ThreadPoolExecutor(1)
