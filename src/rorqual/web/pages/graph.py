"""The link graph: drawn one host or folder at a time, and what the whole of it says of its pages."""

from importlib.util import find_spec
from itertools import accumulate
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from rorqual.api.collection import Collection
from rorqual.views.indexes.kept import Freshness
from rorqual.views.indexes.overview.link_map import MAX_NODES, LinkMap
from rorqual.views.indexes.ranks.view import LISTS
from rorqual.web.pages.graph_drawing import drawing_of
from rorqual.web.pages.kept import refreshed
from rorqual.web.pages.overview import overview_page
from rorqual.web.rendering import render
from rorqual.web.routes.graph import ListName, RankedQuery
from rorqual.web.routes.overview import GraphQuery
from rorqual.web.served import Served, TheServed

router = APIRouter()

_TOP = 3
_CHOICES = 30


class RankedPageQuery(RankedQuery):
    limit: int = 50


@router.get("/graph")
def graph(served: TheServed, request: Request, asked: Annotated[GraphQuery, Query()]) -> Response:
    def show(found: LinkMap, lag: int) -> Response:
        parts = [f"{part}/" for part in found.within.split("/")[:-1]]
        freshness = _refreshed(served)
        return render(
            request,
            "graph.html",
            map=found,
            lag=lag,
            drawing=drawing_of(found),
            trail=list(zip(parts, accumulate(parts), strict=True)),
            step=found.step if found.step < found.steps else None,  # A link to the present stays in the present.
            room=MAX_NODES,
            freshness=freshness,
            whole=_of_whole_graph(served, found) if freshness.is_there else None,
            can_export=all(map(find_spec, ("scipy", "pyarrow"))),
        )

    return overview_page(served, request, asked.run_on, show)


@router.get("/graph/path")
def path(served: TheServed, request: Request, url: str = "") -> Response:
    freshness = _refreshed(served)
    if not freshness.is_there:
        return render(request, "preparing.html", what="The graph")
    with served.collection() as collection:
        ranks = collection.ranks(catch_up=False)
        found = ranks.path(url) if url.strip() else None
        choices = ranks.listed("linked", limit=_CHOICES).pages
    return render(request, "graph_path.html", found=found, choices=choices, freshness=freshness)


@router.get("/graph/{name}")
def ranked(served: TheServed, request: Request, name: ListName, asked: Annotated[RankedPageQuery, Query()]) -> Response:
    freshness = _refreshed(served)
    if not freshness.is_there:
        return render(request, "preparing.html", what="The graph")
    with served.collection() as collection:
        found = collection.ranks(catch_up=False).listed(name, offset=asked.offset, limit=asked.limit)
    return render(request, "graph_list.html", name=name, found=found, limit=asked.limit, freshness=freshness)


def _refreshed(served: Served) -> Freshness:
    return refreshed(served, "ranks", Collection.ranks)


def _of_whole_graph(served: Served, drawn: LinkMap) -> dict[str, Any]:
    with served.collection() as collection:
        ranks = collection.ranks(catch_up=False)
        return {
            "counts": ranks.counts(),
            "top": {name: ranks.listed(name, limit=_TOP).pages for name in LISTS},
            "degrees": ranks.degrees([node.name for node in drawn.nodes]),
        }
