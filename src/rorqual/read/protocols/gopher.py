"""A gopher menu (RFC 1436): a line is a type, a text, a selector, a host and a port."""

import itertools
import re
from collections.abc import Iterator

from rorqual.policy.schemes import gopher_item, gopher_target
from rorqual.policy.urls import host_of
from rorqual.read.protocols.listing import Line, Listing, decoded, lines_of

_HOST = re.compile(rb"[\w.-]+|\[?([0-9a-fA-F:.]+)\]?")
_ELSEWHERE = re.compile(rb"/?URL:([a-zA-Z][\w+.-]*:.+)")
_WORD = re.compile(r"[^\W\d_]{3}")


def menu(url: str, body: bytes) -> Listing:
    """Its title is the line marked as such, or else a remark that opens it, or else its selector."""
    opening = [line.split(b"\t") for line in itertools.takewhile(_is_remark, lines_of(body[:8192]))]
    marked = [fields for fields in opening if fields[1:2] == [b"TITLE"]]
    titles = filter(_WORD.search, (decoded(fields[0][1:]) for fields in marked + opening))
    return Listing(next(titles, decoded(gopher_item(url)[1]).strip("/") or host_of(url)), _lines(body))


def _is_remark(line: bytes) -> bool:
    return line.startswith(b"i")


def _lines(body: bytes) -> Iterator[Line]:
    for line in lines_of(body):
        if line == b".":
            return
        text, *fields = line.split(b"\t", 4)
        if not fields:
            yield decoded(text), None
        elif text:
            yield decoded(text[1:]), _target(text[:1], *fields[:3]) if text[:1] not in b"i3" else None


def _target(kind: bytes, selector: bytes, host: bytes = b"", port: bytes = b"70") -> str | None:
    if elsewhere := _ELSEWHERE.match(selector):
        return decoded(elsewhere[1])
    named = _HOST.fullmatch(host.strip())
    port = port.strip() or b"70"
    if not named or not port.isdigit() or not port.strip(b"0"):
        return None
    authority = (b"[%b]:%b" % (named[1], port) if named[1] else b"%b:%b" % (named[0], port)).decode()
    if kind == b"h" and selector.startswith(b"GET /"):  # How menus linked to the Web before `URL:`.
        return f"http://{authority}{decoded(selector[4:])}"
    target = gopher_target(kind + selector)
    return f"gopher://{authority}{target}" if target else None
