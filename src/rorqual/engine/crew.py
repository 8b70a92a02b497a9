"""The worker processes of one machine: starting them, replacing those that die, and stopping them."""

import contextlib
import dataclasses
import os
import pickle
import resource
import signal
import subprocess
import sys
import time

from rorqual.engine import recovery, watchdog
from rorqual.engine.job import Job
from rorqual.model.errors import RorqualError, StorageError, UsageError
from rorqual.store.catalog import Catalog
from rorqual.store.folder import Folder

_MAX_UNEXPLAINED_DEATHS = 5
_FILES_A_REQUEST = 4  # Its socket, a second while connecting, its spool, and a connection kept alive.
_FILES_IN_RESERVE = 24


class Child:
    """A fresh interpreter, not a fork, so that threads, notebooks and unguarded scripts are all safe."""

    def __init__(self, lock: int) -> None:
        self._complaints, their_end = os.pipe()
        paths = os.pathsep.join(filter(None, sys.path))
        # It inherits the blocked signal, so a Ctrl-C cannot hit it before it is ready to ignore one.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "rorqual.engine.child", str(their_end)],
                stdin=subprocess.PIPE,
                stdout=2,
                pass_fds=(lock, their_end),
                env={**os.environ, "PYTHONPATH": paths},
            )
        finally:
            os.close(their_end)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def assign(self, job: Job) -> None:
        self.job = job
        assert self.process.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # It will be found dead and replaced.
            self.process.stdin.write(pickled(job))
            self.process.stdin.flush()

    def ask_to_stop(self) -> None:
        assert self.process.stdin is not None
        self.process.terminate()  # A fork of the caller may hold the pipe open too.
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()

    def bury(self) -> str:
        """Close its pipes, and return what it complained of."""
        self.ask_to_stop()
        os.set_blocking(self._complaints, False)
        with open(self._complaints, "rb") as pipe:  # noqa: PTH123 - a descriptor
            return (pipe.read() or b"").decode(errors="replace")


class Crew:
    def __init__(self, job: Job, folder: Folder, catalog: Catalog, lock: int) -> None:
        self._job, self._folder, self._catalog, self._lock = job, folder, catalog, lock
        self._children: list[Child] = []
        self._unexplained = 0

    def start(self) -> None:
        concurrency = self._job.settings.concurrency
        count = min(self._job.settings.workers or _cores(), concurrency)
        most = max(1, (_raise_file_limit() - _FILES_IN_RESERVE) // _FILES_A_REQUEST)
        shares = [min(most, (concurrency + index) // count) for index in range(count)]
        # All join before any leases, so that the first to wake takes only its share of the hosts.
        jobs = [dataclasses.replace(self._job, worker=self._catalog.workers.join(), concurrency=n) for n in shares]
        for _ in jobs:
            self._children.append(Child(self._lock))
        for child, job in zip(self._children, jobs, strict=True):
            child.assign(job)

    def replace_the_dead(self) -> None:
        for child in [child for child in self._children if child.process.poll() is not None]:
            self._children.remove(child)
            self._after_death(child)
            self._children.append(successor := Child(self._lock))
            successor.assign(dataclasses.replace(child.job, worker=self._catalog.workers.join()))

    def stop(self) -> None:
        """Let each worker commit and leave."""
        for child in self._children:
            child.ask_to_stop()
        for child in self._children:
            while child.process.poll() is None:
                time.sleep(0.002)
        while self._children:
            self._after_death(self._children.pop())

    def kill(self) -> None:
        """Whatever is left is put in order by the next crawl."""
        while self._children:
            child = self._children.pop()
            child.process.kill()
            child.process.wait()
            child.bury()

    def _after_death(self, child: Child) -> None:
        if complaint := child.bury():
            raise StorageError(complaint)
        code, worker = child.process.returncode, child.job.worker
        was_killed = code in (-signal.SIGKILL, -signal.SIGTERM)
        if url := watchdog.url_being_read(watchdog.note_path(self._folder.scratch, worker)):
            self._catalog.workers.strike(url, watchdog.STRIKES_FOR_KILL if was_killed else watchdog.STRIKES_FOR_CRASH)
        elif code and not was_killed:
            self._unexplained += 1
        recovery.after_worker(self._folder, self._catalog, worker)
        if self._unexplained >= _MAX_UNEXPLAINED_DEATHS:
            raise RorqualError(
                f"Workers keep failing (exit code {code}); nothing saved is lost. Please report the error above."
            )


def pickled(job: Job) -> bytes:
    if not job.rules and not job.readers:
        return pickle.dumps(job)
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(job))
    except Exception as error:
        raise UsageError(f"Rules and readers run in the workers, so they must be picklable: {error}.") from error


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _raise_file_limit() -> int:
    """Raise the limit on open files as far as is useful and allowed, and return it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
    return wanted if soft == resource.RLIM_INFINITY else soft
