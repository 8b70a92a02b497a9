"""How RDFa turns terms, CURIEs and relative references into nodes."""

import re
from functools import lru_cache
from typing import Any

from pyoxigraph import NamedNode

from rorqual.read.rdf import terms
from rorqual.read.rdf.terms import RDF, XSD

RDFA = "http://www.w3.org/ns/rdfa#"
XHV = "http://www.w3.org/1999/xhtml/vocab#"

_W3 = "http://www.w3.org/"
# From the RDFa Core initial context.
PREFIXES = {
    **{name: f"{_W3}ns/{name}#" for name in ("csvw", "dcat", "dqv", "duv", "ldp", "oa", "org", "prov", "rdfa")},
    **{name: f"{_W3}ns/{name}/" for name in ("sosa", "ssn")},
    **dict.fromkeys(("dc", "dcterms"), "http://purl.org/dc/terms/"),
    "as": "https://www.w3.org/ns/activitystreams#",
    "cc": "http://creativecommons.org/ns#",
    "ctag": "http://commontag.org/ns#",
    "dc11": "http://purl.org/dc/elements/1.1/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "gr": "http://purl.org/goodrelations/v1#",
    "grddl": f"{_W3}2003/g/data-view#",
    "ical": f"{_W3}2002/12/cal/icaltzd#",
    "jsonld": f"{_W3}ns/json-ld#",
    "ma": f"{_W3}ns/ma-ont#",
    "odrl": f"{_W3}ns/odrl/2/",
    "og": "http://ogp.me/ns#",
    "owl": f"{_W3}2002/07/owl#",
    "qb": "http://purl.org/linked-data/cube#",
    "rdf": RDF,
    "rdfs": f"{_W3}2000/01/rdf-schema#",
    "rev": "http://purl.org/stuff/rev#",
    "rif": f"{_W3}2007/rif#",
    "rr": f"{_W3}ns/r2rml#",
    "schema": "http://schema.org/",
    "sd": f"{_W3}ns/sparql-service-description#",
    "sioc": "http://rdfs.org/sioc/ns#",
    "skos": f"{_W3}2004/02/skos/core#",
    "skosxl": f"{_W3}2008/05/skos-xl#",
    "time": f"{_W3}2006/time#",
    "v": "http://rdf.data-vocabulary.org/#",
    "vcard": f"{_W3}2006/vcard/ns#",
    "void": "http://rdfs.org/ns/void#",
    "wdr": f"{_W3}2007/05/powder#",
    "wdrs": f"{_W3}2007/05/powder-s#",
    "xhv": XHV,
    "xml": f"{_W3}XML/1998/namespace",
    "xsd": XSD,
}
# Pages use these without declaring them, as the sites that read them ask for no declaration.
_CUSTOMARY_PREFIXES = {
    **{
        name: f"http://ogp.me/ns/{name}#"
        for name in (
            *("al", "article", "book", "books", "business", "fb", "fitness", "game", "music"),
            *("payment", "place", "product", "profile", "restaurant", "video", "website"),
        )
    },
    "og": PREFIXES["og"],
    "twitter": "https://dev.twitter.com/cards#",
    "bibo": "http://purl.org/ontology/bibo/",
    "content": "http://purl.org/rss/1.0/modules/content/",
    "dct": PREFIXES["dcterms"],
    "doap": "http://usefulinc.com/ns/doap#",
    "geo": f"{_W3}2003/01/geo/wgs84_pos#",
    "sioct": "http://rdfs.org/sioc/types#",
}
WELL_KNOWN = _CUSTOMARY_PREFIXES | PREFIXES
_CORE_TERMS = {"describedby": f"{_W3}2007/05/powder-s#describedby", "license": f"{XHV}license", "role": f"{XHV}role"}
_XHTML_TERMS = {
    name.lower(): XHV + name
    for name in (
        *("alternate", "appendix", "bookmark", "chapter", "cite", "contents", "copyright", "first", "glossary"),
        *("help", "icon", "index", "last", "license", "meta", "next", "p3pv1", "prev", "previous", "role"),
        *("section", "start", "stylesheet", "subsection", "top", "up"),
    )
}
_TERMS = {"html5": _CORE_TERMS, "xhtml1": _CORE_TERMS | _XHTML_TERMS, "1.0": _XHTML_TERMS}

_TERM = re.compile(r"[^\W\d][\w./-]*")
_PREFIX_DECLARATION = re.compile(r"(?<!\S)([^\W\d][\w.-]*):\s+(\S+)")


class Names:
    """The mappings in force at one element. `dialect` is html5, xhtml1 or 1.0."""

    def __init__(
        self, url: str, base: str, dialect: str, declared: dict[str, str], vocabulary: str | None = None
    ) -> None:
        self.base = base
        self.declared = declared
        self.vocabulary = vocabulary
        self._url = url
        self._dialect = dialect
        self._is_1_0 = dialect == "1.0"
        self._last_link: tuple[str | None, Any] = None, None
        is_shared = len(declared) < 50 and all(map(terms.is_absolute, declared.values()))
        mappings = repr((dialect, vocabulary, declared)) if is_shared else ""
        self._known = _known_under(mappings) if 0 < len(mappings) < 2000 else {}

    def inside(self, attributes: dict[str, str]) -> "Names":
        declared = {name[6:]: attributes[name] for name in attributes if name.startswith("xmlns:")}
        vocabulary = self.vocabulary
        if "prefix" in attributes and not self._is_1_0:
            declared |= {name.lower(): value for name, value in _PREFIX_DECLARATION.findall(attributes["prefix"])}
        if "vocab" in attributes and not self._is_1_0:
            vocabulary = terms.join(self.base, attributes["vocab"]) if attributes["vocab"].strip() else None
        if not declared and vocabulary == self.vocabulary:
            return self
        return Names(self._url, self.base, self._dialect, self.declared | declared, vocabulary)

    def link(self, value: str | None) -> Any:
        """For `href` and `src`."""
        if value is None:
            return None
        if value != self._last_link[0]:  # An element's steps ask for its link up to three times.
            self._last_link = value, terms.iri_or_none(terms.join(self.base, value))
        return self._last_link[1]

    def resource(self, value: str | None) -> Any:
        """For `about` and `resource`."""
        if value is None:
            return None
        value = value.strip()
        if value.startswith("[") and value.endswith("]"):
            return self._curie(value[1:-1])
        return (None if self._is_1_0 else self._curie(value)) or self.link(value)

    def names(self, value: str | None, *, takes_terms: bool = True) -> list[Any]:
        """For `typeof`, `property`, `rel`, `rev` and `datatype`."""
        if not value:
            return []
        nodes = self._known.get((value, takes_terms))
        if nodes is None:
            nodes = [node for word in value.split() if (node := self._name(word, takes_terms))]
            if len(value) < 100 and len(nodes) < 4 and len(self._known) < 1000:
                self._known[value, takes_terms] = nodes
        return nodes

    def _name(self, word: str, takes_terms: bool) -> Any:
        if ":" in word:
            return self._curie(word) or (None if self._is_1_0 else customary(word) or terms.iri_or_none(word))
        if not _TERM.fullmatch(word) or (self._is_1_0 and not takes_terms):
            return None
        if self.vocabulary:
            return terms.iri_or_none(self.vocabulary + word)
        known = _TERMS[self._dialect].get(word.lower())
        return terms.iri(known) if known else None

    def _curie(self, text: str) -> Any:
        prefix, colon, reference = text.partition(":")
        if prefix == "_" and colon:
            return terms.blank(reference)
        prefix = prefix.lower()
        namespace = self.declared.get(prefix) or (None if self._is_1_0 else PREFIXES.get(prefix)) if prefix else XHV
        if not colon or not namespace or reference.startswith("//"):
            return None
        return terms.iri_or_none(terms.join(self._url, namespace + reference))


def customary(name: str) -> NamedNode | None:
    """A property or a type with a prefix that everyone knows. Not for resources: `geo:48,16` is a URI as it stands."""
    prefix, _, reference = name.partition(":")
    namespace = _CUSTOMARY_PREFIXES.get(prefix.lower())
    return terms.iri_or_none(namespace + reference) if namespace and not reference.startswith("//") else None


@lru_cache(maxsize=32)
def _known_under(mappings: str) -> dict[tuple[str, bool], list[Any]]:
    """Page after page uses the same few names under the same mappings."""
    return {}
