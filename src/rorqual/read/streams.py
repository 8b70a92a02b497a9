"""Streams of blocks: looking ahead in one, and handing one to code that wants a file."""

import io
import itertools
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from rorqual.model.http import BLOCK

Blocks = Iterator[bytes]


def peek(blocks: Blocks, size: int) -> tuple[bytes, Blocks]:
    """The first `size` bytes, and the whole stream again. An error is left for whoever reads that far."""
    seen: list[bytes] = []
    length = 0
    try:
        while length < size and (block := next(blocks, None)) is not None:
            seen.append(block)
            length += len(block)
    except Exception as error:
        blocks = failing(iter([b""]), error)
    return b"".join(seen)[:size], itertools.chain(seen, blocks)


def after(skipped: int, blocks: Blocks) -> Blocks:
    """The stream without so many of its first bytes."""
    for block in blocks:
        yield block[skipped:]
        skipped = max(0, skipped - len(block))


def blocks_of(file: IO[bytes] | io.BufferedIOBase) -> Blocks:
    # read1, or an error would take the good bytes before it along.
    return iter(lambda: getattr(file, "read1", file.read)(BLOCK), b"")


def as_file(blocks: Blocks) -> io.BufferedReader:
    return io.BufferedReader(_Stream(blocks), 1 << 16)


def spooled(blocks: Blocks) -> IO[bytes]:
    """A temporary file with the whole stream, for formats that must seek."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    try:
        file.writelines(blocks)
        file.seek(0)
    except BaseException:
        file.close()
        raise
    return file


def failing(blocks: Blocks, error: Exception) -> Blocks:
    """The stream, with an error in the place of its end."""
    yield from blocks
    raise error


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Blocks) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size
