"""Telling a file by its content, since servers label these as anything at all."""

import re

from rorqual.read.document import Document

ZIP_MAGIC = b"PK\3\4"

_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-\d")
# After ZIP come the container of Office 97 to 2003, which also wraps any Office file with a password, and RTF.
_OFFICE_STARTS = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"{\\rtf")
_PACKAGE_MARKS = (b"[Content_Types].xml", b"META-INF/manifest.xml", b"META-INF/container.xml", b"mimetypeapplication/")
_DIRECTORY_END = b"PK\5\6"
_LONGEST_DIRECTORY_END = 22 + 65_535


def is_pdf(document: Document) -> bool:
    """Only if its label says PDF may something come before the file's mark."""
    is_labelled = (document.media_type or "").endswith("pdf")
    return bool(_PDF_START.match(document.body, 0, 1024)) or (is_labelled and b"%PDF-" in document.body[:1024])


def is_office(document: Document) -> bool:
    """Word, Excel, PowerPoint, OpenDocument, RTF or EPUB, as far as can be told without unpacking anything."""
    body = document.body
    if not body.startswith(_OFFICE_STARTS):
        return False
    if not body.startswith(ZIP_MAGIC):
        return True
    names = body[:100] + _zip_directory(body)  # A file that was cut off has only the name of its first entry.
    return any(mark in names for mark in _PACKAGE_MARKS)


def _zip_directory(body: bytes) -> bytes:
    end = body.rfind(_DIRECTORY_END, -_LONGEST_DIRECTORY_END)
    if end < 0:
        return b""
    size = int.from_bytes(body[end + 12 : end + 16], "little")
    return body[max(0, end - size) : end]
