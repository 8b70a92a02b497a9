"""Terms, triples and serialisations, as the nodes and the scoring share them."""

from collections.abc import Iterable, Sequence

import pyoxigraph
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat

from rorqual.lab.messages import Reply

Subject = NamedNode | BlankNode
Term = Subject | Literal
Triple = tuple[Subject, NamedNode, Term]

DCAT = "http://www.w3.org/ns/dcat#"
DCT = "http://purl.org/dc/terms/"
SD = "http://www.w3.org/ns/sparql-service-description#"
TYPE = NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type")
SEE_ALSO = NamedNode("http://www.w3.org/2000/01/rdf-schema#seeAlso")

FORMATS = {
    "text/turtle": RdfFormat.TURTLE,
    "application/rdf+xml": RdfFormat.RDF_XML,
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/n-quads": RdfFormat.N_QUADS,
    "text/n3": RdfFormat.N3,
    "application/ld+json": RdfFormat.JSON_LD,
    "application/trig": RdfFormat.TRIG,
}


def serialise(triples: Iterable[Triple], media_type: str) -> bytes:
    return pyoxigraph.serialize((pyoxigraph.Triple(*each) for each in triples), format=FORMATS[media_type]) or b""


def negotiate(accept: str, offers: Sequence[str]) -> str | None:
    """The offer that an Accept header likes best; of equals, the first."""
    qualities: dict[str, float] = {}
    for entry in (accept or "*/*").lower().replace(" ", "").split(","):
        name, *parameters = entry.split(";")
        try:
            qualities[name] = next((float(each[2:]) for each in parameters if each.startswith("q=")), 1.0)
        except ValueError:
            continue

    def quality(offer: str) -> float:
        ranges = (offer, offer.partition("/")[0] + "/*", "*/*")
        return next((qualities[each] for each in ranges if each in qualities), 0.0)

    best = max(offers, key=quality)
    return best if quality(best) > 0 else None


def negotiated_reply(triples: Iterable[Triple], accept: str, offers: Sequence[str] = tuple(FORMATS)) -> Reply:
    if not (media_type := negotiate(accept, offers)):
        return Reply(f"Accept one of {', '.join(offers)}.", 406, content_type="text/plain")
    return Reply(serialise(triples, media_type), headers={"Vary": "Accept"}, content_type=media_type)
