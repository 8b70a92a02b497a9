"""A node whose graph can be had only from its SPARQL endpoint."""

from collections.abc import Sequence
from urllib.parse import parse_qs

from pyoxigraph import NamedNode, Quad, QueryResultsFormat, QueryTriples, RdfFormat, Store

from rorqual.lab.messages import NOT_FOUND, Reply, Request
from rorqual.lab.orca.keywords import FEDERATING, lacks_keywords
from rorqual.lab.orca.negotiation import negotiate, negotiated_reply
from rorqual.lab.orca.node import Node, flattened
from rorqual.lab.orca.rdf import SD, TYPE
from rorqual.lab.orca.syntaxes import COMMON_SYNTAXES, SYNTAXES

_RESULT_FORMATS = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "text/tab-separated-values": QueryResultsFormat.TSV,
    "text/csv": QueryResultsFormat.CSV,
}
_GRAPH_FORMATS = {SYNTAXES[name].media_type: RdfFormat.from_extension(name) for name in COMMON_SYNTAXES}


class SparqlNode(Node):
    keeps_datatypes = False  # The engine rewrites them.

    @property
    def entrance(self) -> NamedNode:
        return NamedNode(f"{self.origin}/sparql")

    def populate(self, links: Sequence[NamedNode]) -> None:
        self.expected = flattened(self.generate(links))
        self._store = Store()
        self._store.extend(Quad(*triple) for triple in self.expected)

    def reply(self, request: Request) -> Reply:
        path, _, parameters = request.target.partition("?")
        if path != "/sparql":
            return NOT_FOUND
        accept = request.headers.get("accept", "")
        if queries := parse_qs(parameters).get("query"):
            return self._answer(queries[0], accept)
        description = [
            (self.entrance, TYPE, NamedNode(f"{SD}Service")),
            (self.entrance, NamedNode(f"{SD}endpoint"), self.entrance),
            (self.entrance, NamedNode(f"{SD}supportedLanguage"), NamedNode(f"{SD}SPARQL11Query")),
        ]
        return negotiated_reply(description, accept, COMMON_SYNTAXES)

    def _answer(self, query: str, accept: str) -> Reply:
        if not lacks_keywords(FEDERATING, query, Store.query):
            return Reply("This query is malformed, or uses SERVICE, which is refused.", 400, content_type="text/plain")
        try:
            result = self._store.query(query)
            if isinstance(result, QueryTriples):
                media_type = negotiate(accept, list(_GRAPH_FORMATS)) or "text/turtle"
                body = result.serialize(format=_GRAPH_FORMATS[media_type])
            else:
                media_type = negotiate(accept, list(_RESULT_FORMATS)) or "application/sparql-results+json"
                body = result.serialize(format=_RESULT_FORMATS[media_type])
        except (SyntaxError, OSError, RuntimeError) as error:
            return Reply(str(error), 400, content_type="text/plain; charset=utf-8")
        return Reply(body or b"", headers={"Vary": "Accept"}, content_type=media_type)
