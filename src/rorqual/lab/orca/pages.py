"""Nodes whose triples are embedded in HTML: a page for each resource, and no anchors to follow."""

from collections.abc import Sequence
from html import escape

from pyoxigraph import BlankNode, Literal, NamedNode

from rorqual.lab.messages import NOT_FOUND, Reply, Request
from rorqual.lab.orca.node import Node, flattened
from rorqual.lab.orca.rdf import SEE_ALSO, TYPE, Subject, Triple, datatype_of
from rorqual.lab.orca.syntaxes import SYNTAXES


class PageNode(Node):
    def populate(self, links: Sequence[NamedNode]) -> None:
        self.keeps_datatypes = self.kind != "microdata"
        descriptions = self.generate([], reserved=len(links))
        descriptions[self.entrance] += [(self.entrance, SEE_ALSO, link) for link in links]
        if self.kind == "microdata":  # An itemid is valid only beside an itemtype.
            for subject, triples in descriptions.items():
                triples.append((subject, TYPE, NamedNode(f"{self.origin}/dataset-0/Resource")))
        self.expected = flattened(descriptions)
        self._pages = {each.value.removeprefix(self.origin): (each, triples) for each, triples in descriptions.items()}

    def reply(self, request: Request) -> Reply:
        if request.target not in self._pages:
            return NOT_FOUND
        return page(request.target, _WRITERS[self.kind](*self._pages[request.target]))


def page(title: str, markup: str) -> Reply:
    return Reply(f"<!doctype html><html><head><title>{title}</title></head><body>{markup}</body></html>")


def _rdfa(subject: Subject, triples: list[Triple]) -> str:
    def name(term: Subject) -> str:
        return f"[{term}]" if isinstance(term, BlankNode) else term.value

    return "\n".join(
        f'<p about="{name(about)}" property="{predicate.value}"{_marks(value)}>{escape(value.value)}</p>'
        if isinstance(value, Literal)
        else f'<p about="{name(about)}" rel="{predicate.value}" resource="{name(value)}"></p>'
        for about, predicate, value in triples
    )


def _json_ld(subject: Subject, triples: list[Triple]) -> str:
    text = SYNTAXES["jsonld"].write(triples).decode().replace("<", "\\u003c")
    return f'<script type="application/ld+json">{text}</script>'


def _microdata(subject: Subject, triples: list[Triple], attributes: str = "") -> str:
    attributes = attributes or f' itemid="{subject.value}"'
    properties = []
    for about, predicate, value in triples:
        if about != subject:
            continue
        name = f' itemprop="{predicate.value}"'
        if predicate == TYPE:
            attributes += f' itemtype="{value.value}"'
        elif isinstance(value, Literal):
            properties.append(f"<span{name}{_marks(value)}>{escape(value.value)}</span>")
        elif isinstance(value, BlankNode):
            properties.append(_microdata(value, triples, name))
        else:
            properties.append(f'<link{name} href="{value.value}">')
    return f"<div itemscope{attributes}>{''.join(properties)}</div>"


def _marks(text: Literal) -> str:
    if datatype := datatype_of(text):
        return f' datatype="{datatype}"'
    return f' lang="{text.language}"' if text.language else ""


_WRITERS = {"rdfa": _rdfa, "jsonld": _json_ld, "microdata": _microdata}
