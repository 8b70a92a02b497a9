"""A node whose graph can be had only from its SPARQL endpoint."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qs

from pyoxigraph import NamedNode, Quad, QueryResultsFormat, QueryTriples, Store

from rorqual.lab.messages import NOT_FOUND, Reply, Request
from rorqual.lab.orca.node import Node, flattened
from rorqual.lab.orca.rdf import FORMATS, SD, TYPE, negotiate, negotiated_reply

_RESULT_FORMATS = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "text/tab-separated-values": QueryResultsFormat.TSV,
    "text/csv": QueryResultsFormat.CSV,
}
# The engine would follow SERVICE to any host. An escape could spell that word, so escapes go too.
_MAY_FEDERATE = re.compile(r"service|\\u", re.IGNORECASE)


class SparqlNode(Node):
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
        return negotiated_reply(description, accept)

    def _answer(self, query: str, accept: str) -> Reply:
        if _MAY_FEDERATE.search(query.replace(f"<{SD}", "<")):
            return Reply("This endpoint takes no SERVICE and no \\u escapes.", 400, content_type="text/plain")
        try:
            result = self._store.query(query)
            if isinstance(result, QueryTriples):
                media_type = negotiate(accept, list(FORMATS)) or "text/turtle"
                body = result.serialize(format=FORMATS[media_type])
            else:
                media_type = negotiate(accept, list(_RESULT_FORMATS)) or "application/sparql-results+json"
                body = result.serialize(format=_RESULT_FORMATS[media_type])
        except (SyntaxError, OSError, RuntimeError) as error:
            return Reply(str(error), 400, content_type="text/plain; charset=utf-8")
        return Reply(body or b"", headers={"Vary": "Accept"}, content_type=media_type)
