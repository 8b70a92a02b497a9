"""Putting a collection in order after a crash.

Recovery never destroys: it cuts back only a file that the catalog knows to be open, and only past what
was committed. Every step can be interrupted and repeated.
"""

import logging
import time

from rorqual.engine.upkeep import Upkeep
from rorqual.model.errors import BusyError
from rorqual.model.records import Entry
from rorqual.model.settings import Settings
from rorqual.model.text import plural
from rorqual.policy.variants import twin_keys
from rorqual.store.archive.writer import Extent
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.warcs import WarcFile
from rorqual.store.storage import Storage

SUPERSEDED = "superseded"  # Why a call ended whose workers should wait for the next.

log = logging.getLogger("rorqual")


def after_crash(storage: Storage, *, takes_over: bool = False) -> list[str]:
    """For a new writer. Workers on other machines may still run, and only one who `takes_over` stops them.

    Returns notes for the user.
    """
    catalog, upkeep = storage.catalog, Upkeep(storage)
    _see_off_workers(storage, upkeep, takes_over)
    sizes = storage.files.sizes()
    notes = []
    for file in catalog.warcs.all():
        is_moved = file.state == "sealed" and file.name not in sizes  # To other storage, most likely.
        if file.state != "doomed" and not is_moved and sizes.get(file.name, 0) < file.length:
            lost = plural(_requeue_lost(catalog, file, sizes.get(file.name, 0)), "lost URL")
            notes.append(f"{file.name} is shorter than it was written: {lost} will be fetched again.")
    finish_files(storage)
    catalog.workers.clear()
    return notes


def finish_files(storage: Storage, *, seals_all: bool = False) -> None:
    """For the only writer, when no worker runs."""
    upkeep = Upkeep(storage)
    while not upkeep.tend_files(everybodys=True, seals_all=seals_all):
        time.sleep(0.01)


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


def _requeue_lost(catalog: Catalog, file: WarcFile, size: int) -> int:
    """Drop the captures past the file's end. Returns how many were lost."""
    whole, lost = 0, []
    for logged in catalog.captures.in_file(file.name):  # In order of offset, so originals precede revisits.
        capture = logged.capture
        end = (capture.start or 0) + (capture.length or 0)
        if capture.warc == file.name and end <= size:
            whole = end
        elif capture.warc == file.name or (capture.body_start or 0) >= whole:
            lost.append(logged)
    with catalog.transaction():
        offers, gone = [], {logged.id for logged in lost}
        for url, role in {(logged.capture.url, logged.capture.role) for logged in lost}:
            if role == "robots":
                catalog.robots.drop(url)
            for entry in filter(None, map(catalog.urls.get, [url, *twin_keys(url)])):
                if _drop_from_history(catalog, entry, gone):
                    offers.append(entry.as_offer("retry"))
        catalog.captures.delete(gone)
        catalog.log.mark_rewritten()
        catalog.inbox.post(offers, Settings())
        catalog.warcs.extend([Extent(file.name, whole, file.state != "open")])
        if file.state == "sealed":
            catalog.warcs.seal(file.name)
    return len(lost)


def _drop_from_history(catalog: Catalog, entry: Entry, gone: set[int]) -> bool:
    """Close the gaps, and add to `gone` the 304s that relied on them. True if the newest capture was among them."""
    head = entry.capture or 0
    history = catalog.captures.histories([head]).get(head, [])
    gone.update([each.id for each in history if each.capture.stands_for in gone])
    kept = [each for each in history if each.id not in gone]
    earlier = [*(each.id for each in kept[1:]), None]
    relinked = zip(kept, earlier, strict=False) if len(kept) < len(history) else ()
    catalog.captures.replace(each._replace(capture=each.capture._replace(previous=last)) for each, last in relinked)
    if head not in gone:
        return False
    entry.capture, entry.status = (kept[0].id, kept[0].capture.status) if kept else (None, None)
    catalog.urls.put(entry)
    return True
