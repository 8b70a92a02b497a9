"""Undoing the codings that replay tools cannot read.

pywb reads no zstd, and Brotli only with a further package; wabac.js reads neither zstd nor deflate. Both read one gzip
member and plain chunks, if the headers name them in just those words. Such a body is exported as it was sent.
"""

import re

from rorqual.model.http import Head, Spool
from rorqual.read import body
from rorqual.read.streams import Blocks

_PLAIN_CHUNK = re.compile(rb"[0-9A-Fa-f]+\r\n")
_LAST_CHUNK = b"\r\n0\r\n\r\n"
_OF_THE_CODED_BODY = re.compile(
    rb"^(?=(?:content-(?:encoding|length|md5|digest)|transfer-encoding|(?:repr-)?digest)[ \t]*:)",
    re.IGNORECASE | re.MULTILINE,
)


def decoded(head: Head, payload: Spool, size: int) -> Spool | None:
    """The content, which is `size` bytes long; or None if the payload can stay as it is."""
    if not payload.size or _is_replayable(head, payload, size):
        return None
    content = Spool()
    try:
        for block in body.decode(head, payload):
            content.write(block)
    except body.DecodeError:
        return None
    return content


def head_of_decoded(head: Head, size: int) -> bytes:
    """Headers that describe the coded body get the prefix X-Archive-Orig-, as in replay tools."""
    fields = _OF_THE_CODED_BODY.sub(b"X-Archive-Orig-", head.raw).rstrip(b"\r\n")
    return b"%b\r\nContent-Length: %d\r\n\r\n" % (fields, size)


def _is_replayable(head: Head, payload: Spool, size: int) -> bool:
    transfer = head.all("transfer-encoding")
    if transfer not in ([], ["chunked"]):
        return False
    if transfer:  # With no extension and no trailer.
        start, end = _ends(iter(payload))
        if not (_PLAIN_CHUNK.match(start) and end.endswith(_LAST_CHUNK)):
            return False
    if body.CODINGS.isdisjoint(head.tokens("content-encoding")):
        return True
    if head.all("content-encoding") != ["gzip"]:
        return False
    start, end = _ends(body.dechunk(iter(payload)) if transfer else iter(payload))
    # A gzip member ends with the length of its content, so this is false of several members.
    return start.startswith(body.GZIP_MAGIC) and int.from_bytes(end[-4:], "little") == size % 2**32


def _ends(blocks: Blocks) -> tuple[bytes, bytes]:
    start = b""
    end = b""
    for block in blocks:
        start = (start + block[:32])[:32]
        end = (end + block[-32:])[-32:]
    return start, end
