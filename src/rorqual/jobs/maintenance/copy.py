"""Copying a collection to other places: from embedded to cluster, back, or from one cluster to another.

The source is only read. The files go first, and those that have arrived are not sent again. The catalog follows in
one transaction, and what a crash had left to do is done in the copy.
"""

import io
import logging
import os
import shlex
import shutil
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from rorqual.engine.supervisor.recovery import short_files
from rorqual.engine.supervisor.recovery.later_records import extents_to_keep
from rorqual.model import places
from rorqual.model.errors import BusyError, StorageError, UsageError
from rorqual.model.text import plural
from rorqual.store import logins, privacy, settings_file
from rorqual.store.archive.files import FolderFiles
from rorqual.store.archive.writer import Extent
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.maintenance import capture_total, copy_tables, url_total
from rorqual.store.catalog.warcs import OWN_NAME, WarcState
from rorqual.store.catalog.workers import WorkerState
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import Folder
from rorqual.store.output.own_files import refuse_own
from rorqual.store.storage import Location, Storage
from rorqual.store.unfinished import COPY, Unfinished

log = logging.getLogger("rorqual")


class Copied(NamedTuple):
    urls: int
    captures: int
    files: int
    bytes: int


def copy(source: Storage, to: Location) -> Copied:
    unfinished = Unfinished(COPY, _command(source, to))
    _check_source(source)
    _check_target(source, to, unfinished)
    if privacy.is_private(source.folder.path) or logins.is_logged_in(source.folder, source.catalog):
        _make_private(to)
    unfinished.mark_folder(Folder(to.directory))
    with Storage(to, create=True, finishes=COPY) as target, target.writing():
        mark = _mark_of(target)
        if target.catalog.runs.last() is None:  # Or it was cut off after its last commit.
            unfinished.mark_catalog(target.catalog)
            target.prepare_archive()
            _claim_place(source, target, mark)
            _copy_settings(source, target)
            _copy_files(source, target)  # Most of the work, during which no writer has to wait for us.
            with source.catalog.database.snapshot():
                extents = _copy_files(source, target)
                _copy_catalog(source, target, extents, unfinished)
        target.files.delete(mark)
        unfinished.clear_folder(target.folder)
        urls = url_total(target.catalog)
        captures = capture_total(target.catalog)
        files = target.catalog.warcs.all()
    return Copied(urls, captures, len(files), sum(file.length for file in files))


def _command(source: Storage, to: Location) -> str:
    to = to.without_passwords()
    words = ["rorqual", "copy", str(Folder(to.directory).path.resolve())]
    words += ["--catalog", source.name] if source.catalog.server else ["-d", str(source.folder.path.resolve())]
    words += ["--to-catalog", to.catalog] if to.catalog else []
    words += ["--to-archive", to.archive] if to.archive else []
    return shlex.join(words)


def _check_source(source: Storage) -> None:
    catalog = source.catalog
    now = catalog.database.now()
    workers = catalog.workers.all() if catalog.server else []
    has_workers = any(worker.state == WorkerState.WORKING and worker.expires > now for worker in workers)
    if has_workers or source.is_being_written():
        raise BusyError(f"{source.name} is busy: a crawl is running in it; wait for it or stop it.")
    sizes = source.files.sizes()
    for file in short_files.short_files(catalog, sizes):
        lack = short_files.describe(file, sizes)
        if lost := short_files.lost_pages(catalog, file, sizes.get(file.name, 0)):
            raise StorageError(
                f"{lack} in {source.files.name}, so a copy would lack {plural(len(lost), 'page')}; "
                "put it back, or fetch them again with `rorqual recrawl --all`."
            )
        log.warning("%s, so the copy lacks some older captures, as the original does.", lack)


def _check_target(source: Storage, to: Location, unfinished: Unfinished) -> None:
    """Before anything is written, so that a refusal leaves no mark on another collection."""
    folder = Folder(to.directory)
    refuse_own(folder.path, source.folder)
    catalog = to.without_passwords().catalog
    if catalog and catalog == source.location.without_passwords().catalog:
        raise UsageError("That catalog is the collection's own; copy to another database or ?schema=.")
    earlier = Unfinished.in_folder(folder)
    if earlier == unfinished:
        return
    saved = Location.of(folder).without_passwords()
    is_other = saved.catalog not in (None, catalog) or (catalog and folder.catalog.exists())
    if is_other or folder.path.resolve() == source.folder.path.resolve():
        raise UsageError(f"{folder.name} already holds a collection; copy to a new folder.")
    try:
        with Storage(to, finishes=COPY if earlier else None) as target:  # The command may have been corrected.
            if target.catalog.runs.last():
                raise UsageError(f"{target.name} already holds a collection; copy to an empty one.")
    except NoCollection:
        pass


def _make_private(to: Location) -> None:
    privacy.make_private(Folder(to.directory).path)
    if to.archive and not places.is_bucket(to.archive):
        privacy.make_private(Path(to.archive))


def _mark_of(target: Storage) -> str:
    """It tells the files of this copy, if it was interrupted, from those that another collection relies on."""
    owner = ascii((target.folder.path.resolve(), target.location.without_passwords().catalog))
    return f".copy-{zlib.crc32(owner.encode()):08x}"


def _claim_place(source: Storage, target: Storage, mark: str) -> None:
    at_target = target.files.sizes()
    if any(file.name in at_target for file in source.catalog.warcs.all()) and target.files.size(mark) is None:
        raise UsageError(f"{target.files.name} already holds these files for another collection; copy to a new place.")
    target.files.put(mark, io.BytesIO(b"A copy is under way.\n"))


def _copy_files(source: Storage, target: Storage) -> list[Extent]:
    """With what a restored catalog does not know, which a rebuild would need. Returns the files that this lengthens."""
    at_source = source.own_files()
    at_target = target.files.sizes()
    wanted = dict(at_source)
    extents = extents_to_keep(source, at_source)
    ends = {extent.name: extent.length for extent in extents}
    for file in source.catalog.warcs.unsealed():
        length = ends.get(file.name, file.length)
        wanted[file.name] = 0 if file.state == WarcState.DOOMED else min(at_source.get(file.name, 0), length)
        if not wanted[file.name]:
            del wanted[file.name]

    def send(name: str) -> None:
        target.files.delete(name)  # With the draft of an earlier try.
        with source.files.open(name) as content:
            if wanted[name] == at_source[name]:
                target.files.put(name, content)
                return
            with tempfile.TemporaryFile(dir=target.folder.scratch) as committed:
                shutil.copyfileobj(content, committed)
                committed.truncate(wanted[name])
                committed.seek(0)
                target.files.put(name, committed)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(send, [name for name, size in wanted.items() if at_target.get(name) != size]))
    if target.location.archive is None:  # The source may have been purged since an earlier try.
        for name in filter(OWN_NAME.fullmatch, at_target.keys() - wanted.keys()):
            target.files.delete(name)
    return extents


def _copy_settings(source: Storage, target: Storage) -> None:
    old = source.folder.settings
    new = target.folder.settings
    if logins.is_logged_in(source.folder, source.catalog) and not target.catalog.server:
        if source.folder.cookies.exists():
            _copy_file(source.folder.cookies, target)
        logins.adopt_cookies(source.catalog, target.folder)
    if old.exists():
        _copy_file(old, target)
    changes: dict[str, object] = {"catalog": target.location.catalog, "archive": target.location.archive}
    if not target.catalog.server and settings_file.load(old)[0].get("workers") == 0:
        changes["workers"] = None
    settings_file.save(new, changes, {})


def _copy_file(path: Path, target: Storage) -> None:
    with path.open("rb") as content:
        FolderFiles(target.folder.path).put(path.name, content)


def _copy_catalog(source: Storage, target: Storage, extents: list[Extent], unfinished: Unfinished) -> None:
    old = source.catalog
    new = target.catalog
    is_logged_in = logins.is_logged_in(source.folder, old)
    with new.transaction():
        copy_tables(old, new, logins.without_cookies if is_logged_in else None)
        if is_logged_in:
            new.facts.set(logins.LOGGED_IN, True)
        new.warcs.extend(extents)
        _recover(new)
        new.facts.set("id", os.urandom(6).hex())
        new.facts.set("archive", {})
        unfinished.clear_catalog(new)
        target.publish()


def _recover(catalog: Catalog) -> None:
    for worker in catalog.workers.living():
        catalog.workers.retire(worker)
        catalog.hosts.orphan(worker, catalog.database.now())
    if call := catalog.calls.last():
        catalog.calls.close(call.id, "interrupted")
    for file in catalog.warcs.unsealed():
        if file.state == WarcState.DOOMED or not file.length:
            catalog.retire_file(file)
        else:
            catalog.warcs.seal(file.name)
