"""Putting a collection in order after a crash.

Recovery never destroys: it cuts back only a file that the catalog knows to be open, and only past what
was committed. Every step can be interrupted and repeated.
"""

import os
import time

from rorqual.model.settings import Settings
from rorqual.model.text import plural
from rorqual.store.archive.writer import Extent
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.warcs import WarcFile
from rorqual.store.folder import Folder


def after_crash(folder: Folder, catalog: Catalog) -> list[str]:
    """For a new writer, who knows that all earlier workers are dead. Returns notes for the user."""
    notes = [note for file in catalog.warcs.all() if (note := _mend(folder, catalog, file))]
    with catalog.transaction():
        for worker in catalog.workers.living():
            _retire(catalog, worker)
        catalog.workers.clear()
    return notes


def after_worker(folder: Folder, catalog: Catalog, worker: int) -> None:
    for file in catalog.warcs.all():
        if file.worker == worker and file.state == "open":
            _mend(folder, catalog, file)
    with catalog.transaction():
        _retire(catalog, worker)


def _retire(catalog: Catalog, worker: int) -> None:
    catalog.hosts.orphan(worker, time.time())
    catalog.workers.retire(worker)


def _mend(folder: Folder, catalog: Catalog, file: WarcFile) -> str | None:
    path = folder.archive / file.name
    if file.state == "sealed" and not path.exists():
        return None  # Moved to other storage, most likely. `verify` says so.
    size = path.stat().st_size if path.exists() else 0
    length, note = 0 if file.state == "doomed" else file.length, None
    if size < length:
        length, lost = _requeue_lost(catalog, file, size)
        note = f"{file.name} is shorter than it was written: {plural(lost, 'lost URL')} will be fetched again."
    if file.state == "sealed":
        return note
    if not length:
        path.unlink(missing_ok=True)
        catalog.warcs.remove(file.name)
    else:
        if size > length:
            os.truncate(path, length)
        catalog.warcs.disown(file.name)
    return note


def _requeue_lost(catalog: Catalog, file: WarcFile, size: int) -> tuple[int, int]:
    """Drop the captures past the file's end. Returns the length that is whole, and how many were lost."""
    whole, lost = 0, []
    for logged in catalog.captures.in_file(file.name):  # In order of offset, so originals precede revisits.
        capture = logged.capture
        end = (capture.start or 0) + (capture.length or 0)
        if capture.warc == file.name and end <= size:
            whole = end
        elif capture.warc == file.name or (capture.body_start or 0) >= whole:
            lost.append(logged)
    with catalog.transaction():
        offers = []
        for number, _, capture in lost:
            if capture.role == "robots":
                catalog.robots.drop(capture.url)
            elif entry := catalog.urls.of_capture(capture.url, number):
                entry.capture = entry.status = None
                catalog.urls.put(entry)
                offers.append(entry.as_offer("retry"))
        catalog.captures.delete(logged.id for logged in lost)
        catalog.inbox.post(offers, Settings())
        catalog.warcs.extend([Extent(file.name, whole, file.state == "sealed")])
    return whole, len(lost)
