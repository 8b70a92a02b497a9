"""What listings, menus and overviews have in common."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from rorqual.read import encoding

Line = tuple[str, str | None]  # Its text, and the URL that it leads to.

_CONTROLS = re.compile(r"\x1b\[[0-9;]{0,30}m|[\0-\x08\x0b-\x1f\x7f]")


class Listing(NamedTuple):
    title: str
    lines: Iterator[Line]


def lines_of(body: bytes) -> Iterator[bytes]:
    return (line.rstrip(b"\r\n") for line in io.BytesIO(body))


def decoded(text: bytes) -> str:
    """None of these protocols names an encoding, and one server may mix several."""
    return without_controls(encoding.guess(text + b"\n")[0]).strip()


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)
