"""The overview as the API hands it out."""

import math
import sqlite3
from collections.abc import Callable, Iterator
from datetime import date
from typing import TypeVar, Unpack

from rorqual.model.errors import UsageError
from rorqual.model.units import parse_moment
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import url_counts
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.overview import filters, listing
from rorqual.views.indexes.overview.filters import Sort, UrlFilter
from rorqual.views.indexes.overview.link_map import LinkMap, link_map_of
from rorqual.views.indexes.overview.listing import SortedKeys, UrlList
from rorqual.views.indexes.overview.rows import ListedUrl, rows_of
from rorqual.views.indexes.overview.tallies import Tallies, tallies_of
from rorqual.views.indexes.overview.update import OverviewIndex
from rorqual.views.pages.latest_visits import LatestVisits, latest_visits

T = TypeVar("T")


class Overview:
    """With `catches_up`, each answer includes all that the log held when it was asked for."""

    def __init__(self, follower: Callable[[], Follower], *, catches_up: bool) -> None:
        self._follower = follower  # Asked for each answer, as the collection may have been opened anew.
        self._catches_up = catches_up

    def tallies(self) -> Tallies:
        return self._ask(tallies_of)

    def latest_visits(self) -> LatestVisits:
        """As in `Collection.status`. They need no index, and so never lag."""
        catalog = self._follower().storage.catalog
        return latest_visits(catalog, url_counts(catalog))

    def urls(
        self, *, offset: int = 0, limit: int = 100, sort: str | None = None, **wanted: Unpack[UrlFilter]
    ) -> UrlList:
        """Some of the URLs that meet the filters, such as those behind a count of `tallies` or `Collection.status`."""
        filters.check_range(offset, limit)
        total, keys = self._select(wanted, sort, offset, limit)
        return UrlList(total, offset, list(rows_of(self._follower().storage.catalog, keys)))

    def all_urls(self, *, sort: str | None = None, **wanted: Unpack[UrlFilter]) -> Iterator[ListedUrl]:
        """All that meet the filters at the call. Their rows are read as they are asked for."""
        return rows_of(self._follower().storage.catalog, self.keys(sort=sort, **wanted))

    def keys(self, *, sort: str | None = None, **wanted: Unpack[UrlFilter]) -> list[str]:
        """Only the keys of their rows, which is much quicker. That of a plain GET is its URL."""
        return self._select(wanted, sort, 0, None)[1]

    def link_map(
        self, within: str | None = None, *, at: str | date | None = None, step: int | None = None, offset: int = 0
    ) -> LinkMap:
        """The members of a host or folder, or all hosts for "". By default, of the first group that has several."""
        try:
            moment = math.inf if at is None else parse_moment(at)
        except ValueError as error:
            raise UsageError(f"{str(at)[:100]!r} {error}.") from None
        return self._ask(lambda catalog, db: link_map_of(catalog, db, within, moment, step, offset))

    def catch_up(self) -> None:
        follower = self._follower()
        follower.ask(OverviewIndex(follower.storage.catalog), Build.position)

    def lag(self) -> int | None:
        """About how many captures it is behind a writer that is at work. None if there is none, or no view yet."""
        follower = self._follower()
        catalog = follower.storage.catalog
        run = catalog.runs.last()
        if not (follower.storage.is_being_written() or (catalog.server and run and not run.stop_reason)):
            return None
        reached = follower.ask(OverviewIndex(catalog), Build.position, catches_up=False).entry
        return catalog.captures.last_id() - reached if reached else None

    def _select(self, wanted: UrlFilter, sort: str | None, offset: int, limit: int | None) -> tuple[int, list[str]]:
        filters.check(wanted)
        order = Sort.parse(sort)

        def read(found: SortedKeys) -> tuple[int, list[str]]:
            return found.total, [key for _, key in found.part(offset, limit or found.total)]

        if not listing.needs_view(wanted, order):
            return read(listing.from_catalog(self._follower().storage.catalog, wanted, order))
        return self._ask(lambda catalog, db: read(listing.from_view(catalog, db, wanted, order)))

    def _ask(self, job: Callable[[Catalog, sqlite3.Connection], T]) -> T:
        follower = self._follower()
        catalog = follower.storage.catalog
        index = OverviewIndex(catalog)

        def in_snapshot(build: Build) -> T:
            build.db.execute("BEGIN")
            return job(catalog, build.db)

        # An answer may lag, but a build that has only just been begun would say that there is nothing.
        is_begun = not self._catches_up and follower.ask(index, Build.position, catches_up=False).entry > 0
        return follower.ask(index, in_snapshot, catches_up=not is_begun)
