"""Terms and triples, as the nodes and the scoring share them."""

from pyoxigraph import BlankNode, Literal, NamedNode

Subject = NamedNode | BlankNode
Term = Subject | Literal
Triple = tuple[Subject, NamedNode, Term]

DCAT = "http://www.w3.org/ns/dcat#"
DCT = "http://purl.org/dc/terms/"
SD = "http://www.w3.org/ns/sparql-service-description#"
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type")
SEE_ALSO = NamedNode("http://www.w3.org/2000/01/rdf-schema#seeAlso")


def datatype_of(literal: Literal) -> str | None:
    """None where a document need not state it."""
    return None if literal.language or literal.datatype.value == f"{XSD}string" else literal.datatype.value
