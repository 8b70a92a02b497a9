"""Reading many pages on all cores. Run as a module, this is one of the processes that do it."""

import itertools
import logging
import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Generic, NamedTuple, TypeVar

from rorqual.model.errors import RorqualError, StorageError
from rorqual.model.machine import cores
from rorqual.process.channel import Disconnected
from rorqual.process.child import Child
from rorqual.process.parent import Parent
from rorqual.store.storage import Location, Storage

Item = TypeVar("Item")
Result = TypeVar("Result")

Reader = Callable[[list[Item]], list[Result]]  # It gives a result for each item of a task.
# It is pickled, and called once in each process.
OpenReader = Callable[[], AbstractContextManager[Reader[Item, Result]]]

PARALLEL_FROM = 500  # Pages. Fewer are read sooner than processes start.
PAGES_PER_TASK = 40

_MAX_PROCESSES = 8

log = logging.getLogger("rorqual")


@contextmanager
def going_past(url: str) -> Iterator[None]:
    """One page that defeats its reader must not cost all the others."""
    try:
        yield
    except RorqualError:
        raise
    except Exception as error:
        log.warning("%s is left out, as it could not be read (%s).", url, type(error).__name__)


def in_tasks(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while task := list(itertools.islice(rest, PAGES_PER_TASK)):
        yield task


@contextmanager
def over_storage(location: Location, make: Callable[[Storage], Reader[Item, Result]]) -> Iterator[Reader[Item, Result]]:
    with Storage(location) as storage:
        yield make(storage)


class _Answer(NamedTuple):
    results: list[Any]
    warnings: list[str]
    error: str | None = None


class ReaderPool(Generic[Item, Result]):
    """A process starts with its first task."""

    def __init__(self, open_reader: OpenReader[Item, Result]) -> None:
        self._readers = [_ReaderProcess(open_reader) for _ in range(min(cores(), _MAX_PROCESSES))]
        self._threads = ThreadPoolExecutor(len(self._readers))
        self._idle: queue.SimpleQueue[_ReaderProcess[Item, Result]] = queue.SimpleQueue()
        for reader in self._readers:
            self._idle.put(reader)

    def read(self, tasks: Iterable[list[Item]]) -> Iterator[list[Result | None]]:
        """In order. An item that kills its reader gives None."""
        pending: deque[Future[list[Result | None]]] = deque()
        for task in tasks:
            pending.append(self._threads.submit(self._read, task))
            if len(pending) > 3 * len(self._readers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for reader in self._readers:
            reader.stop()

    def _read(self, task: list[Item]) -> list[Result | None]:
        reader = self._idle.get()
        try:
            return reader.read(task) if task else []
        finally:
            self._idle.put(reader)


class _ReaderProcess(Generic[Item, Result]):
    def __init__(self, open_reader: OpenReader[Item, Result]) -> None:
        self._open_reader = open_reader
        self._process: Child[object, Any] | None = None

    def read(self, task: list[Item]) -> list[Result | None]:
        """If the process dies, each item is tried by itself, so that only the one at fault is lost."""
        if self._process is None:
            self._start()
        results = self._ask(task)
        if results is not None:
            return results
        if len(task) == 1:
            return [None]
        return [result for item in task for result in self.read([item])]

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()

    def _start(self) -> None:
        self._process = Child(__name__, own_session=True)
        if self._ask(self._open_reader) is None:
            raise StorageError("A process to read pages did not start; check the free memory.")

    def _ask(self, message: object) -> list[Any] | None:
        """None if the process has died."""
        assert self._process
        self._process.send(message)
        try:
            answer = _Answer(*self._process.receive())
        except Disconnected:
            self.stop()
            return None
        for warning in answer.warnings:
            log.warning("%s", warning)
        if answer.error:
            raise StorageError(answer.error)
        return answer.results


class _Warnings(logging.Handler):
    """They go to the parent, whose caller decides where warnings are shown."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def _serve(parent: Parent[tuple[Any, ...], Any]) -> None:
    """Answers are sent as plain tuples, as a class of this module would be pickled as one of `__main__`."""
    warnings = _Warnings()
    log.addHandler(warnings)
    open_reader = parent.receive()
    try:
        with open_reader() as read:
            parent.send(([], []))
            while True:
                parent.send((read(parent.receive()), warnings.messages))
                warnings.messages.clear()
    except RorqualError as error:
        parent.send(([], [], str(error)))


if __name__ == "__main__":
    with Parent[tuple[Any, ...], Any]() as pool:
        _serve(pool)
