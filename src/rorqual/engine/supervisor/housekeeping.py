"""Putting things in order after workers, and after the files that they have filled.

Any supervisor may do it, for any worker, and two may do it at once. Every step can be interrupted and repeated.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing

from rorqual.engine.worker.write_lock import WriteLock
from rorqual.store.catalog.warcs import WarcFile, WarcState
from rorqual.store.storage import Storage

_LEAST_BETWEEN_CHECKPOINTS = 1.0
_LONGEST_BETWEEN_CHECKPOINTS = 4.0

log = logging.getLogger("rorqual")


class Housekeeping:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._catalog = storage.catalog
        self._finishing: tuple[str, Future[None]] | None = None
        self._next_checkpoint = time.monotonic() + _LEAST_BETWEEN_CHECKPOINTS
        self.own_workers: set[int] = set()  # The workers whose files are ours to see to.

    def retire(self, worker: int, *, if_expired_at: float | None = None) -> bool:
        """Free a worker's hosts. Unless its lease has expired, its process must have ended."""
        catalog = self._catalog
        if catalog.server:
            catalog.server.disconnect(worker)
        with catalog.transaction():
            if is_retired := catalog.workers.retire(worker, if_expired_at=if_expired_at):
                catalog.hosts.orphan(worker, catalog.database.now())
                self.own_workers.add(worker)
        return is_retired

    def retire_the_overdue(self) -> None:
        if not self._catalog.server:
            return
        now = self._catalog.database.now()
        for worker in self._catalog.workers.overdue(now):
            if self.retire(worker, if_expired_at=now):
                message = "The lease of worker %d has expired; its hosts go to others."
                log.warning(message, worker, extra={"event": "lease-expired", "worker": worker})

    def checkpoint_if_due(self) -> None:
        """Left to itself, SQLite has a worker do it, which then waits for the disk and not for pages."""
        if (file := self._catalog.file) and (began := time.monotonic()) >= self._next_checkpoint:
            with closing(WriteLock(self._storage.folder.scratch)) as write_lock:
                if write_lock.take():
                    file.checkpoint()
                    # A longer wait writes less, as commits change the same pages. A shorter one makes the exit quick.
                    wait = min(30 * (time.monotonic() - began), _LONGEST_BETWEEN_CHECKPOINTS)
                    self._next_checkpoint = time.monotonic() + max(wait, _LEAST_BETWEEN_CHECKPOINTS)

    def tend_files(self, *, everybodys: bool = False, seals_all: bool = False) -> bool:
        """Go on with the files that are no longer written. True when none is left.

        A file in a folder that only this machine writes to is used again, unless `seals_all`.
        """
        if self._finishing:
            name, future = self._finishing
            if not future.done():
                return False
            self._finishing = None
            future.result()
            self._catalog.warcs.seal(name)
        living = set(self._catalog.workers.living())  # First, so that the lengths of the others' files are final.
        for file in self._catalog.warcs.unsealed():
            is_being_written = file.state == WarcState.OPEN and file.worker in living
            if (everybodys or file.worker in self.own_workers) and not is_being_written:
                self._tend(file, seals_all)
                if self._finishing:
                    return False
        return True

    def _tend(self, file: WarcFile, seals_all: bool) -> None:
        catalog = self._catalog
        files = self._storage.files
        may_live = file.state == WarcState.OPEN and not catalog.workers.has_left(file.worker)
        if file.state == WarcState.DOOMED or not file.length:
            files.delete(file.name)
            catalog.retire_file(file)
        elif files.path is None or may_live:  # This copies the file, which must not hold up the supervisor.
            self._finishing = (
                file.name,
                _in_background(lambda: files.finish(file.name, file.length, writer_may_live=may_live)),
            )
        else:
            files.finish(file.name, file.length)
            is_reused = file.state == WarcState.OPEN and not (seals_all or catalog.server)
            if is_reused:
                catalog.warcs.disown(file.name)
            else:
                catalog.warcs.seal(file.name)


def _in_background(job: Callable[[], None]) -> Future[None]:
    """On a thread that an exit does not wait for."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            job()
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
