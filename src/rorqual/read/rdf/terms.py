"""Making valid terms of what servers write, and keeping blank nodes apart."""

import re
from typing import Any
from urllib.parse import quote, urljoin

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Triple

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
XSD = "http://www.w3.org/2001/XMLSchema#"
DCAT = "http://www.w3.org/ns/dcat#"
TYPE = NamedNode(f"{RDF}type")

_DATE = r"-?\d{4,}-\d\d-\d\d"
_TIME = r"\d\d:\d\d:\d\d(?:\.\d+)?"
_ZONE = r"(?:Z|[+-]\d\d:\d\d)?"
_SPELLINGS = {
    "date": _DATE + _ZONE,
    "time": _TIME + _ZONE,
    "dateTime": f"{_DATE}T{_TIME}{_ZONE}",
    "gYearMonth": r"-?\d{4,}-\d\d",
    "gYear": r"-?\d{4,}",
    "duration": r"-?P(?=.)(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?=.)(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?)?",
}
_TEMPORAL = re.compile("|".join(f"(?P<{name}>{spelling})" for name, spelling in _SPELLINGS.items()), re.ASCII)
_STRING = NamedNode(f"{XSD}string")
_ORIGIN = re.compile(r"https?://[\w.:-]++(?=/)")
_PLAIN_PATH = re.compile(r"(?>/[\w%~-][\w%~.-]*+)++/?")
_ABSOLUTE = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")
_NEVER_IN_AN_IRI = re.compile(r'[\x00-\x20"{}|\\^`\x7f-\x9f]|%(?![0-9a-fA-F]{2})')
_AUTHORITY = re.compile(r"[^/?#]*+//[^/?#]*+|")


def iri(text: str) -> NamedNode:
    """Spaces, quotes and the like are percent-encoded. Raises ValueError if that does not make an IRI."""
    try:
        return NamedNode(text)
    except ValueError:
        if re.search("[\n<>]", text):
            raise  # An IRI that was never closed has swallowed what follows.
        text = _NEVER_IN_AN_IRI.sub(lambda match: quote(match[0]), text)
        authority = _AUTHORITY.match(text)  # Only a host may have brackets.
        start = authority.end() if authority else 0
        rest, mark, fragment = text[start:].replace("[", "%5B").replace("]", "%5D").partition("#")
        return NamedNode(text[:start] + rest + mark + fragment.replace("#", "%23"))


def iri_or_none(text: str) -> NamedNode | None:
    try:
        return iri(text)
    except ValueError:
        return None


def is_absolute(reference: str) -> bool:
    return bool(_ABSOLUTE.match(reference))


def join(base: str, reference: str) -> str:
    """Resolve a reference without respelling it, as a URL parser would: an IRI is a name."""
    reference = reference.strip()
    if _ABSOLUTE.match(reference):
        return reference
    path, mark, fragment = reference.partition("#")
    if _PLAIN_PATH.fullmatch(path) and (origin := _ORIGIN.match(base)):
        return origin[0] + reference  # In a tenth of urljoin's time.
    try:
        joined = urljoin(base.partition("#")[0], path)
    except ValueError:
        return reference
    return joined + ("?" if path.endswith("?") and not joined.endswith("?") else "") + mark + fragment


def text(value: str, language: str | None) -> Literal:
    """A page's text. A language tag that is not one is left out."""
    try:
        return literal(value, language) if language else Literal(value)
    except ValueError:
        return Literal(value)


def temporal(value: str, language: str | None) -> Literal:
    """The value of a `time` element, typed by its spelling."""
    spelt = _TEMPORAL.fullmatch(value)
    return Literal(value, datatype=NamedNode(f"{XSD}{spelt.lastgroup}")) if spelt else text(value, language)


def blank(label: str) -> BlankNode:
    """A blank node for any label."""
    return BlankNode(f"b{label.encode(errors='replace').hex()}")


def literal(value: str, language: str | None = None, datatype: str | None = None) -> Literal:
    if language:
        return Literal(value, language=language.replace("_", "-"))
    return Literal(value, datatype=iri(datatype) if datatype else None)


def checked(quad: Quad) -> Quad:
    """A quad from a lenient parser, repaired. Raises ValueError if it cannot be."""
    given = quad.subject, quad.predicate, quad.object, quad.graph_name
    repaired = tuple(map(_checked, given))
    return quad if repaired == given else Quad(*repaired)  # Making a quad costs more than checking one.


def _checked(term: Any) -> Any:
    kind = type(term)
    if kind is NamedNode:
        return iri(term.value)
    if kind is Literal and term.datatype != _STRING and not term.direction:
        return literal(term.value, term.language, term.datatype.value)
    return Triple(*map(_checked, term)) if kind is Triple else term


def scoped(term: Any, scope: str) -> Any:
    """The term with its blank nodes renamed, so that they meet those of no other scope."""
    kind = type(term)
    if kind is BlankNode:
        return BlankNode(scope + term.value)
    return Triple(*(scoped(part, scope) for part in term)) if kind is Triple else term
