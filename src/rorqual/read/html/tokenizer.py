"""The tags of an HTML text that matter to a crawler, found without building a tree.

One regular expression follows the HTML standard's tokenizer, and passes over text, comments and all
other tags inside the regex engine. Nothing in it backtracks, so time is linear whatever the nesting.
A property test holds it equal to a full parser. One leniency: `<script/>` and its kin count as
empty, as they are in XHTML and SVG.

The expression runs on UTF-8 bytes, in Python's engine or, four times as fast, in PCRE2 if that is installed.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

WANTED = (
    *("a", "area", "audio", "base", "embed", "feimage", "frame", "html", "image", "img", "input"),
    *("link", "meta", "object", "source", "svg", "track", "use", "video"),
)
RAW_TEXT = ("iframe", "noembed", "noframes", "style", "textarea", "title", "xmp")


def _many(*alternatives: str) -> str:
    # The atomic group works around a fault in possessive repeats before Python 3.11.5.
    return f"(?>{'|'.join(alternatives)})*+"


_SPACE = r"\t\n\f\r "
_END_OF_NAME = rf"(?=[{_SPACE}/>])"
_NAME = rf"[^{_SPACE}/>][^{_SPACE}/>=]*+"
_VALUE = rf"""(?>[{_SPACE}]*+=[{_SPACE}]*+(?>"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?+"""
ATTRIBUTES = _many(rf"[{_SPACE}/]*+{_NAME}{_VALUE}")
TAG_NAME = rf"[a-zA-Z][^{_SPACE}/>]*+"
CLOSE = rf"[{_SPACE}/]*+>"
COMMENT = r"<!--(?>-?>|[\s\S]*?(?:--!?>|(?![\s\S])))"

_SCRIPT_TAG = rf"(?i:script)[{_SPACE}/>]"
_UNTIL_DASHES = (r"[^<-]++", r"-(?!->)")
_DOUBLY_ESCAPED = _many(*_UNTIL_DASHES, rf"<(?!/{_SCRIPT_TAG})") + rf"(?></{_SCRIPT_TAG})?+"
_ESCAPED = _many(*_UNTIL_DASHES, rf"<{_SCRIPT_TAG}{_DOUBLY_ESCAPED}", rf"<(?!/{_SCRIPT_TAG})")
_SCRIPT = _many(r"[^<]++", rf"<!(?=--){_ESCAPED}", rf"<(?!/{_SCRIPT_TAG})")


def _raw_element(name: str, content: str = "") -> str:
    content = content or _many(r"[^<]++", rf"<(?!/(?i:{name})[{_SPACE}/>])")
    return rf"<(?i:{name}){_END_OF_NAME}{ATTRIBUTES}(?>[{_SPACE}/]*+(?<=/)>|{CLOSE}{content})"


RAW_ELEMENT = "|".join([_raw_element("script", _SCRIPT), *map(_raw_element, RAW_TEXT)])

# The commonest tags, in their commonest spelling, are tried first. That changes speed only.
_COMMON = "span|code|p|li|div|t[dhr]|d[tdl]|em|ul|h[1-6]|pre|strong|br|b|i|ol|hr|table|tbody|section|acronym|a"
_DULL = _many(r' (?>class|title|id|align|width|colspan|accesskey|role|target|aria-[a-z]++)="[^"]*+"')
_SPECIAL_NAME = rf"(?i:{'|'.join((*WANTED, *RAW_TEXT, 'script', 'plaintext'))}){_END_OF_NAME}"
_ATTRIBUTES_WITHOUT_URLS = _many(
    rf"""[{_SPACE}/]*+(?>(?!(?i:style|background)[{_SPACE}=]){_NAME}{_VALUE}|style="[^"(&]*+")"""
)
# Each follows a `<`, so that the engine can rule most of them out by their first character.
_UNWANTED = (
    r"/[a-z0-9]++>",
    rf'(?:{_COMMON})(?:>| class="[^"]*+">|{_DULL}>)',
    rf"(?!a |{_SPECIAL_NAME}){TAG_NAME}{_ATTRIBUTES_WITHOUT_URLS}{CLOSE}",
    rf"/{TAG_NAME}{ATTRIBUTES}[{_SPACE}/]*+>?",
    COMMENT.removeprefix("<"),
    r"[!?/][^>]*+>?",
    r"(?![a-zA-Z])",
)
_PASSED_OVER = "[^<]*+" + _many(rf"<(?:{'|'.join(_UNWANTED)})[^<]*+")
# Without the fragment, a blank before it would be at the end, where a URL parser strips it.
_PLAIN_ANCHOR = rf'<a{_DULL} href=("[^"#&\0]*+)(?:(?<![\x01- ])#[^"]*+)?"{_DULL}>'
_OTHER_TAG = rf"(?!<(?i:plaintext){_END_OF_NAME})<[a-zA-Z][^{_SPACE}/>]*+{ATTRIBUTES}{CLOSE}"
_NEXT = rf"{_PASSED_OVER}(?:{_PLAIN_ANCHOR}|({RAW_ELEMENT}|{_OTHER_TAG})|[\s\S]*+)".encode()
_AT_ONCE = 1 << 20  # A longer page is scanned tag by tag, so that its reader can stop at a limit.

_START_TAG = re.compile(rf"<([^{_SPACE}/>]*+)({ATTRIBUTES}){CLOSE}")
_ATTRIBUTE = re.compile(rf"""({_NAME})(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"([^"]*+)"|'([^']*+)'|([^{_SPACE}>]*+)))?""")
_REFERENCE = re.compile(r"&(?:#0*(\d{1,8})\d*;?|#[xX]([0-9a-fA-F]++);?|([a-zA-Z0-9]++;?)(=?))", re.ASCII)


def scan(page: bytes) -> Iterable[bytes]:
    """Each distinct tag in order, and perhaps an empty string.

    A plain anchor is given as a quote mark and its href without the fragment. Any other start tag is given as its
    source, with its content if that is raw text.
    """
    if len(page) >= _AT_ONCE:
        return (match[1] or match[2] or b"" for match in _in_python().finditer(page))
    if (compiled := _in_machine_code()) and b"\0" not in page:
        try:
            return dict.fromkeys(compiled.sub(b"$1$2\0", page).split(b"\0"))
        except Exception:  # PCRE2 has limits on steps and stack, where Python's engine has none.
            pass
    return dict.fromkeys(map(b"".join, _in_python().findall(page)))


@cache
def _in_python() -> re.Pattern[bytes]:
    return re.compile(_NEXT)


@cache
def _in_machine_code() -> Any:
    try:
        import pcre2
    except ImportError:
        return None
    try:
        return pcre2.compile(_NEXT, pcre2.ASCII)
    except pcre2.LibraryError:  # Some systems forbid code that is made at run time.
        return None


def parse_tag(source: str) -> tuple[str, dict[str, str], str]:
    """The name, attributes and raw content of a tag that `scan` found."""
    tag = _START_TAG.match(source)
    assert tag is not None
    attributes: dict[str, str] = {}
    for name, double, single, bare in _ATTRIBUTE.findall(tag[2]):
        attributes.setdefault(name.lower(), unescape(double or single or bare, in_attribute=True))
    return tag[1].lower(), attributes, source[tag.end() :]


def attribute_sources(source: str) -> Iterator[tuple[str, str]]:
    """The name of each attribute of a start tag, and the attribute as it is written."""
    tag = _START_TAG.match(source)
    assert tag is not None
    return ((match[1].lower(), match[0]) for match in _ATTRIBUTE.finditer(tag[2]))


def unescape(text: str, *, in_attribute: bool = False) -> str:
    """Replace character references. In an attribute `?a=1&copy=2` has none."""

    def replace(match: re.Match[str]) -> str:
        import html.entities

        decimal, hexadecimal, name, equals = match.groups()
        if name is None:
            code = int(decimal) if decimal else int(hexadecimal, 16)
            return html.unescape(f"&#{min(code, 0x110000)};") or chr(code)
        if not in_attribute:
            return html.unescape(match[0])
        character = html.entities.html5.get(name)
        return character + equals if character and (name[-1] == ";" or not equals) else match[0]

    text = text.replace("\0", "\ufffd")
    return _REFERENCE.sub(replace, text) if "&" in text else text
