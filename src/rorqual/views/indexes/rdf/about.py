"""The triples about one IRI or blank node: those that it is a part of, and those of the document that it names."""

from collections.abc import Iterator
from typing import Any

from pyoxigraph import BlankNode, NamedNode, Store, Triple, Variable

from rorqual.model.errors import UsageError
from rorqual.read.rdf import terms
from rorqual.views.indexes.rdf.result_table import SomeTriples, cell_of

Node = NamedNode | BlankNode

# A query cannot name a blank node, so the node is put in for ?it. No triple matches two of these.
_PATTERNS = (
    "?it ?p ?o",
    "?s ?p ?it FILTER(!sameTerm(?s, ?it))",
    "?s ?it ?o FILTER(!sameTerm(?s, ?it) && !sameTerm(?o, ?it))",
    "GRAPH ?it { ?s ?p ?o } FILTER(!sameTerm(?s, ?it) && !sameTerm(?p, ?it) && !sameTerm(?o, ?it))",
)


def node_named(text: str) -> Node:
    """As a table shows it. A document's URL is mended as it was for its graph."""
    text = text.strip()
    try:
        return BlankNode(text[2:]) if text.startswith("_:") else terms.iri(text.removeprefix("<").removesuffix(">"))
    except ValueError:
        raise UsageError(f"{text[:100]!r} is not an IRI; write it whole, like http://schema.org/name.") from None


def some(store: Store, node: Node, offset: int, limit: int) -> SomeTriples:
    triples: list[Triple] = []
    total = 0
    for pattern in _PATTERNS:
        counts = _select(store, node, f"?it (COUNT(*) AS ?n) {{ {pattern} }} GROUP BY ?it")
        count = sum(int(row["n"].value) for row in counts)
        if offset < total + count and len(triples) < limit:
            triples += _triples(store, node, pattern, f"OFFSET {max(offset - total, 0)} LIMIT {limit - len(triples)}")
        total += count
    return SomeTriples([list(map(cell_of, triple)) for triple in triples], total)


def every(store: Store, node: Node) -> Iterator[Triple]:
    for pattern in _PATTERNS:
        yield from _triples(store, node, pattern)


def _triples(store: Store, node: Node, pattern: str, part: str = "") -> Iterator[Triple]:
    for row in _select(store, node, f"?s ?p ?o ?it {{ {pattern} }} {part}"):
        parts: list[Any] = [node if row[name] is None else row[name] for name in "spo"]
        yield Triple(*parts)


def _select(store: Store, node: Node, rest: str) -> Any:
    return store.query(f"SELECT {rest}", substitutions={Variable("it"): node})
