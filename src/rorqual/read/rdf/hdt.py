"""HDT files in the usual layout: a four-section, front-coded dictionary and bitmap triples in SPO order.

No library for it installs without a compiler on every Python that we support.
"""

import mmap
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pyoxigraph import Quad

from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report
from rorqual.read.streams import Blocks, spooled

MAGIC = b"$HDT"

_CRC8 = 1
_CRC16 = 2
_CRC32 = 4


class _Cursor:
    def __init__(self, data: Any, position: int = 0) -> None:
        self.data = data
        self.position = position

    def skip(self, size: int) -> int:
        """Returns where the skipped bytes start."""
        start = self.position
        self.position += size
        if self.position > len(self.data):
            raise EOFError("the HDT file is cut short")
        return start

    def byte(self) -> int:
        return int(self.data[self.skip(1)])

    def number(self) -> int:
        """Seven bits a byte, lowest first; the high bit marks the last."""
        value = 0
        for shift in range(0, 70, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte & 0x80:
                return value
        raise EOFError("a number in the HDT file does not end")

    def text(self) -> bytes:
        end = self.data.find(b"\0", self.position)
        start = self.skip((end if end >= 0 else len(self.data)) + 1 - self.position)
        return bytes(self.data[start:end])

    def control(self, expected_format: bytes) -> bytes:
        """Pass a section's preamble, and return its properties."""
        start = self.skip(len(MAGIC) + 1)
        format = self.text()
        properties = self.text()
        if self.data[start : start + len(MAGIC)] != MAGIC or expected_format not in format:
            raise EOFError(f"an HDT layout that cannot be read: {format[:80]!r}")
        self.skip(_CRC16)
        return properties


class _Sequence:
    """Numbers of one width, packed. A bitmap is one of width 1."""

    def __init__(self, cursor: _Cursor, *, is_bitmap: bool = False) -> None:
        cursor.byte()
        self._width = 1 if is_bitmap else cursor.byte()
        self.size = cursor.number()
        cursor.skip(_CRC8)
        self._data = cursor.data
        self._start = cursor.skip((self._width * self.size + 7) // 8)
        cursor.skip(_CRC32)

    def __getitem__(self, index: int) -> int:
        if index >= self.size:
            raise EOFError("the HDT file points past its own end")
        byte, shift = divmod(index * self._width, 8)
        word = int.from_bytes(self._data[self._start + byte : self._start + byte + 9], "little")
        return word >> shift & (1 << self._width) - 1


class _Section:
    """Sorted strings in blocks; within a block each gives only what differs from the one before."""

    def __init__(self, cursor: _Cursor) -> None:
        cursor.byte()
        self.size = cursor.number()
        length = cursor.number()
        self._block_size = cursor.number()
        cursor.skip(_CRC8)
        self._offsets = _Sequence(cursor)
        self._data = cursor.data
        self._start = cursor.skip(length)
        cursor.skip(_CRC32)
        self._block = lru_cache(maxsize=4096)(self._read_block)

    def __getitem__(self, number: int) -> str:
        if not 0 < number <= self.size or not 0 < self._block_size <= 4096:
            raise EOFError("the HDT file names a term that it does not have")
        block, index = divmod(number - 1, self._block_size)
        return self._block(block)[index].decode(errors="replace")

    def _read_block(self, block: int) -> list[bytes]:
        cursor = _Cursor(self._data, self._start + self._offsets[block])
        strings = [cursor.text()]
        for _ in range(min(self._block_size, self.size - block * self._block_size) - 1):
            strings.append(strings[-1][: cursor.number()] + cursor.text())
        return strings


def hdt_quads(blocks: Blocks, base: str, report: Report) -> Iterator[Quad]:
    report.found("hdt")
    with spooled(blocks) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            for triple in _triples(_Cursor(data)):
                try:
                    yield Quad(*(_term(text, base) for text in triple))
                except (ValueError, TypeError) as error:
                    report.error(error)
        except EOFError as error:
            report.cut_short(error)


def _triples(cursor: _Cursor) -> Iterator[tuple[str, str, str]]:
    cursor.control(b"HDTv1")
    header = re.search(rb"length=(\d{1,18})", cursor.control(b""))
    cursor.skip(int(header[1]) if header else 0)
    cursor.control(b"dictionaryFour")
    shared, subjects, predicates, objects = (_Section(cursor) for _ in range(4))
    if b"order=1;" not in cursor.control(b"triplesBitmap"):
        raise EOFError("an HDT file whose triples are not in SPO order")
    ends_subject = _Sequence(cursor, is_bitmap=True)
    ends_pair = _Sequence(cursor, is_bitmap=True)
    predicate_ids = _Sequence(cursor)
    object_ids = _Sequence(cursor)

    def name(number: int, own: _Section) -> str:
        return shared[number] if number <= shared.size else own[number - shared.size]

    subject = 1
    pair = 0
    for index in range(object_ids.size):
        yield name(subject, subjects), predicates[predicate_ids[pair]], name(object_ids[index], objects)
        if ends_pair[index]:
            subject += ends_subject[pair]
            pair += 1


def _term(text: str, base: str) -> Any:
    if not text.startswith('"'):
        return terms.blank(text[2:]) if text.startswith("_:") else terms.iri(terms.join(base, text))
    value, _, suffix = text[1:].rpartition('"')
    if suffix.startswith("^^"):
        return terms.literal(value, datatype=terms.join(base, suffix[2:].strip("<>")))
    return terms.literal(value, suffix[1:])
