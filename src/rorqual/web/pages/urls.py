"""The URLs behind a count."""

from typing import Annotated, cast

from fastapi import APIRouter, Query, Request, Response

from rorqual.model.outcomes import MEANINGS
from rorqual.views.indexes.overview.filters import Sort, UrlFilter
from rorqual.views.indexes.overview.listing import UrlList, needs_view
from rorqual.web.pages.overview import overview_page
from rorqual.web.rendering import link, render
from rorqual.web.routes.overview import UrlsQuery
from rorqual.web.served import TheServed

router = APIRouter()


@router.get("/urls")
def urls(served: TheServed, request: Request, asked: Annotated[UrlsQuery, Query()]) -> Response:
    filters = asked.filters()

    def show(found: UrlList, lag: int) -> Response:
        return render(
            request,
            "urls.html",
            found=found,
            lag=lag,
            filters=filters,
            without={name: link("/urls", **filters | {name: None}) for name in filters},
            meanings=MEANINGS,
            query=asked.model_dump(exclude_defaults=True),
            limit=asked.limit,
        )

    if needs_view(cast(UrlFilter, filters), Sort.parse(asked.sort)):
        return overview_page(served, request, asked.run_on, show)
    with served.collection() as collection:
        return show(asked.run_on(collection.overview()), 0)
