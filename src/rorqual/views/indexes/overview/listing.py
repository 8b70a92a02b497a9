"""Which URLs meet some filters, and in what order.

The index knows what was answered. Only the catalog knows what waits or was left out, which leaves no trace in the log.
So a list is made of two: the URLs that were tried, from the index, and the others, from the catalog.
"""

import sqlite3
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import unquote

from rorqual.model.outcomes import FAILURES
from rorqual.model.records import UNLINKED
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.url_list import SORT_KEYS, RowFilter, count_urls, latest_captures, select_urls
from rorqual.store.database import Row, literals
from rorqual.views.indexes.overview.filters import Sort, UrlFilter
from rorqual.views.indexes.overview.grouping import group_named
from rorqual.views.indexes.overview.rows import ListedUrl
from rorqual.views.pages.guesses import broken_sitemaps

_OF_STATE = {"status", "outcome", "failed", "left_out"}
_OF_ANSWER = {"result", "kind", "type", "size", "language", "speed"}
_OF_VISIT = {"run", "change"}
_COLUMNS = {
    None: "id",
    "url": "''",
    "result": "result",
    "type": "content_type",
    "size": "length",
    "depth": "distance",
    "speed": "elapsed",
    "time": "time",
}


@dataclass(frozen=True)
class UrlList:
    total: int
    offset: int
    urls: list[ListedUrl]


class SortedKeys(Protocol):
    total: int

    def part(self, offset: int, limit: int) -> list[Row]:
        """Sort keys, each with the key of a URL's row."""


def needs_view(wanted: UrlFilter, sort: Sort) -> bool:
    given = _given(wanted)
    return not (given & _OF_STATE and given <= {*_OF_STATE, "role", "site"} and sort.column in (None, "url", "depth"))


def from_catalog(catalog: Catalog, wanted: UrlFilter, sort: Sort) -> SortedKeys:
    return _InCatalog(catalog, _row_filter(catalog, wanted), sort)


def from_view(catalog: Catalog, db: sqlite3.Connection, wanted: UrlFilter, sort: Sort) -> SortedKeys:
    row_filter = _row_filter(catalog, wanted)
    tried = _InIndex(catalog, db, wanted, row_filter, sort)
    if _given(wanted) & {*_OF_ANSWER, *_OF_VISIT, "status", "within"} or _implied(wanted):
        return tried
    untried = _InCatalog(catalog, row_filter._replace(untried=True, text=wanted.get("q", "").strip()), sort)
    return _Both(tried, untried, sort)


class _InCatalog:
    def __init__(self, catalog: Catalog, wanted: RowFilter, sort: Sort) -> None:
        self._catalog = catalog
        self._wanted = wanted
        self._sort = sort
        self.total = count_urls(catalog, wanted)

    def part(self, offset: int, limit: int) -> list[Row]:
        if limit <= 0 or offset >= self.total:
            return []
        return select_urls(self._catalog, self._wanted, *self._sort, offset, limit)


class _InIndex:
    def __init__(
        self, catalog: Catalog, db: sqlite3.Connection, wanted: UrlFilter, row_filter: RowFilter, sort: Sort
    ) -> None:
        self._db = db
        self._sort = sort
        values: dict[str, Any] = {
            **wanted,
            "site": row_filter.host,
            "within": group_named(wanted.get("within", "")),
            "depth": row_filter.depth,
            "q": unquote(wanted.get("q", "")).strip().casefold(),
        }
        conditions = _conditions(wanted)
        if row_filter.asks_state:
            db.create_function("is_in_state", 1, latest_captures(catalog, row_filter).__contains__)
            conditions.append("is_in_state(capture)")
        self._is_filtered = bool(conditions)
        if not conditions:
            self.total: int = db.execute("SELECT COUNT(*) FROM urls").fetchone()[0]
            return
        # One scan finds the rows, and a sort's own index then orders them without reading them again.
        db.execute("PRAGMA cache_size = -2000")  # Filling a large cache takes longer than the scan.
        db.execute("CREATE TEMP TABLE chosen (id INTEGER PRIMARY KEY)")
        tables = "visits CROSS JOIN urls USING (id)" if wanted.keys() & _OF_VISIT else "urls"
        sql = f"INSERT OR IGNORE INTO chosen SELECT id FROM {tables} WHERE {' AND '.join(conditions)}"
        self.total = db.execute(sql, values).rowcount

    def part(self, offset: int, limit: int) -> list[Row]:
        if limit <= 0 or offset >= self.total:
            return []
        column = self._sort.column
        direction = "DESC" if self._sort.is_descending else "ASC"
        key = _COLUMNS[column]
        order = f"{'url' if column in SORT_KEYS else 'id'} {direction}"
        if column not in (None, "url"):
            order = f"{key} {direction} NULLS LAST, {order}"
        # The plus keeps the planner from going by id and sorting afterwards.
        condition = f"{'+' if column else ''}id IN chosen" if self._is_filtered else "1"
        sql = f"SELECT {key}, url FROM urls WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"
        return self._db.execute(sql, (limit, offset)).fetchall()


class _Both:
    def __init__(self, tried: SortedKeys, untried: SortedKeys, sort: Sort) -> None:
        self._tried = tried
        self._untried = untried
        self._sort = sort
        self.total = tried.total + untried.total

    def part(self, offset: int, limit: int) -> list[Row]:
        if self._sort.column not in SORT_KEYS:  # The untried have no such value, so they come last.
            rows = self._tried.part(offset, limit)
            return rows + self._untried.part(max(0, offset - self._tried.total), limit - len(rows))
        rows = []
        start = offset
        for one, other in ((self._tried, self._untried), (self._untried, self._tried)):
            skipped = max(0, offset - other.total)  # These are before the offset even if all the others come first.
            rows += one.part(skipped, offset + limit - skipped)
            start -= skipped
        return sorted(rows, reverse=self._sort.is_descending)[start : start + limit]


def _given(wanted: UrlFilter) -> set[str]:
    return {name for name, value in wanted.items() if value or name not in ("failed", "left_out")}


def _implied(wanted: UrlFilter) -> list[str]:
    """Where nothing else says what became of the URLs, a depth is that of pages, and a role that of what is there."""
    given = _given(wanted)
    if given & {*_OF_STATE, *_OF_ANSWER}:
        return []
    if "role" in given:
        return [] if given & _OF_VISIT else ["kind <> 'redirect'"]
    return ["kind = 'page'"] if "depth" in given else []


def _conditions(wanted: UrlFilter) -> list[str]:
    columns = {name: name for name in wanted if name in (*_OF_ANSWER, *_OF_VISIT, "site")}
    if "type" in wanted and _given(wanted) & {*_OF_STATE, "result", "kind"}:
        columns["type"] = "COALESCE(type, content_type)"  # An error or a redirect has one too.
    conditions = [f"{column} = :{name}" for name, column in columns.items()]
    if "result" in wanted and not wanted.keys() & {"kind", "role"}:
        conditions.append("is_result_counted")
    if "role" in wanted:
        conditions.append(f"role IN ({literals(DOCUMENTS if wanted['role'] == Role.PAGE else [wanted['role']])})")
    if "depth" in wanted:
        conditions.append("distance = :depth")
    if "within" in wanted:
        conditions.append("substr(url, instr(url, '://') + 3, length(:within)) = :within")
    if "q" in wanted:
        conditions.append("instr(words, :q)")
    return conditions + _implied(wanted)


def _row_filter(catalog: Catalog, wanted: UrlFilter) -> RowFilter:
    row_filter = RowFilter(
        wanted["site"].strip().lower() if "site" in wanted else None,
        wanted.get("role", "outside" if wanted.get("kind") == "outside" else None),
        wanted.get("outcome"),
        wanted.get("status"),
        bool(wanted.get("failed")),
        bool(wanted.get("left_out")),
        _distance(str(wanted["depth"])) if "depth" in wanted else None,
    )
    if not (row_filter.failed or row_filter.outcome in FAILURES or (row_filter.status or 0) >= 400):
        return row_filter
    return row_filter._replace(sitemaps=[entry.capture or 0 for entry in broken_sitemaps(catalog)])


def _distance(depth: str) -> int:
    if depth == "unlinked":
        return UNLINKED
    return int(depth) if depth.isdecimal() and len(depth) < 8 else -1
