"""The records of any tool's WARC or ARC file. After damage, reading goes on at the next record.

warcio parses the headers. The framing is done here, as its iterator ends at the first fault.
"""

import io
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from warcio.statusandheaders import StatusAndHeadersParser

from rorqual.model.http import BLOCK, END_OF_HEAD, Spool

CUT_SHORT = "the file ends inside a record"

_WRONG_LENGTH = "the record is not as long as its header says"
_MEMBER = b"\x1f\x8b\x08"
_WARC_LINE = rb"WARC/\d\.\d{1,2}[ \t]*\r?\n"
# URL, address, date and type; the five more fields of version 2; and the length.
_ARC_LINE = rb"([a-zA-Z][\w+.-]{0,20}:[^\n]{1,60000}?) (\S*) (\d{12,17}) (\S*)[^\n]{0,2000} (\d{1,15})\r?\n"
_START = re.compile(_WARC_LINE + b"|" + _ARC_LINE)
_NEXT_WARC = re.compile(_WARC_LINE + rb"(?=(?i:WARC-|Content-))")
_NEXT_ANY = re.compile(_NEXT_WARC.pattern + b"|^" + _ARC_LINE, re.MULTILINE)
_LOOK_AHEAD = 1 << 16
_HEADERS = StatusAndHeadersParser([], verify=False)


class ArchiveRecord(NamedTuple):
    """`start` and `end` are those of its gzip member. An ARC record is given a WARC record's fields."""

    fields: dict[str, str]  # By lower-case name.
    block: Spool
    start: int
    end: int
    has_checksum: bool


class Damage(NamedTuple):
    offset: int
    problem: str


class _BadGzip(Exception):
    pass


def read_archive(file: IO[bytes], scratch: str | None = None) -> Iterator[ArchiveRecord | Damage]:
    """Of a file that is plain, gzipped record by record, or gzipped in any other way."""
    start = file.read(_LOOK_AHEAD)
    file.seek(0)
    if start.startswith(_MEMBER) or (not _START.match(start) and _Members(file).find_record(0)):
        members = _Members(file)
        while members.has_more():
            offset = members.offset
            found = None
            try:
                for found in _records(_PeekableStream(members.until_next_record()), scratch):
                    if isinstance(found, Damage):
                        yield found._replace(offset=offset)
                    else:
                        yield found._replace(start=offset, end=members.offset, has_checksum=True)
            except _BadGzip as broken:
                goes_on = members.find_record(members.offset + 1)
                if not (goes_on and isinstance(found, Damage)):  # Otherwise it has just been reported.
                    yield Damage(offset, "the gzip data is damaged" if goes_on else str(broken))
                if not goes_on:
                    return
    else:
        file.seek(0)
        yield from _records(_PeekableStream(iter(lambda: file.read(_LOOK_AHEAD), b"")), scratch)


def holds_records(file: IO[bytes]) -> bool:
    """Whether this is an archive at all, however damaged."""
    return any(isinstance(found, ArchiveRecord) or found.problem == _WRONG_LENGTH for found in read_archive(file))


class _Members:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._unread = b""
        self.offset = 0  # Of the first member that has not been read whole.
        file.seek(0)

    def has_more(self) -> bool:
        if len(self._unread) < 4096:
            self._unread += self._file.read(_LOOK_AHEAD // 4)
        return bool(self._unread)

    def until_next_record(self) -> Iterator[bytes]:
        """The content of members, up to one that starts a record. So a wrong length cannot reach past that."""
        while True:
            yield from self._member()
            if not self.has_more() or _starts_record(self._unread) or not self._is_sound():
                return

    def _is_sound(self) -> bool:
        """Whether the next member is undamaged. If it is damaged, the record before it must still be read."""
        offset = self.offset
        unread = self._unread
        position = self._file.tell()
        try:
            deque(self._member(), 0)
        except _BadGzip:
            return False
        finally:
            self.offset = offset
            self._unread = unread
            self._file.seek(position)
        return True

    def _member(self) -> Iterator[bytes]:
        stream = zlib.decompressobj(31)
        length = 0
        while not stream.eof:
            data = self._unread or self._file.read(_LOOK_AHEAD // 4)
            try:
                output = stream.decompress(data, BLOCK)
            except zlib.error:
                raise _BadGzip("the gzip data is damaged, and nothing after that can be read") from None
            if not data and not output and not stream.eof:
                raise _BadGzip(CUT_SHORT)
            self._unread = stream.unused_data if stream.eof else stream.unconsumed_tail
            length += len(data) - len(self._unread)
            yield output
        self.offset += length

    def find_record(self, offset: int) -> bool:
        """Move to the next member that starts a record."""
        while True:
            self._file.seek(offset)
            data = self._file.read(2 * _LOOK_AHEAD)
            for match in re.finditer(_MEMBER, data[: _LOOK_AHEAD + 2]):
                if _starts_record(data[match.start() : match.start() + 4096]):
                    self.offset = offset + match.start()
                    self._unread = data[match.start() :]
                    return True
            if len(data) <= _LOOK_AHEAD:
                return False
            offset += _LOOK_AHEAD


def _beginning(member: bytes, size: int = 16) -> bytes:
    try:
        return zlib.decompressobj(31).decompress(member[:4096], size)
    except zlib.error:
        return b""


def _starts_record(member: bytes) -> bool:
    return bool(_START.match(_beginning(member)) or _START.match(_beginning(member, 4096)))


class _PeekableStream:
    """A stream that can be looked into, and be given back what was read."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._sources = deque([blocks])
        self._data = b""
        self._at = 0
        self.offset = 0

    def peek(self, size: int) -> bytes:
        while len(self._data) - self._at < size and self._sources:
            if (block := next(self._sources[0], None)) is None:
                self._sources.popleft()
            else:
                self._data = self._data[self._at :] + block
                self._at = 0
        return self._data[self._at : self._at + size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._at += len(data)
        self.offset += len(data)
        return data

    def give_back(self, blocks: Iterable[bytes], size: int) -> None:
        self._sources.extendleft([iter([self._data[self._at :]]), iter(blocks)])
        self._data = b""
        self._at = 0
        self.offset -= size

    def skip_blanks(self) -> bytes:
        skipped = b""
        while (ahead := self.peek(16)) and (count := len(ahead) - len(ahead.lstrip(b"\r\n"))):
            skipped = (skipped + self.read(count))[:4]
        return skipped

    def start_of_record(self) -> re.Match[bytes] | None:
        return _START.match(self.peek(16)) or _START.match(self.peek(1024)) or _START.match(self.peek(_LOOK_AHEAD))

    def skip_to(self, pattern: re.Pattern[bytes]) -> None:
        while ahead := self.peek(2 * _LOOK_AHEAD):
            match = pattern.search(ahead)
            self.read(match.start() if match else _LOOK_AHEAD)
            if match:
                return


def _records(stream: _PeekableStream, scratch: str | None) -> Iterator[ArchiveRecord | Damage]:
    next_start = _NEXT_ANY
    while stream.skip_blanks() or stream.peek(1):
        offset = stream.offset
        start = stream.start_of_record()
        if start is None:
            if not stream.peek(_LOOK_AHEAD).strip(b"\0\r\n \t\xef\xbb\xbf") or stream.peek(3) == b"\xef\xbb\xbf":
                stream.read(3 if stream.peek(1) == b"\xef" else _LOOK_AHEAD)  # Padding, or a byte order mark.
                continue
            yield Damage(offset, "no record starts here")
            stream.skip_to(next_start)
            continue
        is_arc = start[1] is not None
        next_start = _NEXT_ANY if is_arc else _NEXT_WARC
        fields = _arc_fields(stream, start) if is_arc else _warc_fields(stream)
        if is_arc and start[1].startswith(b"filedesc:"):
            stream.skip_to(next_start)  # Writers disagree on what its length counts.
            continue
        block = _block(stream, fields.get("content-length", ""), b"\n" if is_arc else b"\r\n\r\n", scratch)
        if isinstance(block, Spool):
            yield ArchiveRecord(fields, block, offset, stream.offset, False)
        else:
            yield Damage(offset, block)
            stream.skip_to(next_start)


def _warc_fields(stream: _PeekableStream) -> dict[str, str]:
    ahead = stream.peek(1024)
    end = END_OF_HEAD.search(ahead)
    if end is None:
        ahead = stream.peek(2 * _LOOK_AHEAD)
        end = END_OF_HEAD.search(ahead)
    if end is None or _NEXT_WARC.search(ahead, 1, end.end()):
        stream.read(1)
        return {}
    parsed = _HEADERS.parse(io.BytesIO(stream.read(end.end())))
    return {name.lower(): value for name, value in reversed(parsed.headers)}


def _arc_fields(stream: _PeekableStream, line: re.Match[bytes]) -> dict[str, str]:
    stream.read(line.end())
    url, address, date, media_type, length = (StatusAndHeadersParser.decode_header(each) for each in line.groups())
    return {
        "warc-type": "response",
        "warc-target-uri": url,
        "warc-ip-address": address,
        "warc-date": f"{date[:8]}T{date[8:14]}Z",
        "content-type": media_type,
        "content-length": length,
    }


def _block(stream: _PeekableStream, length: str, ending: bytes, scratch: str | None) -> Spool | str:
    """The block, or what is wrong with it."""
    if not re.fullmatch("[0-9]{1,15}", length):
        return "the record has no length"
    block = Spool(scratch)
    size = int(length)
    while block.size < size and (data := stream.read(min(BLOCK, size - block.size))):
        block.write(data)
    blanks = stream.skip_blanks()
    if block.size == size and (not stream.peek(1) or stream.start_of_record()):
        return block
    if blanks.startswith(ending) and not any(_NEXT_ANY.search(b"\n" + data + blanks) for data in block):
        return block  # It is the next one that is damaged.
    stream.give_back([blanks], len(blanks))
    stream.give_back(block, block.size)  # The next records may be in there.
    return _WRONG_LENGTH
