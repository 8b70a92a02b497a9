"""HTML microdata as RDF, by the W3C note "Microdata to RDF". Only schema.org's `additionalType` is expanded."""

import re
from collections.abc import Iterator
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad
from selectolax.lexbor import LexborNode

from rorqual.read.html.items import LINK_ATTRIBUTES, Nearest, PageItems, words
from rorqual.read.html.tree import Attributes, Element
from rorqual.read.rdf import terms
from rorqual.read.rdf.rdfa_names import customary
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.terms import TYPE, XSD

_SCHEMA_ORG = re.compile(r"https?://schema\.org/")
_NUMBERS = {
    "integer": re.compile(r"[+-]?[0-9]+"),
    "double": re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"),
}


class Microdata:
    def __init__(self, items: PageItems, base: str, report: Report) -> None:
        self._items = items
        self._base = base
        self._report = report
        self._subjects: dict[int, Any] = {}
        self._pending: list[tuple[LexborNode, Attributes, Any, str | None]] = []
        self._languages = Nearest("lang")

    def quads(self) -> Iterator[Quad]:
        for node, attrs in self._items.outermost:
            self._subject(node, attrs, None)
        for item, attrs, subject, inherited in self._pending:  # It grows as nested items are found.
            types = [kind for word in words(attrs.get("itemtype")) if (kind := self._iri(word))]
            for kind in types:
                yield Quad(subject, TYPE, kind)
            properties = self._items.properties(item, attrs)
            yield from self._statements(subject, properties, _vocabulary(types[0].value) if types else inherited)

    def _statements(self, subject: Any, properties: list[Element], vocabulary: str | None) -> Iterator[Quad]:
        namespace = vocabulary or f"{self._base.partition('#')[0]}#"
        for node, attrs in properties:
            value = self._subject(node, attrs, vocabulary) if "itemscope" in attrs else self._value(node, attrs)
            for predicate in self._predicates(attrs.get("itemprop"), namespace) if value is not None else ():
                yield Quad(subject, predicate, value)
                if type(value) is NamedNode and predicate.value.endswith("//schema.org/additionalType"):
                    yield Quad(subject, TYPE, value)
            if "itemprop-reverse" in attrs and isinstance(value, NamedNode | BlankNode):
                yield from (
                    Quad(value, each, subject) for each in self._predicates(attrs["itemprop-reverse"], namespace)
                )

    def _subject(self, item: LexborNode, attrs: Attributes, vocabulary: str | None) -> Any:
        if item.mem_id not in self._subjects:
            name = attrs.get("itemid")
            subject = (name and self._iri(terms.join(self._base, name))) or BlankNode()
            self._subjects[item.mem_id] = subject
            self._pending.append((item, attrs, subject, vocabulary))
        return self._subjects[item.mem_id]

    def _predicates(self, names: str | None, namespace: str) -> list[NamedNode]:
        nodes = (
            (customary(name) or self._iri(name)) if ":" in name else self._iri(namespace + name)
            for name in words(names)
        )
        return list(filter(None, nodes))

    def _iri(self, text: str) -> NamedNode | None:
        node = terms.iri_or_none(text)
        if node is None:
            self._report.error(f"microdata: {text[:200]!r} is not an IRI")
        return node

    def _value(self, node: LexborNode, attributes: Attributes) -> Any:
        if "content" in attributes:
            return terms.text(attributes["content"] or "", self._language(node))
        tag = node.tag or ""
        if tag in LINK_ATTRIBUTES:
            link = attributes.get(LINK_ATTRIBUTES[tag])
            return Literal("") if link is None else self._iri(terms.join(self._base, link))
        if tag in ("data", "meter"):
            value = attributes.get("value") or ""
            kind = next((name for name, spelling in _NUMBERS.items() if spelling.fullmatch(value)), "string")
            return Literal(value, datatype=NamedNode(XSD + kind))
        if tag == "time":
            return terms.temporal(attributes.get("datetime") or node.text(), self._language(node))
        return terms.text(node.text(), self._language(node))

    def _language(self, node: LexborNode) -> str | None:
        holder = self._languages.around(node)
        return None if holder is None else holder.attrs.get("lang")


def _vocabulary(kind: str) -> str:
    if kind.startswith("http://microformats.org/profile/"):
        return f"{kind.partition('#')[0]}#"
    if schema := _SCHEMA_ORG.match(kind):
        return schema[0]
    return kind[: max(kind.rfind("#"), kind.rfind("/")) + 1]
