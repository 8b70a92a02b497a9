"""The one table of URLs, which every count opens, and its downloads."""

import dataclasses
from collections.abc import Iterator
from typing import Annotated, Literal, cast

from fastapi import APIRouter, Query, Request, Response

from rorqual.api.collection import Collection
from rorqual.export.rows import Row
from rorqual.model.outcomes import MEANINGS
from rorqual.views.indexes.overview.filters import Sort, UrlFilter
from rorqual.views.indexes.overview.listing import UrlList, needs_view
from rorqual.views.indexes.overview.rows import ListedUrl
from rorqual.views.indexes.overview.tallies import Tallies
from rorqual.views.indexes.overview.view import Overview
from rorqual.web.pages.overview import is_counted, overview_page
from rorqual.web.pages.url_choices import COLUMNS, QUICK, menus_of, other_filters
from rorqual.web.rendering import render
from rorqual.web.routes.overview import SortedUrls, UrlsQuery
from rorqual.web.served import Served, TheServed
from rorqual.web.streaming import rows_attachment

router = APIRouter()

_PATIENCE = 0.1
_FIELDS = [field.name for field in dataclasses.fields(ListedUrl)]


@router.get("/urls")
def urls(served: TheServed, request: Request, asked: Annotated[UrlsQuery, Query()]) -> Response:
    filters = asked.filters()

    def ask(overview: Overview) -> tuple[UrlList, Tallies | None]:
        return asked.run_on(overview), overview.tallies()

    def show(answer: tuple[UrlList, Tallies | None], lag: int) -> Response:
        found, tallies = answer
        return render(
            request,
            "urls.html",
            found=found,
            lag=lag,
            asked=asked,
            filters=filters,
            menus=menus_of(filters, tallies),
            others=other_filters(filters),
            hosts=sorted(tallies.facets["site"]) if tallies else [],
            quick=QUICK,
            columns=COLUMNS,
            meanings=MEANINGS,
        )

    if needs_view(cast(UrlFilter, filters), Sort.parse(asked.sort)):
        return overview_page(served, request, ask, show)
    # Failures and the queue need no index, so they do not wait for one that only the menus need.
    has_tallies = is_counted(served, _PATIENCE)
    with served.collection() as collection:
        overview = collection.overview(catch_up=False)
        return show(ask(overview) if has_tallies else (asked.run_on(overview), None), 0)


@router.get("/download/urls.csv")
def as_csv(served: TheServed, asked: Annotated[SortedUrls, Query()]) -> Response:
    """All the URLs that meet the filters."""
    return _download(served, asked, "csv")


@router.get("/download/urls.jsonl")
def as_json_lines(served: TheServed, asked: Annotated[SortedUrls, Query()]) -> Response:
    """All the URLs that meet the filters."""
    return _download(served, asked, "jsonl")


def _download(served: Served, asked: SortedUrls, ending: Literal["csv", "jsonl"]) -> Response:
    def rows(collection: Collection) -> Iterator[Row]:
        return map(vars, collection.overview().all_urls(sort=asked.sort, **asked.filters()))

    def catch_up(collection: Collection) -> None:
        collection.overview().urls(limit=1, sort=asked.sort, **asked.filters())

    return rows_attachment(served, f"urls.{ending}", rows, _FIELDS, heavy=True, prepare=catch_up)
