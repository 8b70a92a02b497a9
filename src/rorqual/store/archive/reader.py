"""Reading back the records that we wrote, as streams."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from isal import isal_zlib

from rorqual.model.errors import StorageError
from rorqual.model.http import BLOCK, END_OF_HEAD, Head
from rorqual.model.records import Capture, Place
from rorqual.store.archive import records

_END_OF_RECORD = b"\r\n\r\n"


class DamagedRecord(StorageError):
    def __init__(self, place: Place, problem: str) -> None:
        super().__init__(f"{place.warc}, offset {place.offset}: {problem}; `rorqual verify` lists all damage.")
        self.problem = problem


class MissingFile(DamagedRecord):
    pass


class Record:
    """The record at the file's position. Once `block` has been read, the file is at the next one."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = file
        self.place = Place(name, file.tell())
        header, self._rest = self._split(self._inflate(file))
        if not header.startswith(b"WARC/"):
            raise DamagedRecord(self.place, "no WARC record starts here")
        lines = header.decode(errors="replace").split("\r\n")[1:-2]
        self.fields = {name: value for name, _, value in (line.partition(": ") for line in lines)}

    def block(self) -> Iterator[bytes]:
        length = self.fields.get("Content-Length", "")
        remaining = int(length) if length.isdecimal() else 0
        end = b""
        for data in self._rest:
            end = (end + data[remaining:])[:8]
            yield data[:remaining]
            remaining = max(0, remaining - len(data))
        if end != _END_OF_RECORD:
            raise DamagedRecord(self.place, "the record is not as long as its header says")

    @property
    def bare_head(self) -> Head | None:
        """What stands in for a head, if the block has none."""
        return records.bare_head(self.fields) if records.STATUS in self.fields else None

    def http_message(self) -> tuple[bytes, Iterator[bytes]]:
        """The head in the block, which is empty outside HTTP, and the payload after it."""
        return (b"", self.block()) if records.STATUS in self.fields else self._split(self.block())

    def bytes_up_to(self, end: int) -> Iterator[bytes]:
        """Once `block` has been read: the records that follow, as they are stored."""
        while (size := end - self._file.tell()) > 0 and (data := self._file.read(min(BLOCK, size))):
            yield data

    def _split(self, blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
        start = b""
        for data in blocks:
            start += data
            if end := END_OF_HEAD.search(start):
                return start[: end.end()], itertools.chain([start[end.end() :]], blocks)
            if len(start) > BLOCK:
                break
        raise DamagedRecord(self.place, "the record's headers do not end")

    def _inflate(self, file: IO[bytes]) -> Iterator[bytes]:
        stream = isal_zlib.decompressobj(31)
        size = 1 << 12
        while not stream.eof:
            try:
                data = stream.unconsumed_tail
                if not data:
                    size = min(2 * size, BLOCK)  # Most records are small, and what is read past one is wasted.
                    data = file.read(size)
                output = stream.decompress(data, BLOCK)
            except isal_zlib.error as error:  # type: ignore[misc]  # Its stub calls the class an instance.
                raise DamagedRecord(self.place, f"the gzip data is damaged ({error})") from None
            except OSError as error:
                raise DamagedRecord(self.place, f"the disk cannot read it ({error.strerror})") from None
            if not data and not output and not stream.eof:
                raise DamagedRecord(self.place, "the file ends inside this record")
            yield output
        file.seek(-len(stream.unused_data), 1)


class ArchiveReader:
    def __init__(self, open_file: Callable[[str], IO[bytes]], response_of: Callable[[Capture], Capture]) -> None:
        self._open = open_file
        self._response_of = response_of

    @contextmanager
    def record_at(self, place: Place) -> Iterator[Record]:
        with self._file_at(place) as file:
            yield Record(file, place.warc)

    def read_through(self, place: Place, length: int) -> Iterator[Record]:
        """The records that start in this range, each once it has been read to its end."""
        with self._file_at(place) as file:
            while file.tell() < place.offset + length:
                record = Record(file, place.warc)
                for _ in record.block():
                    pass
                yield record

    def head(self, capture: Capture) -> Head:
        capture = self._response_of(capture)
        assert capture.warc is not None and capture.start is not None
        with self.record_at(Place(capture.warc, capture.start)) as record:
            return record.bare_head or Head(record.http_message()[0])

    def payload(self, capture: Capture) -> Iterator[bytes]:
        """The body as it was sent, from the capture's own record or from the one that it revisits."""
        capture = self._response_of(capture)
        assert capture.warc is not None and capture.start is not None
        with self.record_at(capture.payload_place) as record:
            yield from record.http_message()[1]

    def request(self, capture: Capture) -> bytes:
        """The request's head and body, as they are stored after the response. Not every capture has them."""
        assert capture.warc is not None and capture.start is not None
        with self._file_at(Place(capture.warc, capture.start)) as file:
            for _ in Record(file, capture.warc).block():
                pass
            if file.tell() >= capture.start + (capture.length or 0):
                return b""
            return b"".join(Record(file, capture.warc).block())

    def dom(self, capture: Capture) -> bytes | None:
        """The final DOM in UTF-8, if the page was rendered."""
        return self._conversion(capture, capture.dom_back)

    def screenshot(self, capture: Capture) -> bytes | None:
        return self._conversion(capture, capture.screenshot_back)

    def _file_at(self, place: Place) -> IO[bytes]:
        try:
            file = self._open(place.warc)
        except OSError as error:
            raise MissingFile(place, error.strerror or "the file cannot be opened") from None
        file.seek(place.offset)
        return file

    def _conversion(self, capture: Capture, back: int | None) -> bytes | None:
        if not back:
            return None
        whole = self._response_of(capture)
        with self.record_at(Place(whole.warc or "", (whole.start or 0) + (whole.length or 0) - back)) as record:
            return b"".join(record.block())
