"""The URLs in a style sheet, by the tokenizer of CSS Syntax Level 3."""

import re
from collections.abc import Iterator

from rorqual.model.regex import lazy_regex
from rorqual.model.vocabulary import LinkKind
from rorqual.read import encoding, kernel
from rorqual.read.references import Reference

_SPACE = r"[ \t\n]"
_ESCAPE = rf"\\(?>[0-9a-fA-F]{{1,6}}{_SPACE}?|[^\n])"
# Letters, digits, `_`, `-` and all beyond ASCII. A range over those would take milliseconds to compile.
_NAME_CHARACTER = r"[^\x00-,./:-@\[-^`{-\x7f]"
_NAME = rf"(?>{_NAME_CHARACTER}++|{_ESCAPE})++"
_STRING_ESCAPE = rf"{_ESCAPE}|\\\n?"
_TOKEN = lazy_regex(
    r"/\*[\s\S]*?(?:\*/|\Z)"
    rf"""|"(?P<double>(?>[^"\\\n]++|{_STRING_ESCAPE})*+)(?:"|\Z|(?P<broken>\n))"""
    rf"""|'(?P<single>(?>[^'\\\n]++|{_STRING_ESCAPE})*+)(?:'|\Z|(?P<broken_too>\n))"""
    rf"|(?P<name>[@#]?{_NAME})(?P<call>\()?"
    r"|(?P<mark>[();{}])",
    re.ASCII,
)
_QUOTE_FOLLOWS = re.compile(rf"""{_SPACE}*+["']""")
_BARE_URL = lazy_regex(
    rf"""{_SPACE}*+((?>[^"'()\\\x00-\x20\x7f]++|{_ESCAPE})*+){_SPACE}*+(?:\)|\Z|((?>[^)\\]++|\\[\s\S]?)*+)\)?)"""
)
_ANY_ESCAPE = re.compile(rf"\\(?:([0-9a-fA-F]{{1,6}}){_SPACE}?|\n|(.)|\Z)")
_MAY_HOLD_URLS = re.compile(r"url\(|@import|image-set\(|\\", re.IGNORECASE)
_TAKE_STRINGS = {"url", "image-set", "-webkit-image-set"}
_CHARSET = re.compile(rb'@charset "([^"]{1,100})";')


def decode(body: bytes, label: str | None) -> tuple[str, str]:
    rule = _CHARSET.match(body)
    declared = encoding.declared_encoding(rule[1].decode("latin-1")) if rule else None
    name = encoding.certain_encoding(body, label) or declared or encoding.UTF8
    return encoding.decode(body, name), name


def references(text: str) -> Iterator[Reference]:
    urls = kernel.native.css_urls(text.encode(errors="replace")) if kernel.is_in_use else None
    if urls is not None:
        yield from (_reference(preprocess(url), is_imported) for url, is_imported in urls)
    elif _MAY_HOLD_URLS.search(text):
        yield from (found[3] for found in located(preprocess(text)))


def preprocess(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n").replace("\0", "\ufffd")


def located(text: str) -> Iterator[tuple[int, int, bool, Reference]]:
    """In a preprocessed text: the start and end of each, and whether it is bare. A bare one ends after its bracket."""
    calls = bytearray()  # For each open bracket, whether a string in it is a URL.
    at_rule = ""
    position = 0
    while token := _TOKEN.search(text, position):
        position = token.end()
        url = None
        bare = None
        if name := token["name"]:
            name = _unescape(name).lower()
            if token["name"][0] == "@":
                at_rule = name
            if token["call"] and name == "url" and not _QUOTE_FOLLOWS.match(text, position):
                bare = _BARE_URL.match(text, position)
                assert bare is not None
                position = bare.end()
                url = bare[1] if bare[2] is None else None
            elif token["call"]:
                calls.append(name in _TAKE_STRINGS)
        elif mark := token["mark"]:
            if mark == "(":
                calls.append(False)
            elif mark == ")":
                del calls[-1:]
            else:
                at_rule = ""
        elif (calls[-1] if calls else at_rule == "@import") and not (token["broken"] or token["broken_too"]):
            url = token["double"] or token["single"]
        if url and at_rule != "@namespace":
            yield (bare or token).start(), position, bare is not None, _reference(url, at_rule == "@import")


def _reference(url: str, is_imported: bool) -> Reference:
    return Reference(_unescape(url), LinkKind.ASSET, "stylesheet" if is_imported else "")


def _unescape(text: str) -> str:
    def replace(escape: re.Match[str]) -> str:
        if not escape[1]:
            return escape[2] or ""
        code = int(escape[1], 16)
        return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"

    return _ANY_ESCAPE.sub(replace, text) if "\\" in text else text
