"""HTML microdata as RDF, by the W3C note "Microdata to RDF". Only schema.org's `additionalType` is expanded."""

import re
from collections.abc import Iterator
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad
from selectolax.lexbor import LexborNode

from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.terms import TYPE, XSD

MAX_VISITS = 2_000_000  # `itemref` lets many items share one large subtree.

_LINK_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_NUMBERS = {
    "integer": re.compile(r"[+-]?[0-9]+"),
    "double": re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"),
}


class Microdata:
    def __init__(self, root: LexborNode, base: str, report: Report) -> None:
        self._root, self._base, self._report = root, base, report
        self._by_id = {node.id: node for node in reversed(root.css("[id]"))} if root.css_first("[itemref]") else {}
        self._subjects: dict[int, Any] = {}
        self._pending: list[tuple[LexborNode, Any, str | None]] = []
        self._visits = 0

    def quads(self) -> Iterator[Quad]:
        for item in self._root.css("[itemscope]:not([itemprop])"):
            self._subject(item, None)
        for item, subject, inherited in self._pending:  # It grows as nested items are found.
            types = [kind for word in _words(item, "itemtype") if (kind := self._iri(word))]
            yield from (Quad(subject, TYPE, kind) for kind in types)
            vocabulary = _vocabulary(types[0].value) if types else inherited
            for node in self._properties(item):
                value = self._subject(node, vocabulary) if "itemscope" in node.attrs else self._value(node)
                for predicate in self._predicates(node, "itemprop", vocabulary) if value is not None else ():
                    yield Quad(subject, predicate, value)
                    if predicate.value.endswith("//schema.org/additionalType") and isinstance(value, NamedNode):
                        yield Quad(subject, TYPE, value)
                if isinstance(value, NamedNode | BlankNode):
                    yield from (
                        Quad(value, each, subject) for each in self._predicates(node, "itemprop-reverse", vocabulary)
                    )

    def _subject(self, item: LexborNode, vocabulary: str | None) -> Any:
        if item.mem_id not in self._subjects:
            name = item.attrs.get("itemid")
            subject = (name and self._iri(terms.join(self._base, name))) or BlankNode()
            self._subjects[item.mem_id] = subject
            self._pending.append((item, subject, vocabulary))
        return self._subjects[item.mem_id]

    def _properties(self, item: LexborNode) -> Iterator[LexborNode]:
        referred = [self._by_id[name] for name in _words(item, "itemref") if name in self._by_id]
        pending, seen = [*reversed(referred), *reversed(list(item.iter()))], {item.mem_id}
        while pending:
            node = pending.pop()
            self._visits += 1
            if self._visits > MAX_VISITS:
                raise ValueError(f"its microdata takes more than {MAX_VISITS:,} steps to read")
            if node.mem_id not in seen and node.is_element_node:
                seen.add(node.mem_id)
                if "itemprop" in node.attrs or "itemprop-reverse" in node.attrs:
                    yield node
                if "itemscope" not in node.attrs:
                    pending += reversed(list(node.iter()))

    def _predicates(self, node: LexborNode, attribute: str, vocabulary: str | None) -> list[NamedNode]:
        namespace = vocabulary or f"{self._base.partition('#')[0]}#"
        names = (name if ":" in name else namespace + name for name in _words(node, attribute))
        return list(filter(None, map(self._iri, names)))

    def _iri(self, text: str) -> NamedNode | None:
        node = terms.iri_or_none(text)
        if node is None:
            self._report.error(f"microdata: {text[:200]!r} is not an IRI")
        return node

    def _value(self, node: LexborNode) -> Any:
        tag, attributes = node.tag or "", node.attributes
        if "content" in attributes:
            return terms.text(attributes["content"] or "", _language(node))
        if tag in _LINK_ATTRIBUTES:
            link = attributes.get(_LINK_ATTRIBUTES[tag])
            return Literal("") if link is None else self._iri(terms.join(self._base, link))
        if tag in ("data", "meter"):
            value = attributes.get("value") or ""
            kind = next((name for name, spelling in _NUMBERS.items() if spelling.fullmatch(value)), "string")
            return Literal(value, datatype=NamedNode(XSD + kind))
        if tag == "time":
            return terms.temporal(attributes.get("datetime") or node.text(), _language(node))
        return terms.text(node.text(), _language(node))


def _words(node: LexborNode, attribute: str) -> list[str]:
    return list(dict.fromkeys((node.attrs.get(attribute) or "").split()))


def _vocabulary(kind: str) -> str:
    if kind.startswith("http://microformats.org/profile/"):
        return f"{kind.partition('#')[0]}#"
    if schema := re.match(r"https?://schema\.org/", kind):
        return schema[0]
    return kind[: max(kind.rfind("#"), kind.rfind("/")) + 1]


def _language(node: LexborNode | None) -> str | None:
    while node is not None and node.is_element_node:
        if "lang" in node.attrs:
            return node.attrs.get("lang")
        node = node.parent
    return None
