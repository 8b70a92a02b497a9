"""A page's links as one compressed text, stored once for each distinct set."""

import hashlib
import itertools
from collections.abc import Sequence

from isal import isal_zlib

from rorqual.model.records import Link


def add(links: Sequence[Link], packed: dict[bytes, bytes]) -> bytes | None:
    """Pack the links into `packed`, unless they are there already, and return their digest."""
    if not links:
        return None
    text = _as_lines(links).encode(errors="replace")
    digest = _host_prefix(links[0].target) + hashlib.sha256(text).digest()[:13]
    if digest not in packed:
        packed[digest] = isal_zlib.compress(text, 1, -15)
    return digest


def _as_lines(links: Sequence[Link]) -> str:
    """No field holds a tab or a line break. Joining each link by itself would take twice as long."""
    parts = ["", "\t", "", "\t", "", "\t", "", "\n"] * len(links)
    parts[::2] = itertools.chain.from_iterable(links)
    parts.pop()
    return "".join(parts)


def _host_prefix(url: str) -> bytes:
    """It keeps a site's link sets together in the index, so that a commit writes fewer of the database's pages."""
    host = url.partition("//")[2].partition("/")[0]
    return isal_zlib.crc32(host.encode(errors="replace")).to_bytes(4)[:3]


def unpack(packed: bytes) -> tuple[Link, ...]:
    return tuple(Link(*line.split("\t")) for line in isal_zlib.decompress(packed, -15).decode().split("\n"))
