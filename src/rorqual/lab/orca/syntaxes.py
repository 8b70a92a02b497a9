"""The serialisations that nodes serve, each named by its file ending."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple
from xml.etree import ElementTree

import pyoxigraph
from pyoxigraph import BlankNode, Literal, RdfFormat

from rorqual.lab.orca.hdt import write_hdt
from rorqual.lab.orca.rdf import Term, Triple, datatype_of

Writer = Callable[[Iterable[Triple]], bytes]


class Syntax(NamedTuple):
    media_type: str
    write: Writer


def _by_oxigraph(syntax: RdfFormat) -> Writer:
    return lambda triples: pyoxigraph.serialize((pyoxigraph.Triple(*each) for each in triples), format=syntax) or b""


def _trix(triples: Iterable[Triple]) -> bytes:
    root = ElementTree.Element("TriX", xmlns="http://www.w3.org/2004/03/trix/trix-1/")
    graph = ElementTree.SubElement(root, "graph")
    for triple in triples:
        ElementTree.SubElement(graph, "triple").extend([_trix_term(term) for term in triple])
    return ElementTree.tostring(root, encoding="unicode").encode()


def _trix_term(term: Term) -> ElementTree.Element:
    if not isinstance(term, Literal):
        element = ElementTree.Element("id" if isinstance(term, BlankNode) else "uri")
    elif datatype := datatype_of(term):
        element = ElementTree.Element("typedLiteral", datatype=datatype)
    else:
        element = ElementTree.Element("plainLiteral", {"xml:lang": term.language} if term.language else {})
    element.text = term.value
    return element


def _rdf_json(triples: Iterable[Triple]) -> bytes:
    document: dict[str, dict[str, list[dict[str, str]]]] = {}
    for subject, predicate, value in triples:
        description = document.setdefault(_json_term(subject)["value"], {})
        description.setdefault(predicate.value, []).append(_json_term(value))
    return json.dumps(document).encode()


def _json_term(term: Term) -> dict[str, str]:
    if isinstance(term, BlankNode):
        return {"type": "bnode", "value": str(term)}
    if not isinstance(term, Literal):
        return {"type": "uri", "value": term.value}
    marks = {"lang": term.language, "datatype": datatype_of(term)}
    return {"type": "literal", "value": term.value} | {name: mark for name, mark in marks.items() if mark}


SYNTAXES = {
    "ttl": Syntax("text/turtle", _by_oxigraph(RdfFormat.TURTLE)),
    "rdf": Syntax("application/rdf+xml", _by_oxigraph(RdfFormat.RDF_XML)),
    "nt": Syntax("application/n-triples", _by_oxigraph(RdfFormat.N_TRIPLES)),
    "nq": Syntax("application/n-quads", _by_oxigraph(RdfFormat.N_QUADS)),
    "n3": Syntax("text/n3", _by_oxigraph(RdfFormat.N3)),
    "jsonld": Syntax("application/ld+json", _by_oxigraph(RdfFormat.JSON_LD)),
    "trig": Syntax("application/trig", _by_oxigraph(RdfFormat.TRIG)),
    "trix": Syntax("application/trix", _trix),
    "rj": Syntax("application/rdf+json", _rdf_json),
    "hdt": Syntax("application/vnd.hdt", write_hdt),
}
COMMON_SYNTAXES = ("ttl", "rdf", "nt", "nq", "n3", "jsonld", "trig")  # Those that an endpoint's engine writes.
