"""JSON-LD and RDF/JSON."""

import json
from collections.abc import Iterator
from typing import Any

from pyoxigraph import Quad, RdfFormat, Triple, parse

from rorqual.read.html.json_ld import json_values
from rorqual.read.rdf import terms
from rorqual.read.rdf.inlining import Contexts, Inliner
from rorqual.read.rdf.report import Report

MAX_SIZE = 64 * 2**20  # These formats are read whole.

_IRI_STARTS = ("http://", "https://", "urn:")


def json_quads(
    text: bytes | str, base: str, contexts: Contexts, report: Report, linked: str | None = None, *, is_labelled: bool
) -> Iterator[Quad]:
    """`linked` is a context from outside the text. `is_labelled` means that it is said to be JSON-LD."""
    try:
        value = json.loads(text, strict=False)  # Pages put raw line breaks into strings.
    except (ValueError, RecursionError) as error:
        report.cut_short(f"bad JSON: {error}")
        return iter(())
    return _quads(value, base, contexts, report, linked, is_labelled=is_labelled)


def script_quads(text: str, base: str, contexts: Contexts, report: Report) -> Iterator[Quad]:
    """Of a page's script, whose JSON a template may have spoilt."""
    values, is_whole = json_values(text)
    if not (values and is_whole):
        yield from json_quads(text, base, contexts, report, is_labelled=True)  # It reports the fault.
    for value in values:
        yield from _quads(value, base, contexts, report, None, is_labelled=True)


def _quads(
    value: Any, base: str, contexts: Contexts, report: Report, linked: str | None, *, is_labelled: bool
) -> Iterator[Quad]:
    try:
        if _is_rdf_json(value):
            return _rdf_json(value, report)
        if not linked and not _is_json_ld(value, is_labelled):
            return iter(())
        report.found("json-ld")
        whole = Inliner(contexts, report).self_contained(_under(linked, value) if linked else value, base)
    except (ValueError, RecursionError) as error:
        report.cut_short(f"bad JSON: {error}")
        return iter(())
    return _json_ld(whole, base, report)


def _is_json_ld(value: Any, is_labelled: bool) -> bool:
    """Any JSON can be run as JSON-LD, which makes a predicate of each key with a colon, and a class of each `@type`."""
    nodes = [node for node in (value if isinstance(value, list) else [value]) if isinstance(node, dict)]
    return any("@context" in node or _is_node(node, is_labelled) for node in nodes)


def _is_node(node: dict[str, Any], is_labelled: bool) -> bool:
    """With no context, a node's names must be whole IRIs."""
    if "@graph" in node:
        return _is_json_ld(node["@graph"], is_labelled)
    types = node.get("@type")
    names = [*node, *(types if isinstance(types, list) else [types])]
    has_iri = any(isinstance(name, str) and name.startswith(_IRI_STARTS) for name in names)
    if is_labelled:
        return has_iri or terms.is_absolute(str(node.get("@id")))
    return has_iri and ("@id" in node or "@type" in node or all(map(terms.is_absolute, node)))


def _under(context: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"@context": context, "@graph": value}
    own = value.get("@context", [])
    return value | {"@context": [context, *(own if isinstance(own, list) else [own])]}


def _json_ld(text: bytes, base: str, report: Report) -> Iterator[Quad]:
    parser = parse(text, RdfFormat.JSON_LD, base_iri=base, lenient=True)
    while True:
        try:
            quad = next(parser)
        except StopIteration:
            return
        except SyntaxError as error:
            report.error(error)
            continue
        if ":" in quad.predicate.value:  # JSON-LD drops a key that its context does not define.
            try:
                yield terms.checked(quad)
            except ValueError as error:
                report.error(error)


def _is_rdf_json(value: object) -> bool:
    """Subjects that map predicates to lists of objects, each with a type and a value."""
    subject, properties = next(iter(value.items()), ("", None)) if isinstance(value, dict) else ("", None)
    objects = next(iter(properties.values()), None) if isinstance(properties, dict) and ":" in subject else None
    return isinstance(objects, list) and any(
        isinstance(each, dict) and "value" in each and each.get("type") in ("uri", "literal", "bnode", "triple")
        for each in objects
    )


def _rdf_json(value: dict[str, Any], report: Report) -> Iterator[Quad]:
    report.found("rdf/json")
    for subject, properties in value.items():
        for predicate, objects in properties.items() if isinstance(properties, dict) else ():
            for each in objects if isinstance(objects, list) else [objects]:
                try:
                    yield Quad(_node(subject), terms.iri(predicate), rdf_json_term(each))
                except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
                    report.error(f"a bad statement about {subject}: {error!r}")


def _node(text: str) -> Any:
    return terms.blank(text[2:]) if text.startswith("_:") else terms.iri(text)


def rdf_json_term(term: dict[str, Any]) -> Any:
    """A term of RDF/JSON, or of SPARQL's JSON results."""
    if term["type"] == "bnode":
        return terms.blank(term["value"].removeprefix("_:"))
    if term["type"] == "uri":
        return terms.iri(term["value"])
    if term["type"] == "triple":
        return Triple(*(rdf_json_term(term["value"][part]) for part in ("subject", "predicate", "object")))
    return terms.literal(str(term["value"]), term.get("lang") or term.get("xml:lang"), term.get("datatype"))
