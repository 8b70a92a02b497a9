"""What a collection notes in its own archive beside captures: seeds and tombstones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rorqual.engine.importing.visits import time_in
from rorqual.policy.scope import Forgotten
from rorqual.read.archives import ArchiveRecord


class Note(NamedTuple):
    time: float
    file: str
    kind: str  # seed, forget or unforget
    name: str


def notes_in(record: ArchiveRecord, file: str) -> list[Note]:
    if record.fields.get("warc-type") != "metadata":
        return []
    time = time_in(record.fields.get("warc-date", "")) or 0.0
    lines = b"".join(record.block).decode(errors="replace").split("\r\n")
    return [Note(time, file, *line.split(": ", 1)) for line in lines if ": " in line]


class Removals:
    """What is forgotten now, and what was forgotten once: letting a URL in again brings back no capture."""

    def __init__(self, names: Iterable[str], earlier: Sequence[Note] = ()) -> None:
        self.forgotten = Forgotten(names)
        self._earlier = [(note, Forgotten([note.name])) for note in earlier]
        self._ever = Forgotten(note.name for note in earlier)

    def cover(self, url: str, time: float, file: str) -> bool:
        if url in self.forgotten:
            return True
        # Files are named in the order they were begun, which tells an old capture from one imported since.
        return url in self._ever and any(
            url in names and time <= note.time and file < note.file for note, names in self._earlier
        )
