"""Reading many pages on all cores. Run as a module, this is one of the processes that do it."""

import queue
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rorqual.model.errors import RorqualError, StorageError
from rorqual.model.machine import cores
from rorqual.process.channel import Disconnected
from rorqual.process.child import Child
from rorqual.process.parent import Parent
from rorqual.store.storage import Location, Storage
from rorqual.views.indexes.follow.entries import PageReader
from rorqual.views.indexes.search.documents import UrlState, examine, unreadable

Task = list[tuple[str, int | None]]  # URLs, and the version of each that the tables have.

_MAX_PROCESSES = 8


def read_here(reader: PageReader, task: Task) -> list[UrlState]:
    versions = dict(task)
    states = []
    for url, variants in reader.pages(list(versions)):
        damaged = reader.watch()
        state = examine(reader.source, url, variants, versions[url])
        states.append(state._replace(damage=tuple(damaged)))
    return states


class ReaderPool:
    def __init__(self, location: Location) -> None:
        self._readers = [_ReaderProcess(location) for _ in range(min(cores(), _MAX_PROCESSES))]
        self._threads = ThreadPoolExecutor(len(self._readers))
        self._idle: queue.SimpleQueue[_ReaderProcess] = queue.SimpleQueue()
        for reader in self._readers:
            self._idle.put(reader)

    def read(self, tasks: Iterable[Task]) -> Generator[list[UrlState], None, None]:
        """In order."""
        pending: deque[Future[list[UrlState]]] = deque()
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

    def _read(self, task: Task) -> list[UrlState]:
        reader = self._idle.get()
        try:
            return reader.read(task)
        finally:
            self._idle.put(reader)


class _ReaderProcess:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._process: Child[Location | Task, list[UrlState] | str] | None = None

    def read(self, task: Task) -> list[UrlState]:
        """A page that kills its reader is left out."""
        if self._process is None:
            self._start()
        states = self._ask(task)
        if states is not None:
            return states
        if len(task) == 1:
            return [unreadable(task[0][0], "its reader died")]
        return [state for each in task for state in self.read([each])]

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()

    def _start(self) -> None:
        self._process = Child(__name__, own_session=True)
        if self._ask(self._location) is None:
            raise StorageError("A process to read pages for the search index did not start; check the free memory.")

    def _ask(self, message: Location | Task) -> list[UrlState] | None:
        """None if the process has died."""
        assert self._process
        self._process.send(message)
        try:
            answer = self._process.receive()
        except Disconnected:
            self.stop()
            return None
        if isinstance(answer, str):
            raise StorageError(answer)
        return answer


def _serve(parent: Parent[list[UrlState] | str, Any]) -> None:
    """The first message is the collection's location, and the others are tasks. A string in answer is an error."""
    try:
        with Storage(parent.receive()) as storage:
            reader = PageReader(storage)
            parent.send([])
            while True:
                parent.send(read_here(reader, parent.receive()))
    except RorqualError as error:
        parent.send(str(error))


if __name__ == "__main__":
    with Parent[list[UrlState] | str, Any]() as pool:
        _serve(pool)
