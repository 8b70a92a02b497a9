"""Files of the archive that are shorter than they were written, or gone.

A sealed one may be on its way back from a backup, so the catalog keeps its captures. Only an open one is cut back.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping

from rorqual.model.errors import StorageError
from rorqual.model.records import Entry, Logged
from rorqual.model.request_key import is_unsafe, variant_keys
from rorqual.model.settings import Settings
from rorqual.model.text import plural
from rorqual.model.vocabulary import Action, Role
from rorqual.store.archive.writer import Extent
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.warcs import WarcFile, WarcState

_REQUEUED = "requeued for "  # A fact for each file: its size when its lost pages were queued again.


def short_files(catalog: Catalog, sizes: Mapping[str, int]) -> list[WarcFile]:
    files = (file for file in catalog.warcs.all() if file.state != WarcState.DOOMED)
    return [file for file in files if sizes.get(file.name, 0) < file.length]


def describe(file: WarcFile, sizes: Mapping[str, int]) -> str:
    if file.name not in sizes:
        return f"{file.name} is missing"
    return f"{file.name} has {sizes[file.name]:,} of its {file.length:,} bytes"


def requeue_lost_pages(catalog: Catalog, sizes: Mapping[str, int]) -> list[str]:
    """For a crawl. Returns notes for the user."""
    notes = []
    for file in short_files(catalog, sizes):
        size = sizes.get(file.name)
        if size is None and file.state == WarcState.SEALED:
            continue  # Moved to other storage, most likely. A recrawl fetches its pages whole.
        with catalog.transaction():
            if size is not None and file.state != WarcState.SEALED:
                entries = _cut_back(catalog, file, size)
            elif catalog.facts.get(_REQUEUED + file.name) != (size or 0):
                entries = lost_pages(catalog, file, size or 0)
                catalog.facts.set(_REQUEUED + file.name, size or 0)
                catalog.warcs.seal(file.name)
            else:
                continue
            catalog.inbox.post((entry.as_offer(Action.RETRY) for entry in entries), Settings())
        unsafe = sum(is_unsafe(entry.url) for entry in entries)
        note = f"{describe(file, sizes)}: {plural(len(entries) - unsafe, 'lost URL')} will be fetched again"
        notes.append(f"{note}, but not {plural(unsafe, 'POST')}." if unsafe else f"{note}.")
    return notes


def refuse_if_open(catalog: Catalog, sizes: Mapping[str, int]) -> None:
    """For a writer that cannot fetch pages again."""
    for file in short_files(catalog, sizes):
        if file.state != WarcState.SEALED:
            raise StorageError(f"{describe(file, sizes)}; put it back, or run the crawl again to fetch the lost pages.")


def lost_pages(catalog: Catalog, file: WarcFile, size: int) -> list[Entry]:
    """The URLs whose last answer needs bytes past the file's end."""
    _, lost = _past_the_end(catalog, file, size)
    ids = {logged.id for logged in lost}
    entries = []
    for entry in _entries_of(catalog, lost):
        answer = catalog.captures.last_answer(entry.capture)
        if answer and (answer.capture.stands_for or answer.id) in ids:
            entries.append(entry)
    return entries


def _past_the_end(catalog: Catalog, file: WarcFile, size: int) -> tuple[int, list[Logged]]:
    """Where the last whole capture ends, and the captures that need more of the file."""
    captures = list(catalog.captures.in_file(file.name))
    own = [logged for logged in captures if logged.capture.warc == file.name]
    ends = {logged.id: (logged.capture.start or 0) + (logged.capture.length or 0) for logged in own}
    whole = max((end for end in ends.values() if end <= size), default=0)
    lost = [
        logged
        for logged in captures
        if ends.get(logged.id, 0) > size
        or (logged.capture.body_warc == file.name and (logged.capture.body_start or 0) >= whole)
    ]
    return whole, lost


def _entries_of(catalog: Catalog, captures: Iterable[Logged]) -> Iterator[Entry]:
    for url in sorted({logged.capture.url for logged in captures}):
        yield from filter(None, map(catalog.urls.get, [url, *variant_keys(url)]))


def _cut_back(catalog: Catalog, file: WarcFile, size: int) -> list[Entry]:
    """Drop the captures that the disk lost with its last writes. Returns the URLs that have lost their newest."""
    whole, lost = _past_the_end(catalog, file, size)
    gone = {logged.id for logged in lost}
    for logged in lost:
        if logged.capture.role == Role.ROBOTS:
            catalog.robots.drop(logged.capture.url)
    entries = [entry for entry in _entries_of(catalog, lost) if _drop_from_history(catalog, entry, gone)]
    catalog.captures.delete(gone)
    catalog.log.mark_rewritten()
    catalog.warcs.extend([Extent(file.name, whole, is_full=True)])  # A backup put back would wipe out what we added.
    return entries


def _drop_from_history(catalog: Catalog, entry: Entry, gone: set[int]) -> bool:
    """Close the gaps, and add to `gone` the 304s that relied on them. True if the newest capture was among them."""
    head = entry.capture or 0
    history = catalog.captures.histories([head]).get(head, [])
    gone.update([each.id for each in history if each.capture.stands_for in gone])
    kept = [each for each in history if each.id not in gone]
    if len(kept) < len(history):
        for later, earlier in itertools.zip_longest(kept, kept[1:]):
            catalog.captures.set_previous(later.id, earlier.id if earlier else None)
    if head not in gone:
        return False
    entry.capture = kept[0].id if kept else None
    entry.status = kept[0].capture.status if kept else None
    catalog.urls.put(entry)
    return True
