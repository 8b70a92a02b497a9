"""HTML microdata as RDF, by the W3C note "Microdata to RDF". Only schema.org's `additionalType` is expanded."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad
from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import Attributes, Element
from rorqual.read.rdf import terms
from rorqual.read.rdf.rdfa_names import customary
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.terms import TYPE, XSD

SELECTOR = "[itemscope],[itemprop],[itemprop-reverse]"
MAX_VISITS = 2_000_000  # `itemref` lets many items share one large subtree.

_LINK_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_SCHEMA_ORG = re.compile(r"https?://schema\.org/")
_NUMBERS = {
    "integer": re.compile(r"[+-]?[0-9]+"),
    "double": re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"),
}


class Microdata:
    def __init__(self, root: LexborNode, base: str, report: Report) -> None:
        self._root = root
        self._base = base
        self._report = report
        self._subjects: dict[int, Any] = {}
        self._pending: list[tuple[LexborNode, Attributes, Any, str | None]] = []
        self._languages = _Nearest("lang")
        self._visits = 0

    def quads(self, elements: list[Element]) -> Iterator[Quad]:
        """`elements` are in the page's order, and include all that match `SELECTOR`."""
        scopes = _Nearest("itemscope")
        inside = defaultdict(list)
        for node, attrs in elements:
            if "itemscope" in attrs and "itemprop" not in attrs:
                self._subject(node, attrs, None)
            if _is_property(attrs) and (item := scopes.around(node.parent)) is not None:
                inside[item.mem_id].append((node, attrs))
        for item, attrs, subject, inherited in self._pending:  # It grows as nested items are found.
            types = [kind for word in _words(attrs.get("itemtype")) if (kind := self._iri(word))]
            for kind in types:
                yield Quad(subject, TYPE, kind)
            properties = inside[item.mem_id]
            if references := attrs.get("itemref"):
                properties += self._referred(item, references, properties)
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

    @cached_property
    def _by_id(self) -> dict[str | None, LexborNode]:
        return {node.id: node for node in reversed(self._root.css("[id]"))}

    def _referred(self, item: LexborNode, references: str, own: list[Element]) -> list[Element]:
        """The further properties that `itemref` gives an item."""
        pending = [self._by_id[name] for name in reversed(_words(references)) if name in self._by_id]
        found = []
        seen = {item.mem_id, *(node.mem_id for node, _ in own)}
        while pending:
            node = pending.pop()
            self._visits += 1
            if self._visits > MAX_VISITS:
                raise ValueError(f"its microdata takes more than {MAX_VISITS:,} steps to read")
            if node.mem_id not in seen and node.is_element_node:
                seen.add(node.mem_id)
                attrs = node.attributes
                if _is_property(attrs):
                    found.append((node, attrs))
                if "itemscope" not in attrs:
                    pending += reversed(list(node.iter()))
        return found

    def _predicates(self, names: str | None, namespace: str) -> list[NamedNode]:
        nodes = (
            (customary(name) or self._iri(name)) if ":" in name else self._iri(namespace + name)
            for name in _words(names)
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
        if tag in _LINK_ATTRIBUTES:
            link = attributes.get(_LINK_ATTRIBUTES[tag])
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


class _Nearest:
    """Finds the nearest element with an attribute, and looks at no ancestor twice."""

    def __init__(self, attribute: str) -> None:
        self._attribute = attribute
        self._known: dict[int, LexborNode | None] = {}

    def around(self, node: LexborNode | None) -> LexborNode | None:
        """The element itself, or an ancestor."""
        passed = []
        found = None
        while node is not None and node.is_element_node:
            if (identity := node.mem_id) in self._known:
                found = self._known[identity]
                break
            passed.append(identity)
            if self._attribute in node.attrs:
                found = node
                break
            node = node.parent
        for identity in passed:
            self._known[identity] = found
        return found


def _is_property(attrs: Attributes) -> bool:
    return "itemprop" in attrs or "itemprop-reverse" in attrs


def _words(value: str | None) -> list[str]:
    words = (value or "").split()
    return words if len(words) < 2 else list(dict.fromkeys(words))


def _vocabulary(kind: str) -> str:
    if kind.startswith("http://microformats.org/profile/"):
        return f"{kind.partition('#')[0]}#"
    if schema := _SCHEMA_ORG.match(kind):
        return schema[0]
    return kind[: max(kind.rfind("#"), kind.rfind("/")) + 1]
