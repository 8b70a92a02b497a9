"""Reading many pages on all cores. Run as a module, this is one of the processes that do it."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from rorqual.model.errors import RorqualError, StorageError
from rorqual.model.machine import cores, own_program
from rorqual.store.storage import Location, Storage
from rorqual.views.indexes.follow.entries import PageReader
from rorqual.views.indexes.search.documents import UrlState, examine, unreadable

Task = list[tuple[str, int | None]]  # URLs, and the version of each that the tables have.

_MOST_PROCESSES = 8


def read_here(reader: PageReader, task: Task) -> list[UrlState]:
    versions = dict(task)
    findings = []
    for url, variants in reader.pages(list(versions)):
        damaged = reader.watch()
        finding = examine(reader.source, url, variants, versions[url])
        findings.append(finding._replace(damage=tuple(damaged)))
    return findings


class ReaderPool:
    def __init__(self, location: Location) -> None:
        self._readers = [_ReaderProcess(location) for _ in range(min(cores(), _MOST_PROCESSES))]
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
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, task: Task) -> list[UrlState]:
        """A page that kills its reader is left out."""
        if self._process is None:
            self._start()
        findings = self._ask(task)
        if findings is not None:
            return findings
        if len(task) == 1:
            return [unreadable(task[0][0], "its reader died")]
        return [finding for each in task for finding in self.read([each])]

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(BrokenPipeError), process:
                process.kill()

    def _start(self) -> None:
        # In a session of its own it gets no Ctrl-C. It ends with its input, so it never outlives us for long.
        self._process = subprocess.Popen(
            **own_program(__name__),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        if self._ask(self._location) is None:
            raise StorageError("A process to read pages for the search index did not start; check the free memory.")

    def _ask(self, message: Location | Task) -> list[UrlState] | None:
        """None if the process has died."""
        assert self._process and self._process.stdin and self._process.stdout
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            answer: list[UrlState] | str = pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            self.stop()
            return None
        if isinstance(answer, str):
            raise StorageError(answer)
        return answer


def _serve() -> None:
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # A library may print.
        try:
            with Storage(pickle.load(sys.stdin.buffer)) as storage:
                reader = PageReader(storage)
                task = Task()
                while True:
                    answers.write(pickle.dumps(read_here(reader, task)))
                    answers.flush()
                    task = pickle.load(sys.stdin.buffer)
        except RorqualError as error:
            pickle.dump(str(error), answers)


if __name__ == "__main__":
    _serve()
