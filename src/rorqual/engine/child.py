"""A worker's process. The job comes on standard input; the end of that input means stop.

So a worker stops by itself when its supervisor dies, however it dies.
"""

import contextlib
import gc
import os
import pickle
import resource
import signal
import sys
import threading

from rorqual.engine.job import Job
from rorqual.engine.worker import Worker
from rorqual.model.errors import RorqualError
from rorqual.store.catalog import Catalog
from rorqual.store.folder import Folder, storage_errors

COULD_NOT_RUN = 3


def main(complaints: int) -> None:
    """An error that a restart would not cure is written to the descriptor `complaints`."""
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too, but it is the supervisor's.
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        job: Job = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        return
    threading.Thread(target=_await_end_of_input, args=[stop], daemon=True).start()
    code = 0
    try:
        folder = Folder(job.directory)
        with storage_errors(folder):
            worker = Worker(job, Catalog.open(folder.catalog))
            gc.freeze()
            gc.set_threshold(20_000, 20, 20)  # The loop makes many objects and next to no cycles.
            worker.run(stop.is_set)
    except RorqualError as error:
        code = COULD_NOT_RUN
        with contextlib.suppress(OSError):
            os.write(complaints, str(error).encode(errors="replace")[:4000])
    sys.stdout.flush()
    os._exit(code)  # Without waiting for look-ups that are still under way.


def _await_end_of_input(stop: threading.Event) -> None:
    os.read(0, 1)
    stop.set()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A parser's crash should not fill the disk.
    main(int(sys.argv[1]))
