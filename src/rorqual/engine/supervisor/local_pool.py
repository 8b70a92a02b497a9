"""The worker processes of one machine: starting them, replacing those that die, and stopping them."""

import contextlib
import dataclasses
import logging
import os
import pickle
import signal
import socket
import time

from rorqual.engine.job import COULD_NOT_RUN, CUT_OFF, Job
from rorqual.engine.supervisor.housekeeping import Housekeeping
from rorqual.model.errors import RorqualError, StorageError, UsageError
from rorqual.model.machine import cores, raise_file_limit
from rorqual.model.records import Tally
from rorqual.process import watchdog
from rorqual.process.child import recruit
from rorqual.store.storage import Storage

_MAX_UNEXPLAINED_DEATHS = 5
_FILES_A_REQUEST = 4  # Its socket, a second while connecting, its spool, and a connection kept alive.
_FILES_IN_RESERVE = 24
_LEAST_FILES = 32
_LEAST_BETWEEN_RETURNS = 1.0

log = logging.getLogger("rorqual")


class Child:
    def __init__(self) -> None:
        self.process, self._channel = recruit()
        self._complaint: str | None = None

    def assign(self, job: Job, lock: int) -> None:
        self.job = job
        assert self.process.stdin is not None
        with contextlib.suppress(ConnectionError):  # It will be found dead and replaced.
            socket.send_fds(self._channel, [b"."], [lock])
            self.process.stdin.write(pickled(job))
            self.process.stdin.flush()

    def ask_to_stop(self) -> None:
        assert self.process.stdin is not None
        self.process.terminate()  # A fork of the caller may hold the pipe open too.
        self.process.send_signal(signal.SIGCONT)  # One that was suspended would never hear of it.
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()

    def bury(self) -> str:
        """Close its pipes, and return what it complained of."""
        if self._complaint is None:
            self.ask_to_stop()
            self._complaint = ""
            with self._channel, contextlib.suppress(BlockingIOError, ConnectionError):
                self._complaint = self._channel.recv(4096, socket.MSG_DONTWAIT).decode(errors="replace")
        return self._complaint


class LocalPool:
    def __init__(self, job: Job, storage: Storage, housekeeping: Housekeeping, lock: int) -> None:
        self._job = job
        self._storage = storage
        self._catalog = storage.catalog
        self._housekeeping = housekeeping
        self._lock = lock
        self._children: list[Child] = []
        self._unexplained = 0
        self._was_cut_off = False
        self._not_before = 0.0
        self.workers: set[int] = set()
        self.tallies: dict[int, Tally] = {}  # Of the workers that have ended.
        concurrency = job.settings.concurrency
        wanted = job.settings.workers
        count = min(cores() if wanted is None else wanted, concurrency)
        if (open_files := raise_file_limit()) < _LEAST_FILES:
            raise RorqualError(
                f"A crawl needs {_LEAST_FILES} open files, but may have {open_files}; raise `ulimit -n`."
            )
        most = (open_files - _FILES_IN_RESERVE) // _FILES_A_REQUEST
        self._vacancies = [min(most, (concurrency + index) // count) for index in range(count)]  # Their slots.

    def tend(self) -> None:
        for child in [child for child in self._children if child.process.poll() is not None]:
            self._after_death(child)
        if not self._vacancies or time.monotonic() < self._not_before:
            return
        if self._was_cut_off:
            self._storage.files.check()
            self._was_cut_off = False
            self._not_before = time.monotonic() + _LEAST_BETWEEN_RETURNS
        # All join before any leases, so that the first to wake takes only its share of the hosts.
        with self._catalog.transaction():
            jobs = [job for slots in self._vacancies if (job := self._enlisted(slots))]
        self._vacancies = []
        started = [Child() for _ in jobs]
        self._children += started
        for child, job in zip(started, jobs, strict=True):
            child.assign(job, self._lock)
            self.workers.add(job.worker)
        self._housekeeping.own_workers |= self.workers

    def stop(self) -> None:
        for child in self._children:
            child.ask_to_stop()
        while any(child.process.poll() is None for child in self._children):
            time.sleep(0.002)
        for child in list(self._children):
            self._after_death(child)

    def kill(self) -> None:
        """Whatever is left is put in order by the next crawl."""
        while self._children:
            child = self._children.pop()
            child.process.kill()
            child.process.wait()
            child.bury()

    def _enlisted(self, slots: int) -> Job | None:
        job = self._job
        home = self._storage.folder.home()
        worker = self._catalog.workers.join(job.call, slots, job.settings.lease, os.uname().nodename, home)
        return dataclasses.replace(job, worker=worker, concurrency=slots) if worker else None

    def _after_death(self, child: Child) -> None:
        """If the catalog cannot be reached, the child stays on the list for another try."""
        code = child.process.returncode
        worker = child.job.worker
        complaint = child.bury()
        if code in (COULD_NOT_RUN, CUT_OFF) and not complaint:
            code = 1  # A user's code has exited, and meant nothing by the number.
        if code == COULD_NOT_RUN:
            self._children.remove(child)
            with contextlib.suppress(StorageError):
                self._housekeeping.retire(worker)
            raise StorageError(complaint)
        was_killed = code in (-signal.SIGKILL, -signal.SIGTERM, CUT_OFF)
        url = watchdog.url_being_read(watchdog.note_path(self._storage.folder.scratch, worker))
        self.tallies[worker] = self._catalog.workers.total(worker)
        self._housekeeping.retire(worker)
        is_unexplained = bool(code and not was_killed and not url)
        self._unexplained += is_unexplained
        if url and code != CUT_OFF:
            self._catalog.workers.strike(url, watchdog.STRIKES_FOR_KILL if was_killed else watchdog.STRIKES_FOR_CRASH)
        self._children.remove(child)
        self._vacancies.append(child.job.concurrency)
        self._was_cut_off |= code == CUT_OFF
        # One that is still loading has no handler for SIGTERM.
        if complaint or (code not in (0, -signal.SIGTERM) and self._catalog.server):
            cause = complaint.rstrip(".") or f"exit code {code}"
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
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise UsageError(
            f"Rules, readers and orders run in the workers, so they must be picklable: {error}."
        ) from error
