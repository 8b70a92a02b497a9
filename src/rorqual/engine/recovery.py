"""Putting a collection in order after a crash.

Recovery never destroys: it cuts back only a file that the catalog knows to be open, and only past what
was ever committed. Every step can be interrupted and repeated.
"""

import logging
import time
from collections.abc import Mapping

from rorqual.engine import clock_jumps, short_files
from rorqual.engine.loose_records import records_between
from rorqual.engine.upkeep import Upkeep
from rorqual.model.errors import BusyError
from rorqual.model.text import plural
from rorqual.store import last_commit
from rorqual.store.archive.writer import Extent
from rorqual.store.storage import Storage

SUPERSEDED = "superseded"  # Why a call ended whose workers should wait for the next.

log = logging.getLogger("rorqual")


def after_crash(storage: Storage, *, takes_over: bool = False) -> list[str]:
    """For a new writer. Workers on other machines may still run, and only one who `takes_over` stops them.

    Returns notes for the user.
    """
    catalog = storage.catalog
    _see_off_workers(storage, Upkeep(storage), takes_over)
    sizes = storage.files.sizes()
    short_files.spare_the_regrown(catalog, sizes)
    if not takes_over:
        short_files.refuse_if_open(catalog, sizes)
    notes = short_files.requeue_lost_pages(catalog, sizes) if takes_over else []
    if last_commit.is_ahead_of(storage.folder, catalog):
        _keep_later_records(storage, sizes)
    jump = clock_jumps.seconds_set_back(catalog)
    finish_files(storage, seals_all=jump > 0)
    clock_jumps.adjust_to(storage, jump)
    catalog.workers.clear()
    return notes


def finish_files(storage: Storage, *, seals_all: bool = False) -> None:
    """For the only writer, when no worker runs."""
    upkeep = Upkeep(storage)
    while not upkeep.tend_files(everybodys=True, seals_all=seals_all):
        time.sleep(0.01)


def _keep_later_records(storage: Storage, sizes: Mapping[str, int]) -> None:
    """The catalog is a backup, so its open files end where their last whole record does."""
    catalog = storage.catalog
    for file in catalog.warcs.unsealed():
        if file.state != "doomed" and sizes.get(file.name, 0) > file.length:
            with storage.files.open(file.name) as content:
                later = records_between(content, file.length, sizes[file.name], str(storage.folder.scratch))
                end = max((record.end for record in later if not record.is_damaged), default=file.length)
            catalog.warcs.extend([Extent(file.name, end, is_full=True)])
    log.warning(
        "The catalog of %s is older than its last crawl. What the archive has of that stays; "
        "to take it in, move the catalog away and run `rorqual import --rebuild`.",
        storage.name,
    )
    last_commit.clear(storage.folder)


def _see_off_workers(storage: Storage, upkeep: Upkeep, takes_over: bool) -> None:
    catalog, home = storage.catalog, storage.folder.home()
    for member in catalog.workers.all():
        if member.state == "working" and (not catalog.server or member.home == home):  # Or we would not have the lock.
            upkeep.retire(member.id)
    upkeep.retire_the_overdue()
    if (living := catalog.workers.living()) and not takes_over:
        raise BusyError(
            f"{storage.name} is busy with {plural(len(living), 'worker')}; wait for the crawl, or stop them."
        )
    if call := catalog.calls.last():
        catalog.calls.close(call.id, SUPERSEDED if takes_over else "interrupted")
    if living:
        log.info(
            "Waiting for %s to save and start anew.", plural(len(living), "worker"), extra={"event": "taking-over"}
        )
    while catalog.workers.living():
        time.sleep(0.1)
        upkeep.retire_the_overdue()
