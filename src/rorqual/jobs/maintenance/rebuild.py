"""Making a catalog anew from the collection's own files, which are read where they are and never changed."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from rorqual.engine.lockouts import Lockouts
from rorqual.engine.supervisor.recovery import clock_jumps
from rorqual.jobs.importing.archives import Imported, Importer
from rorqual.jobs.importing.notes import Note, Removals, notes_in
from rorqual.jobs.importing.replay import Replay
from rorqual.jobs.importing.sources import SourceFile
from rorqual.jobs.maintenance.log_order import LogOrder
from rorqual.model.errors import UsageError
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import RunKind
from rorqual.model.wants import Want
from rorqual.read.archives import ArchiveRecord, read_archive
from rorqual.store import dashboard_file, settings_file
from rorqual.store.archive.files import Files
from rorqual.store.archive.records import NoteKind
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.imports import Imports
from rorqual.store.catalog.queries.maintenance import last_capture_times, later_visits
from rorqual.store.catalog.wants import WantRow, WantState
from rorqual.store.catalog.warcs import OWN_NAME, in_log_order, number_of
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import DamagedCatalog, Folder, storage_errors
from rorqual.store.storage import Location, Storage, files_at
from rorqual.store.unfinished import REBUILD, Unfinished


def rebuild(importer: Importer) -> Imported:
    """The folder and the catalog are marked until the end, so that nothing else uses half a catalog."""
    location = importer.destination.location
    folder = Folder(location.directory)
    if not location.archive and not folder.has_own_warcs():
        raise UsageError(f"There are no files in {folder.archive} to rebuild from; name the collection with -d.")
    unfinished = Unfinished(REBUILD, _rebuild_command(location))
    earlier = Unfinished.in_folder(folder)
    if earlier and earlier.job != REBUILD:
        raise earlier.error(folder.name)
    if not location.catalog:
        _set_aside_if_damaged(folder)
    with storage_errors(folder):
        if earlier is None:
            _check_needs_rebuild(location)
            unfinished.mark_folder(folder)
        with Storage(location, create=True, finishes=REBUILD) as storage, storage.writing() as lock:
            unfinished.mark_catalog(storage.catalog)
            sources = _own_files(storage.files)
            notes = _begin(storage, sources)
            importer.destination.save_location(storage)
            settings = settings_file.settings(folder.settings)
            forgettings = [note for note in notes if note.kind == NoteKind.FORGET]
            removals = Removals(storage.catalog.tombstones.names(), forgettings)
            result = importer.read(storage, lock, settings, 1, sources, removals)
            _finish(storage, settings, notes)
            unfinished.clear_catalog(storage.catalog)
            unfinished.clear_folder(folder)
    return result


def _rebuild_command(location: Location) -> str:
    location = location.without_passwords()
    words = ["rorqual", "import", "--rebuild", "-d", str(Folder(location.directory).path)]
    words += ["--catalog", location.catalog] if location.catalog else []
    words += ["--archive", location.archive] if location.archive else []
    return shlex.join(words)


def _check_needs_rebuild(location: Location) -> None:
    """Before anything is marked, so that a refusal leaves the collection as it was."""
    folder = Folder(location.directory)
    if location.catalog or folder.catalog.exists():
        with suppress(NoCollection), Storage(location, finishes=REBUILD) as storage:
            if storage.catalog.warcs.newest(1) and not Unfinished.in_catalog(storage.catalog):
                raise UsageError(
                    f"{storage.name} has a sound catalog, which knows more than a rebuilt one would; "
                    "to rebuild it all the same, move it away first."
                )
    _own_files(files_at(location.archive, folder))  # Raises if there are none.


def _set_aside_if_damaged(folder: Folder) -> None:
    with folder.writing():
        try:
            if folder.catalog.exists():
                with Catalog.open(folder.catalog) as catalog:
                    if catalog.database.damage():
                        raise DamagedCatalog
        except DamagedCatalog:
            with storage_errors(folder):
                folder.catalog.replace(f"{folder.catalog}.damaged")
        if not folder.catalog.exists():  # Or SQLite would apply the old catalog's last commits to the new one.
            for path in folder.path.glob(f"{folder.catalog.name}-*"):
                path.replace(str(path).replace(".sqlite-", ".sqlite.damaged-"))


def _own_files(files: Files) -> list[SourceFile]:
    sizes = files.sizes()
    names = in_log_order(name for name, size in sizes.items() if size and OWN_NAME.fullmatch(name))
    if not names:
        raise UsageError(f"The archive {files.name} has no files to rebuild a catalog from.")
    return [SourceFile(name, sizes[name], is_own=True) for name in names]


def _begin(storage: Storage, sources: Sequence[SourceFile]) -> list[Note]:
    """Tombstones come first, so that no forgotten page is ever in the catalog."""
    catalog = storage.catalog
    notes = list(_notes(storage, sources))
    with catalog.transaction():
        for source in sources:
            catalog.warcs.adopt(source.path, source.size, is_final=storage.files.path is not None)
        for note in notes:
            if note.kind == NoteKind.FORGET:
                catalog.tombstones.add(note.name, note.time)
            elif note.kind == NoteKind.UNFORGET:
                catalog.tombstones.remove(note.name)
    storage.index_folder.drop_all()
    return notes


def _finish(storage: Storage, settings: Settings, notes: Sequence[Note]) -> None:
    catalog = storage.catalog
    set_back = [number_of(note.file) for note in notes if note.kind == NoteKind.CLOCK_SET_BACK]
    LogOrder(catalog, set_back).restore()
    lockouts = Lockouts(storage)
    # A crawl tells them by the answer before, which is known only now.
    for run, visits in groupby(later_visits(catalog), key=lambda logged: logged.run):
        lockouts.mark(run, visits)
    Replay(storage, settings).run()
    for url in dashboard_file.load(storage.folder).removed_seeds:  # Only now are their redirects and depths known.
        catalog.seeds.remove(url)
    with catalog.transaction():
        runs = catalog.runs.all()
        ends = last_capture_times(catalog)
        for run in runs:
            if run.kind == RunKind.IMPORT or run is not runs[-1] or not catalog.hosts.has_work(urgent_only=False):
                catalog.runs.mark(run.id, "finished", max(run.started, ends.get(run.id) or time.time()))
        # Revisits that still wait have damaged originals. They must not wait on, as a purge may move their records.
        imports = Imports(catalog.database)
        imports.stop_waiting([key for key, _, _ in imports.waiting()])
        clock_jumps.note_time(catalog)
        # Who wanted these is lost, but they must not go to `on_page` unasked.
        for batch in catalog.urls.asked_for():
            catalog.wants.add([WantRow(Want.of(entry.url), WantState.DROPPED, None, 0) for _, entry in batch])


def _notes(storage: Storage, sources: Sequence[SourceFile]) -> Iterator[Note]:
    """Those that matter here have files of their own, so only the start of each file is read."""
    for source in sources:
        with source.open(storage) as file:
            for record in read_archive(file, str(storage.folder.scratch)):
                if isinstance(record, ArchiveRecord):
                    if record.fields.get("warc-type") not in ("warcinfo", "metadata"):
                        break
                    yield from notes_in(record, source.path)
