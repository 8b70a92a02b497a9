"""Copying a collection to other places: from embedded to cluster, back, or from one cluster to another.

The files go first, and those that have arrived are not sent again. The catalog follows in one transaction.
"""

import io
import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from rorqual.engine import recovery
from rorqual.model.errors import StorageError, UsageError
from rorqual.store import settings_file
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.database import scalar
from rorqual.store.storage import Location, Storage


class Copied(NamedTuple):
    urls: int
    captures: int
    files: int
    bytes: int


def copy(source: Storage, to: Location) -> Copied:
    with source.writing():
        recovery.after_crash(source)
        recovery.finish_files(source, seals_all=True)
        with _empty_storage(source, to) as target, target.writing():
            target.prepare_archive()
            if target.catalog.runs.last():
                raise UsageError(f"{target.name} already holds a collection; copy to an empty one.")
            mark = f".copy-{zlib.crc32(f'{target.folder.path} {target.name}'.encode()):08x}"
            files = _copy_files(source, target, mark)
            _copy_settings(source, target)
            with target.catalog.transaction():
                _copy_tables(source.catalog, target.catalog)
                target.catalog.facts.set("id", os.urandom(6).hex())
                target.catalog.facts.set("archive", {})
                target.publish()
            target.files.delete(mark)
            urls, captures = (
                scalar(target.catalog.database, f"SELECT COUNT(*) FROM {t}") for t in ("urls", "captures")
            )
    return Copied(urls, captures, len(files), sum(files))


def _empty_storage(source: Storage, to: Location) -> Storage:
    if to.catalog and to.without_passwords().catalog == source.location.without_passwords().catalog:
        raise UsageError("That catalog is the collection's own; copy to another database or ?schema=.")
    target = Storage(to, create=True)
    saved = Location.of(target.folder).without_passwords()
    is_other = saved.catalog not in (None, to.without_passwords().catalog) or (
        to.catalog and target.folder.catalog.exists()
    )
    if is_other or target.folder.path.resolve() == source.folder.path.resolve():
        target.close()
        raise UsageError(f"{target.folder.name} already holds a collection; copy to a new folder.")
    return target


def _copy_files(source: Storage, target: Storage, mark: str) -> list[int]:
    """The mark tells the files of this copy, if it was interrupted, from those that another collection relies on."""
    files, at_source, at_target = source.catalog.warcs.all(), source.files.sizes(), target.files.sizes()
    if any(file.name in at_target for file in files) and target.files.size(mark) is None:
        raise UsageError(f"{target.files.name} already holds these files for another collection; copy to a new place.")
    target.files.put(mark, io.BytesIO(b"A copy is under way.\n"))
    wanted = [file.name for file in files if at_target.get(file.name, -1) < file.length]
    if missing := [name for name in wanted if name not in at_source]:
        raise StorageError(f"{missing[0]} is missing from {source.files.name}; put it back first.")

    def send(name: str) -> None:
        with source.files.open(name) as content:
            target.files.put(name, content)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(send, wanted))
    return [file.length for file in files]


def _copy_settings(source: Storage, target: Storage) -> None:
    old, new = source.folder.settings, target.folder.settings
    if old.exists():
        new.write_bytes(old.read_bytes())
    changes: dict[str, object] = {"catalog": target.location.catalog, "archive": target.location.archive}
    if not target.catalog.server and settings_file.load(old)[0].get("workers") == 0:
        changes["workers"] = None
    settings_file.save(new, changes, {})


def _copy_tables(source: Catalog, target: Catalog) -> None:
    for table, columns in source.database.tables().items():
        target.database.query(f"DELETE FROM {table}")
        target.database.insert(table, columns, source.database.dump(table, columns))
    target.database.resume_ids(source.captures.last_id())
