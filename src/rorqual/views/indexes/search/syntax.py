"""From anything typed to a tree. Nothing is an error: what makes no sense as syntax is words, or is passed over."""

import contextlib
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from rorqual.model.units import parse_moment
from rorqual.views.indexes.search.words import NO_STEMMER, terms_of

MOST_CHARACTERS = 4000
MOST_TERMS = 100
MOST_DEPTH = 20

_FILTERS = {"site": "site", "type": "type", "filetype": "type", "lang": "lang", "language": "lang"}
_PREFIX = rf"(?i:(title|intitle|after|before|{'|'.join(_FILTERS)}):(?!:))"
_TOKEN = re.compile(rf'(?P<minus>-(?=[\w"(.]))?(?:{_PREFIX} ?)?(?:"(?P<phrase>[^"]*)"?|(?P<word>[()]|[^\s"()]+))')
_QUOTES = re.compile("[\u201c\u201d\u201e\u00ab\u00bb\uff02]")
_NOISE = re.compile("[\\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")
_OPERATORS = ("AND", "OR", "NOT", "(", ")")


@dataclass(frozen=True)
class Words:
    """In a row. `pg_dump` is two terms, as is a phrase of two words."""

    text: str
    in_title: bool = False
    is_quoted: bool = False


@dataclass(frozen=True)
class Filter:
    kind: str
    value: str


@dataclass(frozen=True)
class Period:
    after: float | None = None
    before: float | None = None


@dataclass(frozen=True)
class Not:
    part: "Node"


@dataclass(frozen=True)
class All:
    parts: "tuple[Node, ...]"
    is_explicit: bool = False


@dataclass(frozen=True)
class Some:
    parts: "tuple[Node, ...]"


Node = Words | Filter | Period | Not | All | Some


@dataclass(frozen=True)
class _Bracket:
    in_title: bool


_Token = Node | _Bracket | str


def parse(typed: str) -> Node | None:
    """OR binds tighter than AND, as in web search: `a b OR c` needs `a`."""
    tokens = deque(_tokens(_cleaned(typed)))
    if tokens and all(token in _OPERATORS[:3] for token in tokens):
        return Words(" ".join(map(str, tokens)))
    return _all(tokens, in_title=False)


def words_in(node: Node, *, negated: bool = False) -> Iterator[Words]:
    """Those that are wanted, and also the others if `negated`."""
    if isinstance(node, Words):
        yield node
    elif isinstance(node, All | Some):
        for part in node.parts:
            yield from words_in(part, negated=negated)
    elif isinstance(node, Not) and negated:
        yield from words_in(node.part, negated=True)


def with_words_replaced(typed: str, changes: Mapping[str, str]) -> str:
    """Phrases, filters and words with a minus stay as they are."""

    def replaced(match: re.Match[str]) -> str:
        word = match["word"]
        if word not in changes or match["minus"] or (match[2] or "").lower() in _FILTERS:
            return match[0]
        return match[0].removesuffix(word) + changes[word]

    return _TOKEN.sub(replaced, _cleaned(typed)).strip()


def _cleaned(typed: str) -> str:
    return _QUOTES.sub('"', _NOISE.sub(" ", typed[:MOST_CHARACTERS]))


def _tokens(text: str) -> Iterator[_Token]:
    """Brackets that close nothing, or lie too deep, are left out."""
    depth = 0
    terms = 0
    for match in _TOKEN.finditer(text):
        prefix = (match[2] or "").lower().removeprefix("in")
        word = match["word"]
        token: _Token | None
        if word == "(":
            depth += 1
            token = _Bracket(prefix == "title") if depth <= MOST_DEPTH else None
        elif word == ")":
            token = ")" if 0 < depth <= MOST_DEPTH else None
            depth = max(0, depth - 1)
        elif word in _OPERATORS and match[0] == word:
            token = word
        else:
            token = _leaf(prefix, word or match["phrase"], is_quoted=word is None)
            size = len(terms_of(token.text, NO_STEMMER)) if isinstance(token, Words) else 1
            if terms >= MOST_TERMS:
                return
            token = token if size else None
            terms += size
        if token:
            yield from ("NOT", token) if match["minus"] else (token,)


def _leaf(prefix: str, value: str, *, is_quoted: bool) -> Node:
    if prefix in _FILTERS:
        return Filter(_FILTERS[prefix], value)
    if prefix in ("after", "before"):
        with contextlib.suppress(ValueError):
            return Period(**{prefix: parse_moment(value)})
        return Words(f"{prefix} {value}")
    return Words(value, prefix == "title", is_quoted)


def _all(tokens: deque[_Token], *, in_title: bool) -> Node | None:
    groups: list[list[Node]] = []
    is_explicit = False
    is_alternative = False
    is_negated = False
    while tokens and (token := tokens.popleft()) != ")":
        if isinstance(token, str):
            is_explicit |= token == "AND"
            is_alternative |= token == "OR"
            is_negated ^= token == "NOT"
            continue
        node = _all(tokens, in_title=in_title or token.in_title) if isinstance(token, _Bracket) else token
        if isinstance(node, Words) and in_title:
            node = Words(node.text, True, node.is_quoted)
        if node:
            if not (is_alternative and groups):
                groups.append([])
            groups[-1].append(Not(node) if is_negated else node)
        is_alternative = False
        is_negated = False
    parts = _with_filters_joined(map(_some, groups))
    return All(parts, is_explicit) if len(parts) > 1 else next(iter(parts), None)


def _with_filters_joined(parts: Iterable[Node]) -> tuple[Node, ...]:
    """No page is on two sites, so `site:a site:b` means either."""
    joined: dict[object, list[Node]] = {}
    for part in parts:
        joined.setdefault(part.kind if isinstance(part, Filter) else part, []).append(part)
    return tuple(map(_some, joined.values()))


def _some(parts: list[Node]) -> Node:
    distinct = tuple(dict.fromkeys(parts))
    return Some(distinct) if len(distinct) > 1 else distinct[0]
