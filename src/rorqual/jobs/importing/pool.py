"""The processes of an import. A task can be repeated, so one whose process died is simply given out again."""

import dataclasses
import signal
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator

from rorqual.engine.job import Job
from rorqual.jobs.importing.notes import Removals
from rorqual.jobs.importing.tasks import OVERLAP, ReadFile, Task
from rorqual.jobs.importing.visits import RecordCounts
from rorqual.model.errors import RorqualError, StorageError
from rorqual.process import watchdog
from rorqual.process.channel import Disconnected
from rorqual.process.child import Child, readable
from rorqual.store.storage import Storage

_MAX_DEATHS = 3


Setup = tuple[Job, set[str], Removals]  # The set has the URLs that are no longer read.


class _ImportProcess(Child[Setup | Task | None, RecordCounts | str]):
    """It is sent its setup, then tasks, and None to finish. A string from it is an error."""

    def __init__(self, number: int) -> None:
        super().__init__("rorqual.jobs.importing.import_process")
        self.number = number

    def answer(self) -> RecordCounts | None:
        """None if it has ended."""
        try:
            answer = self.receive()
        except Disconnected:
            return None
        if isinstance(answer, str):
            raise StorageError(answer)
        return answer


class ImportPool:
    def __init__(self, job: Job, storage: Storage, lock: int, removals: Removals, tick: Callable[[], object]) -> None:
        self._job = job
        self._scratch = storage.folder.scratch
        self._lock = lock
        self._removals = removals
        self._tick = tick
        self.size = job.concurrency
        self._idle: list[_ImportProcess] = []
        self._busy: dict[_ImportProcess, Task] = {}
        self._strikes: Counter[str] = Counter()
        self._deaths: Counter[Task] = Counter()
        self._started = 0

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, RecordCounts]]:
        """Tasks that overlap others come last, one at a time."""
        queue = deque(tasks)
        alone = deque[Task]()
        while queue or alone or self._busy:
            while queue and len(self._busy) < self.size:
                self._give(queue.popleft())
            if not self._busy:
                self._give(alone.popleft())
            for process in readable(self._busy, 1.0):
                counts = process.answer()
                task = self._busy.pop(process)
                if counts is not None:
                    self._idle.append(process)
                    yield task, counts
                elif (code := process.wait()) == OVERLAP:
                    alone.append(task)
                else:
                    self._blame(process, task, code)
                    queue.appendleft(task)
            self._tick()

    def finish(self) -> None:
        for process in self._idle:
            process.send(None)
        for process in self._idle:
            process.answer()

    def close(self) -> None:
        """What has not been committed is cut off by recovery."""
        for process in [*self._idle, *self._busy]:
            process.kill()

    def _give(self, task: Task) -> None:
        if self._idle:
            process = self._idle.pop()
        else:
            self._started += 1
            process = _ImportProcess(self._started)
            process.share_lock(self._lock)
            job = dataclasses.replace(self._job, worker=process.number)
            unreadable = {url for url, strikes in self._strikes.items() if strikes >= watchdog.STRIKES_OUT}
            process.send((job, unreadable, self._removals))
        self._busy[process] = task
        process.send(task)

    def _blame(self, process: _ImportProcess, task: Task, code: int) -> None:
        """A URL gets its strikes as in a crawl."""
        if url := watchdog.url_being_read(watchdog.note_path(self._scratch, process.number)):
            was_killed = code in (-signal.SIGKILL, -signal.SIGTERM)
            self._strikes[url] += watchdog.STRIKES_FOR_KILL if was_killed else watchdog.STRIKES_FOR_CRASH
            return
        self._deaths[task] += 1
        if self._deaths[task] >= _MAX_DEATHS:
            what = task.source.name if isinstance(task, ReadFile) else "revisit records"
            raise RorqualError(f"Importing {what} keeps failing (exit code {code}); what was imported is saved.")
