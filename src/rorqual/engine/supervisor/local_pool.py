"""The worker processes of one machine: starting them, replacing those that die, and stopping them."""

import contextlib
import dataclasses
import logging
import os
import pickle
import signal
import time
from functools import cached_property

from rorqual.engine.job import COULD_NOT_RUN, CUT_OFF, Job
from rorqual.engine.supervisor.housekeeping import Housekeeping
from rorqual.model.errors import RorqualError, StorageError, UsageError
from rorqual.model.machine import cores, raise_file_limit
from rorqual.model.records import Tally
from rorqual.process import watchdog
from rorqual.process.channel import Disconnected
from rorqual.process.child import Child, claim_or_start, readable
from rorqual.store.storage import Storage

_MAX_UNEXPLAINED_DEATHS = 5
_FILES_PER_REQUEST = 4  # Its socket, a second while connecting, its spool, and a connection kept alive.
_FILES_IN_RESERVE = 24
_MIN_FILES = 32
_MIN_RESTART_INTERVAL = 1.0

log = logging.getLogger("rorqual")


class _WorkerProcess:
    """It is sent its job, and sends nothing but why it ended."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.child: Child[Job, str] = claim_or_start("rorqual.engine.worker_process")

    def assign(self, lock: int) -> None:
        self.child.share_lock(lock)
        self.child.send_bytes(pickled(self.job))

    @cached_property
    def last_error(self) -> str:
        """Ask only once it has ended."""
        with self.child, contextlib.suppress(Disconnected):
            if readable([self.child], 0):  # A fork made by a user's code may keep the socket open.
                return self.child.receive()
        return ""


class LocalPool:
    def __init__(self, job: Job, storage: Storage, housekeeping: Housekeeping, lock: int) -> None:
        self._job = job
        self._storage = storage
        self._catalog = storage.catalog
        self._housekeeping = housekeeping
        self._lock = lock
        self._processes: list[_WorkerProcess] = []
        self._unexplained = 0
        self._was_cut_off = False
        self._not_before = 0.0
        self.workers: set[int] = set()
        self.tallies: dict[int, Tally] = {}  # Of the workers that have ended.
        concurrency = job.settings.concurrency
        wanted = job.settings.workers
        count = min(cores() if wanted is None else wanted, concurrency)
        if (open_files := raise_file_limit()) < _MIN_FILES:
            raise RorqualError(f"A crawl needs {_MIN_FILES} open files, but may have {open_files}; raise `ulimit -n`.")
        most = (open_files - _FILES_IN_RESERVE) // _FILES_PER_REQUEST
        # The concurrency of each worker that is yet to be started.
        self._vacancies = [min(most, (concurrency + index) // count) for index in range(count)]

    def tend(self) -> None:
        for process in [each for each in self._processes if each.child.exit_code is not None]:
            self._after_death(process)
        if not self._vacancies or time.monotonic() < self._not_before:
            return
        if self._was_cut_off:
            self._storage.files.check()
            self._was_cut_off = False
            self._not_before = time.monotonic() + _MIN_RESTART_INTERVAL
        # All join before any leases, so that the first to wake takes only its share of the hosts.
        with self._catalog.transaction():
            jobs = [job for slots in self._vacancies if (job := self._register_worker(slots))]
        self._vacancies = []
        started = [_WorkerProcess(job) for job in jobs]
        self._processes += started
        for process in started:
            process.assign(self._lock)
            self.workers.add(process.job.worker)
        self._housekeeping.own_workers |= self.workers

    def stop(self) -> None:
        for process in self._processes:
            process.child.ask_to_stop()
        while any(process.child.exit_code is None for process in self._processes):
            time.sleep(0.002)
        for process in list(self._processes):
            self._after_death(process)

    def kill(self) -> None:
        """Whatever is left is put in order by the next crawl."""
        while self._processes:
            self._processes.pop().child.kill()

    def _register_worker(self, slots: int) -> Job | None:
        job = self._job
        home = self._storage.folder.home()
        worker = self._catalog.workers.join(job.call, slots, job.settings.lease, os.uname().nodename, home)
        return dataclasses.replace(job, worker=worker, concurrency=slots) if worker else None

    def _after_death(self, process: _WorkerProcess) -> None:
        """If the catalog cannot be reached, the process stays on the list for another try."""
        code = process.child.exit_code
        worker = process.job.worker
        error = process.last_error
        if code in (COULD_NOT_RUN, CUT_OFF) and not error:
            code = 1  # A user's code called `exit` with a number that happens to be one of ours.
        if code == COULD_NOT_RUN:
            self._processes.remove(process)
            with contextlib.suppress(StorageError):
                self._housekeeping.retire(worker)
            raise StorageError(error)
        was_killed = code in (-signal.SIGKILL, -signal.SIGTERM, CUT_OFF)
        url = watchdog.url_being_read(watchdog.note_path(self._storage.folder.scratch, worker))
        self.tallies[worker] = self._catalog.workers.total(worker)
        self._housekeeping.retire(worker)
        is_unexplained = bool(code and not was_killed and not url)
        self._unexplained += is_unexplained
        if url and code != CUT_OFF:
            self._catalog.workers.strike(url, watchdog.STRIKES_FOR_KILL if was_killed else watchdog.STRIKES_FOR_CRASH)
        self._processes.remove(process)
        self._vacancies.append(process.job.concurrency)
        self._was_cut_off |= code == CUT_OFF
        # One that is still loading has no handler for SIGTERM.
        if error or (code not in (0, -signal.SIGTERM) and self._catalog.server):
            cause = error.rstrip(".") or f"exit code {code}"
            log.warning("Worker %d has ended (%s).", worker, cause, extra={"event": "worker-ended", "worker": worker})
        self._housekeeping.tend_files()
        if is_unexplained and self._unexplained >= _MAX_UNEXPLAINED_DEATHS:
            raise RorqualError(
                f"Workers keep failing (exit code {code}); nothing saved is lost. Unless the error above is in "
                "code of your own, please report it."
            )


def pickled(job: Job) -> bytes:
    if not job.has_own_code:
        return pickle.dumps(job)
    import cloudpickle  # noqa: PLC0415

    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise UsageError(
            f"Rules, readers and orders run in the workers, so they must be picklable: {error}."
        ) from error
