"""When parts of a body may be asked for and put together (RFC 9110, 13.1.5, 14 and 15.3.7)."""

import re
from typing import NamedTuple

from rorqual.model.http import Head
from rorqual.model.regex import lazy_regex
from rorqual.model.units import parse_stated_date
from rorqual.policy.validators import validator

_CONTENT_RANGE = lazy_regex(r"bytes[ =]([0-9]{1,18})-([0-9]{1,18})/([0-9]{1,18}|\*)", re.IGNORECASE)
_STRONG_TAG = re.compile(r'"[!#-~]*"')
_FRAMING = lazy_regex(rb"^(?:content-length|content-range|transfer-encoding)[ \t]*:.*\n(?:[ \t].*\n)*", re.I | re.M)


class Span(NamedTuple):
    """The bytes that a response announces, of a body of `total` bytes."""

    start: int
    size: int | None
    total: int | None


def is_range(head: Head) -> bool:
    """Some servers send a part with status 200. Many an API pages with `Content-Range` in other units."""
    if head.status != 200 or "content-range" not in head:
        return head.status == 206
    match = _CONTENT_RANGE.fullmatch(head.get("content-range") or "")
    return match is not None and (int(match[1]) > 0 or match[3] not in ("*", str(int(match[2]) + 1)))


def span_of(head: Head) -> Span | None:
    """None unless the response is a body or one range of it, and its headers agree on which."""
    if head.tokens("transfer-encoding") not in ([], ["chunked"]):
        return None
    length = head.length()
    if not is_range(head):
        return Span(0, length, length) if head.status == 200 else None
    stated = head.all("content-range")
    match = _CONTENT_RANGE.fullmatch(stated[0]) if len(stated) == 1 else None
    if match is None:
        return None
    start = int(match[1])
    size = int(match[2]) + 1 - start
    total = None if match[3] == "*" else int(match[3])
    is_sound = size > 0 and length in (None, size) and (total is None or start + size <= total)
    return Span(start, size, total) if is_sound else None


def is_partial(head: Head) -> bool:
    """Whether the response says that it is not the whole body."""
    if not is_range(head):
        return False
    span = span_of(head)
    return span is None or span.size != span.total


def strong_validator(head: Head) -> str | None:
    """What If-Range may carry: a value that changes with every byte of the body."""
    if "etag" in head:
        tag = validator(head, "etag")
        return tag if tag and _STRONG_TAG.fullmatch(tag) else None
    stated = validator(head, "last-modified")
    modified = parse_stated_date(stated or "")
    sent = parse_stated_date(head.get("date") or "")
    # A file that was sent in the second of its last change may have changed again within it.
    return stated if modified and sent and sent - modified >= 1 else None


def is_same_representation(first: Head, later: Head) -> bool:
    """Checked here too, as some servers heed Range and not If-Range. A 206 need not repeat Last-Modified."""
    if later.get("etag") != first.get("etag") or later.tokens("content-encoding") != first.tokens("content-encoding"):
        return False
    return "etag" in first or later.get("last-modified") in (None, first.get("last-modified"))


def whole_head(first: Head, total: int | None) -> Head:
    """The first response's head, for the bare bytes of the whole body."""
    if not is_range(first) and first.length() == total and "transfer-encoding" not in first:
        return first
    status_line, _, fields = first.raw.partition(b"\n")
    length = b"" if total is None else b"Content-Length: %d\r\n" % total
    return Head(b"%b 200 OK\r\n%b%b" % (status_line.split()[0], length, _FRAMING.sub(b"", fields)))
