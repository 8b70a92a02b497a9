"""A worker's process. The job comes on standard input; the end of that input means stop.

So a worker stops by itself when its supervisor dies, however it dies.
"""

import contextlib
import gc
import os
import pickle
import resource
import signal
import socket
import sys
import threading
import time
from functools import partial

from rorqual.engine.job import COULD_NOT_RUN, CUT_OFF, Job
from rorqual.engine.worker.lease import ClusterLease, Lease, LeaseLost
from rorqual.engine.worker.loop import Worker
from rorqual.model.errors import RorqualError, UnavailableError
from rorqual.process.watchdog import is_watching
from rorqual.store.folder import storage_errors
from rorqual.store.storage import Storage

_TIME_TO_STOP = 20


def main(complaints: int) -> None:
    """The lock comes over the socket `complaints`, and why it could not go on is written there."""
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too, but it is the supervisor's.
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        job: Job = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        return
    with socket.socket(fileno=os.dup(complaints)) as channel:
        (lock,) = socket.recv_fds(channel, 1, 1)[1]
    os.set_inheritable(lock, False)  # It is held for as long as this process lives.
    threading.Thread(target=_await_end_of_input, args=[stop, complaints], daemon=True).start()
    lease = Lease()
    try:
        storage = Storage(job.location)
        with storage_errors(storage.folder):
            if storage.catalog.server:
                lease = ClusterLease(
                    storage.catalog, job.worker, job.settings.lease, partial(_end, complaints, CUT_OFF)
                )
            worker = Worker(job, storage, lease)
            gc.freeze()
            gc.set_threshold(100_000, 20, 20)  # The loop makes many objects and next to no cycles.
            worker.run(stop.is_set)
    except RorqualError as error:
        if not lease.is_valid():
            _end(complaints, CUT_OFF, "its lease ran out")
        _end(complaints, CUT_OFF if isinstance(error, LeaseLost | UnavailableError) else COULD_NOT_RUN, str(error))
    _end(complaints, 0, "")


def _end(complaints: int, code: int, complaint: str) -> None:
    """Without waiting for look-ups that are still under way."""
    with contextlib.suppress(OSError):
        os.write(complaints, complaint.encode(errors="replace")[:4000])
        sys.stdout.flush()
    os._exit(code)


def _await_end_of_input(stop: threading.Event, complaints: int) -> None:
    """A worker that hangs, as in a user's order, would hold the collection for good."""
    os.read(0, 1)
    stop.set()
    time.sleep(_TIME_TO_STOP)
    while is_watching():  # A large dump may take longer, and has a limit of its own.
        time.sleep(_TIME_TO_STOP)
    _end(complaints, CUT_OFF, f"it had not stopped after {_TIME_TO_STOP} s; what it had not saved is fetched again")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A parser's crash should not fill the disk.
    main(int(sys.argv[1]))
