"""The text of a file on this machine. No script of it is run, and no request is made."""

import email
import mimetypes
import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from rorqual.jobs.getting.page_text import PageText, no_text
from rorqual.model.errors import UsageError
from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Reading
from rorqual.model.text import printable
from rorqual.model.units import format_size
from rorqual.policy.urls import resolve
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document
from rorqual.read.html.links import read_html
from rorqual.read.metadata import metadata_of
from rorqual.read.response import is_html
from rorqual.read.text import content_and_markdown

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://|news:", re.IGNORECASE)
_HOST = re.compile(r"(?:localhost|\[.*|[^.~].*[.:].+)", re.IGNORECASE)
_FILE_NAME = re.compile(r".*\.(?:[msx]?html?|mht|pdf|txt|md|rst|[ct]sv|(?:doc|xls|ppt)x?|od[tsp]|epub)", re.IGNORECASE)
_TRUSTED_TYPES = (*HTML_TYPES, "text/plain", "text/csv", "text/tab-separated-values", "application/pdf")


def path_in(target: str | os.PathLike[str]) -> Path | None:
    """None for a URL, which may lack its scheme. A mistyped file's name must not be sent out as a host's."""
    if not isinstance(target, str):
        return Path(target)
    if target.lower().startswith("file:///"):
        return Path(unquote(urlsplit(target).path))
    if _SCHEME.match(target.strip()):
        return None
    first = target.partition("/")[0]
    is_host = _HOST.fullmatch(first) and not _FILE_NAME.fullmatch(first)
    return None if is_host and not os.path.isfile(target) else Path(target)  # noqa: PTH113


def text_of_file(path: Path, select: str | None) -> PageText:
    document = _document(Path(os.path.expanduser(path)))  # noqa: PTH111
    found = content_and_markdown(document, select)
    if not (found and found[1]):
        raise no_text(str(path), select)
    content, markdown = found
    reading = read_html(document) if is_html(document) else Reading()
    metadata = metadata_of(document)
    return PageText(
        url=document.url,
        title=reading.title or content.title,
        description=metadata.get("description"),
        author=metadata.get("author"),
        published=metadata.get("published"),
        modified=metadata.get("modified"),
        image=metadata.get("image"),
        language=reading.language,
        content_type=document.media_type,
        rendered=False,
        text=content.text,
        markdown=markdown,
    )


def _document(path: Path) -> Document:
    name = printable(str(path))
    try:
        with path.open("rb") as file:
            body = file.read(MAX_READ_SIZE + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UsageError(f"Cannot read {name}: {cause}; name a file, or a URL that starts with https://.") from None
    if len(body) > MAX_READ_SIZE:
        raise UsageError(f"{name} is past the limit of {format_size(MAX_READ_SIZE)} for one document; split it.")
    url = path.absolute().as_uri()
    if path.suffix.lower() in (".mhtml", ".mht") and (page := _saved_page(url, body)):
        return page
    kind = mimetypes.guess_type(f"file{path.suffix}")[0]
    return Document(url, body, kind if kind in _TRUSTED_TYPES else None)  # Any other is told by its content.


def _saved_page(url: str, body: bytes) -> Document | None:
    """A browser's "single file" is a MIME message (RFC 2557), whose first HTML part is the page."""
    try:
        parts = list(email.message_from_bytes(body).walk())
    except RecursionError:
        return None
    for part in parts:
        if part.get_content_type() == "text/html" and isinstance(html := part.get_payload(decode=True), bytes):
            source = resolve(str(part.get("content-location", "")))
            return Document(source or url, html, "text/html", part.get_content_charset())
    return None
