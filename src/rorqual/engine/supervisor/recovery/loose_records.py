"""What stands in a WARC file between its captures: notes, and records that the catalog does not name.

A restored backup leaves those, and so does a rebuild that passes over damage.
"""

import io
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING, NamedTuple

from rorqual.model.records import Capture
from rorqual.read.archives import Damage, read_archive

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class LooseRecord(NamedTuple):
    start: int
    end: int
    url: str | None = None
    is_damaged: bool = False


def loose_records(file: IO[bytes], size: int, captures: Iterable[Capture], scratch: str) -> Iterator[LooseRecord]:
    """All but `warcinfo`, which speaks only of the file."""
    spans = sorted((each.start or 0, (each.start or 0) + (each.length or 0)) for each in captures)
    start = 0
    for end, following in [*spans, (size, size)]:
        if start < min(end, size):
            yield from records_between(file, start, min(end, size), scratch)
        start = following


def records_between(file: IO[bytes], start: int, end: int, scratch: str | None) -> Iterator[LooseRecord]:
    for found in read_archive(io.BufferedReader(_Window(file, start, end)), scratch):
        if isinstance(found, Damage):
            yield LooseRecord(start + found.offset, start + found.offset, is_damaged=True)
        elif found.fields.get("warc-type") != "warcinfo":
            yield LooseRecord(start + found.start, start + found.end, found.fields.get("warc-target-uri"))


class _Window(io.RawIOBase):
    """A part of a file, as a file."""

    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file = file
        self._start = start
        self._size = end - start
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._size)[whence]
        return self._offset

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        self._file.seek(self._start + self._offset)
        data = self._file.read(max(0, min(len(view), self._size - self._offset)))
        view[: len(data)] = data
        self._offset += len(data)
        return len(data)
