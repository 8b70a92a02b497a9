"""What a document's ZIP package says beside its text: its unpacked size, title, properties and hyperlinks."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rorqual.read import xml
from rorqual.read.files.kinds import ZIP_MAGIC
from rorqual.read.files.serving import UnreadableFile

if TYPE_CHECKING:
    from lxml.etree import _Element

DAMAGED = "the document is damaged or cut off"
LOCKED = "the document needs a password"

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)
_TITLE = "{http://purl.org/dc/elements/1.1/}title"
# In OpenDocument, Dublin Core's `creator` and `date` are those of the last change.
_PROPERTIES = {
    "docProps/core.xml": {"author": "creator", "published": "created", "modified": "modified"},
    "meta.xml": {"author": "initial-creator", "published": "creation-date", "modified": "date"},
    ".opf": {"author": "creator", "published": "date", "modified": "meta[@property='dcterms:modified']"},
}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MAX_COPIED_CELLS = 500_000
_ENCRYPTED = 1  # An entry's flag.


class OfficePackage:
    """That of a file which is not a ZIP file is empty."""

    def __init__(self, body: bytes, max_unpacked: int) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(body)) if body.startswith(ZIP_MAGIC) else None
        except _ZIP_ERRORS:
            raise UnreadableFile(DAMAGED) from None
        self._entries = self._zip.infolist() if self._zip else []
        if any(entry.flag_bits & _ENCRYPTED for entry in self._entries):
            raise UnreadableFile(LOCKED)
        if sum(entry.file_size for entry in self._entries) > max_unpacked:
            raise UnreadableFile(f"the document unpacks to more than {max_unpacked:,} bytes", True)

    def title(self) -> str:
        """Office, OpenDocument and EPUB all state it in Dublin Core."""
        for entry in self._entries:
            if entry.filename in ("docProps/core.xml", "meta.xml") or entry.filename.endswith(".opf"):
                for element in self._elements(entry, _TITLE):
                    return (element.text or "")[:2000]
        return ""

    def properties(self) -> Iterator[tuple[str, str]]:
        for entry in self._entries:
            if tags := _PROPERTIES.get(".opf" if entry.filename.endswith(".opf") else entry.filename):
                root = next(self._elements(entry, "*"), None)
                for name, path in tags.items():
                    texts = [] if root is None else [found.text or "" for found in root.iterfind(f".//{{*}}{path}")]
                    yield name, ";".join(texts if name == "author" else texts[:1])[:2000]
                return

    def hyperlinks(self) -> Iterator[str]:
        for entry in self._entries:
            if entry.filename.endswith(".rels"):
                for element in self._elements(entry, "{*}Relationship"):
                    if element.get("Type", "").endswith("/hyperlink") and element.get("TargetMode") == "External":
                        yield element.get("Target", "")

    def check_repeats(self) -> None:
        """A few bytes of OpenDocument can repeat a row a million times, and anydoc would take seconds to copy it."""
        copies = 0
        for entry in self._entries:
            if entry.filename == "content.xml":
                for row in self._elements(entry, f"{_TABLE}table-row"):
                    filled = [_repeats(cell, "columns") for cell in row if len(cell) or _has_value(cell)]
                    copies += _repeats(row, "rows") * sum(filled) - len(filled)
        if copies > _MAX_COPIED_CELLS:
            raise UnreadableFile(f"the document is too large, with over {_MAX_COPIED_CELLS:,} repeated cells", True)

    def _elements(self, entry: zipfile.ZipInfo, tag: str) -> Iterator["_Element"]:
        assert self._zip is not None
        try:
            with self._zip.open(entry) as part:
                source = part.read(entry.file_size)  # Without a size, all is unpacked before a false one is noticed.
        except _ZIP_ERRORS:
            return
        root = xml.parsed(xml.decode(source, None)[0])
        if root is not None:
            yield from root.iter(tag)


def _repeats(element: "_Element", direction: str) -> int:
    count = element.get(f"{_TABLE}number-{direction}-repeated", "")
    return max(1, int(count[:12])) if count.isdecimal() else 1


def _has_value(cell: "_Element") -> bool:
    return "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type" in cell.attrib
