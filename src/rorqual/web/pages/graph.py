"""The link graph, one host or folder at a time."""

from itertools import accumulate
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from rorqual.views.indexes.overview.link_map import MAX_NODES, LinkMap
from rorqual.web.pages.graph_drawing import drawing_of
from rorqual.web.pages.overview import overview_page
from rorqual.web.rendering import render
from rorqual.web.routes.overview import GraphQuery
from rorqual.web.served import TheServed

router = APIRouter()


@router.get("/graph")
def graph(served: TheServed, request: Request, asked: Annotated[GraphQuery, Query()]) -> Response:
    def show(found: LinkMap, lag: int) -> Response:
        parts = [f"{part}/" for part in found.within.split("/")[:-1]]
        return render(
            request,
            "graph.html",
            map=found,
            lag=lag,
            drawing=drawing_of(found),
            trail=list(zip(parts, accumulate(parts), strict=True)),
            step=found.step if found.step < found.steps else None,  # A link to the present stays in the present.
            room=MAX_NODES,
        )

    return overview_page(served, request, asked.run_on, show)
