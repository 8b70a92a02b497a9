"""Work that a request starts, and waits only a little for. If it takes longer, it goes on after the request."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class BackgroundWork(Generic[T]):
    """One go at some work. Until that has ended, the result of the go before stands in."""

    def __init__(self, work: Callable[[], T], before: "BackgroundWork[T] | None" = None) -> None:
        self._earlier: T | None = before.latest() if before else None
        self.future = Future[T]()
        # A daemon, as it only reads, or writes an index, which survives being cut off at any moment.
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def has_ended(self) -> bool:
        return self.future.done()

    def latest(self) -> T | None:
        return self.future.result() if self.future.done() and not self.future.exception() else self._earlier

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self.future.set_result(work())
        except Exception as error:
            self.future.set_exception(error)


def wait_for(jobs: Collection[BackgroundWork[Any]], patience: float | None) -> bool:
    """Whether all have ended within so many seconds. The error of one that failed is raised."""
    ended = wait([job.future for job in jobs], patience).done
    for future in ended:
        future.result()
    return len(ended) == len(jobs)
