"""`import_archives` and `rebuild_catalog`."""

import os
from collections.abc import Iterable

from rorqual.jobs.destination import Destination, Pathlike
from rorqual.jobs.importing.archives import Imported, Importer, OnProgress, archives_in
from rorqual.jobs.maintenance.rebuild import rebuild
from rorqual.store.folder import DEFAULT


def import_archives(
    paths: Pathlike | Iterable[Pathlike],
    directory: Pathlike = DEFAULT,
    *,
    workers: int | None = None,
    catalog: str | None = None,
    archive: Pathlike | None = None,
    on_progress: OnProgress | None = None,
) -> Imported:
    """Add WARC, ARC and WACZ files, or folders of them, to a collection, which is made if there is none.

    `on_progress` is told the number of captures added so far.
    """
    sources = archives_in([paths] if isinstance(paths, str | os.PathLike) else paths)
    return Importer(Destination(directory, catalog, archive), workers, on_progress).add(sources)


def rebuild_catalog(
    directory: Pathlike = DEFAULT,
    *,
    workers: int | None = None,
    catalog: str | None = None,
    archive: Pathlike | None = None,
    on_progress: OnProgress | None = None,
) -> Imported:
    """Make a lost or damaged catalog anew from the collection's archive. A damaged one is kept beside it."""
    return rebuild(Importer(Destination(directory, catalog, archive), workers, on_progress))
