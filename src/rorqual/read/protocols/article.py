"""A news article (RFC 5536): its subject, its decoded text, and the URLs in that."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rorqual.model.records import Reading
from rorqual.policy.robots import asks_no_archive
from rorqual.read import encoding
from rorqual.read.document import Document
from rorqual.read.protocols.listing import decoded, without_controls
from rorqual.read.references import one_line

if TYPE_CHECKING:
    from email.message import Message

MAX_READ = 2 << 20  # Beyond this an article is an encoded file.
MAX_MULTIPARTS = 50  # The parser's time grows with lines times nesting.

_LONGEST_HEADER = 2000
_MULTIPART = re.compile(rb"(?<![^\r\n])content-type:\s*+(?:multipart|message)/", re.IGNORECASE)
# The parser takes quadratic time over a type's parameters.
_ENDLESS_TYPE = re.compile(rb"(?<![^\r\n])content-type:(?:[^\r\n]|(?:\r\n?|\n)[ \t]){2000}", re.IGNORECASE)
_URL = re.compile(r"\b(?:https?|ftp|gopher|nntp|news)://[^\s<>\"]+", re.IGNORECASE)
_ENCODED_FILE = re.compile(r"^(?:begin [0-7]{3} |=ybegin ).*?(?:^end$|^=yend[^\n]*|\Z)", re.MULTILINE | re.DOTALL)


def read(document: Document) -> Reading:
    message, is_whole = _parsed(document.body)
    linker = document.linker()
    for text, _ in _texts(message) if is_whole else ():
        for url in _URL.findall(text):
            url = url.rstrip(".,;:!?'")
            linker.add(url if "(" in url else url.rstrip(")"))
    problem = None
    if not is_whole:
        problem = "too-nested"
    elif len(document.body) > MAX_READ:
        problem = "too-large-to-read"
    elif linker.overflowed:
        problem = "too-many-links"
    return Reading(
        linker.links,
        title=_header(message, "subject"),
        description=_header(message, "summary"),
        keywords=_header(message, "keywords"),
        language=one_line((_header(message, "content-language") or "").partition(",")[0], 50),
        robots="noarchive noindex" if asks_no_archive(document.body) else "",
        problem=problem,
    )


def subject_and_texts(body: bytes) -> tuple[str | None, list[tuple[str, bool]]]:
    """Each text comes with whether it is HTML."""
    message, is_whole = _parsed(body)
    return _header(message, "subject"), list(_texts(message)) if is_whole else []


def header_text(raw: bytes) -> str:
    """With its encoded words (RFC 2047) decoded. Bytes that were sent as they are get a guess."""
    from email.errors import HeaderParseError  # noqa: PLC0415
    from email.header import decode_header  # noqa: PLC0415

    text = " ".join(decoded(raw[:_LONGEST_HEADER]).split())
    if "=?" not in text:
        return text
    try:
        words = decode_header(raw[:_LONGEST_HEADER].decode("latin-1"))
    except HeaderParseError:
        return text
    parts = (_text(word.encode("latin-1") if isinstance(word, str) else word, label) for word, label in words)
    return " ".join(without_controls("".join(parts)).split())


def _parsed(body: bytes) -> "tuple[Message, bool]":
    """The message, and whether its parts were parsed too, and not only its headers."""
    from email.parser import BytesParser  # noqa: PLC0415

    body = body[:MAX_READ]
    is_whole = len(_MULTIPART.findall(body)) <= MAX_MULTIPARTS and not _ENDLESS_TYPE.search(body)
    return BytesParser().parsebytes(body, headersonly=not is_whole), is_whole


def _header(message: "Message", name: str) -> str | None:
    value = next((value for field, value in message.raw_items() if field.lower() == name), "")
    return one_line(header_text(value.encode("ascii", "surrogateescape")))


def _texts(part: "Message") -> Iterator[tuple[str, bool]]:
    """Each text, and whether it is HTML. Of alternatives the plain one is taken."""
    from email.message import Message  # noqa: PLC0415

    if part.is_multipart():
        inner = [each for each in part.get_payload() if isinstance(each, Message)]
        if part.get_content_subtype() == "alternative":
            inner = [each for each in inner if each.get_content_type() == "text/plain"][:1] or inner[-1:]
        for each in inner:
            yield from _texts(each)
    elif part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart":
        payload = part.get_payload(decode=True)
        text = _text(payload, part.get_content_charset()) if isinstance(payload, bytes) else ""
        yield _ENCODED_FILE.sub("", without_controls(text)), part.get_content_subtype() == "html"


def _text(data: bytes, label: str | None) -> str:
    # Newsreaders long called everything us-ascii.
    name = encoding.encoding_named(label.partition("*")[0]) if label and label != "us-ascii" else None
    return encoding.decode(data, name) if name else encoding.guess(data + b"\n")[0][:-1]
