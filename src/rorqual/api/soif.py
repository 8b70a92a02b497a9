"""`import_soif`."""

from pathlib import Path

from rorqual.jobs.destination import Pathlike
from rorqual.jobs.federation.pulled import Pulled
from rorqual.jobs.federation.soif_import import merge_file
from rorqual.store.folder import DEFAULT


def import_soif(
    path: Pathlike, directory: Pathlike = DEFAULT, *, catalog: str | None = None, archive: Pathlike | None = None
) -> Pulled:
    """Add a SOIF file, plain or gzipped, to a collection, which is made if there is none."""
    return merge_file(Path(path), directory, catalog, archive)
