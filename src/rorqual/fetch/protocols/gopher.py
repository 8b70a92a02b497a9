"""Gopher (RFC 1436): a selector is sent, and the answer ends with the connection."""

import re
from collections.abc import Iterator
from itertools import chain

from rorqual.fetch.protocols.download import Download, beginning
from rorqual.fetch.protocols.wire import Failure, Wire
from rorqual.model.media import GOPHER_MENU, UNKNOWN, media_type_of
from rorqual.policy.schemes import gopher_item

_LONGEST_ERROR = 2048
# There is no status. Whatever was asked for, an error is a short menu of one error item, perhaps among remarks.
_REMARKS = rb"(?:i[^\t\n]*+\t[^\n]*+\n)*+"
_ERROR = re.compile(
    rb"%b3[^\t\n]*?[A-Za-z][^\t\n]*+\t[^\n]*+\n?(?:[i3][^\t\n]*+\t[^\n]*+\n)*+\.?\s*+" % _REMARKS
    + rb"|Error: File or directory not found!\s*"  # Gophernicus, when asked for a text.
)
_END_OF_MENU = re.compile(rb"\n\.\r?\n\Z")


class Gopher:
    quit_command = b""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def greet(self, download: Download) -> None:
        """The client speaks first."""

    def fetch(self, download: Download) -> None:
        kind, selector = gopher_item(download.url)
        if b"\t" in selector:
            raise Failure("bad-url", "a tab in a selector makes it a search")
        self._wire.send(selector)
        blocks = _until_last_line(self._wire.until_closed()) if kind == "1" else self._wire.until_closed()
        start = beginning(blocks, _LONGEST_ERROR)
        if len(start) < _LONGEST_ERROR and _ERROR.fullmatch(start):
            download.refuse(404, start)
            return
        download.begin(_media_type(kind, selector, start))
        download.take(chain([start], blocks))


def _until_last_line(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Some servers wait for the client to hang up."""
    tail = b"\n"
    for data in blocks:
        yield data
        tail = (tail + data[-4:])[-4:]
        if _END_OF_MENU.search(tail):
            return


def _media_type(kind: str, selector: bytes, start: bytes) -> str:
    if kind == "1":
        return GOPHER_MENU
    # A relative link in an HTML item inherits its type, so the name knows better.
    found = media_type_of(selector.decode("latin-1"), start)
    if kind == "h" and found == "text/plain" and start.lstrip().startswith(b"<"):
        return "text/html"
    if kind == "0" and not found.startswith("text/") and media_type_of("", start) == "text/plain":
        return "text/plain"
    return "image/gif" if kind == "g" and found == UNKNOWN else found
