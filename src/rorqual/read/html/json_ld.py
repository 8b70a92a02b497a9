"""The JSON-LD in a page's scripts."""

import contextlib
import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rorqual.read.html.tree import Element, Tree

_OPENING = re.compile(r"\s*+(?:<!--|(?://|/\*)?\s*+<!\[CDATA\[(?:\s*+\*/)?)")
_CLOSING = re.compile(r"(?://|/\*)? ?(?:-->|\]\]>)(?: ?\*/)?$")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # Pages put raw line breaks into strings.
_COMMENT = r"/\*.*?(?:\*/|\Z)|//[^\n]*+"
_STRING = r'"(?>[^"\\]++|\\.)*+"?'
_COMMENT_OR_STRING = re.compile(rf"({_STRING})|{_COMMENT}|<!--|-->", re.DOTALL)
_COMMA_OR_STRING = re.compile(rf"({_STRING})|,(?=\s*+[,\]}}])", re.DOTALL)
# A headline often has quotes of its own. One ends the string only if what follows it could follow a string.
_LOOSE_STRING = re.compile(r""""((?>[^"\\]++|\\.|"(?!\s*+(?:[:}\]]|,\s*+["{\[]|\Z)))*+)"?""", re.DOTALL)
_ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\(\'?)')
_BETWEEN_VALUES = re.compile(r"[\s,;\ufeff]*+")


class JsonValues(NamedTuple):
    values: list[Any]
    is_whole: bool  # Nothing that could not be read follows them.


def json_ld_nodes(tree: Tree) -> list[dict[str, Any]]:
    """The outermost nodes of all scripts."""
    scripts = ((node, node.attributes) for node in tree.root.tags("script"))
    return [node for text in json_ld_texts(scripts) for node in _nodes(json_values(text).values)]


def json_ld_texts(elements: Iterable[Element]) -> Iterator[str]:
    """Without the comment or the CDATA section that older templates put around a script."""
    for node, attrs in elements:
        kind = attrs.get("type")
        if kind and kind.partition(";")[0].strip().lower() == "application/ld+json" and node.tag == "script":
            text = node.text().rstrip()
            opening = _OPENING.match(text)
            closing = _CLOSING.search(text, max(0, len(text) - 9))
            yield text[opening.end() if opening else 0 : closing.start() if closing else None]


def json_values(text: str) -> JsonValues:
    """JSON as templates write it: with comments, spare commas, wrong or missing escapes, or several values in a row."""
    with contextlib.suppress(ValueError, RecursionError):
        return JsonValues([_DECODER.decode(text)], is_whole=True)
    if '"' not in text:
        text = html.unescape(text)
    text = _COMMA_OR_STRING.sub(r"\1", _COMMENT_OR_STRING.sub(r"\1", text))
    text = _ESCAPE.sub(lambda escape: escape[1] or escape[2] or "\\\\", text)
    found = _leading_values(text)
    return found if found.values else _leading_values(_LOOSE_STRING.sub(_with_quotes_escaped, text))


def _with_quotes_escaped(string: re.Match[str]) -> str:
    return '"' + re.sub(r'(\\.)|"', lambda found: found[1] or '\\"', string[1]) + '"'


def _leading_values(text: str) -> JsonValues:
    values = []
    position = 0
    with contextlib.suppress(ValueError, RecursionError):
        while gap := _BETWEEN_VALUES.match(text, position):
            value, position = _DECODER.raw_decode(text, gap.end())
            values.append(value)
    return JsonValues(values, is_whole=_BETWEEN_VALUES.fullmatch(text, position) is not None)


def _nodes(values: list[Any]) -> Iterator[dict[str, Any]]:
    """Lists and `@graph` are only wrapping, which differs from site to site."""
    pending: list[tuple[Any, dict[str, Any]]] = [(values, {})]
    while pending:
        value, context = pending.pop()
        if isinstance(value, list):
            pending += [(each, context) for each in reversed(value)]
        elif isinstance(value, dict):
            node = context | value
            pending.append((node.pop("@graph", None), {"@context": node["@context"]} if "@context" in node else {}))
            if node.keys() - {"@context", "@id"}:
                yield node
