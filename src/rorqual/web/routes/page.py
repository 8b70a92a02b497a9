"""The JSON API of one URL."""

import dataclasses
import itertools
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Response

from rorqual.api.collection import Collection
from rorqual.views.pages.page_row import PageRow
from rorqual.views.pages.periods import LinkPeriod
from rorqual.views.reports.visits import PageHistory
from rorqual.web.served import TheServed

router = APIRouter(prefix="/api")

Limit = Annotated[int, Query(ge=1, le=10_000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]


@router.get("/page")
def page(served: TheServed, url: str, at: str | None = None) -> PageRow:
    """A row of `export pages`, now or `at` a moment."""
    with served.collection() as collection:
        if found := collection.page(url, at=at):
            return PageRow(**found.as_dict())
    raise HTTPException(404, "No GET of that URL has been tried; /api/why tells what became of it.")


@router.get("/why")
def why(served: TheServed, url: str) -> dict[str, Any]:
    """As `rorqual why --json`."""
    with served.collection() as collection:
        found = collection.why(url, marks=False)
    return dataclasses.asdict(found) | {"path": [step._asdict() for step in found.path]}


@router.get("/history")
def history(served: TheServed, url: str) -> PageHistory:
    """A URL's visits, the earliest first."""
    with served.collection() as collection:
        return collection.history(url)


@router.get("/diff")
def diff(served: TheServed, url: str, before: str | None = None, after: str | None = None) -> list[str]:
    """The lines of a unified diff of a page's text, between two moments or runs, without clocks and counters."""
    with served.collection() as collection:
        return list(collection.diff(before, after).text(url))


@router.get("/links")
def links(
    served: TheServed,
    url: str,
    direction: Literal["in", "out"] = "out",
    at: str | None = None,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> list[dict[str, str | None]]:
    """As `rorqual links --json`."""
    with served.collection() as collection:
        return [link.as_dict() for link in some_links(collection, url, direction, offset, limit, at)]


@router.get("/triples", response_class=Response)
def triples(served: TheServed, url: str, limit: Limit = 1000) -> Response:
    """The first of a page's triples, as N-Triples."""
    with served.collection() as collection:
        lines = [f"{quad.triple} .\n" for quad in itertools.islice(collection.quads_at(url), limit)]
    return Response("".join(lines), media_type="application/n-triples")


def some_links(
    collection: Collection, url: str, direction: str, offset: int, limit: int, at: str | None = None
) -> list[LinkPeriod]:
    found = collection.links_in(url, at=at) if direction == "in" else collection.links_out(url, at=at)
    return list(itertools.islice(found, offset, offset + limit))
