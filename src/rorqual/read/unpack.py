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
from rorqual.read.tar import Tar

MAX_NESTING = 6
MAX_MEMBERS = 1_000_000
MAX_RATIO = 500  # RDF compresses by 10 to 50, and the most repetitive by a few hundred.
ALWAYS_ALLOWED = 256 * 10**6

_HEAD = 4096
_ZIP_MAGIC = b"PK\3\4"
_TEXT_START = re.compile(rb"(?:\xef\xbb\xbf)?[\t\n\r -~]{0,48}")
_ZSTD_START = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # A frame, or a skippable one.
_CONTENT_START = re.compile(rb"[^\0-\x08\x0e-\x1f]{32,128}\Z|\xff\xfe|\xfe\xff|\$HDT")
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


class PackedFile(NamedTuple):
    """Reading `blocks` raises DecodeError where the dump is damaged. They are gone at the next member."""

    name: str
    blocks: Blocks


class Unpacker:
    def __init__(self, packed_size: int, on_damage: Callable[[str], None]) -> None:
        self._allowance = max(ALWAYS_ALLOWED, MAX_RATIO * packed_size)
        self._members = 0
        self._on_damage = on_damage

    def members(self, name: str, blocks: Blocks, level: int = 0) -> Iterator[PackedFile]:
        start, blocks = peek(blocks, _HEAD)
        decompress = _decompressor(start) or (body.unbrotli if _is_brotli(start, name) else None)
        is_archive = _is_archive(start)
        if not decompress and not is_archive:
            yield PackedFile(name, blocks)
        elif level >= MAX_NESTING:
            self._on_damage(f"{name} is packed more than {MAX_NESTING} deep")
        elif is_archive:
            yield from self._archived(name, blocks, level, is_zip=start.startswith(_ZIP_MAGIC))
        elif decompress:
            yield from self.members(name.rpartition(".")[0] or name, self._metered(decompress(blocks)), level + 1)

    def _archived(self, name: str, blocks: Blocks, level: int, *, is_zip: bool) -> Iterator[PackedFile]:
        def on_damage(problem: object) -> None:
            self._on_damage(f"{name} is a damaged archive ({problem})")

        try:
            for inner, content in _zip_members(blocks) if is_zip else Tar(blocks, on_damage).files():
                self._spend(0, members=1)
                yield from self.members(inner, self._metered(content), level + 1)
        except LimitError:
            raise
        except (*_DAMAGE, DecodeError) as error:
            on_damage(error)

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


def _is_archive(start: bytes) -> bool:
    return start.startswith(_ZIP_MAGIC) or start[257:262] == b"ustar"


def _decompressor(start: bytes) -> Callable[[Blocks], Blocks] | None:
    if start.startswith(body.GZIP_MAGIC):
        return body.inflate
    if _ZSTD_START.match(start):
        return body.unzstd
    if re.match(rb"BZh[1-9]", start):
        return lambda blocks: blocks_of(bz2.BZ2File(as_file(blocks)))
    if start.startswith(b"\xfd7zXZ\0"):
        return lambda blocks: blocks_of(lzma.LZMAFile(as_file(blocks)))
    return None


def _is_brotli(start: bytes, name: str, level: int = 0) -> bool:
    """Brotli has no signature, so what is neither text nor known is tried."""
    text = _TEXT_START.match(start)
    if not start or (text and text.end() >= min(len(start), 48)) or start.startswith((b"PK", b"$HDT")):
        return False
    trial = body.measure(body.unbrotli(iter([start])), keep=_HEAD, limit=_HEAD)
    if trial.failure and "bad" in (trial.failure.detail or ""):
        return False
    if name.endswith(".br") or (trial.size and not trial.failure):
        return True
    # Many a binary file starts like Brotli, so what comes out must be of a known kind.
    inner = trial.start
    is_known = _CONTENT_START.match(inner[:128]) or _is_archive(inner) or _decompressor(inner)
    return bool(is_known) or (level < MAX_NESTING and _is_brotli(inner, name, level + 1))


def _zip_members(blocks: Blocks) -> Iterator[PackedFile]:
    with spooled(blocks) as file, zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            if not info.is_dir():
                yield PackedFile(info.filename, _zip_blocks(archive, info))


def _zip_blocks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Blocks:
    with archive.open(info) as file:
        yield from blocks_of(file)
