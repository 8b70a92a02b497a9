"""The query half of the SPARQL 1.1 Protocol."""

import contextlib
import re
from collections import defaultdict
from urllib.parse import parse_qsl

import anyio
from fastapi import APIRouter, HTTPException, Request, Response

from rorqual.model.errors import UsageError
from rorqual.model.machine import cores
from rorqual.views.indexes.rdf.result_table import Table
from rorqual.web.served import TheServed

router = APIRouter()

AT_A_TIME = anyio.CapacityLimiter(max(2, cores()))  # Each query takes a process.

_RESULT_TYPES = (
    *("application/sparql-results+json", "application/sparql-results+xml"),
    *("text/tab-separated-values", "text/csv"),
)
_GRAPH_TYPES = ("text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json")
_DESCRIPTION = """
PREFIX sd: <http://www.w3.org/ns/sparql-service-description#>
PREFIX format: <http://www.w3.org/ns/formats/>
[] a sd:Service; sd:endpoint <>; sd:supportedLanguage sd:SPARQL11Query; sd:feature sd:UnionDefaultGraph;
    sd:resultFormat format:SPARQL_Results_JSON, format:SPARQL_Results_XML, format:SPARQL_Results_TSV,
        format:SPARQL_Results_CSV, format:Turtle, format:N-Triples, format:RDF_XML, format:JSON-LD .
"""


@router.get("/sparql", response_class=Response)
@router.post("/sparql", response_class=Response)
async def sparql(served: TheServed, request: Request) -> Response:
    """Answer `query`, by the SPARQL 1.1 Protocol. Updates and SERVICE are refused. A bare GET describes the service."""
    fields = await _fields(request)
    accept = accepted(request.headers.get("accept", ""))
    if request.method == "GET" and not request.scope["query_string"]:
        return _description(str(request.url), accept)
    if "update" in fields:
        raise HTTPException(403, "The collection is read only, so it takes no update; send a query.")
    if "query" not in fields:
        raise UsageError("The query is empty or missing; give it as `query`.")
    if len(fields["query"]) > 1:
        raise UsageError("Give one `query`.")

    def answer() -> Response:
        with served.collection() as collection:
            media_type, body = collection.sparql(
                fields["query"][0],
                time_limit=served.query_timeout,
                accept=accept,
                graphs=fields.get("default-graph-uri", ()),
                named_graphs=fields.get("named-graph-uri", ()),
            )
            headers = {"Vary": "Accept"}
            if partial := collection.partial_documents():
                headers["Rorqual-Partial-Documents"] = str(len(partial))
        return Response(body, media_type=media_type, headers=headers)

    return await anyio.to_thread.run_sync(answer, limiter=AT_A_TIME)


@router.get("/api/query")
async def table(served: TheServed, query: str) -> Table:
    """The first 500 rows of a SPARQL query's answer, whatever its form, as one kind of table."""

    def answer() -> Table:
        with served.collection() as collection:
            return collection.sparql_table(query, time_limit=served.query_timeout)

    return await anyio.to_thread.run_sync(answer, limiter=AT_A_TIME)


def accepted(header: str) -> list[str]:
    """The media types of an Accept header, the most wanted first. A range such as `text/*` stands for ours."""
    weights = {}
    for item in header.lower().split(","):
        with contextlib.suppress(ValueError):
            weight = re.search(r";\s*q=([\d.]+)", item)
            weights[item.partition(";")[0].strip()] = float(weight[1]) if weight else 1.0
    for name in (*_RESULT_TYPES, *_GRAPH_TYPES):
        weights.setdefault(name, weights.get(f"{name.partition('/')[0]}/*", weights.get("*/*", 0)))
    return sorted((name for name in weights if weights[name] and "*" not in name), key=lambda name: -weights[name])


def _description(endpoint: str, accept: list[str]) -> Response:
    from pyoxigraph import RdfFormat, parse, serialize  # noqa: PLC0415

    media_type = next((each for each in accept if each in _GRAPH_TYPES), _GRAPH_TYPES[0])
    try:
        triples = parse(_DESCRIPTION, RdfFormat.TURTLE, base_iri=endpoint)
    except ValueError:
        raise UsageError("The Host header names no host.") from None
    body = serialize(triples, format=RdfFormat.from_media_type(media_type))
    return Response(body, media_type=media_type, headers={"Vary": "Accept"})


async def _fields(request: Request) -> dict[str, list[str]]:
    """Those of the URL and those of the body."""
    try:
        pairs = parse_qsl(request.scope["query_string"].decode(), errors="strict")
        if request.method == "POST":
            pairs += await _posted(request)
    except UnicodeDecodeError:
        raise UsageError("The request is not in UTF-8, which is the only encoding that SPARQL allows.") from None
    fields = defaultdict(list)
    for name, value in pairs:
        fields[name].append(value)
    return dict(fields)


async def _posted(request: Request) -> list[tuple[str, str]]:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in ("application/x-www-form-urlencoded", "application/sparql-query", "application/sparql-update"):
        raise HTTPException(415, "Send a form, or the query itself as application/sparql-query.")
    body = (await request.body()).decode("utf-8-sig")
    return [(media_type.rpartition("-")[2], body)] if "sparql" in media_type else parse_qsl(body, errors="strict")
