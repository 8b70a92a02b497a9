"""Media types for what comes without one: files by FTP, gopher items and news."""

import mimetypes
import re
from functools import cache

FTP_LISTING = "text/x-ftp-listing"
GOPHER_MENU = "application/gopher-menu"
NEWS_GROUPS = "text/x-news-groups"
NEWS_OVERVIEW = "text/x-news-overview"
ARTICLE = "message/rfc822"
UNKNOWN = "application/octet-stream"
UNLABELLED = (None, "unknown/unknown", "application/unknown", UNKNOWN, "binary/octet-stream")

_PACKED = {"gzip": "application/gzip", "bzip2": "application/x-bzip2", "xz": "application/x-xz"}
_SIGNATURES = {
    b"%PDF-": "application/pdf",
    b"PK\3\4": "application/zip",
    b"\x1f\x8b": "application/gzip",
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
}
OFFICE_TYPES = {
    ".epub": "application/epub+zip",
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
    ".odp": "application/vnd.oasis.opendocument.presentation",
}
# Common on the Web, but not in the table of every version of Python.
_MORE_TYPES = {
    ".gz": "application/gzip",
    ".7z": "application/x-7z-compressed",
    **OFFICE_TYPES,
    ".ics": "text/calendar",
    ".webp": "image/webp",
}
_BINARY = re.compile(rb"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|title)[\s>]", re.IGNORECASE)


def media_type_of(name: str, start: bytes) -> str:
    """By a file's name, or else by its first bytes."""
    named, packing = _types().guess_type("/" + name.rpartition("/")[2].lower())
    if packing:
        return _PACKED.get(packing, UNKNOWN)
    if named and named != UNKNOWN:
        return named
    if start.startswith(b"%PDF-"):
        return "application/pdf"
    if _HTML.match(start, 0, 1024):
        return "text/html"
    is_text = start.startswith((b"\xff\xfe", b"\xfe\xff")) or not _BINARY.search(start, 0, 1024)
    return "text/plain" if is_text else UNKNOWN


def type_by_signature(start: bytes) -> str | None:
    return next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)


def type_by_name(ending: str) -> str | None:
    return _types().types_map[True].get(ending)


def ending_for(media_type: str | None) -> str | None:
    if media_type == "application/xhtml+xml":
        return ".xhtml"
    return _types().guess_extension(media_type) if media_type and media_type != UNKNOWN else None


@cache
def _types() -> mimetypes.MimeTypes:
    """Python's own table, since the system's differs from machine to machine."""
    types = mimetypes.MimeTypes()
    for ending, kind in _MORE_TYPES.items():
        types.add_type(kind, ending)
    return types
