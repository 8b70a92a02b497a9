"""Counts, the URLs behind them, and the grouped link graph."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import ConfigDict, field_validator

from rorqual.views.indexes.overview.link_map import LinkMap
from rorqual.views.indexes.overview.listing import UrlList
from rorqual.views.indexes.overview.tallies import Tallies
from rorqual.views.indexes.overview.view import Overview
from rorqual.web.parameters import Parameters
from rorqual.web.served import TheServed

router = APIRouter()


class _Filters(Parameters):
    model_config = ConfigDict(extra="forbid")  # A misspelt filter would give the wrong list without a word.


class UrlFilters(_Filters):
    """Which URLs are in view. Whatever acts on them takes these."""

    q: str | None = None
    failed: bool = False
    left_out: bool = False
    role: str | None = None
    status: int | None = None
    outcome: str | None = None
    site: str | None = None
    within: str | None = None
    result: str | None = None
    kind: str | None = None
    type: str | None = None
    depth: str | None = None
    size: str | None = None
    language: str | None = None
    speed: str | None = None
    run: int | None = None
    change: str | None = None

    @field_validator("site")
    @classmethod
    def _host_of_a_url(cls, text: str | None) -> str | None:
        return text and text.strip().split("://", 1)[-1].partition("/")[0]

    def filters(self) -> dict[str, Any]:
        """As keywords for `Overview`, and for a link."""
        given = self.model_dump(exclude_defaults=True, include=set(UrlFilters.model_fields))
        return {name: 1 if value is True else value for name, value in given.items()}


class SortedUrls(UrlFilters):
    sort: str | None = None


class UrlsQuery(SortedUrls):
    offset: int = 0
    limit: int = 100

    def run_on(self, overview: Overview) -> UrlList:
        return overview.urls(offset=self.offset, limit=self.limit, sort=self.sort, **self.filters())


class GraphQuery(_Filters):
    within: str | None = None
    at: str | None = None
    step: int | None = None
    offset: int = 0

    def run_on(self, overview: Overview) -> LinkMap:
        return overview.link_map(self.within, at=self.at, step=self.step, offset=self.offset)


@router.get("/api/urls")
def urls(served: TheServed, asked: Annotated[UrlsQuery, Query()]) -> UrlList:
    """The URLs that meet all the filters, and their `total`."""
    with served.collection() as collection:
        return asked.run_on(collection.overview())


@router.get("/api/stats")
def stats(served: TheServed) -> Tallies:
    """Counts by facet and by run. Each facet is a filter of /api/urls."""
    with served.collection() as collection:
        return collection.overview().tallies()


@router.get("/api/graph")
def graph(served: TheServed, asked: Annotated[GraphQuery, Query()]) -> LinkMap:
    """The members of the host or folder `within` (`/` for all hosts) and their links, `at` a moment or a `step`."""
    with served.collection() as collection:
        return asked.run_on(collection.overview())
