"""WARC files in S3, which has no append.

While a file grows, each commit's bytes are an object of their own, `parts/NAME/OFFSET`. Once it is full, they are
joined into the object `NAME`. Offsets count through the whole file, so the catalog's never change.
"""

import bisect
import io
import math
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from rorqual.model.errors import StorageError, UnavailableError
from rorqual.model.http import BLOCK
from rorqual.store.archive.bucket import Bucket
from rorqual.store.archive.files import Appender

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_PART = re.compile(r"parts/([^/]+)/([0-9]+)")
_MOST_PARTS = 1000  # One listing finds them all.
_RETRY_FOR = 30.0  # Seconds. Then a worker gives its hosts to others, who may still reach the bucket.
_READ_SIZE = 1 << 18
_COPY_SIZE = 8 * BLOCK


class _Piece(NamedTuple):
    start: int
    size: int
    key: str


class S3Files:
    path: Path | None = None

    def __init__(self, bucket: Bucket, scratch: Path) -> None:
        self.name = bucket.name
        self._bucket = bucket
        self._scratch = scratch
        self._layouts: dict[str, list[_Piece]] = {}
        self._cached = lru_cache(maxsize=64)(bucket.get)  # Neighbouring records are often read together.

    def check(self) -> None:
        self._bucket.sizes_under("parts/probe")  # First, as some servers would create a misspelt bucket.
        probe = f"parts/probe-{os.urandom(4).hex()}"
        self._bucket.put(probe, b"\n")
        self._bucket.delete([probe])

    def sizes(self) -> dict[str, int]:
        # Parts first: they are deleted only once the whole is there, so a file that is joined meanwhile is not missed.
        growing = {name: _unbroken_size(parts) for name, parts in self._parts_under("parts").items()}
        return {name: size for name, size in (growing | self._bucket.top_sizes()).items() if name[:1] not in ("", ".")}

    def size(self, name: str) -> int | None:
        pieces = self._layout(name)
        return _unbroken_size(pieces) if pieces else None

    def open(self, name: str) -> IO[bytes]:
        if not (self._layouts.get(name) or self._layout(name)):
            raise FileNotFoundError(2, "the file is not in the bucket")
        return io.BufferedReader(_S3Reader(self, name))

    def read(self, name: str, offset: int) -> bytes:
        """Some bytes from the offset on; none at the end of the file."""
        for is_fresh in (False, True):  # The file may have grown since we looked, or been joined.
            pieces = self._layout(name) if is_fresh else self._layouts.get(name, [])
            index = bisect.bisect(pieces, offset, key=lambda piece: piece.start) - 1
            if index >= 0 and (within := offset - pieces[index].start) < pieces[index].size:
                start = within - within % _READ_SIZE
                try:
                    block = self._cached(pieces[index].key, start, min(start + _READ_SIZE, pieces[index].size))
                except FileNotFoundError:
                    continue
                return block[within - start :]
        return b""

    def append_to(self, name: str) -> Appender:
        return _S3Appender(self._bucket, name, self._scratch)

    def finish(self, name: str, length: int, *, writer_may_live: bool = False) -> None:
        """A writer that wakes up can only add a part past `length`, which nobody reads."""
        parts = self._parts(name)
        size = self._bucket.size(name)
        if size is None or size > length:  # The catalog may have lost its last commits in a power cut.
            try:
                self._join(name, parts if size is None else [_Piece(0, size, name)], length)
            except FileNotFoundError:
                if self._bucket.size(name) is None:  # Or else another has joined them meanwhile.
                    raise StorageError(f"Parts of {name} are missing from {self.name}.") from None
        self._bucket.delete([part.key for part in parts])

    def put(self, name: str, content: IO[bytes]) -> None:
        if not isinstance(getattr(content, "raw", None), _S3Reader):
            self._bucket.put(name, content)
            return
        with tempfile.TemporaryFile(dir=self._scratch) as local:  # The library cannot get from inside a put.
            shutil.copyfileobj(content, local, BLOCK)
            local.seek(0)
            self._bucket.put(name, local)

    def delete(self, name: str) -> None:
        self._layouts.pop(name, None)
        keys = [part.key for part in self._parts(name)]
        self._bucket.delete(keys if self._bucket.size(name) is None else [*keys, name])

    def _join(self, name: str, parts: list[_Piece], length: int) -> None:
        if _unbroken_size(parts) < length:
            raise FileNotFoundError
        with tempfile.TemporaryFile(dir=self._scratch) as whole, ThreadPoolExecutor(8) as threads:

            def copy(part: _Piece) -> None:
                for start in range(0, part.size, _COPY_SIZE):
                    data = self._bucket.get(part.key, start, min(start + _COPY_SIZE, part.size))
                    while data:
                        written = os.pwrite(whole.fileno(), data, part.start + start)
                        data = data[written:]
                        start += written

            list(threads.map(copy, [part for part in parts if part.start < length]))
            whole.truncate(length)
            self._bucket.put(name, whole)

    def _layout(self, name: str) -> list[_Piece]:
        size = self._bucket.size(name)
        parts = []
        if size is None:
            parts = self._parts(name)
            size = self._bucket.size(name)  # They may have been joined while we listed them.
        if len(self._layouts) > 256:
            self._layouts.clear()
        pieces = parts if size is None else [_Piece(0, size, name)]
        self._layouts[name] = pieces
        return pieces

    def _parts(self, name: str) -> list[_Piece]:
        return self._parts_under(f"parts/{name}").get(name, [])

    def _parts_under(self, folder: str) -> dict[str, list[_Piece]]:
        """By file, in order. Other objects, such as a console's marks for folders, are passed over."""
        found: dict[str, list[_Piece]] = {}
        for key, size in sorted(self._bucket.sizes_under(folder).items()):
            if part := _PART.fullmatch(key):
                found.setdefault(part[1], []).append(_Piece(int(part[2]), size, key))
        return found


def _unbroken_size(pieces: list[_Piece]) -> int:
    """A file ends where a part is missing, so that recovery has the pages past it fetched again."""
    size = 0
    for piece in pieces:
        if piece.start == size:
            size += piece.size
    return size


class _S3Reader(io.RawIOBase):
    def __init__(self, files: S3Files, name: str) -> None:
        self._files = files
        self._name = name
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_CUR:
            offset += self._offset
        elif whence == os.SEEK_END:
            offset += self._files.size(self._name) or 0
        self._offset = offset
        return offset

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._files.read(self._name, self._offset)[: len(view)]
        view[: len(data)] = data
        self._offset += len(data)
        return len(data)


class _S3Appender:
    def __init__(self, bucket: Bucket, name: str, scratch: Path) -> None:
        self._bucket = bucket
        self._name = name
        self._unsent = tempfile.SpooledTemporaryFile(_COPY_SIZE, dir=str(scratch))  # noqa: SIM115 - until `close`
        self._parts = 0
        self.length = 0
        self.is_crowded = False

    def write(self, parts: Iterable[bytes]) -> None:
        self.length += sum(map(self._unsent.write, parts))

    def sync(self) -> None:
        size = self._unsent.tell()
        deadline = math.inf
        while True:
            self._unsent.seek(0)
            content = self._unsent.read() if size <= _COPY_SIZE else self._unsent
            try:
                self._bucket.put(f"parts/{self._name}/{self.length - size:015}", content)
                break
            except UnavailableError:
                # From the first failure, as an upload on a slow link may have taken longer by then.
                deadline = min(deadline, time.monotonic() + _RETRY_FOR)
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)
        self._unsent.seek(0)
        self._unsent.truncate()
        self._parts += 1
        self.is_crowded = self._parts >= _MOST_PARTS - 1

    def close(self) -> None:
        self._unsent.close()
