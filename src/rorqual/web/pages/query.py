"""A form for SPARQL."""

import anyio
from fastapi import APIRouter, Request, Response

from rorqual.api.collection import Collection
from rorqual.model.errors import TimeLimitError, UsageError
from rorqual.web.errors import status_of
from rorqual.web.rendering import render
from rorqual.web.routes.sparql import AT_A_TIME
from rorqual.web.served import TheServed

router = APIRouter()

_EXAMPLES = {
    "Some triples": "SELECT ?subject ?property ?value\nWHERE { ?subject ?property ?value }\nLIMIT 50",
    "Classes": "SELECT ?class (COUNT(*) AS ?count)\nWHERE { ?thing a ?class }\nGROUP BY ?class\nORDER BY DESC(?count)",
    "Properties": "SELECT ?property (COUNT(*) AS ?uses)\nWHERE { ?s ?property ?o }\nGROUP BY ?property\n"
    "ORDER BY DESC(?uses)",
    "Documents": "SELECT ?document (COUNT(*) AS ?triples)\nWHERE { GRAPH ?document { ?s ?p ?o } }\nGROUP BY ?document\n"
    "ORDER BY DESC(?triples)\nLIMIT 50",
    "Names": "SELECT ?thing ?name\nWHERE {\n  ?thing <http://schema.org/name>|<https://schema.org/name>\n"
    "    |<http://www.w3.org/2000/01/rdf-schema#label> ?name\n}\nLIMIT 50",
}


@router.get("/query")
async def form(served: TheServed, request: Request, query: str = "") -> Response:
    def show(status: int = 200, **outcome: object) -> Response:
        values = {"table": None, "error": None, "examples": _EXAMPLES, "time_limit": served.query_timeout} | outcome
        return render(request, "query.html", status, query=query or _EXAMPLES["Some triples"], about=_about, **values)

    def answer() -> Response:
        if not served.is_caught_up("rdf", _catch_up):
            return render(request, "preparing.html", what="The store of triples")
        try:
            with served.collection() as collection:
                return show(table=collection.sparql_table(query, time_limit=served.query_timeout))
        except (UsageError, TimeLimitError) as error:
            return show(status_of(error), error=str(error))

    return await anyio.to_thread.run_sync(answer, limiter=AT_A_TIME) if query.strip() else show()


def _about(iri: str) -> str:
    """Where an IRI in a result leads: to what the collection says of it, never to the live Web."""
    patterns = (
        f"<{iri}> ?property ?value",
        f"?subject <{iri}> ?value",
        f"?subject ?property <{iri}>",
        f"GRAPH <{iri}> {{ ?subject ?property ?value }}",
    )
    return "SELECT ?subject ?property ?value\nWHERE {\n  { " + " }\n  UNION { ".join(patterns) + " }\n}\nLIMIT 200"


def _catch_up(collection: Collection) -> None:
    with collection.query("ASK {}"):
        pass
