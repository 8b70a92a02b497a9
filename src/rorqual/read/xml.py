"""XML as servers really send it, as a stream of elements.

No entity is ever expanded or fetched: the DOCTYPE is cut off before parsing, and any reference other
than XML's own five is read as in HTML, or else as plain text.
"""

import contextlib
import re
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from rorqual.model.regex import lazy_regex
from rorqual.policy.urls import parse
from rorqual.read import encoding
from rorqual.read.html.tokenizer import unescape

if TYPE_CHECKING:
    from lxml.etree import _Element

MAX_DEPTH = 200
_MAX_TEXT = 1_000_000
_FEED = 1 << 18

_PROLOG = lazy_regex(
    r"""(?>[^<]++|<!--[\s\S]*?(?:-->|\Z)|<\?[^>]*+>?|<!(?>[^"'<>\[]++|"[^"]*+"|'[^']*+')*+)*+(?=<([^\s/>!?]++))"""
)
_START_TAG = re.compile(r"""<(?:[^"'<>]++|"[^"]*+"|'[^']*+')*+""")
_STRAY_AMPERSAND = lazy_regex(
    r"(<!\[CDATA\[[\s\S]*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#3[2-9]|#[1-9][0-9]{2,3});)"
    r"(?:([a-zA-Z0-9]{2,31};)|#([0-9]{1,12}|x[0-9a-fA-F]{1,12});)?"
)
_FORBIDDEN = lazy_regex("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"

# Gets the local names from the root down, the element's namespace, its attributes, its own text and its base URL.
Visitor = Callable[[list[str], str, Mapping[str, str], str, str], None]


class TooNestedError(Exception):
    pass


class StopReading(Exception):
    """Raised by a visitor that has seen enough."""


def decode(body: bytes, label: str | None) -> tuple[str, str]:
    name = encoding.certain_encoding(body, label) or encoding.xml_encoding(body) or encoding.UTF8
    return encoding.decode(body, name), name


def root_name(text: str) -> str | None:
    """The root element's local name, in lower case."""
    prolog = _PROLOG.match(text, 0, 100_000)
    return prolog[1].rpartition(":")[2].lower() if prolog else None


def root_tag(text: str) -> str | None:
    """The root element's start tag, as it is written."""
    prolog = _PROLOG.match(text, 0, 100_000)
    tag = _START_TAG.match(text, prolog.end()) if prolog else None
    return tag[0] if tag else None


def walk(text: str, url: str, visit: Visitor) -> None:
    """Visit each element as it ends, or as the text does. Errors cost only the broken part."""
    from lxml import etree  # noqa: PLC0415

    text = _tidied(text)
    target = _Target(url, visit)
    parser = etree.XMLParser(target=target, recover=True, no_network=True, load_dtd=False, huge_tree=True)  # type: ignore[call-overload]
    with contextlib.suppress(StopReading, etree.XMLSyntaxError):
        for start in range(0, len(text), _FEED):
            parser.feed(text[start : start + _FEED].encode())
        parser.close()


def parsed(text: str) -> "_Element | None":
    """The root of the whole tree. lxml ends it where elements nest over 2,048 deep."""
    from lxml import etree  # noqa: PLC0415

    parser = etree.XMLParser(recover=True, no_network=True, load_dtd=False, huge_tree=True, collect_ids=False)
    try:
        return etree.fromstring(_tidied(text).encode(), parser)
    except etree.XMLSyntaxError:
        return None


def _tidied(text: str) -> str:
    """From the root's start tag on, without the characters and the references that would stop a parser."""
    prolog = _PROLOG.match(text, 0, 100_000)
    text = _FORBIDDEN.sub("", text[prolog.end() :]) if prolog else ""
    return _STRAY_AMPERSAND.sub(_well_formed, text) if "&" in text else text


def _well_formed(match: re.Match[str]) -> str:
    section, name, number = match.groups("")
    if section:
        return section
    if number:
        code = int(number[1:], 16) if number[0] == "x" else int(number)
        return match[0] if code <= sys.maxunicode and not _FORBIDDEN.match(chr(code)) else ""
    characters = unescape(match[0], in_attribute=True) if name else match[0]
    return "".join(f"&#{ord(each)};" for each in characters)


class _Target:
    def __init__(self, url: str, visit: Visitor) -> None:
        self._bases = [url]
        self._visit = visit
        self._names: list[str] = []
        self._open: list[tuple[str, Mapping[str, str]]] = []
        self._text: list[str] = []
        self._length = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._names) >= MAX_DEPTH:
            raise TooNestedError
        namespace, _, name = tag.rpartition("}")
        prefix, _, name = name.rpartition(":")  # A prefix that was never declared.
        self._names.append(name.lower())
        self._open.append((namespace[1:] or prefix, attributes))
        declared = attributes.get(_XML_BASE)
        self._bases.append((declared and parse(declared, self._bases[-1])) or self._bases[-1])
        self._text = []
        self._length = 0

    def data(self, text: str) -> None:
        self._length += len(text)
        if self._length <= _MAX_TEXT:
            self._text.append(text)

    def end(self, tag: str) -> None:
        if self._names:
            self._visit(self._names, *self._open.pop(), "".join(self._text), self._bases.pop())
            self._names.pop()
        self._text = []
        self._length = 0

    def close(self) -> None:
        pass
