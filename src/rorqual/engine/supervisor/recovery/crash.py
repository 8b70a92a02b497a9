"""Putting a collection in order after a crash.

Recovery never destroys: it cuts back only a file that the catalog knows to be open, and only past what
was ever committed. Every step can be interrupted and repeated.
"""

import logging
import time

from rorqual.engine.supervisor.housekeeping import Housekeeping
from rorqual.engine.supervisor.recovery import clock_jumps, short_files
from rorqual.engine.supervisor.recovery.later_records import keep_later_records
from rorqual.model.errors import BusyError
from rorqual.model.text import plural
from rorqual.store.catalog.workers import WorkerState
from rorqual.store.storage import Storage

SUPERSEDED = "superseded"  # Why a call ended whose workers should wait for the next.

log = logging.getLogger("rorqual")


def after_crash(storage: Storage, *, takes_over: bool = False) -> list[str]:
    """For a new writer. Workers on other machines may still run, and only one who `takes_over` stops them.

    Returns notes for the user.
    """
    catalog = storage.catalog
    _retire_earlier_workers(storage, Housekeeping(storage), takes_over)
    sizes = storage.files.sizes()
    if takes_over:
        notes = short_files.requeue_lost_pages(catalog, sizes)
    else:
        short_files.refuse_if_open(catalog, sizes)
        notes = []
    keep_later_records(storage, sizes)
    catalog.warcs.number_after(sizes)  # A restored catalog would use the numbers of newer files again.
    jump = clock_jumps.seconds_set_back(catalog)
    finish_files(storage, seals_all=jump > 0)
    clock_jumps.adjust_to(storage, jump)
    catalog.workers.clear()
    return notes


def finish_files(storage: Storage, *, seals_all: bool = False) -> None:
    """For the only writer, when no worker runs."""
    housekeeping = Housekeeping(storage)
    while not housekeeping.tend_files(everybodys=True, seals_all=seals_all):
        time.sleep(0.01)


def _retire_earlier_workers(storage: Storage, housekeeping: Housekeeping, takes_over: bool) -> None:
    catalog = storage.catalog
    home = storage.folder.home()
    for worker in catalog.workers.all():
        # One that shared this folder's lock must be dead, or we would not have got the lock.
        if worker.state == WorkerState.WORKING and (not catalog.server or worker.home == home):
            housekeeping.retire(worker.id)
    housekeeping.retire_the_overdue()
    if (living := catalog.workers.living()) and not takes_over:
        raise BusyError(f"{storage.name} is busy with {plural(len(living), 'worker')}; wait for the crawl, or stop it.")
    if call := catalog.calls.last():
        catalog.calls.close(call.id, SUPERSEDED if takes_over else "interrupted")
    if living:
        log.info(
            "Waiting for %s to save and start anew.", plural(len(living), "worker"), extra={"event": "taking-over"}
        )
    while catalog.workers.living():
        time.sleep(0.1)
        housekeeping.retire_the_overdue()
