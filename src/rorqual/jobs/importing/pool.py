"""The processes of an import. A task can be repeated, so one whose process died is simply given out again."""

import contextlib
import dataclasses
import os
import pickle
import selectors
import signal
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator

from rorqual.engine.job import Job
from rorqual.jobs.importing.notes import Removals
from rorqual.jobs.importing.tasks import OVERLAP, ReadFile, Task
from rorqual.jobs.importing.visits import RecordCounts
from rorqual.model.errors import RorqualError, StorageError
from rorqual.process import watchdog
from rorqual.process.child import spawn
from rorqual.store.storage import Storage

_MOST_DEATHS = 3


class _Process:
    """It keeps the blocked SIGINT: Ctrl-C is for the caller."""

    def __init__(self, number: int, lock: int) -> None:
        ours, theirs = os.pipe()
        self.number = number
        self.answers = os.fdopen(ours, "rb")
        self.process = spawn("rorqual.jobs.importing.import_process", lock, theirs)

    def fileno(self) -> int:
        return self.answers.fileno()

    def send(self, message: object) -> None:
        assert self.process.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # It will be found dead.
            self.process.stdin.write(pickle.dumps(message))
            self.process.stdin.flush()

    def answer(self) -> RecordCounts | None:
        """None if it has ended."""
        try:
            answer: RecordCounts | str = pickle.load(self.answers)
        except (EOFError, pickle.UnpicklingError):
            return None
        if isinstance(answer, str):
            raise StorageError(answer)
        return answer

    def bury(self) -> int:
        assert self.process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        self.answers.close()
        return self.process.wait()


class ImportPool:
    def __init__(self, job: Job, storage: Storage, lock: int, removals: Removals, tick: Callable[[], object]) -> None:
        self._job = job
        self._scratch = storage.folder.scratch
        self._lock = lock
        self._removals = removals
        self._tick = tick
        self.size = job.concurrency
        self._idle: list[_Process] = []
        self._busy: dict[_Process, Task] = {}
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
            for process in self._ready():
                survey = process.answer()
                task = self._busy.pop(process)
                if survey is not None:
                    self._idle.append(process)
                    yield task, survey
                elif (code := process.bury()) == OVERLAP:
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
            process.process.kill()
            process.bury()

    def _ready(self) -> list[_Process]:
        """Not by `select`, which refuses the descriptors of a caller with over a thousand open files."""
        with selectors.DefaultSelector() as selector:
            for process in self._busy:
                selector.register(process, selectors.EVENT_READ, process)
            return [key.data for key, _ in selector.select(1.0)]

    def _give(self, task: Task) -> None:
        if self._idle:
            process = self._idle.pop()
        else:
            self._started += 1
            process = _Process(self._started, self._lock)
            job = dataclasses.replace(self._job, worker=process.number)
            unreadable = {url for url, strikes in self._strikes.items() if strikes >= watchdog.STRIKES_OUT}
            process.send((job, unreadable, self._removals, os.getpid()))
        self._busy[process] = task
        process.send(task)

    def _blame(self, process: _Process, task: Task, code: int) -> None:
        """A URL gets its strikes as in a crawl."""
        if url := watchdog.url_being_read(watchdog.note_path(self._scratch, process.number)):
            was_killed = code in (-signal.SIGKILL, -signal.SIGTERM)
            self._strikes[url] += watchdog.STRIKES_FOR_KILL if was_killed else watchdog.STRIKES_FOR_CRASH
            return
        self._deaths[task] += 1
        if self._deaths[task] >= _MOST_DEATHS:
            what = task.source.name if isinstance(task, ReadFile) else "revisit records"
            raise RorqualError(f"Importing {what} keeps failing (exit code {code}); what was imported is saved.")
