"""JSON-LD and RDF/JSON. A remote context is never fetched from here: the caller has it, or it is missing."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from pyoxigraph import Quad, RdfFormat, parse

from rorqual.policy.urls import resolve
from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report

MAX_SIZE = 64 * 2**20  # These formats are read whole.
MAX_DEPTH = 100
MAX_CONTEXTS = 50  # Remote ones that one context brings in.

# The text of the document at a URL, if it is in the archive.
Contexts = Callable[[str], bytes | None]

_SCHEMA_ORG = re.compile(r"https?://(?:www\.)?schema\.org/?(?:docs/jsonldcontext\.json(?:ld)?)?")
_SCHEMA_ORG_LINKS = (
    *("url", "sameAs", "image", "logo", "contentUrl", "embedUrl", "thumbnailUrl", "downloadUrl", "license"),
    *("mainEntityOfPage", "additionalType", "isPartOf", "isBasedOn", "relatedLink", "codeRepository"),
)
# Enough of schema.org's context for markup to give the right triples without it. Dates stay plain text.
_SCHEMA_ORG_CONTEXT = {
    "@vocab": "http://schema.org/",
    "schema": "http://schema.org/",
    "id": "@id",
    "type": "@type",
    **{name: {"@id": f"http://schema.org/{name}", "@type": "@id"} for name in _SCHEMA_ORG_LINKS},
}


def json_quads(
    text: bytes | str, base: str, contexts: Contexts, report: Report, linked: str | None = None
) -> Iterator[Quad]:
    """`linked` is a context from outside the text."""
    try:
        value = json.loads(text, strict=False)  # Pages put raw line breaks into strings.
        if not _is_rdf_json(value):
            report.found("json-ld")
            value = _Inliner(contexts, report).inline(_under(linked, value) if linked else value, base, 0)
    except (ValueError, RecursionError) as error:
        report.cut_short(f"bad JSON: {error}")
        return
    yield from _rdf_json(value, report) if _is_rdf_json(value) else _json_ld(value, base, report)


def _under(context: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"@context": context, "@graph": value}
    own = value.get("@context", [])
    return value | {"@context": [context, *(own if isinstance(own, list) else [own])]}


def _json_ld(value: object, base: str, report: Report) -> Iterator[Quad]:
    parser = parse(json.dumps(value), RdfFormat.JSON_LD, base_iri=base, lenient=True)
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


class _Inliner:
    """Puts each remote context in the place of its URL."""

    def __init__(self, contexts: Contexts, report: Report) -> None:
        self._contexts, self._report = contexts, report
        self._loaded: dict[str, list[Any]] = {}

    def inline(self, value: Any, base: str, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests more than {MAX_DEPTH} deep")
        if isinstance(value, list):
            return [self.inline(item, base, depth + 1) for item in value]
        if not isinstance(value, dict) or "@value" in value:
            return value
        return {
            key: (self._context if key == "@context" else self.inline)(item, base, depth + 1)
            for key, item in value.items()
        }

    def _context(self, context: Any, base: str, depth: int) -> list[Any]:
        parts = []
        for part in context if isinstance(context, list) else [context]:
            if isinstance(part, dict) and isinstance(part.get("@import"), str):
                imported = [each for each in self._remote(part["@import"], base, depth) if isinstance(each, dict)]
                own = {key: item for key, item in part.items() if key != "@import"}
                part = {key: item for each in imported for key, item in each.items()} | own
            parts += self._remote(part, base, depth) if isinstance(part, str) else [self.inline(part, base, depth)]
        if len(parts) > MAX_CONTEXTS:
            raise ValueError(f"a context has more than {MAX_CONTEXTS} parts")
        return parts

    def _remote(self, reference: str, base: str, depth: int) -> list[Any]:
        url = resolve(reference, base) or reference
        if url not in self._loaded:
            self._loaded[url] = []  # A context that includes itself adds nothing.
            try:
                self._loaded[url] = self._context(json.loads(self._contexts(url) or b"")["@context"], url, depth + 1)
            except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
                if _SCHEMA_ORG.fullmatch(url):
                    self._loaded[url] = [_SCHEMA_ORG_CONTEXT]
                elif url not in self._report.missing_contexts:
                    self._report.missing_contexts.append(url)
                    self._report.error(f"the context {url} is not in the collection")
        return self._loaded[url]


def _is_rdf_json(value: object) -> bool:
    """Subjects that map predicates to lists of objects, each with a type and a value."""
    subject, properties = next(iter(value.items()), ("", None)) if isinstance(value, dict) else ("", None)
    objects = next(iter(properties.values()), None) if isinstance(properties, dict) and ":" in subject else None
    return isinstance(objects, list) and any(
        isinstance(each, dict) and {"type", "value"} <= set(each) for each in objects
    )


def _rdf_json(value: dict[str, Any], report: Report) -> Iterator[Quad]:
    report.found("rdf/json")
    for subject, properties in value.items():
        for predicate, objects in properties.items() if isinstance(properties, dict) else ():
            for each in objects if isinstance(objects, list) else [objects]:
                try:
                    yield Quad(_node(subject), terms.iri(predicate), rdf_json_term(each))
                except (ValueError, TypeError, KeyError, AttributeError) as error:
                    report.error(f"a bad statement about {subject}: {error!r}")


def _node(text: str) -> Any:
    return terms.blank(text[2:]) if text.startswith("_:") else terms.iri(text)


def rdf_json_term(term: dict[str, Any]) -> Any:
    """A term of RDF/JSON, or of SPARQL's JSON results."""
    if term["type"] == "bnode":
        return terms.blank(term["value"].removeprefix("_:"))
    if term["type"] == "uri":
        return terms.iri(term["value"])
    return terms.literal(str(term["value"]), term.get("lang") or term.get("xml:lang"), term.get("datatype"))
