"""A form for SPARQL, and the triples that a term in an answer leads to."""

import anyio
from fastapi import APIRouter, Request, Response

from rorqual.api.collection import Collection
from rorqual.model.errors import TimeLimitError, UsageError
from rorqual.policy.schemes import is_web
from rorqual.web.errors import status_of
from rorqual.web.rendering import render
from rorqual.web.routes.page import Offset
from rorqual.web.routes.sparql import AT_A_TIME
from rorqual.web.served import TheServed

router = APIRouter()

_TRIPLES = 100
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
async def form(served: TheServed, request: Request, query: str | None = None) -> Response:
    def show(status: int = 200, **outcome: object) -> Response:
        values = {"table": None, "error": None, "examples": _EXAMPLES, "time_limit": served.query_timeout} | outcome
        return render(
            request, "query.html", status, query=_EXAMPLES["Some triples"] if query is None else query, **values
        )

    def answer(query: str) -> Response:
        if not served.is_caught_up("rdf", _catch_up):
            return render(request, "preparing.html", what="The store of triples")
        try:
            with served.collection() as collection:
                return show(table=collection.sparql_table(query, time_limit=served.query_timeout))
        except (UsageError, TimeLimitError) as error:
            return show(status_of(error), error=str(error))

    return await anyio.to_thread.run_sync(answer, query, limiter=AT_A_TIME) if query is not None else show()


@router.get("/triples")
async def triples(served: TheServed, request: Request, about: str, offset: Offset = 0) -> Response:
    def answer() -> Response:
        if not served.is_caught_up("rdf", _catch_up):
            return render(request, "preparing.html", what="The store of triples")
        with served.collection() as collection:
            found = collection.some_triples_about(about, offset, _TRIPLES)
            partial = len(collection.partial_documents())
            is_page = is_web(about) and collection.url_meant(about) == about and bool(collection.page(about))
        shown = {"offset": offset, "limit": _TRIPLES, "is_page": is_page, "partial_documents": partial}
        return render(request, "triples.html", about=about, found=found, **shown)

    return await anyio.to_thread.run_sync(answer, limiter=AT_A_TIME)


def _catch_up(collection: Collection) -> None:
    collection.partial_documents()
