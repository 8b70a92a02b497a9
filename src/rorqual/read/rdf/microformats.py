"""microformats2, and the classic microformats, as RDF. mf2py parses; no standard says how to map the result.

Types and properties are named in `http://microformats.org/profile/`, and each item is a blank node.
"""

import re
from collections.abc import Iterator
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from rorqual.read.rdf import terms
from rorqual.read.rdf.terms import TYPE

NAMESPACE = "http://microformats.org/profile/"


def microformat_quads(text: str, base: str) -> Iterator[Quad]:
    from rorqual.read.rdf.microformat_items import items_in  # noqa: PLC0415

    pending: list[tuple[Any, Any]] = [(BlankNode(), item) for item in items_in(text, base)]
    for subject, item in pending:  # It grows as nested items are found.
        yield from (Quad(subject, TYPE, terms.iri(NAMESPACE + kind)) for kind in item["type"])
        for name, values in [*item["properties"].items(), ("children", item.get("children", []))]:
            for value in values:
                is_item = isinstance(value, dict) and "type" in value
                node = BlankNode() if is_item else _term(value["value"] if isinstance(value, dict) else value)
                if is_item:
                    pending.append((node, value))
                yield Quad(subject, terms.iri(NAMESPACE + name), node)


def _term(value: str) -> NamedNode | Literal:
    return (re.fullmatch(r"(?:https?://|mailto:|tel:)\S+", value) and terms.iri_or_none(value)) or Literal(value)
