"""Notes in the archive for a later rebuild. Each has a file of its own, whose number is its place in the log."""

import time
from collections.abc import Iterable

from rorqual.model.settings import Settings
from rorqual.store.archive import records
from rorqual.store.archive.records import NoteKind
from rorqual.store.archive.writer import Extent, WarcWriter, describe
from rorqual.store.storage import Storage

ALL_SEALED = NoteKind.EARLIER_FILES, "sealed"  # No capture after the note is in a file with a lower number.


def write_note(storage: Storage, fields: Iterable[tuple[NoteKind, str]]) -> list[Extent]:
    """All files must be sealed. The note counts once the caller commits its extents."""
    writer = WarcWriter(storage.files, storage.catalog.warcs.register, Settings().warc_size, describe(Settings()))
    writer.append(records.metadata(time.time(), [*fields, ALL_SEALED]))
    return writer.finish()
