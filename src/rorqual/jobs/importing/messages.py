"""Making other tools' HTTP messages say what their bytes are."""

import itertools
import re

from rorqual.model.http import END_OF_HEAD, Head, Spool, stand_in_head
from rorqual.model.media import UNKNOWN, media_type_of
from rorqual.read import body

_CODINGS = ("transfer-encoding", "content-encoding")
_STATUS = re.compile(rb"\s*(?:HTTP/?[\d.]*|ICY|:status:)[ \t]+(\d{3})", re.IGNORECASE)
_CHUNK = re.compile(rb"([0-9a-fA-F]{1,12})[ \t]*(?:;[^\n]*)?\r?\n")
_CREDENTIALS = re.compile(rb"^(?:(?:proxy-)?authorization|cookie):.*\n", re.IGNORECASE | re.MULTILINE)
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]")


def split(block: Spool, scratch: str) -> tuple[Head | None, Spool]:
    """The final head, if there is one, and the payload."""
    blocks = iter(block)
    rest = next(blocks, b"")
    head = None
    while (head is None or head.status in (100, 102, 103)) and (status := _STATUS.match(rest)):
        end = END_OF_HEAD.search(rest, status.end())
        raw, rest = (rest[: end.end()], rest[end.end() :]) if end else (rest.rstrip() + b"\r\n\r\n", b"")
        head = Head(raw)
        if not head.status:
            head = Head(b"HTTP/1.1 " + raw[status.start(1) :])
    if head is None:
        return None, block
    payload = Spool(scratch)
    for data in itertools.chain([rest], blocks):
        payload.write(data)
    return head, payload


def made_up_head(media_type: str, size: int) -> Head:
    """For a resource record, or a response from before HTTP had heads."""
    is_known = "/" in media_type and not media_type.startswith("application/http")
    declared = f"Content-Type: {media_type}\r\n" if is_known else ""
    return Head(f"HTTP/1.1 200 OK\r\n{declared}Content-Length: {size}\r\n\r\n".encode())


def guessed_head(url: str, media_type: str, payload: Spool) -> Head:
    """For a file that came by FTP. wget calls them all octet streams."""
    is_known = "/" in media_type and media_type != UNKNOWN
    return stand_in_head(
        200, {"Content-Type": media_type if is_known else media_type_of(url, next(iter(payload), b""))}
    )


def truthful(head: Head, payload: Spool) -> Head:
    """Many tools store a body decoded, and keep the headers that say otherwise."""
    if not payload.size or not any(name in head for name in _CODINGS):
        return head
    if "chunked" in head.tokens("transfer-encoding") and not _is_chunked(next(iter(payload)), payload.size):
        head = _set_aside(head, "transfer-encoding")
    if "content-encoding" in head:
        bare = _set_aside(head, "content-encoding")
        start = body.beginning(bare, payload, 512)
        if not start.startswith((body.GZIP_MAGIC, b"\x28\xb5\x2f\xfd")):
            content = body.measure(body.decode(head, payload), keep=512, limit=1 << 16)
            fails = content.failure and content.failure.outcome == "decode-error"
            if fails and (not content.size or not _BINARY.search(start)):
                return bare
    return head


def with_codings_of(original: Head, head: Head) -> Head:
    """A revisit's head, fit for the bytes that the original has."""
    for name in _CODINGS:
        if head.tokens(name) != original.tokens(name):
            lines = "".join(f"{name.title()}: {value}\r\n" for value in original.all(name)).encode("latin-1")
            head = Head(_set_aside(head, name).raw.rstrip() + b"\r\n" + lines + b"\r\n")
    return head


def without_credentials(request: bytes) -> bytes:
    end = END_OF_HEAD.search(request)
    cut = end.end() if end else len(request)
    return _CREDENTIALS.sub(b"", request[:cut]) + request[cut:]


def _is_chunked(start: bytes, size: int) -> bool:
    if not (line := _CHUNK.match(start)):
        return False
    length = int(line[1], 16)
    if not length:
        return size < line.end() + 1024
    return start[line.end() + length :][:1] in (b"\r", b"\n", b"")


def _set_aside(head: Head, name: str) -> Head:
    """Under the name that replay tools give to such headers."""
    return Head(re.sub(rb"(?im)^(?=%b[ \t]*:)" % name.encode(), b"X-Archive-Orig-", head.raw))
