"""From a body as sent to its content: chunks joined, compression undone, in bounded memory."""

import contextlib
import hashlib
import re
import sys
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rorqual.model.http import BLOCK, Head
from rorqual.model.records import Verdict
from rorqual.read.streams import Blocks, peek

MAX_READ_SIZE = 50 * 2**20  # The sitemap protocol's limit.
MAX_CODINGS = 4
GZIP_MAGIC = b"\x1f\x8b"

_HEX_DIGITS = re.compile(rb"[0-9A-Fa-f]{1,40}")


class DecodeError(Exception):
    pass


class EarlyEnd(DecodeError):
    pass


class DecodedBody(NamedTuple):
    start: bytes  # As much of the beginning as was asked for.
    size: int
    digest: bytes
    failure: Verdict | None
    ends_early: bool = False  # Inside compressed data.


def measure(blocks: Iterable[bytes], *, keep: int, limit: int) -> DecodedBody:
    """Digest a decoded body, stopping past `limit`. What came before an error still counts."""
    digest = hashlib.sha256()
    kept = []
    size = 0
    failure = None
    try:
        for block in blocks:
            if size < keep:
                kept.append(block[: keep - size])
            digest.update(block)
            size += len(block)
            if size > limit:
                failure = Verdict("too-large", f"it decompresses to more than {limit:,} bytes")
                break
    except DecodeError as error:
        failure = Verdict("decode-error", str(error))
        return DecodedBody(b"".join(kept), size, digest.digest(), failure, isinstance(error, EarlyEnd))
    return DecodedBody(b"".join(kept), size, digest.digest(), failure)


def beginning(head: Head, payload: Iterable[bytes], size: int) -> bytes:
    """At most `size` bytes of the decoded body."""
    return first_bytes(decode(head, payload), size)


def first_bytes(blocks: Iterable[bytes], size: int) -> bytes:
    """What came before an error in decoding still counts."""
    kept = []
    room = size
    with contextlib.suppress(DecodeError):
        for block in blocks:
            kept.append(block[:room])
            room -= len(block)
            if room < 0:
                break
    return b"".join(kept)


def decode(head: Head, payload: Iterable[bytes]) -> Blocks:
    blocks = iter(payload)
    if "transfer-encoding" not in head and "content-encoding" not in head:
        return blocks
    transfer = head.tokens("transfer-encoding")
    if "chunked" in transfer:
        blocks = dechunk(blocks)
    # Like browsers, pass over names that are no coding, such as `none` or `utf-8`.
    decoders = [_DECODERS[name] for name in head.tokens("content-encoding") + transfer if name in _DECODERS]
    if len(decoders) > MAX_CODINGS:
        return _refuse(f"more than {MAX_CODINGS} layers of compression")
    for decoder in reversed(decoders):
        blocks = decoder(blocks)
    return blocks


def dechunk(blocks: Blocks) -> Blocks:
    """Join chunks. The client has checked the framing, so whatever breaks it is simply the end."""
    pending = b""
    wanted = 0
    for block in blocks:
        data = pending + block
        position = 0
        parts = []
        while True:
            if wanted:
                parts.append(data[position : position + wanted])
                position += len(parts[-1])
                wanted -= len(parts[-1])
            line_end = data.find(b"\n", position)
            if line_end < 0:
                break
            line = data[position:line_end].strip()
            position = line_end + 1
            if not line:
                continue
            wanted = _chunk_size(line)
            if not wanted:
                yield b"".join(parts)
                return
        pending = data[position : position + 1024]
        yield b"".join(parts)


def _chunk_size(line: bytes) -> int:
    digits = _HEX_DIGITS.match(line)
    return int(digits[0], 16) if digits else 0


def inflate(blocks: Blocks) -> Blocks:
    """gzip, zlib or raw deflate, since servers mix them up; gzip may have several members."""
    start, blocks = peek(blocks, 2)
    is_gzip = start.startswith(GZIP_MAGIC)
    is_zlib = len(start) > 1 and start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0
    if is_gzip:
        window = 16 + zlib.MAX_WBITS
    elif is_zlib:
        window = zlib.MAX_WBITS
    else:
        window = -zlib.MAX_WBITS
    stream = zlib.decompressobj(window)
    try:
        for data in _in_small_blocks(blocks):
            while data:
                if stream.eof:
                    if not (is_gzip and data[0] == GZIP_MAGIC[0]):
                        return  # Browsers ignore what trails the stream.
                    stream = zlib.decompressobj(window)
                yield stream.decompress(data, BLOCK)
                data = stream.unused_data if stream.eof else stream.unconsumed_tail
        yield stream.flush()
    except zlib.error as error:
        raise DecodeError(f"bad gzip or deflate data ({error})") from None
    if start and not stream.eof:
        raise EarlyEnd("the gzip or deflate data ends early")


def gunzip(blocks: Blocks) -> Blocks:
    """A plain body that is merely labelled gzip is taken as it is."""
    start, blocks = peek(blocks, 2)
    yield from inflate(blocks) if start.startswith((GZIP_MAGIC, b"\x78\x9c", b"\x78\xda")) else blocks


def unbrotli(blocks: Blocks) -> Blocks:
    import brotli  # noqa: PLC0415

    stream = brotli.Decompressor()
    started = False
    try:
        for data in filter(None, blocks):
            started = True
            while (output := stream.process(data, output_buffer_limit=BLOCK)) or not stream.can_accept_more_data():
                yield output
                data = b""
            if stream.is_finished():
                return
    except brotli.error:
        raise DecodeError("bad Brotli data") from None
    if started:
        raise EarlyEnd("the Brotli data ends early")


def unzstd(blocks: Blocks) -> Blocks:
    if sys.version_info >= (3, 14):
        from compression import zstd  # noqa: PLC0415
    else:
        from backports import zstd  # noqa: PLC0415

    stream = None
    try:
        for data in _in_small_blocks(blocks):
            while data or (stream and not stream.eof and not stream.needs_input):
                if stream is None or stream.eof:
                    stream = zstd.ZstdDecompressor()
                yield stream.decompress(data, BLOCK)
                data = stream.unused_data if stream.eof else b""
    except zstd.ZstdError as error:
        raise DecodeError(f"bad zstd data ({error})") from None
    if stream and not stream.eof:
        raise EarlyEnd("the zstd data ends early")


def _in_small_blocks(blocks: Blocks) -> Blocks:
    """Decompressors copy their unused input, which is quadratic on a large block of tiny members."""
    for block in blocks:
        for start in range(0, len(block), 1 << 15):
            yield block[start : start + (1 << 15)]


def _refuse(reason: str) -> Blocks:
    yield b""
    raise DecodeError(reason)


_DECODERS: dict[str, Callable[[Blocks], Blocks]] = {
    "gzip": gunzip,
    "x-gzip": gunzip,
    "deflate": inflate,
    "br": unbrotli,
    "zstd": unzstd,
}
CODINGS = frozenset(_DECODERS)
