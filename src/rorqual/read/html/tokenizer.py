"""What a tag, an attribute, a comment and raw text are. Whatever reads HTML without a tree reads it by these patterns.

They follow the HTML standard's tokenizer. Nothing in them backtracks, so time is linear whatever the nesting.
A property test holds them equal to a full parser. One leniency: `<script/>` and its kin count as empty, as they are
in XHTML and SVG.

`TOKEN` matches any one piece of markup. A loop in Python over every tag is slow, so its users put an alternative in
front of it that passes over the common tags that they have no use for. `scan` takes that furthest, for the crawl's
links where `read/kernel` is not compiled. It runs on UTF-8 bytes.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from rorqual.model.regex import lazy_regex
from rorqual.read import kernel

_SCANNED = (
    *("a", "area", "audio", "base", "embed", "feimage", "frame", "html", "image", "img", "input"),
    *("link", "meta", "object", "source", "svg", "track", "use", "video"),
)
RAW_TEXT = ("iframe", "noembed", "noframes", "style", "textarea", "title", "xmp")  # A script has rules of its own.
VOID = (
    *("area", "base", "basefont", "bgsound", "br", "col", "embed", "frame", "hr", "img", "input", "keygen"),
    *("link", "meta", "param", "source", "track", "wbr"),
)


def _many(*alternatives: str) -> str:
    # The atomic group works around a fault in possessive repeats before Python 3.11.5.
    return f"(?>{'|'.join(alternatives)})*+"


SPACE = r"\t\n\f\r "
END_OF_NAME = rf"(?=[{SPACE}/>])"
_NAME = rf"[^{SPACE}/>][^{SPACE}/>=]*+"
_VALUE = rf"""(?>[{SPACE}]*+=[{SPACE}]*+(?>"[^"]*+"?|'[^']*+'?|[^{SPACE}>]*+))?+"""
ATTRIBUTES = _many(rf"[{SPACE}/]*+{_NAME}{_VALUE}")
TAG_NAME = rf"[a-zA-Z][^{SPACE}/>]*+"
CLOSE = rf"[{SPACE}/]*+>"
COMMENT = r"<!--(?>-?>|[\s\S]*?(?:--!?>|(?![\s\S])))"
DECLARATION = r"<[!?/][^>]*+>?"  # A doctype, or what the standard calls a bogus comment. Try it after the others.

_SCRIPT_TAG = rf"(?i:script)[{SPACE}/>]"
_UNTIL_DASHES = (r"[^<-]++", r"-(?!->)")
_DOUBLY_ESCAPED = _many(*_UNTIL_DASHES, rf"<(?!/{_SCRIPT_TAG})") + rf"(?></{_SCRIPT_TAG})?+"
_ESCAPED = _many(*_UNTIL_DASHES, rf"<{_SCRIPT_TAG}{_DOUBLY_ESCAPED}", rf"<(?!/{_SCRIPT_TAG})")
_SCRIPT = _many(r"[^<]++", rf"<!(?=--){_ESCAPED}", rf"<(?!/{_SCRIPT_TAG})")


def _raw_element(name: str, content: str = "") -> str:
    content = content or _many(r"[^<]++", rf"<(?!/(?i:{name})[{SPACE}/>])")
    return rf"<(?i:{name}){END_OF_NAME}{ATTRIBUTES}(?>[{SPACE}/]*+(?<=/)>|{CLOSE}{content})"


RAW_ELEMENT = "|".join([_raw_element("script", _SCRIPT), *map(_raw_element, RAW_TEXT)])

# `raw` is a start tag with its raw text, without the end tag. `slash` marks an end tag. `close` is the tag's `>` or
# `/>`, and is None if the page ends inside the tag.
TOKEN = (
    rf"(?:(?P<comment>{COMMENT})|(?P<raw>{RAW_ELEMENT})"
    rf"|<(?P<slash>/?)(?P<name>{TAG_NAME})(?P<attributes>{ATTRIBUTES})(?:(?P<close>{CLOSE})|[{SPACE}/]*+)"
    rf"|(?P<declaration>{DECLARATION}))"
)

# The commonest tags, in their commonest spelling, are tried first. That changes speed only.
_COMMON = "span|code|p|li|div|t[dhr]|d[tdl]|em|ul|h[1-6]|pre|strong|br|b|i|ol|hr|table|tbody|section|acronym|a"
_USUAL_ATTRIBUTES = _many(r' (?>class|title|id|align|width|colspan|accesskey|role|target|aria-[a-z]++)="[^"]*+"')
_SPECIAL_NAME = rf"(?i:{'|'.join((*_SCANNED, *RAW_TEXT, 'script', 'plaintext'))}){END_OF_NAME}"
_ATTRIBUTES_WITHOUT_URLS = _many(
    rf"""[{SPACE}/]*+(?>(?!(?i:style|background)[{SPACE}=]){_NAME}{_VALUE}|style="[^"(&@]*+")"""
)
# Each follows a `<`, so that the engine can rule most of them out by their first character.
_UNWANTED = (
    r"/[a-z0-9]++>",
    rf'(?:{_COMMON})(?:>| class="[^"]*+">|{_USUAL_ATTRIBUTES}>)',
    rf"(?!a |{_SPECIAL_NAME}){TAG_NAME}{_ATTRIBUTES_WITHOUT_URLS}{CLOSE}",
    rf"/{TAG_NAME}{ATTRIBUTES}[{SPACE}/]*+>?",
    COMMENT.removeprefix("<"),
    DECLARATION.removeprefix("<"),
    r"(?![a-zA-Z])",
)
_PASSED_OVER = "[^<]*+" + _many(rf"<(?:{'|'.join(_UNWANTED)})[^<]*+")
# Without the fragment, a blank before it would be at the end, where a URL parser strips it. A route is kept.
_PLAIN_ANCHOR = rf'<a{_USUAL_ATTRIBUTES} href=("[^"#&\0]*+)(?:(?<![\x01- ])#(?![/!])[^"]*+)?"{_USUAL_ATTRIBUTES}>'
_PICTURE_ATTRIBUTES = _many(r' (?>alt|class|title|id|width|height|loading|decoding|align|border|role)="[^"]*+"')
_PLAIN_PICTURE = rf'<img{_PICTURE_ATTRIBUTES} src(="[^"#&\0]*+)"{_PICTURE_ATTRIBUTES} ?/?>'
_OTHER_TAG = rf"(?!<(?i:plaintext){END_OF_NAME})<{TAG_NAME}{ATTRIBUTES}{CLOSE}"
_NEXT = rf"{_PASSED_OVER}(?:{_PLAIN_ANCHOR}|{_PLAIN_PICTURE}|({RAW_ELEMENT}|{_OTHER_TAG})|[\s\S]*+)".encode()
_AT_ONCE = 1 << 20  # A longer page is scanned tag by tag, so that its reader can stop at a limit.

_START_TAG = re.compile(rf"<([^{SPACE}/>]*+)({ATTRIBUTES}){CLOSE}")
_ATTRIBUTE = re.compile(rf"""({_NAME})(?:[{SPACE}]*+=[{SPACE}]*+(?:"([^"]*+)"|'([^']*+)'|([^{SPACE}>]*+)))?""")
_REFERENCE = lazy_regex(r"&(?:#0*(\d{1,8})\d*;?|#[xX]([0-9a-fA-F]++);?|([a-zA-Z0-9]++;?)(=?))", re.ASCII)


def scan(page: bytes) -> Iterable[bytes]:
    """Each distinct tag in order, and perhaps an empty string.

    A plain anchor is given as a quote mark and its href without the fragment, and a plain picture as `="` and its src.
    Any other start tag is given as its source, with its content if that is raw text.
    """
    if len(page) >= _AT_ONCE:
        return (match[1] or match[2] or match[3] or b"" for match in _scanner().finditer(page))
    return dict.fromkeys(map(b"".join, _scanner().findall(page)))


@cache
def _scanner() -> re.Pattern[bytes]:
    return re.compile(_NEXT)


def parse_tag(source: str) -> tuple[str, dict[str, str], str]:
    """The name, attributes and raw content of a whole start tag, such as `scan` finds."""
    tag = _START_TAG.match(source)
    assert tag is not None
    attributes: dict[str, str] = {}
    for name, double, single, bare in _ATTRIBUTE.findall(tag[2]):
        attributes.setdefault(_lower(name), unescape(double or single or bare, in_attribute=True))
    return _lower(tag[1]), attributes, source[tag.end() :]


def _lower(name: str) -> str:
    """Only ASCII letters, or the Kelvin sign would become a `k`."""
    return name.lower() if name.isascii() else "".join(each.lower() if each.isascii() else each for each in name)


def start_tags(page: bytes, name: str) -> Iterator[dict[str, str]]:
    """The attributes of each distinct start tag with this name: `script`, or another that `scan` gives whole."""
    return (attributes for attributes, _ in elements(page, name))


def elements(page: bytes, name: str) -> Iterator[tuple[dict[str, str], str]]:
    """As `start_tags`, each with its raw text."""
    opening = f"<{name}".encode()
    for source in kernel.native.tags_named(page, name) if kernel.is_in_use else scan(page):
        if source[: len(opening)].lower() == opening:
            found, attributes, content = parse_tag(source.decode(errors="replace"))
            if found == name:
                yield attributes, content


def attribute_sources(source: str) -> Iterator[tuple[str, str]]:
    """The name of each attribute of a start tag, and the attribute as it is written."""
    tag = _START_TAG.match(source)
    assert tag is not None
    return ((match[1].lower(), match[0]) for match in _ATTRIBUTE.finditer(tag[2]))


def unescape(text: str, *, in_attribute: bool = False) -> str:
    """Replace character references. In an attribute `?a=1&copy=2` has none."""

    def replace(match: re.Match[str]) -> str:
        import html.entities  # noqa: PLC0415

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
