"""What can be downloaded, of the whole collection or of the URLs in view."""

from typing import Annotated, cast

from fastapi import APIRouter, Query, Request, Response

from rorqual.api.collection import Collection
from rorqual.model.errors import UsageError
from rorqual.views.indexes.overview.filters import Sort, UrlFilter
from rorqual.views.indexes.overview.listing import needs_view
from rorqual.views.indexes.overview.view import Overview
from rorqual.web.exports import has_parquet
from rorqual.web.pages.overview import overview_page
from rorqual.web.pages.url_choices import all_filters
from rorqual.web.rendering import render
from rorqual.web.routes.overview import SortedUrls
from rorqual.web.served import TheServed

router = APIRouter()


@router.get("/downloads")
def downloads(request: Request, asked: Annotated[SortedUrls, Query()], served: TheServed) -> Response:
    filters = asked.filters()
    with served.collection() as collection:
        scraped = _scraped(collection)

    def count(overview: Overview) -> int:
        return overview.urls(limit=1, **filters).total

    def show(total: int | None, lag: int = 0) -> Response:
        return render(
            request,
            "downloads.html",
            total=total,
            lag=lag,
            filters=filters,
            worded=all_filters(filters),
            sort=asked.sort,
            scraped=scraped,
            has_parquet=has_parquet(),
            lacking={name: left_out.urls for (name, _), left_out in request.app.state.lacking.copy().items()},
        )

    if not filters:
        return show(None)
    if needs_view(cast(UrlFilter, filters), Sort.parse(None)):
        return overview_page(served, request, count, show)
    with served.collection() as collection:
        return show(count(collection.overview()))


def _scraped(collection: Collection) -> dict[str, bool]:
    """Only a collection that was crawled by a program, or with rules for scraping, has these."""
    try:
        collection.records()
    except UsageError:
        has_rules = False
    else:
        has_rules = True
    return {
        "items": next(collection.items(), None) is not None,
        "failures": next(collection.failures(), None) is not None,
        "records": has_rules,
    }
