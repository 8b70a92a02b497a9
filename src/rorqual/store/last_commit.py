"""How far the log has come, noted outside the catalog. A catalog that has come less far is an older backup.

Recovery must know: what follows an open file's committed length is then no crash's leftover, but later work.
"""

from contextlib import suppress

from rorqual.store import privacy
from rorqual.store.catalog import Catalog
from rorqual.store.folder import Folder

_FILE = ".last-commit"


def is_ahead_of(folder: Folder, catalog: Catalog) -> bool:
    return _noted(folder, catalog) > catalog.captures.last_id()


def advance(folder: Folder, catalog: Catalog) -> None:
    if (last := catalog.captures.last_id()) > _noted(folder, catalog):
        with suppress(OSError), open(folder.path / _FILE, "w", opener=privacy.opener) as file:  # The disk may be full.
            file.write(f"{catalog.facts.get('id')} {last}\n")


def clear(folder: Folder) -> None:
    (folder.path / _FILE).unlink(missing_ok=True)


def _noted(folder: Folder, catalog: Catalog) -> int:
    """0 if the note is missing, torn, or of another log."""
    with suppress(OSError, ValueError):
        log, last = (folder.path / _FILE).read_text().split()
        return int(last) if log == catalog.facts.get("id") else 0
    return 0
