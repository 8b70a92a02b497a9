"""The files inside a dump, however it is compressed, packed and nested. Everything but zip is streamed."""

import bz2
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rorqual.read import body
from rorqual.read.body import DecodeError
from rorqual.read.streams import Blocks, as_file, blocks_of, peek, spooled

MAX_NESTING = 6
MAX_MEMBERS = 1_000_000
MAX_RATIO = 500  # RDF compresses by 10 to 50, and the most repetitive by a few hundred.
ALWAYS_ALLOWED = 256 * 10**6

_HEAD = 4096
_TEXT_START = re.compile(rb"(?:\xef\xbb\xbf)?[\t\n\r -~]{0,48}")
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    tarfile.TarError,
    zipfile.BadZipFile,
)


class LimitError(DecodeError):
    """No later member of the dump is worth trying."""


class Member(NamedTuple):
    """Reading `blocks` raises DecodeError where the dump is damaged. They are gone at the next member."""

    name: str
    blocks: Blocks


class Unpacker:
    def __init__(self, packed_size: int, on_damage: Callable[[str], None]) -> None:
        self._allowance = max(ALWAYS_ALLOWED, MAX_RATIO * packed_size)
        self._members = 0
        self._on_damage = on_damage

    def members(self, name: str, blocks: Blocks, level: int = 0) -> Iterator[Member]:
        start, blocks = peek(blocks, _HEAD)
        decompress = _decompressor(start, name)
        open_archive = (
            _zip_members if start.startswith(b"PK\3\4") else _tar_members if start[257:262] == b"ustar" else None
        )
        if not decompress and not open_archive:
            yield Member(name, blocks)
        elif level >= MAX_NESTING:
            self._on_damage(f"{name} is packed more than {MAX_NESTING} deep")
        elif open_archive:
            try:
                for member in open_archive(blocks):
                    self._spend(0, members=1)
                    yield from self.members(member.name, self._metered(member.blocks), level + 1)
            except _DAMAGE as error:
                self._on_damage(f"{name} is a damaged archive ({error})")
        elif decompress:
            yield from self.members(name.rpartition(".")[0] or name, self._metered(decompress(blocks)), level + 1)

    def _metered(self, blocks: Blocks) -> Blocks:
        try:
            for block in blocks:
                self._spend(len(block))
                yield block
        except _DAMAGE as error:
            raise DecodeError(f"the packed data is damaged or cut short ({error})") from None

    def _spend(self, size: int, members: int = 0) -> None:
        self._allowance -= size
        self._members += members
        if self._allowance < 0:
            raise LimitError(f"it unpacks to more than {MAX_RATIO} times its size")
        if self._members > MAX_MEMBERS:
            raise LimitError(f"it holds more than {MAX_MEMBERS:,} files")


def _decompressor(start: bytes, name: str) -> Callable[[Blocks], Blocks] | None:
    if start.startswith(body.GZIP_MAGIC):
        return body.inflate
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return body.unzstd
    if re.match(rb"BZh[1-9]", start):
        return lambda blocks: blocks_of(bz2.BZ2File(as_file(blocks)))
    if start.startswith(b"\xfd7zXZ\0"):
        return lambda blocks: blocks_of(lzma.LZMAFile(as_file(blocks)))
    return body.unbrotli if _is_brotli(start, name) else None


def _is_brotli(start: bytes, name: str) -> bool:
    """Brotli has no signature, so what is neither text nor known is tried."""
    text = _TEXT_START.match(start)
    if not start or (text and text.end() >= min(len(start), 48)) or start.startswith((b"PK", b"$HDT")):
        return False
    trial = body.measure(body.unbrotli(iter([start])), keep=0, limit=1)
    is_sound = trial.failure is None or "bad" not in (trial.failure.detail or "")
    return is_sound and (trial.size > 0 or name.endswith(".br"))


def _zip_members(blocks: Blocks) -> Iterator[Member]:
    with spooled(blocks) as file, zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            if not info.is_dir():
                yield Member(info.filename, _zip_blocks(archive, info))


def _zip_blocks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Blocks:
    with archive.open(info) as file:
        yield from blocks_of(file)


def _tar_members(blocks: Blocks) -> Iterator[Member]:
    with tarfile.open(fileobj=as_file(blocks), mode="r|") as archive:
        while info := archive.next():
            if info.isfile() and (file := archive.extractfile(info)):
                yield Member(info.name, blocks_of(file))
            archive.members.clear()  # type: ignore[attr-defined]  # Or it remembers every one.
