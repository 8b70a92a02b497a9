"""What an open file holds past its committed length.

After a crash that is a few seconds' work, which is cut off and fetched again. But if the catalog is a backup, it may
be all that a later crawl stored. So it is cut only where the catalog is known to be the latest.
"""

from collections.abc import Mapping

from rorqual.store import last_commit
from rorqual.store.archive.writer import Extent
from rorqual.store.storage import Storage


def extents_to_keep(storage: Storage, sizes: Mapping[str, int]) -> list[Extent]:
    """Each such file, up to the end of its last whole record."""
    catalog = storage.catalog
    noted = last_commit.noted(storage.folder, catalog)
    # On a cluster, most machines never had a note.
    may_be_backup = not catalog.server if noted is None else noted > catalog.captures.last_id()
    extents = []
    for file in catalog.warcs.unsealed() if may_be_backup else ():
        if file.state != "doomed" and sizes.get(file.name, 0) > file.length:
            from rorqual.engine.supervisor.recovery.loose_records import (
                records_between,  # Late, as warcio slows the start of every crawl.
            )

            with storage.files.open(file.name) as content:
                later = records_between(content, file.length, sizes[file.name], None)
                end = max((record.end for record in later if not record.is_damaged), default=file.length)
            extents += [Extent(file.name, end, is_full=True)] if end > file.length else []
    return extents
