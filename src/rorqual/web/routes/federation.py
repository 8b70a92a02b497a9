"""What other machines call: the feed, and the ping."""

import json
from typing import Annotated
from urllib.parse import parse_qs

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from rorqual.model.errors import UsageError
from rorqual.web.served import TheServed

MAX_PINGED = 1000

router = APIRouter(prefix="/api")


@router.get("/feed", response_class=Response)
def feed(
    served: TheServed,
    since: Annotated[int, Query(ge=0, lt=2**63, description="the `cursor` of the part before")] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    check: Annotated[str | None, Query(description="the `check` of the part before")] = None,
) -> Response:
    """Summaries, links and deletions since a cursor, as JSON Lines."""
    with served.collection() as collection:
        return Response(collection.feed(since, limit=limit, check=check), media_type="application/jsonl")


@router.post("/ping")
async def ping(served: TheServed, request: Request, url: Annotated[list[str] | None, Query()] = None) -> dict[str, str]:
    """Have pages visited soon. Give `url` in the query, a form or a JSON object. Each is `queued`, or refused."""
    urls = [*(url or ()), *_urls_in(await request.body())]
    if not 0 < len(urls) <= MAX_PINGED:
        raise UsageError(f"Give from 1 to {MAX_PINGED:,} URLs, each as `url`.")

    def ping_them() -> dict[str, str]:
        with served.collection() as collection:
            return collection.ping(*urls)

    return await run_in_threadpool(ping_them)


def _urls_in(body: bytes) -> list[str]:
    if not body.lstrip().startswith(b"{"):
        return parse_qs(body.decode(errors="replace")).get("url", [])
    try:
        given = json.loads(body).get("url", [])
    except (ValueError, RecursionError):
        raise UsageError('The body is not valid JSON; write it like {"url": ["https://example.org/"]}.') from None
    urls = given if isinstance(given, list) else [given]
    if not all(isinstance(url, str) for url in urls):
        raise UsageError("`url` must be a text, or a list of them.")
    return urls
