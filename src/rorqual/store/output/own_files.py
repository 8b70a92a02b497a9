"""Which files belong to a collection, so that no output lands on them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rorqual.model import places
from rorqual.model.errors import UsageError
from rorqual.store import layout, settings_file
from rorqual.store.archive.reader import DamagedRecord, Record
from rorqual.store.folder import Folder

_SIGNS = ("rorqual.toml", "catalog.sqlite", ".writer.lock", ".unfinished")
_WARC = re.compile(r"rorqual-\d{14}-\d{5,}-[0-9a-f]{6}\.warc\.gz", re.IGNORECASE)
_SQLITE_MAGIC = (b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")  # A database, and its -wal.


def refuse_own(path: Path, source: Folder | None = None) -> None:
    """Any collection is known by its looks. Of `source`, the one being read, the settings are heeded too."""
    if is_own(path) or (source and _belongs_to(source, path)):
        raise UsageError(f"Cannot write {path}: that is where a collection keeps its own files; name another place.")


def is_own(path: Path) -> bool:
    real = _real(path)
    as_typed = Path(os.path.normpath(path.absolute()))  # A collection's archive/ may itself be a link.
    return _is_in_collection(real) or _is_in_collection(as_typed) or _is_in_archive(real) or _is_second_name(real)


def _is_in_collection(path: Path) -> bool:
    return any(_has_own_name(step) and _is_collection(step.parent) for step in (path, *path.parents))


def _has_own_name(path: Path) -> bool:
    return layout.is_among(path.name, layout.OWN)


def _is_collection(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in _SIGNS) or Folder(folder).has_own_warcs()


def _is_in_archive(path: Path) -> bool:
    """An archive that is apart from its collection is a folder with nothing in it but our WARC files."""
    if _WARC.fullmatch(path.name):
        return True
    has_warcs = False
    with suppress(OSError), os.scandir(next(filter(Path.is_dir, (path, *path.parents)))) as entries:
        for entry in entries:
            if _WARC.fullmatch(entry.name):
                has_warcs = True
            elif not entry.name.startswith("."):
                return False
    return has_warcs


def _is_second_name(path: Path) -> bool:
    """A hard link does not tell where the file's other names are, so it is judged by how it starts."""
    if not _is_hard_link(path):
        return False
    with suppress(OSError, DamagedRecord), path.open("rb") as file:
        if file.read(64).startswith((*_SQLITE_MAGIC, b"# The settings of this collection.")):
            return True
        file.seek(0)
        return bool(_WARC.fullmatch(Record(file, path.name).fields.get("WARC-Filename", "")))
    return False


def _belongs_to(source: Folder, path: Path) -> bool:
    real = _real(path)
    own = list(map(_real, _places_of(source)))
    if any(map(real.is_relative_to, own)):
        return True
    if not _is_hard_link(real):
        return False
    files = (file for place in own for file in (place, *place.rglob("*")))
    return any(file.exists() and file.samefile(real) for file in files)


def _places_of(source: Folder) -> Iterator[Path]:
    yield from (source.settings, source.catalog, source.archive, source.indexes)  # A crawl may be about to make them.
    yield from (path for path in source.path.glob("*") if _has_own_name(path))
    archive = settings_file.places(source.settings).get("archive")
    # With `--archive .` the folder is not the archive's alone.
    if archive and not places.is_bucket(archive) and not _real(source.path).is_relative_to(_real(Path(archive))):
        yield Path(archive)


def _is_hard_link(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and path.stat().st_nlink > 1
    return False


def _real(path: Path) -> Path:
    """`Path.resolve` would raise on a loop of links."""
    return Path(os.path.realpath(path))
