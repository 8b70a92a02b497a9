"""Which syntax a file is in. Servers label RDF with any type or none, so its beginning decides.

A label or a file's name can tip the scales for a document that looks like RDF, but makes RDF of nothing else.
"""

import re

from rorqual.read import xml
from rorqual.read.rdf import turtle_signs
from rorqual.read.rdf.rdfa_names import PREFIXES
from rorqual.read.rdf.terms import RDF

HEAD = 1 << 16
MAX_PREAMBLE = 1 << 22

_LABELS = ("rdf+xml", "ld+json", "rdf+json", "trix")
_TURTLE_LABELS = ("turtle", "n3", "n-triples", "n-quads", "nquads", "trig")
_TURTLE_ENDINGS = (".ttl", ".n3", ".nt", ".nq", ".trig")
_PREAMBLE = re.compile(
    r"(?i)(?:[\s\ufeff]++|#[^\n\r]*+|<\?[^>]*+>|<!--[\s\S]*?(?:-->|\Z)"
    r"|<!doctype(?!\s++html)[^>\[]*+(?:\[[\s\S]*?(?:\]\s*+>|\Z)|>))*+"
)
_HTML = re.compile(r"(?i)<(?:!doctype html|html|head|body)[\s>]")
_AFTER_A_COMMENT = re.compile(r"(?i)<(?:meta|link|title|script|div|span|p|h[1-6]|article|section)[\s>]")
_COMMENTS = re.compile(r"(?:\s++|<\?xml[^>]*+>|(<!--)[\s\S]*?(?:-->|\Z))*+")
_PLAINLY_HTML = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*+>\s*+)?<(?:!doctype html|html[\s>])")
_ATTRIBUTE = re.compile(r"""([\w.:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_CONTEXT = re.compile(r'"@context"\s*+:')
_KEYWORD = re.compile(r'"@(?:id|graph|type|value)"\s*+:')
_IRI_KEY_OR_TYPE = re.compile(r'"(?:https?:|urn:)[^"\s]*+"\s*+:|"@type"\s*+:\s*+\[?\s*+"(?:https?|urn):')
_RDF_JSON = re.compile(r'\s*+\{\s*+"[^":]*+:[^"]*+"\s*+:\s*+\{\s*+"[^":]*+:[^"]*+"\s*+:\s*+\[')


def is_plainly_html(start: bytes) -> bool:
    """Nearly every page is, which saves decoding it to find out."""
    return bool(_PLAINLY_HTML.match(start))


def is_labelled(media_type: str | None) -> bool:
    return (media_type or "").endswith((*_LABELS, *_TURTLE_LABELS))


def preamble(start: str) -> int:
    """The length of the comments and declarations that come first. A licence can fill all of `HEAD`."""
    match = _PREAMBLE.match(start)
    return match.end() if match else 0


def syntax_of(start: str, name: str, media_type: str | None) -> str | None:
    """One of html, json, rdf/xml, trix, n3 and turtle, which includes the line formats; or None."""
    media_type = media_type or ""
    if _is_html(start):
        return "html"
    first = start.lstrip()[:1]
    if first in ("{", "[") and _may_be_json_rdf(start, media_type):
        return "json"
    root = xml.root_tag(start) if first == "<" else None
    if root and xml.root_name(start) == "trix":
        return "trix"
    if root and _is_rdf_xml(root, start, media_type):
        return "rdf/xml"
    is_labelled = media_type.endswith(_TURTLE_LABELS) or name.endswith(_TURTLE_ENDINGS)
    if syntax := turtle_signs.syntax_of(start, is_labelled, media_type.endswith("n3") or name.endswith(".n3")):
        return syntax
    is_other_xml = start.lstrip().startswith("<?xml")
    return "html" if "html" in media_type and not is_other_xml else None


def _is_html(start: str) -> bool:
    comments = _COMMENTS.match(start)
    assert comments is not None
    if _HTML.match(start, comments.end()):
        return True
    return bool(comments[1] and _AFTER_A_COMMENT.match(start, comments.end()))


def _may_be_json_rdf(start: str, media_type: str) -> bool:
    """Many an API has keys such as `@type`, so without a context it takes an IRI as well."""
    if "ld+json" in media_type or _CONTEXT.search(start) or _RDF_JSON.match(start):
        return True
    return bool(_KEYWORD.search(start) and _IRI_KEY_OR_TYPE.search(start))


def _is_rdf_xml(root: str, start: str, media_type: str) -> bool:
    """Nearly any XML can be parsed as RDF/XML, so the root element must belong to RDF or to one of its vocabularies."""
    prefix, _, name = re.split(r"[\s/>]", root[1:], maxsplit=1)[0].rpartition(":")
    attributes = {key: double or single for key, double, single in _ATTRIBUTE.findall(root)}
    namespace = attributes.get(f"xmlns:{prefix}" if prefix else "xmlns", "")
    if name == "RDF":
        # An entity, or a default in the DTD, may stand for the namespace.
        return namespace == RDF or namespace.startswith("&") or (not namespace and RDF in start)
    # A document about one resource may leave `rdf:RDF` out.
    own = [key.removeprefix("xmlns:") for key in attributes if attributes[key] == RDF]
    if namespace == RDF or any(f"{each}:{key}" in attributes for each in own for key in ("about", "ID", "nodeID")):
        return True
    is_class = name[:1].isupper() and namespace.endswith(("/", "#"))
    return is_class and media_type == "application/rdf+xml" and (bool(own) or namespace in PREFIXES.values())
