"""RDFa 1.1 and 1.0 in HTML and XHTML. The steps are those of RDFa Core, section 7.5."""

import html
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyoxigraph import BlankNode, Literal, NamedNode, Quad
from selectolax.lexbor import LexborNode

from rorqual.read.html.tree import Attributes, Element
from rorqual.read.rdf import terms
from rorqual.read.rdf.rdfa_names import RDFA, Names
from rorqual.read.rdf.report import Report
from rorqual.read.rdf.terms import RDF, TYPE

SELECTOR = "[property],[typeof],[vocab],[rel],[rev]"  # Only these start a statement.

_CHANGES_CONTEXT = {"about", "resource", "href", "src", "typeof", "rel", "rev", "vocab", "prefix", "lang", "inlist"}
_USES_VOCABULARY = NamedNode(f"{RDFA}usesVocabulary")
_XML_LITERAL = NamedNode(f"{RDF}XMLLiteral")
_HTML_LITERAL = NamedNode(f"{RDF}HTML")
_COPY = NamedNode(f"{RDFA}copy")
_PATTERN = NamedNode(f"{RDFA}Pattern")
_MAX_COPIES = 100_000

_Lists = dict[NamedNode, list[Any]]


class _Context(NamedTuple):
    names: Names
    subject: Any
    object: Any
    language: str | None
    lists: _Lists
    # Each waits for a child to name a resource: a predicate and whether it points at the child, or a list.
    incomplete: list[tuple[NamedNode, bool] | list[Any]]


class Rdfa:
    def __init__(self, url: str, base: str, report: Report, *, is_1_0: bool = False, is_xhtml1: bool = False) -> None:
        self._report = report
        self._is_1_0 = is_1_0
        self._is_html5 = not (is_1_0 or is_xhtml1)
        if is_1_0:
            dialect = "1.0"
        elif is_xhtml1:
            dialect = "xhtml1"
        else:
            dialect = "html5"
        self._names = Names(url, base.partition("#")[0], dialect, {})
        self._document = terms.iri(self._names.base)
        self._triples: list[tuple[Any, Any, Any]] = []
        self._lists: list[tuple[Any, _Lists]] = []
        self._contexts: dict[int, _Context] = {}  # What each element that has been read hands to its children.
        self._has_vocabulary = False

    def quads(self, elements: list[Element]) -> Iterator[Quad]:
        """`elements` are in the page's order, and include all that match `SELECTOR`."""
        for node, attrs in elements:
            if not self._may_state(attrs) or node.mem_id in self._contexts:
                continue
            context = self._enter(node, attrs)
            if context.incomplete:
                for inner in node.css("*")[1:]:  # Any of them may name the resource that is waited for.
                    self._enter(inner, inner.attributes)
        for subject, lists in self._lists:
            for predicate, items in lists.items():
                self._add_list(subject, predicate, items)
        triples = _with_patterns_copied(self._triples) if self._is_html5 else self._triples
        return (Quad(*triple) for triple in dict.fromkeys(triples) if type(triple[1]) is NamedNode)

    def _may_state(self, attrs: Attributes) -> bool:
        """Most relations, such as `nofollow`, mean nothing without a vocabulary."""
        if "property" in attrs or "typeof" in attrs or "vocab" in attrs:
            return True
        if "rel" not in attrs and "rev" not in attrs:
            return False
        words = f"{attrs.get('rel') or ''} {attrs.get('rev') or ''}"
        return self._has_vocabulary or ":" in words or bool(self._names.names(words))

    def _enter(self, node: LexborNode, attributes: Attributes) -> _Context:
        """Read an element, after those of its ancestors that have not been read."""
        unread = [(node, attributes)]
        parent = node.parent
        while parent is not None and (context := self._contexts.get(parent.mem_id)) is None and parent.is_element_node:
            unread.append((parent, parent.attributes))
            parent = parent.parent
        for node, attributes in reversed(unread):
            context = self._inside(node, attributes, context)
            self._contexts[node.mem_id] = context
        assert context is not None
        return context

    def _inside(self, node: LexborNode, attributes: Attributes, outer: _Context | None) -> _Context:
        attrs: Any = attributes
        if None in attrs.values():
            attrs = {name: value or "" for name, value in attrs.items()}
        if outer is None:
            return self._element(node, dict(attrs), _Context(self._names, self._document, None, None, {}, []), True)
        is_plain = _CHANGES_CONTEXT.isdisjoint(attrs) and ":" not in "".join(attrs)  # As `xml:lang` and `xmlns:` do.
        if not is_plain or outer.incomplete or (self._is_1_0 and node.tag in ("head", "body")):
            return self._element(node, dict(attrs), outer, False)
        if "property" in attrs:  # What the steps come to in the commonest case, which is all of Open Graph.
            for predicate in outer.names.names(attrs["property"], takes_terms=False):
                value = self._property_value(node, attrs, outer.names, outer.language, None)
                self._triples.append((outer.object, predicate, value))
        return outer

    def _lists_for(self, subject: Any) -> _Lists:
        self._lists.append((subject, {}))
        return self._lists[-1][1]

    def _element(self, node: LexborNode, attrs: dict[str, str], outer: _Context, is_root: bool) -> _Context:
        """The context for the element's children."""
        names = outer.names.inside(attrs)
        if attrs.get("vocab"):
            self._has_vocabulary = True
            if vocabulary := names.link(names.vocabulary):
                self._triples.append((self._document, _USES_VOCABULARY, vocabulary))
        language = attrs.get("xml:lang", outer.language if self._is_1_0 else attrs.get("lang", outer.language))
        if self._is_html5 and "property" in attrs and ("rel" in attrs or "rev" in attrs):
            _drop_plain_relations(attrs)
        subject, value, typed = self._resources(node, attrs, names, outer, is_root)
        if subject is None:
            return outer._replace(names=names, language=language)
        if typed:
            self._triples += [(typed, TYPE, kind) for kind in names.names(attrs.get("typeof"), takes_terms=False)]
        lists = outer.lists if subject == outer.object and not is_root else self._lists_for(subject)
        in_list = "inlist" in attrs and not self._is_1_0
        incomplete: list[tuple[NamedNode, bool] | list[Any]] = []
        if "rel" in attrs or "rev" in attrs:
            forward = names.names(attrs.get("rel"))
            backward = names.names(attrs.get("rev"))
            incomplete += [lists.setdefault(each, []) if in_list else (each, True) for each in forward]
            incomplete += [(each, False) for each in backward]
        if incomplete or "property" in attrs or "typeof" in attrs or "about" in attrs:
            self._report_bad_iris(attrs, names)
        if value is not None:
            self._complete(incomplete, subject, value)
            incomplete = []
        elif incomplete:
            value = BlankNode()
        if predicates := names.names(attrs.get("property"), takes_terms=False):
            own = self._property_value(node, attrs, names, language, typed)
            self._complete(
                [lists.setdefault(each, []) if in_list else (each, True) for each in predicates], subject, own
            )
        self._complete(outer.incomplete, outer.subject, subject)
        lists = lists if value in (None, subject) else self._lists_for(value)
        return _Context(names, subject, value or subject, language, lists, incomplete)

    def _report_bad_iris(self, attrs: dict[str, str], names: Names) -> None:
        for attribute in ("about", "resource", "href", "src"):
            if attribute not in attrs or not (text := attrs[attribute].strip()):
                continue
            is_curie = attribute in ("about", "resource") and (text.startswith("[") or names.resource(text))
            if not is_curie and names.link(text) is None:
                self._report.error(f"rdfa: {text[:200]!r} is not an IRI")

    def _resources(
        self, node: LexborNode, attrs: dict[str, str], names: Names, outer: _Context, is_root: bool
    ) -> tuple[Any, Any, Any]:
        """Steps 5 and 6: the new subject, the object resource and the typed resource. No subject: skip it."""
        about = names.resource(attrs.get("about"))
        has_type = "typeof" in attrs
        target = names.resource(attrs.get("resource")) or names.link(attrs.get("href"))
        has_relation = "rel" in attrs or "rev" in attrs
        is_top = node.tag in ("head", "body")
        if self._is_1_0:
            subject = about or names.link(attrs.get("src")) or (None if has_relation else target)
            if not subject and (is_top or is_root):
                subject = self._document
            elif not subject and has_type:
                subject = BlankNode()
            subject = subject or (outer.object if has_relation or "property" in attrs else None)
            return subject, target if has_relation else None, subject
        target = target or names.link(attrs.get("src"))
        own = about or (self._document if is_root else None)
        if has_relation:
            target = target or (BlankNode() if has_type and not about else None)
            return own or outer.object, target, (about or target) if has_type else None
        if "property" in attrs and "content" not in attrs and "datatype" not in attrs:
            typed = (own or target or BlankNode()) if has_type else None
            return own or outer.object, typed, typed
        subject = about or target or own
        if not subject and is_top:
            subject = outer.object
        elif not subject and has_type:
            subject = BlankNode()
        return subject or (outer.object if "property" in attrs else None), None, subject if has_type else None

    def _property_value(
        self, node: LexborNode, attrs: dict[str, str], names: Names, language: str | None, typed: Any
    ) -> Any:
        if "content" in attrs and "datatype" not in attrs:
            return terms.text(attrs["content"], language)
        datatype = next(iter(names.names(attrs.get("datatype"), takes_terms=False)), None)
        is_dated = self._is_html5 and "content" not in attrs and ("datetime" in attrs or node.tag == "time")
        has_markup = self._is_1_0 and attrs.keys().isdisjoint(("content", "datatype")) and any(node.iter())
        if datatype == _XML_LITERAL or has_markup:
            return Literal(_as_xml(node, names.declared), datatype=_XML_LITERAL)
        if datatype == _HTML_LITERAL and self._is_html5:
            return Literal(node.inner_html or "", datatype=datatype)
        if not (self._is_1_0 or is_dated or "datatype" in attrs or "content" in attrs):
            target = (
                names.resource(attrs.get("resource")) or names.link(attrs.get("href")) or names.link(attrs.get("src"))
            )
            if target and "rel" not in attrs and "rev" not in attrs:
                return target
            if typed and "about" not in attrs:
                return typed
        if "content" in attrs:
            text = attrs["content"]
        elif is_dated and "datetime" in attrs:
            text = attrs["datetime"]
        else:
            text = node.text()
        if isinstance(datatype, NamedNode):
            return Literal(text, datatype=datatype)
        return terms.temporal(text, language) if is_dated and "datatype" not in attrs else terms.text(text, language)

    def _complete(self, incomplete: list[tuple[NamedNode, bool] | list[Any]], subject: Any, value: Any) -> None:
        for waiting in incomplete:
            if isinstance(waiting, list):
                waiting.append(value)
            else:
                self._triples.append((subject, waiting[0], value) if waiting[1] else (value, waiting[0], subject))

    def _add_list(self, subject: Any, predicate: NamedNode, items: list[Any]) -> None:
        for item in items:
            cell = BlankNode()
            self._triples += [(subject, predicate, cell), (cell, NamedNode(f"{RDF}first"), item)]
            subject = cell
            predicate = NamedNode(f"{RDF}rest")
        self._triples.append((subject, predicate, NamedNode(f"{RDF}nil")))


def _drop_plain_relations(attributes: dict[str, str]) -> None:
    """Beside `property`, a value such as `nofollow` is HTML's own and not RDFa."""
    for name in attributes.keys() & {"rel", "rev"}:
        attributes[name] = " ".join(word for word in attributes[name].split() if ":" in word)
        if not attributes[name]:
            del attributes[name]


def _with_patterns_copied(triples: list[tuple[Any, Any, Any]]) -> list[tuple[Any, Any, Any]]:
    patterns = {subject for subject, predicate, value in triples if predicate == TYPE and value == _PATTERN}
    if not patterns:
        return triples
    pending = [(subject, value) for subject, predicate, value in triples if predicate == _COPY and value in patterns]
    used = {pattern for _, pattern in pending}
    done: set[tuple[Any, Any]] = set()
    copies: list[tuple[Any, Any, Any]] = []
    properties = defaultdict(list)
    for subject, predicate, value in triples:
        if subject in used and value != _PATTERN:
            properties[subject].append((predicate, value))
    while pending and len(copies) + len(done) < _MAX_COPIES:
        pair = pending.pop()
        subject, pattern = pair
        if pair not in done:
            done.add(pair)
            copies += [(subject, predicate, value) for predicate, value in properties[pattern]]
            pending += [(subject, value) for predicate, value in properties[pattern] if predicate == _COPY]
    return [
        (subject, predicate, value)
        for subject, predicate, value in itertools.chain(triples, copies)
        if subject not in used and not (predicate == _COPY and value in used)
    ]


def _as_xml(node: LexborNode, declared: dict[str, str]) -> str:
    """The element's content, with the namespaces in force declared on each of its top elements."""
    parts = []
    for child in node.iter(include_text=True):
        markup = (child.html or "").replace("&nbsp;", "\xa0")
        if child.is_element_node:
            wanted = {"xmlns": "http://www.w3.org/1999/xhtml"} | {
                f"xmlns:{name}": declared[name] for name in sorted(declared)
            }
            added = "".join(
                f' {name}="{html.escape(value)}"' for name, value in wanted.items() if name not in child.attributes
            )
            markup = markup.replace(">", f"{added}>", 1)
            markup = re.sub(r"<((?:br|hr|img|input|link|meta|area|col|wbr)\b[^>]*)>", r"<\1/>", markup)
        parts.append(markup)
    return "".join(parts)
