"""What a page's JSON-LD says of the page itself, and not of its site, its comments or the pages that it lists."""

import re
from collections.abc import Iterator
from typing import Any

from rorqual.read.html.tokenizer import unescape
from rorqual.read.metadata.identity import PageIdentity

Node = dict[str, Any]

_MOST_NODES = 200
_MOST_WORKS = 10
_MOST_VALUES = 100
_ARTICLE = re.compile(r"\w*(?:article|posting)|report|recipe|question")
_PAGE = re.compile(r"\w+page")
_ENCLOSED = re.compile(r"(?:video|audio|media)object|review")  # It is the subject only if nothing else is.
_NO_SUBJECT = re.compile(
    r"website|blog|periodical|person|brand|place|comment|answer|imageobject|sitenavigationelement|wp\w+|listitem|offer"
    r"|\w*(?:organi[sz]ation|corporation|business|list|action|rating|address|point|store)"
)
_TAG = re.compile(r"</?[a-z][^<>]*+>")


class LinkedData:
    def __init__(self, nodes: list[Node], page: PageIdentity) -> None:
        self._page = page
        self._by_id = _by_id(nodes)
        nodes = nodes[:_MOST_NODES]
        pages = [node for node in nodes if _is(node, _PAGE)]
        stated = [each for node in pages for each in self._values(node, "mainEntity") if isinstance(each, dict)]
        typed = {id(node): node for node in (*stated, *nodes) if _types(node) and not _is(node, _NO_SUBJECT)}
        own = self._own(list(typed.values())[:_MOST_NODES])
        works = [node for node in own if _is(node, _ARTICLE) or not _is(node, _PAGE)]
        best = min(map(_rank, works), default=0)
        works = [node for node in works if _rank(node) == best]
        if len(set(map(self._title, works)) - {""}) > 1:
            works = [node for node in works if self._is_named(node) or self._is_here(node)]
        self._subjects = works[:_MOST_WORKS] + [node for node in own if _is(node, _PAGE)][:_MOST_WORKS]

    def texts(self, *names: str) -> Iterator[str]:
        for node in self._subjects:
            yield from self._texts(node, *names)

    def authors(self) -> Iterator[list[str]]:
        """The names that each subject gives."""
        for node in self._subjects:
            for role in ("author", "creator"):
                yield [self._name(each) for each in self._values(node, role)]

    def images(self) -> Iterator[str]:
        for node in self._subjects:
            for image in self._values(node, "image", "primaryImageOfPage", "thumbnailUrl"):
                addresses = self._values(image, "contentUrl", "url", "@id") if isinstance(image, dict) else [image]
                yield from (each for each in addresses if isinstance(each, str) and "#" not in each)

    def _own(self, nodes: list[Node]) -> list[Node]:
        """One that has another URL is a related item, unless it is the only one: the page may have moved."""
        elsewhere = [node for node in nodes if self._addresses(node) and not self._is_here(node)]
        is_doubtful = any(map(self._is_here, nodes)) or len({self._addresses(node)[0] for node in elsewhere}) > 1
        foreign = {id(node) for node in elsewhere if is_doubtful and not self._is_named(node)}
        return [node for node in nodes if id(node) not in foreign]

    def _addresses(self, node: Node) -> list[str]:
        values = [each for name in ("url", "mainEntityOfPage", "@id") for each in _listed(node.get(name))]
        texts = [each.get("@id") if isinstance(each, dict) else each for each in values]
        return [each.partition("#")[0] for each in texts if isinstance(each, str) and each.startswith(("http", "/"))]

    def _is_here(self, node: Node) -> bool:
        return any(map(self._page.is_at, self._addresses(node)))

    def _is_named(self, node: Node) -> bool:
        return self._page.is_named(self._title(node))

    def _title(self, node: Node) -> str:
        return next(self._texts(node, "headline", "name"), "")

    def _name(self, author: Any) -> str:
        if not isinstance(author, dict):
            return _text(author)
        return next(self._texts(author, "name"), "") or " ".join(self._texts(author, "givenName", "familyName"))

    def _texts(self, node: Node, *names: str) -> Iterator[str]:
        return filter(None, map(_text, self._values(node, *names)))

    def _values(self, node: Node, *names: str) -> Iterator[Any]:
        """With references followed."""
        for name in names:
            for value in _listed(node.get(name) or node.get(f"schema:{name}")):
                reference = value.get("@id") if isinstance(value, dict) and len(value) <= 2 else value
                yield self._by_id.get(reference, value) if isinstance(reference, str) else value


def _by_id(nodes: list[Node]) -> dict[str, Node]:
    """The fullest description of each node, wherever it is nested."""
    found: dict[str, Node] = {}
    pending: list[Any] = [nodes]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
            name = value.get("@id")
            if isinstance(name, str) and len(value) > len(found.get(name, ["@id"])):
                found[name] = value
    return found


def _rank(work: Node) -> int:
    if _is(work, _ARTICLE):
        return 0
    return 2 if _is(work, _ENCLOSED) else 1


def _is(node: Node, kind: re.Pattern[str]) -> bool:
    return any(map(kind.fullmatch, _types(node)))


def _types(node: Node) -> list[str]:
    names = _listed(node.get("@type") or node.get("type"))
    return [re.split("[/:#]", name[-100:])[-1].lower() for name in names if isinstance(name, str)]


def _listed(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = value.get("@list") or value.get("@set") or value
    if value is None:
        return []
    return value[:_MOST_VALUES] if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    """Templates escape these strings as if they were HTML."""
    if isinstance(value, dict):
        value = value.get("@value")
    if type(value) not in (str, int):
        return ""
    text = str(value)[:8000].encode(errors="replace").decode()  # JSON can spell half a surrogate pair.
    return _TAG.sub(" ", unescape(text)).strip()
