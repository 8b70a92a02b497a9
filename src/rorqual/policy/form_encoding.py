"""The three ways in which a browser writes the entries of a form (HTML, "Form submission")."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote_plus

from rorqual.model.text import codec_for

_BOUNDARY = "----RorqualFormBoundary"
_NO_FILE = b'; filename=""\r\nContent-Type: application/octet-stream'


class FormEntry(NamedTuple):
    name: str
    value: str
    is_file: bool = False  # An input for a file, with none chosen.


def encode_form(entries: list[FormEntry], enctype: str, encoding: str) -> tuple[str, bytes]:
    """The Content-Type and the body."""
    if enctype == "multipart/form-data":
        return _multipart(entries, encoding)
    if enctype == "text/plain":
        lines = (_bytes(each.name, encoding) + b"=" + _bytes(each.value, encoding) + b"\r\n" for each in entries)
        return enctype, b"".join(lines)
    return "application/x-www-form-urlencoded", urlencoded(entries, encoding).encode()


def urlencoded(entries: Iterable[FormEntry], encoding: str) -> str:
    return "&".join(f"{_quoted(each.name, encoding)}={_quoted(each.value, encoding)}" for each in entries)


def _multipart(entries: list[FormEntry], encoding: str) -> tuple[str, bytes]:
    parts = []
    for name, value, is_file in entries:
        quoted = _bytes(name, encoding).replace(b"\r\n", b"%0D%0A").replace(b'"', b"%22")
        head = b'Content-Disposition: form-data; name="%b"%b' % (quoted, _NO_FILE if is_file else b"")
        parts.append(b"%b\r\n\r\n%b\r\n" % (head, _bytes(value, encoding)))
    # The body identifies the request, so a random boundary would make the same form a new request each time.
    boundary = _BOUNDARY
    content = b"".join(parts)
    if boundary.encode() in content:
        boundary += hashlib.sha256(content).hexdigest()[:32]
    mark = f"--{boundary}".encode()
    body = b"".join(mark + b"\r\n" + part for part in parts) + mark + b"--\r\n"
    return f"multipart/form-data; boundary={boundary}", body


def _quoted(text: str, encoding: str) -> str:
    return quote_plus(_bytes(text, encoding), safe="*").replace("~", "%7E")


def _bytes(text: str, encoding: str) -> bytes:
    return codec_for(encoding).encode(re.sub(r"\r\n?|\n", "\r\n", text), "xmlcharrefreplace")[0]
