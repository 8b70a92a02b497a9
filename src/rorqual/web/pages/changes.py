"""What changed between two runs, and one page of them side by side."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from rorqual.api.collection import Collection
from rorqual.model.errors import UsageError
from rorqual.policy.schemes import is_web
from rorqual.views.reports.diff import SITE
from rorqual.views.reports.run_changes import MAX_ROWS
from rorqual.web.pages.kept import refreshed
from rorqual.web.rendering import render
from rorqual.web.routes.changes import ChangesQuery
from rorqual.web.served import Served, TheServed

router = APIRouter()

_SITES = 3
_NOT_VISITED = "No run has visited {}, so there is nothing to compare; choose a page from the list of changes."


class ChangesPageQuery(ChangesQuery):
    url: str | None = None
    whole: bool = False
    limit: int = 50


@router.get("/changes")
def changes(served: TheServed, request: Request, asked: Annotated[ChangesPageQuery, Query()]) -> Response:
    with served.collection() as collection:
        compared = asked.runs_of(collection, catch_up=False)
        if len(compared.runs) < 2 and asked.before is None:
            return render(request, "changes_none.html", runs=compared.runs, state=collection.activity().state)
    if asked.url:
        return _one_page(served, request, asked, asked.url)
    pair = compared.pair
    freshness = refreshed(served, f"changes {pair}", lambda collection: collection.changes(*pair))
    if not freshness.is_there:
        return render(request, "preparing.html", what="The comparison")
    with served.collection() as collection:
        compared = collection.changes(*pair, catch_up=False)
        found = asked.run_on(compared)
        sites = compared.listed(SITE, limit=_SITES).differences if found.counts[SITE] and not asked.change else []
    return render(
        request, "changes.html", asked=asked, runs=compared.runs, found=found, sites=sites, freshness=freshness
    )


def _one_page(served: Served, request: Request, asked: ChangesPageQuery, url: str) -> Response:
    with served.collection() as collection:
        after = _last_change(collection, url) if asked.before is None and asked.after is None else asked.after
        compared = collection.changes(asked.before, after)
        try:
            page = compared.sides(url, whole=asked.whole)
        except UsageError:
            raise HTTPException(404, _NOT_VISITED.format(url[:200])) from None
    return render(
        request,
        "changes_page.html",
        page=page,
        is_web=is_web(page.url),
        runs=compared.runs,
        pair=compared.pair,
        whole=asked.whole,
        most=MAX_ROWS,
    )


def _last_change(collection: Collection, url: str) -> int | None:
    """The run in which the page last changed, if it ever did."""
    try:
        visits = collection.history(url).visits
    except UsageError:
        return None
    return max(
        (each.run for each in visits if each.run > 1 and each.change in ("new", "changed", "gone")), default=None
    )
