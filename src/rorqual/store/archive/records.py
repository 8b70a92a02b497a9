"""WARC 1.1 records as gzip members."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum

from isal import isal_zlib

from rorqual.model.http import BLOCK, Exchange, Head, sha1, stand_in_head
from rorqual.model.records import Original
from rorqual.model.request_key import is_custom, is_route, url_of
from rorqual.model.units import format_moment
from rorqual.model.vocabulary import Role, RunKind
from rorqual.policy.schemes import is_web

REVISIT_PROFILE = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
NOT_MODIFIED_PROFILE = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"

# Fields of our own, for what a rebuilt catalog could not derive.
ROLE = "Rorqual-Role"
RUN = "Rorqual-Run"
ELAPSED = "Rorqual-Elapsed"
ASKED_FOR = "Rorqual-Asked-For"  # By a callback: the crawl did not find it by itself.
REQUEST = "Rorqual-Request"  # The fragment of the key of a custom request or a route.
ADDRESS = "Rorqual-Address"  # Where its tab ended, if not where it was opened.
OWN_HEADERS = "Rorqual-Own-Headers"  # The names of those that were given for this request.
REDACTED = "Rorqual-Redacted"  # The header fields, and `body` or `trailers`, from which a secret was taken out.

# The number of responses, ranges among them, that were put together to make this one.
ASSEMBLED = "Rorqual-Assembled-From"

# Outside HTTP a record's block is the bare payload, and its fields hold what the stand-in head says.
STATUS = "Rorqual-Status"
HEAD_FIELDS = {"Content-Type": "Content-Type"} | {
    name: f"Rorqual-{name}" for name in ("Location", "Link", "ETag", "Last-Modified")
}

TRUNCATIONS = {"too-large": "length", "timeout": "time", "truncated": "disconnect"}
_LEVEL = 1
_GZIP = 31

_spare_ids: list[str] = []
os.register_at_fork(after_in_child=_spare_ids.clear)  # Or two processes would give the same ones.


class NoteKind(StrEnum):
    """The fields of a metadata record, which hold what a catalog could not be rebuilt without."""

    SEED = "seed"
    FORGET = "forget"
    UNFORGET = "unforget"
    OWN_CODE = "own-code"  # The names of the user's rules and readers.
    SENT = "sent"  # The name of an unsafe request that is about to leave.
    CLOCK_SET_BACK = "clock-set-back"  # The captures after it are later, whatever their dates say.
    EARLIER_FILES = "earlier-files"  # Whether they were all sealed.


class RedactedHead(Head):
    """The head of a response that is no longer as it was sent, in these parts."""

    __slots__ = ("parts",)

    def __init__(self, raw: bytes, parts: Sequence[str]) -> None:
        super().__init__(raw)
        self.parts = parts


def redacted_field(parts: Sequence[str]) -> str:
    named = (part for part in dict.fromkeys(parts) if part.isascii() and part.isprintable())
    return f"{REDACTED}: {', '.join(named)}\r\n"


def new_record_id() -> str:
    """A random UUID as a URN. They are made many at a time, as the system call costs more than all the rest."""
    try:
        return _spare_ids.pop()
    except IndexError:
        first, *others = map(_as_uuid, os.urandom(16 * 64).hex(" ", 16).split())
        _spare_ids.extend(others)
        return first


def _as_uuid(digits: str) -> str:
    return f"<urn:uuid:{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}>"


def labelled(digest: bytes) -> str:
    """A SHA-1 in base 32. The standard library's encoder costs as much as hashing a whole page."""
    number = int.from_bytes(digest)
    for lower, upper, gap in _SPREADING:
        number = number & lower | (number & upper) << gap
    return "sha1:" + number.to_bytes(32).translate(_BASE_32).decode()


def _halving(groups: int) -> tuple[int, int, int]:
    """Masks for the halves of each run of so many 5-bit groups, and how far apart to move them."""
    lower = sum(((1 << 5 * groups // 2) - 1) << 8 * start for start in range(0, 32, groups))
    return lower, lower << 5 * groups // 2, 3 * groups // 2


_SPREADING = [_halving(groups) for groups in (32, 16, 8, 4, 2)]  # After these, each group has a byte to itself.
_BASE_32 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".ljust(256)


def record(fields: str, start: bytes, rest: Iterable[bytes] = (), rest_size: int = 0) -> Iterator[bytes]:
    """One record whose block is `start` and then `rest`, which must bear being read twice."""
    is_small = rest_size <= BLOCK
    if is_small:
        rest = tuple(rest)
    header = (
        f"WARC/1.1\r\n{fields}WARC-Block-Digest: {labelled(sha1(rest, start))}\r\n"
        f"Content-Length: {len(start) + rest_size}\r\n\r\n"
    ).encode()
    if not is_small:
        return _compressed(header + start, rest)
    return iter([isal_zlib.compress(b"".join((header, start, *rest, b"\r\n\r\n")), _LEVEL, _GZIP)])


def _compressed(start: bytes, rest: Iterable[bytes]) -> Iterator[bytes]:
    stream = isal_zlib.compressobj(_LEVEL, wbits=_GZIP)
    yield stream.compress(start)
    yield from map(stream.compress, rest)
    yield stream.compress(b"\r\n\r\n") + stream.flush()


def exchange_records(
    exchange: Exchange, record_id: str, payload_digest: bytes, original: Original | None, own_fields: str = ""
) -> Iterator[bytes]:
    """The response, or a revisit if `original` holds its payload; and then the request."""
    assert exchange.head is not None
    common = f"WARC-Date: {format_moment(exchange.started)}\r\nWARC-Target-URI: {exchange.url}\r\n"
    if exchange.address:
        common += f"WARC-IP-Address: {exchange.address}\r\n"
    if exchange.protocol != "http/1.1":
        common += f"WARC-Protocol: {exchange.protocol}\r\n"
    if is_web(exchange.url):
        kind = "response"
        start = exchange.head.raw
        described = "Content-Type: application/http; msgtype=response\r\n"
    else:
        kind = bare_type(exchange.head)
        start = b""
        described = bare_fields(exchange.head)
    fields = (
        f"WARC-Record-ID: {record_id}\r\n{common}WARC-Payload-Digest: {labelled(payload_digest)}\r\n"
        f"{described}{own_fields}"
    )
    if isinstance(exchange.head, RedactedHead):
        fields += redacted_field(exchange.head.parts)
    if exchange.assembled_from:
        fields += f"{ASSEMBLED}: {exchange.assembled_from}\r\n"
    if original:
        profile = NOT_MODIFIED_PROFILE if exchange.head.status == 304 else REVISIT_PROFILE
        yield from record(f"WARC-Type: revisit\r\n{fields}{referring_to(original, profile)}", start)
    else:
        if exchange.failure:
            fields += f"WARC-Truncated: {TRUNCATIONS.get(exchange.failure.outcome, 'unspecified')}\r\n"
        yield from record(f"WARC-Type: {kind}\r\n{fields}", start, exchange.body, exchange.body.size)
    if not exchange.request:  # Not every imported archive has them.
        return
    yield from record(
        f"WARC-Type: request\r\nWARC-Record-ID: {new_record_id()}\r\n{common}WARC-Concurrent-To: {record_id}\r\n"
        "Content-Type: application/http; msgtype=request\r\n",
        exchange.request,
    )


def without_credentials(fields: str, head: bytes) -> tuple[str, bytes]:
    """A record's fields and HTTP head, fit to leave a logged-in collection. Format 2 archived `Set-Cookie` as sent."""
    from rorqual.policy import redaction  # noqa: PLC0415

    text, names = redaction.blanked(head.decode("latin-1"))
    if not names:
        return fields, head
    if f"{REDACTED}: " not in fields:
        fields += redacted_field(names)
    return fields, text.encode("latin-1")


def conversion(exchange: Exchange, record_id: str, content_type: str, content: bytes) -> bytes:
    """What a browser made of a response: its final DOM, or a screenshot."""
    fields = (
        f"WARC-Type: conversion\r\nWARC-Record-ID: {new_record_id()}\r\nWARC-Refers-To: {record_id}\r\n"
        f"WARC-Date: {format_moment(exchange.started)}\r\nWARC-Target-URI: {exchange.url}\r\n"
        f"Content-Type: {content_type}\r\n"
    )
    return b"".join(record(fields, content))


def bare_type(head: Head) -> str:
    """The WARC type outside HTTP. An error message is the server's response, but it is not the resource."""
    return "resource" if head.status == 200 else "response"


def bare_fields(head: Head) -> str:
    values = {field: head.get(name.lower()) for name, field in HEAD_FIELDS.items()} | {STATUS: str(head.status)}
    return "".join(f"{field}: {value}\r\n" for field, value in values.items() if value)


def bare_head(fields: Mapping[str, str]) -> Head | None:
    """The head that `bare_fields` were made of, if the record has them."""
    stated = {name.lower(): value for name, value in fields.items()}
    status = stated.get(STATUS.lower(), "")
    if not (len(status) == 3 and status.isascii() and status.isdigit()):
        return None
    found = {name: stated[field.lower()] for name, field in HEAD_FIELDS.items() if field.lower() in stated}
    return stand_in_head(int(status), found)


def notes(role: Role, elapsed: float, run: int, kind: RunKind) -> str:
    return f"{ROLE}: {role}\r\n{RUN}: {run} {kind}\r\n" + (f"{ELAPSED}: {elapsed:f}\r\n" if elapsed else "")


def request_notes(key: str, own_headers: Iterable[str] = ()) -> str:
    names = ", ".join(name for name in own_headers if name.isascii() and name.isprintable())
    fields = {REQUEST: key.partition("#")[2].strip() if is_custom(key) or is_route(key) else "", OWN_HEADERS: names}
    return "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value)


def referring_to(original: Original, profile: str = REVISIT_PROFILE) -> str:
    cut = "WARC-Truncated: length\r\n" if profile == REVISIT_PROFILE else ""  # That profile demands it.
    return (
        f"{cut}WARC-Profile: {profile}\r\nWARC-Refers-To: {original.record_id}\r\n"
        f"WARC-Refers-To-Target-URI: {url_of(original.url)}\r\nWARC-Refers-To-Date: {format_moment(original.time)}\r\n"
    )


def warcinfo(filename: str, now: float, about: Mapping[str, str]) -> Iterator[bytes]:
    return _fields_record(f"WARC-Type: warcinfo\r\nWARC-Filename: {filename}\r\n", now, about.items())


def metadata(now: float, fields: Iterable[tuple[NoteKind, str]]) -> Iterator[bytes]:
    return _fields_record("WARC-Type: metadata\r\n", now, fields)


def _fields_record(kind: str, now: float, fields: Iterable[tuple[str, str]]) -> Iterator[bytes]:
    return record(
        f"{kind}WARC-Record-ID: {new_record_id()}\r\nWARC-Date: {format_moment(now)}\r\n"
        "Content-Type: application/warc-fields\r\n",
        "".join(f"{name}: {value}\r\n" for name, value in fields).encode(),
    )
