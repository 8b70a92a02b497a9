"""Making a catalog anew from the collection's own files, which are read where they are and never changed."""

import time
from collections.abc import Iterator, Sequence

from rorqual.engine.importing.notes import Note, Removals, notes_in
from rorqual.engine.importing.replay import Replay
from rorqual.engine.importing.sources import SourceFile
from rorqual.model.errors import UsageError
from rorqual.model.settings import Settings
from rorqual.read.archives import ArchiveRecord, read_archive
from rorqual.store.catalog.imports import Imports
from rorqual.store.catalog.warcs import OWN_NAME
from rorqual.store.storage import REBUILDING, Storage


def begin(storage: Storage) -> tuple[list[SourceFile], Removals]:
    """Tombstones come first, so that no forgotten page is visible even for a moment."""
    catalog = storage.catalog
    if catalog.warcs.newest(1) and not catalog.facts.get(REBUILDING):
        raise UsageError(
            f"{storage.name} has a sound catalog, which knows more than a rebuilt one would; "
            "to rebuild it all the same, move it away first."
        )
    sizes = sorted(storage.files.sizes().items())
    sources = [SourceFile(name, size, is_own=True) for name, size in sizes if size and OWN_NAME.fullmatch(name)]
    if not sources:
        raise UsageError(f"The archive {storage.files.name} has no files to rebuild a catalog from.")
    notes = sorted(_tombstones(storage, sources))
    with catalog.transaction():
        catalog.facts.set(REBUILDING, True)
        for source in sources:
            catalog.warcs.adopt(source.path, source.size, is_final=storage.files.path is not None)
        for note in notes:
            if note.kind == "forget":
                catalog.tombstones.add(note.name, note.time)
            else:
                catalog.tombstones.remove(note.name)
    storage.index_folder.drop_all()
    return sources, Removals(catalog.tombstones.names(), [note for note in notes if note.kind == "forget"])


def finish(storage: Storage, settings: Settings) -> None:
    catalog = storage.catalog
    Replay(storage, settings).run()
    with catalog.transaction():
        runs, ends = catalog.runs.all(), catalog.captures.last_times()
        for run in runs:
            if run.kind == "import" or run is not runs[-1] or not catalog.hosts.has_work(urgent_only=False):
                catalog.runs.mark(run.id, "finished", max(run.started, ends.get(run.id) or time.time()))
        imports = Imports(catalog.database)  # Those whose originals are damaged. A purge may move their records.
        imports.stop_waiting([key for key, _, _ in imports.waiting()])
        catalog.facts.set(REBUILDING, False)


def _tombstones(storage: Storage, sources: Sequence[SourceFile]) -> Iterator[Note]:
    """`forget` gives them a file of their own, so only the start of each file is read."""
    for source in sources:
        with source.open(storage) as file:
            for record in read_archive(file, str(storage.folder.scratch)):
                if isinstance(record, ArchiveRecord):
                    if record.fields.get("warc-type") not in ("warcinfo", "metadata"):
                        break
                    yield from (note for note in notes_in(record, source.path) if note.kind in ("forget", "unforget"))
