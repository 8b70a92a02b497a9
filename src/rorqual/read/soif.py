"""SOIF (RFC 2655), the summary objects of Harvest's gatherers and brokers."""

import mmap
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MAX_VALUE = 64 * 10**6

_OBJECT = re.compile(rb"(?:\xef\xbb\xbf|\s)*+@([\w.-]{1,100}+)\s*+\{[ \t]*+((?:[^\s}]\S*+)?)[ \t]*+(\r\n)?")
_ATTRIBUTE = re.compile(rb"\s*+([^\s{}@]{1,200}+)\{(\d{1,10})\}:[\t ]?")
_END = re.compile(rb"\s*+\}")
_NOTHING_MORE = re.compile(rb"\s*+\Z")
_GROUPS = (b"UPDATE", b"DELETE", b"REFRESH")  # A gatherer's answer to a broker wraps its objects in these.

Bytes = bytes | mmap.mmap


class SoifError(ValueError):
    pass


class SoifObject(NamedTuple):
    """Attributes are by lower-case name. Those numbered to give several values, as `Author-1`, are a line each."""

    url: str
    attributes: dict[str, str]
    group: str = "UPDATE"


def is_soif(start: bytes) -> bool:
    return bool(_OBJECT.match(start))


def objects_in(data: Bytes) -> Iterator[SoifObject]:
    position = 0
    group = None
    while not _NOTHING_MORE.match(data, position):
        if group and (end := _END.match(data, position)):
            position = end.end()
            group = None
        elif not (head := _OBJECT.match(data, position)):
            raise SoifError(f"no object such as `@FILE {{ URL` starts at byte {position:,}")
        elif head[1].upper() in _GROUPS and not head[2]:
            position = head.end()
            group = head[1].upper().decode()
        else:
            url, position = _url(data, head, in_group=bool(group))
            attributes, position = _attributes(data, position, has_crlf=bool(head[3]))
            yield SoifObject(_text(url), attributes, group or "UPDATE")


def soif_object(url: str, attributes: Iterable[tuple[str, object]]) -> bytes:
    values = ((name.encode(), str(value).encode(errors="replace")) for name, value in attributes if value)
    return b"@FILE { %s\n%s}\n" % (url.encode(), b"".join(b"%s{%d}:\t%s\n" % (n, len(v), v) for n, v in values))


def _url(data: Bytes, head: re.Match[bytes], *, in_group: bool) -> tuple[bytes, int]:
    """The URL, and where the attributes start.

    A URL may hold `}`, but an object with no attributes may end right after it.
    """
    url, _, rest = head[2].partition(b"}")
    goes_on = _ATTRIBUTE.match(data, head.end()) or (_END.match(data, head.end()) and not in_group)
    if url == head[2] or goes_on or rest.strip(b"}"):
        return head[2], head.end()
    return url, head.start(2) + len(url)


def _attributes(data: Bytes, position: int, *, has_crlf: bool) -> tuple[dict[str, str], int]:
    found: dict[str, list[str]] = {}
    while attribute := _ATTRIBUTE.match(data, position):
        start = attribute.end()
        size = int(attribute[2])
        name = _text(attribute[1])
        if size > MAX_VALUE:
            raise SoifError(f"{name} at byte {start:,} is longer than {MAX_VALUE:,} bytes")
        position = start + size
        if has_crlf and not _ends_value(data, position):
            # An editor has changed the line ends, and not the sizes.
            value = data[start : start + 2 * size].replace(b"\r\n", b"\n")[:size]
            position = start + len(value.replace(b"\n", b"\r\n"))
        if position > len(data) or not (_ATTRIBUTE.match(data, position) or _END.match(data, position)):
            raise SoifError(f"{name} at byte {start:,} does not end after the {size:,} bytes that it states")
        found.setdefault(re.sub(r"-\d+$", "", name.lower()), []).append(_text(data[start:position]))
    if not (end := _END.match(data, position)):
        raise SoifError(f"neither an attribute such as `Title{{5}}:` nor `}}` stands at byte {position:,}")
    texts = {name: "\n".join(values) for name, values in found.items()}
    return {name: re.sub("\r\n?", "\n", text) if has_crlf else text for name, text in texts.items()}, end.end()


def _ends_value(data: Bytes, position: int) -> bool:
    is_followed = _ATTRIBUTE.match(data, position) or _END.match(data, position)
    return bool(is_followed) and data[position : position + 2] == b"\r\n"


def _text(value: bytes) -> str:
    """SOIF names no encoding, and Harvest's own files are older than UTF-8."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")
