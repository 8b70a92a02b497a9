"""What a collection notes in its own archive beside captures: seeds and tombstones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rorqual.engine.supervisor.recovery.notes import ALL_SEALED
from rorqual.jobs.importing.visits import time_in
from rorqual.policy.scope import Forgotten
from rorqual.read.archives import ArchiveRecord
from rorqual.store.archive.records import NoteKind
from rorqual.store.catalog.warcs import number_of


class Note(NamedTuple):
    time: float
    file: str
    kind: NoteKind
    name: str
    follows_all_files: bool  # Otherwise a crawl may have gone on in an earlier file.


def notes_in(record: ArchiveRecord, file: str) -> list[Note]:
    if record.fields.get("warc-type") != "metadata":
        return []
    time = time_in(record.fields.get("warc-date", "")) or 0.0
    lines = b"".join(record.block).decode(errors="replace").split("\r\n")
    fields = [line.partition(": ")[::2] for line in lines if ": " in line]
    kinds = set(NoteKind)
    return [Note(time, file, NoteKind(kind), name, ALL_SEALED in fields) for kind, name in fields if kind in kinds]


class Removals:
    """What is forgotten now, and what was forgotten once: letting a URL in again brings back no capture."""

    def __init__(self, names: Iterable[str], earlier: Sequence[Note] = ()) -> None:
        self.forgotten = Forgotten(names)
        self._earlier = [(note, Forgotten([note.name])) for note in earlier]
        self._ever = Forgotten(note.name for note in earlier)

    def cover(self, url: str, time: float, file: str) -> bool:
        if url in self.forgotten:
            return True
        return url in self._ever and any(
            url in names and number_of(file) < number_of(note.file) and (note.follows_all_files or time <= note.time)
            for note, names in self._earlier
        )
