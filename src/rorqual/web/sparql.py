"""The query half of the SPARQL 1.1 Protocol."""

import contextlib
import re
from urllib.parse import parse_qs

import anyio
from fastapi import APIRouter, HTTPException, Request, Response

from rorqual.api import Table, UsageError
from rorqual.model.machine import cores
from rorqual.web.served import TheServed

router = APIRouter()

AT_A_TIME = anyio.CapacityLimiter(max(2, cores()))  # Each query takes a process.


@router.get("/sparql", response_class=Response)
@router.post("/sparql", response_class=Response)
async def sparql(served: TheServed, request: Request) -> Response:
    """Answer `query`, by the SPARQL 1.1 Protocol. Updates and SERVICE are refused."""
    fields = await _fields(request)
    if "update" in fields:
        raise HTTPException(403, "This endpoint is read-only.")
    if len(fields.get("query", ())) != 1:
        raise UsageError("Give one `query`.")

    def answer() -> Response:
        with served.collection() as collection:
            media_type, body = collection.sparql(
                fields["query"][0],
                time_limit=served.query_timeout,
                accept=accepted(request.headers.get("accept", "")),
                graphs=fields.get("default-graph-uri", ()),
                named_graphs=fields.get("named-graph-uri", ()),
            )
        return Response(body, media_type=media_type, headers={"Vary": "Accept"})

    return await anyio.to_thread.run_sync(answer, limiter=AT_A_TIME)


@router.get("/api/query")
async def table(served: TheServed, query: str) -> Table:
    """The first 500 rows of a SPARQL query's answer, whatever its form, as one kind of table."""

    def answer() -> Table:
        with served.collection() as collection:
            return collection.sparql_table(query, time_limit=served.query_timeout)

    return await anyio.to_thread.run_sync(answer, limiter=AT_A_TIME)


def accepted(header: str) -> list[str]:
    """The media types of an Accept header, the most wanted first."""
    weights = {}
    for item in header.lower().split(","):
        with contextlib.suppress(ValueError):
            weight = re.search(r";\s*q=([\d.]+)", item)
            weights[item.partition(";")[0].strip()] = float(weight[1]) if weight else 1.0
    return sorted((name for name in weights if weights[name]), key=lambda name: -weights[name])


async def _fields(request: Request) -> dict[str, list[str]]:
    fields = parse_qs(request.url.query)
    if request.method == "GET":
        return fields
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    body = (await request.body()).decode("utf-8-sig", errors="replace")
    if media_type in ("application/sparql-query", "application/sparql-update"):
        return fields | {media_type.rpartition("-")[2]: [body]}
    if media_type != "application/x-www-form-urlencoded":
        raise HTTPException(415, "Send a form, or the query itself as application/sparql-query.")
    return fields | parse_qs(body)
