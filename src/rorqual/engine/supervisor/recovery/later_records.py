"""What an unsealed file holds past its committed length.

After a crash that is a few seconds' work, which is cut off and fetched again. In two cases it may be far more, and
stays: if the catalog is a backup that is older than the file, and if the catalog was rebuilt while the file was still
being copied back.
"""

import logging
from collections.abc import Mapping

from rorqual.store import last_commit
from rorqual.store.archive.writer import Extent
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.warcs import WarcState
from rorqual.store.storage import Storage

_TORN = "torn "  # A fact for each file that a rebuild found to end inside a record: its size then.

log = logging.getLogger("rorqual")


def note_torn(catalog: Catalog, name: str, whole: int, size: int) -> None:
    """For a rebuild. The next writer cuts the file back to its `whole` records, unless it has grown by then."""
    with catalog.transaction():
        catalog.warcs.extend([Extent(name, whole, is_full=True)])
        catalog.facts.set(_TORN + name, size)


def keep_later_records(storage: Storage, sizes: Mapping[str, int]) -> None:
    """For a new writer, before the unsealed files are cut back."""
    catalog = storage.catalog
    for file in catalog.warcs.unsealed():
        if torn_size := catalog.facts.get(_TORN + file.name):
            with catalog.transaction():
                catalog.facts.set(_TORN + file.name, None)
                if sizes.get(file.name, 0) > torn_size:
                    catalog.warcs.seal(file.name)  # A sealed file is never cut.
    if extents := extents_to_keep(storage, sizes):
        catalog.warcs.extend(extents)
        log.warning(
            "%s has records that the catalog lacks, which stay; if that is from a backup, "
            "move it away and run `rorqual import --rebuild` to take them in.",
            extents[0].name,
        )


def extents_to_keep(storage: Storage, sizes: Mapping[str, int]) -> list[Extent]:
    """If the catalog may be a backup: each file that is longer than it knows, up to its last whole record."""
    if not _may_be_backup(storage):
        return []
    extents = []
    for file in storage.catalog.warcs.unsealed():
        if file.state != WarcState.DOOMED and sizes.get(file.name, 0) > file.length:
            end = _end_of_whole_records(storage, file.name, file.length, sizes[file.name])
            if end > file.length:
                extents.append(Extent(file.name, end, is_full=True))
    return extents


def _may_be_backup(storage: Storage) -> bool:
    noted = last_commit.noted(storage.folder, storage.catalog)
    if noted is None:
        return not storage.catalog.server  # On a cluster, most machines never had a note.
    return noted > storage.catalog.captures.last_id()


def _end_of_whole_records(storage: Storage, name: str, start: int, size: int) -> int:
    from rorqual.engine.supervisor.recovery.loose_records import records_between  # noqa: PLC0415

    with storage.files.open(name) as content:
        records = records_between(content, start, size, None)
        return max((record.end for record in records if not record.is_damaged), default=start)
