"""How far the log has ever come, noted outside the catalog. A catalog that has come less far is an older backup."""

import os
from contextlib import suppress

from rorqual.store import privacy
from rorqual.store.catalog import Catalog
from rorqual.store.folder import Folder

_FILE = ".last-commit"


def noted(folder: Folder, catalog: Catalog) -> int | None:
    """None if the note is missing, or of another log."""
    with suppress(OSError, ValueError):
        log, last = (folder.path / _FILE).read_text().split()
        return int(last) if log == catalog.facts.get("id") else None
    return None


def advance(folder: Folder, catalog: Catalog) -> None:
    last = catalog.captures.last_id()
    known = noted(folder, catalog)
    if known is None or known < last:
        # In place and at one length, so that a kill leaves the old note or the new. The disk may be full.
        with suppress(OSError), os.fdopen(privacy.opener(folder.path / _FILE, os.O_CREAT | os.O_WRONLY), "w") as file:
            file.write(f"{catalog.facts.get('id')!s:12} {last:20}\n")
