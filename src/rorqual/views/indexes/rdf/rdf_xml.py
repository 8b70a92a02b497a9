"""Writing RDF/XML. Oxigraph's is ill-formed where a class is no XML name, and loses carriage returns."""

import itertools
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from pyoxigraph import BlankNode, Literal, Triple

from rorqual.read.rdf.terms import RDF, XSD

_LETTER = "A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\u02ff"
_WIDER = "\u0370-\u037d\u037f-\u1fff\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd"
_NAME_BACKWARDS = re.compile(f"[{_LETTER}{_WIDER}0-9.\xb7\u0300-\u036f-]*[{_LETTER}{_WIDER}]")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_RESERVED = {
    *("RDF", "Description", "ID", "about", "parseType", "resource", "nodeID", "datatype", "li"),
    *("aboutEach", "aboutEachPrefix", "bagID"),
}
_ITS = 'xmlns:its="http://www.w3.org/2005/11/its" its:version="2.0"'


def obstacle(triple: Triple) -> str | None:
    """Why RDF/XML cannot say this."""
    value = triple.object
    if _split(triple.predicate.value) is None:
        return "a predicate that is no XML name"
    if isinstance(value, Literal) and _FORBIDDEN.search(value.value):
        return "a character that XML forbids"
    return obstacle(value) if isinstance(value, Triple) else None


def lines(triples: Iterable[Triple]) -> Iterator[str]:
    """The document, for triples that have no obstacle."""
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<rdf:RDF xmlns:rdf="{RDF}">\n'
    for subject, run in itertools.groupby(triples, lambda triple: triple.subject):
        yield f"\t<rdf:Description {_node(subject, 'about')}>\n"
        yield from (f"\t\t{_property(triple)}\n" for triple in run)
        yield "\t</rdf:Description>\n"
    yield "</rdf:RDF>\n"


@lru_cache(maxsize=4096)
def _split(iri: str) -> tuple[str, str] | None:
    """A namespace, and the longest name that the IRI ends in."""
    match = _NAME_BACKWARDS.match(iri[::-1])
    if match is None:
        return None
    namespace = iri[: -match.end()]
    name = iri[-match.end() :]
    is_reserved = namespace == "http://www.w3.org/2000/xmlns/" or (namespace == RDF and name in _RESERVED)
    return None if is_reserved else (namespace, name)


def _node(term: Any, attribute: str) -> str:
    return f"rdf:{'nodeID' if isinstance(term, BlankNode) else attribute}={quoteattr(term.value)}"


def _property(triple: Triple) -> str:
    parts = _split(triple.predicate.value)
    value = triple.object
    assert parts is not None
    namespace, name = parts
    start = f"<{name} xmlns={quoteattr(namespace)}"
    if isinstance(value, Triple):
        inner = f"<rdf:Description {_node(value.subject, 'about')}>{_property(value)}</rdf:Description>"
        return f'{start} rdf:version="1.2" rdf:parseType="Triple">{inner}</{name}>'
    if not isinstance(value, Literal):
        return f"{start} {_node(value, 'resource')}/>"
    if value.language:
        start += f' xml:lang="{value.language}"'
        if value.direction:
            start += f' rdf:version="1.2" {_ITS} its:dir="{value.direction}"'
    elif value.datatype.value != f"{XSD}string":
        start += f" rdf:datatype={quoteattr(value.datatype.value)}"
    text = escape(value.value, {"\r": "&#13;"})
    return f"{start}>{text}</{name}>"
