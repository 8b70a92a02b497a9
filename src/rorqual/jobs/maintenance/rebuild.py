"""Making a catalog anew from the collection's own files, which are read where they are and never changed."""

import time
from collections.abc import Iterator, Sequence

from rorqual.engine.supervisor.recovery import clock_jumps
from rorqual.jobs.importing.notes import Note, notes_in
from rorqual.jobs.importing.replay import Replay
from rorqual.jobs.importing.sources import SourceFile
from rorqual.jobs.maintenance.log_order import LogOrder
from rorqual.model.errors import UsageError
from rorqual.model.settings import Settings
from rorqual.read.archives import ArchiveRecord, read_archive
from rorqual.store.archive.files import Files
from rorqual.store.catalog.imports import Imports
from rorqual.store.catalog.queries.maintenance import last_capture_times
from rorqual.store.catalog.warcs import OWN_NAME, in_log_order, number_of
from rorqual.store.storage import Storage


def own_files(files: Files) -> list[SourceFile]:
    sizes = files.sizes()
    names = in_log_order(name for name, size in sizes.items() if size and OWN_NAME.fullmatch(name))
    if not names:
        raise UsageError(f"The archive {files.name} has no files to rebuild a catalog from.")
    return [SourceFile(name, sizes[name], is_own=True) for name in names]


def begin(storage: Storage, sources: Sequence[SourceFile]) -> list[Note]:
    """Tombstones come first, so that no forgotten page is ever in the catalog."""
    catalog = storage.catalog
    notes = list(_notes(storage, sources))
    with catalog.transaction():
        for source in sources:
            catalog.warcs.adopt(source.path, source.size, is_final=storage.files.path is not None)
        for note in notes:
            if note.kind == "forget":
                catalog.tombstones.add(note.name, note.time)
            elif note.kind == "unforget":
                catalog.tombstones.remove(note.name)
    storage.index_folder.drop_all()
    return notes


def finish(storage: Storage, settings: Settings, notes: Sequence[Note]) -> None:
    catalog = storage.catalog
    LogOrder(catalog, [number_of(note.file) for note in notes if note.kind == clock_jumps.SET_BACK]).restore()
    Replay(storage, settings).run()
    with catalog.transaction():
        runs = catalog.runs.all()
        ends = last_capture_times(catalog)
        for run in runs:
            if run.kind == "import" or run is not runs[-1] or not catalog.hosts.has_work(urgent_only=False):
                catalog.runs.mark(run.id, "finished", max(run.started, ends.get(run.id) or time.time()))
        imports = Imports(catalog.database)  # Those whose originals are damaged. A purge may move their records.
        imports.stop_waiting([key for key, _, _ in imports.waiting()])
        clock_jumps.note_time(catalog)


def _notes(storage: Storage, sources: Sequence[SourceFile]) -> Iterator[Note]:
    """Those that matter here have files of their own, so only the start of each file is read."""
    for source in sources:
        with source.open(storage) as file:
            for record in read_archive(file, str(storage.folder.scratch)):
                if isinstance(record, ArchiveRecord):
                    if record.fields.get("warc-type") not in ("warcinfo", "metadata"):
                        break
                    yield from notes_in(record, source.path)
