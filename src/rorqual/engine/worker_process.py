"""A worker's process. It stops by itself when its supervisor dies, however that dies."""

import contextlib
import gc
import os
import signal
import sys
import threading
import time
from functools import partial

from rorqual.engine.features import extra_readers, hooks_for
from rorqual.engine.job import COULD_NOT_RUN, CUT_OFF, Job
from rorqual.engine.worker.lease import ClusterLease, Lease, LeaseLost
from rorqual.engine.worker.loop import Worker
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.errors import RorqualError, UnavailableError
from rorqual.model.machine import keep_freed_memory
from rorqual.process.channel import Disconnected
from rorqual.process.parent import Parent
from rorqual.process.watchdog import is_watching
from rorqual.store.folder import storage_errors
from rorqual.store.storage import Storage

_TIME_TO_STOP = 20


class _Flag:
    """It has no lock, unlike an `Event`: a signal may come while the handler of the last one holds that."""

    _is_set = False

    def set(self, *_: object) -> None:
        self._is_set = True

    def is_set(self) -> bool:
        return self._is_set


def main(supervisor: Parent[str, Job]) -> None:
    stop = _Flag()
    signal.signal(signal.SIGTERM, stop.set)
    supervisor.hold_lock()
    job = supervisor.receive()
    threading.Thread(target=_stop_on_disconnect, args=[supervisor, stop], daemon=True).start()
    lease = Lease()
    try:
        storage = Storage(job.location)
        with storage_errors(storage.folder):
            if storage.catalog.server:
                lease = ClusterLease(
                    storage.catalog, job.worker, job.settings.lease, partial(_end, supervisor, CUT_OFF)
                )
            parts = WorkerParts(job, storage, lease)
            parts.hooks += hooks_for(parts)
            worker = Worker(parts, extra_readers(job.settings, storage))
            keep_freed_memory()
            gc.freeze()
            gc.set_threshold(100_000, 20, 20)  # The loop makes many objects and next to no cycles.
            worker.run(stop.is_set)
    except RorqualError as error:
        if not lease.is_valid():
            _end(supervisor, CUT_OFF, "its lease ran out")
        _end(supervisor, CUT_OFF if isinstance(error, LeaseLost | UnavailableError) else COULD_NOT_RUN, str(error))
    _end(supervisor, 0, "")


def _end(supervisor: Parent[str, Job], code: int, error: str) -> None:
    """Tell why, and exit without waiting for look-ups that are still under way."""
    with contextlib.suppress(Disconnected, OSError):
        if error:
            # Nobody reads this before we have ended, so it must fit the socket's buffer.
            supervisor.send(error.encode(errors="replace")[:4000].decode(errors="replace"))
        sys.stdout.flush()
    os._exit(code)


def _stop_on_disconnect(supervisor: Parent[str, Job], stop: _Flag) -> None:
    """Ends the process if it does not stop: one that hangs, as in a user's order, would keep the collection locked."""
    supervisor.wait_for_disconnect()
    stop.set()
    time.sleep(_TIME_TO_STOP)
    while is_watching():  # A large dump may take longer, and has a limit of its own.
        time.sleep(_TIME_TO_STOP)
    _end(supervisor, CUT_OFF, f"it had not stopped after {_TIME_TO_STOP} s; what it had not saved is fetched again")


if __name__ == "__main__":
    with Parent[str, Job]() as parent:
        main(parent)
