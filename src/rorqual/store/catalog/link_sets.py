"""A page's links as one compressed text, stored once for each distinct set."""

import hashlib
from collections.abc import Iterable

from isal import isal_zlib

from rorqual.model.records import Link


def link_text(links: Iterable[Link]) -> bytes:
    """No field of a link holds a tab or a line break."""
    return "\n".join(map("\t".join, links)).encode(errors="replace")


def set_digest(text: bytes) -> bytes:
    return hashlib.sha256(text).digest()[:16]


def pack(text: bytes) -> bytes:
    return isal_zlib.compress(text, 1, -15)


def unpack(packed: bytes) -> tuple[Link, ...]:
    return tuple(Link(*line.split("\t")) for line in isal_zlib.decompress(packed, -15).decode().split("\n"))
