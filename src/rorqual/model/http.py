"""HTTP messages as they were sent."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import IO, NamedTuple

from rorqual.model.records import Verdict
from rorqual.model.regex import lazy_regex

BLOCK = 1 << 20
HTML_TYPES = ("text/html", "application/xhtml+xml")
END_OF_HEAD = re.compile(rb"\n\r?\n")
# They say where a request goes and where it ends, which is not left to its author.
FRAMING_HEADERS = frozenset({"host", "content-length", "transfer-encoding", "connection", "upgrade", "te", "expect"})
CONTROL_CHARACTER = lazy_regex("[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")  # No header may have one.

_STATUS = re.compile(r"HTTP/\S+\s+(\d{3})", re.IGNORECASE)
_FOLD = re.compile(r"\r?\n[ \t]+")
_TOKEN = r"[!#$%&'*+.^_`|~0-9a-z-]+"
_MEDIA_TYPE = re.compile(rf"[ \t]*({_TOKEN}/{_TOKEN})[ \t]*(?:;|$)")
_PARAMETER = re.compile(r';[ \t]*([^;=]*)(?:=(?:"((?:\\.|[^"\\])*+)"?[^;]*|([^;]*)))?')
_LIST_ITEM = re.compile(r'(?:"(?:\\.|[^"\\])*+"?|[^",])++')


class Head:
    """A response's status line and header fields."""

    __slots__ = ("_fields", "raw", "status")

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        text = raw.decode("latin-1")
        first, *lines = (_FOLD.sub(" ", text) if "\n " in text or "\n\t" in text else text).split("\n")
        match = _STATUS.match(first)
        self.status = int(match[1]) if match else 0
        self._fields: dict[str, list[str]] = {}
        for line in lines:
            name, colon, value = line.partition(":")
            if colon:
                self._fields.setdefault(name.rstrip(" \t").lower(), []).append(value.strip(" \t\r"))

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def get(self, name: str) -> str | None:
        """The first value of the field with this lower-case name."""
        values = self._fields.get(name)
        return values[0] if values else None

    def all(self, name: str) -> list[str]:
        return self._fields.get(name, [])

    def tokens(self, name: str) -> list[str]:
        """The items of a comma-separated field, in lower case."""
        return [item.strip() for value in self.all(name) for item in value.lower().split(",") if item.strip()]

    def length(self) -> int | None:
        """The size that Content-Length announces, unless a transfer coding overrules it."""
        stated = self.get("content-length") or ""
        return int(stated[-30:]) if stated.isdecimal() and "transfer-encoding" not in self else None

    def as_dict(self) -> dict[str, str]:
        return {name: ", ".join(values) for name, values in self._fields.items()}

    def media_type(self) -> tuple[str | None, str | None]:
        """The media type and its charset label, by the Fetch standard's "extract a MIME type"."""
        return _media_type(*self.all("content-type"))


def stand_in_head(status: int, fields: Mapping[str, str]) -> Head:
    """For a protocol that has no heads: what HTTP would have said, so that the rest need not know."""
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return Head(f"HTTP/1.1 {status} \r\n{lines}\r\n".encode("latin-1", "replace"))


def sha1(blocks: Iterable[bytes], start: bytes = b"") -> bytes:
    """The digest by which archives know a payload."""
    digest = hashlib.sha1(start, usedforsecurity=False)
    for block in blocks:
        digest.update(block)
    return digest.digest()


def without_port(host: str) -> str:
    return host if host.endswith("]") else host.rpartition(":")[0] or host


@lru_cache(maxsize=32)
def _media_type(*values: str) -> tuple[str | None, str | None]:
    essence = None
    charset = None
    for value in values:
        for item in _LIST_ITEM.findall(value.lower()) if "," in value else (value.lower(),):
            match = _MEDIA_TYPE.match(item)
            if match and match[1] != "*/*":
                charset = _charset(item) or (charset if match[1] == essence else None)
                essence = match[1]
    return essence, charset


def _charset(content_type: str) -> str | None:
    for name, quoted, bare in _PARAMETER.findall(content_type):
        if name == "charset" and (quoted or bare.strip()):
            return str(quoted or bare.strip())
    return None


class Spool:
    """A body as sent: in memory while small, in a nameless file beyond that."""

    __slots__ = ("_file", "_folder", "_in_memory", "_parts", "size")

    def __init__(self, folder: str | None = None, in_memory: int = BLOCK) -> None:
        self._folder = folder
        self._in_memory = in_memory
        self._parts: list[bytes] = []
        self._file: IO[bytes] | None = None
        self.size = 0

    def write(self, data: bytes) -> None:
        self.size += len(data)
        self._parts.append(data)
        if self.size > self._in_memory:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 - ends with the spool
            self._file.writelines(self._parts)
            self._file.flush()
            self._parts.clear()

    def __iter__(self) -> Iterator[bytes]:
        if self._file is not None:
            for offset in range(0, self.size, BLOCK):
                yield os.pread(self._file.fileno(), BLOCK, offset)
            return
        if len(self._parts) > 1:
            self._parts = [b"".join(self._parts)]
        yield from self._parts

    def close(self) -> None:
        if self._file is not None:
            self._file.close()


class Exchange(NamedTuple):
    """One request and what came back. With both a head and a failure, the body is cut short."""

    url: str
    started: float
    elapsed: float
    request: bytes  # Its head, without credentials, and its body.
    head: Head | None
    body: Spool
    failure: Verdict | None = None
    address: str | None = None
    protocol: str = "http/1.1"
    assembled_from: int = 0  # So many responses, if head and body are not simply those of one.
    was_sent: bool = True  # False if the server surely saw nothing of the request.
