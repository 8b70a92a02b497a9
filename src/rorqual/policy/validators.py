"""Telling that a page is as it was: by asking the server, or by what came."""

import zlib

from rorqual.model.http import Head
from rorqual.model.records import Capture

_BEARING_ON_READING = ("content-type", "content-language", "link", "refresh", "x-robots-tag")


def validator(head: Head, name: str) -> str | None:
    """A header's value, if it is fit to be sent back."""
    value = head.get(name)
    return value if value and len(value) <= 256 and value.isascii() and value.isprintable() else None


def conditions(known: Capture) -> tuple[bytes, ...]:
    pairs = ("If-None-Match", known.etag), ("If-Modified-Since", known.last_modified)
    return tuple(f"{name}: {value}".encode() for name, value in pairs if value)


def head_check(head: Head) -> int:
    """With this and the body the same, a response has the same links and facts."""
    return zlib.crc32(repr([head.all(name) for name in _BEARING_ON_READING]).encode())
