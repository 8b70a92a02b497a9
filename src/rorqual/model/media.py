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

_PACKED = {"gzip": "application/gzip", "bzip2": "application/x-bzip2", "xz": "application/x-xz"}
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


def type_by_name(ending: str) -> str | None:
    return _types().types_map[True].get(ending)


def ending_for(media_type: str | None) -> str | None:
    if media_type == "application/xhtml+xml":
        return ".xhtml"
    return _types().guess_extension(media_type) if media_type and media_type != UNKNOWN else None


@cache
def _types() -> mimetypes.MimeTypes:
    """Python's own table, since the system's differs from machine to machine."""
    return mimetypes.MimeTypes()
