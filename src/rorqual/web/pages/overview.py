"""What the pages that show the overview index share: not waiting for it to catch up."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import Request, Response
from starlette.background import BackgroundTask

from rorqual.api.collection import Collection
from rorqual.views.indexes.overview.view import Overview
from rorqual.web.rendering import render
from rorqual.web.served import Served

_Found = TypeVar("_Found")
_QUICK_LAG = 200  # So many captures take no noticeable time to count.


def overview_page(
    served: Served, request: Request, ask: Callable[[Overview], _Found], show: Callable[[_Found, int], Response]
) -> Response:
    """If the index is far behind, `show` is told by how many captures, and it catches up after the response."""
    with served.collection() as collection:
        overview = collection.overview(catch_up=False)
        lag = overview.lag()
        if lag is not None and lag > _QUICK_LAG:
            response = show(ask(overview), lag)
            response.background = BackgroundTask(served.is_caught_up, "overview", _catch_up, 0)
            return response
        if not is_counted(served):
            return render(request, "preparing.html", what="The overview")
        return show(ask(overview), 0)


def is_counted(served: Served, patience: float = 2.0) -> bool:
    return served.is_caught_up("overview", _catch_up, patience)


def _catch_up(collection: Collection) -> None:
    collection.overview().catch_up()
