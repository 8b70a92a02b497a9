"""The URLs behind a count. Those of `status` come from the catalog, and those of the tallies from the view."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict

from rorqual.model.errors import UsageError
from rorqual.model.outcomes import MEANINGS
from rorqual.model.request_key import address_of, method_of
from rorqual.model.units import format_moment
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy.history import CHANGES
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.url_list import RowFilter, count_urls, select_urls
from rorqual.store.database import literals, marks
from rorqual.views.indexes.overview.facts import FACETS, NO_PAGE, SIZES, SPEEDS

MAX_LIMIT = 1000

_CHOICES = {
    "role": ("page", "asset", "data", "sitemap", "robots"),
    "kind": ("page", "asset", "redirect", "sitemap", "robots"),
    "outcome": tuple(MEANINGS),
    "change": (*CHANGES, NO_PAGE),
    "size": SIZES,
    "speed": SPEEDS,
}
_LARGEST = 2**31 - 1


class UrlFilter(TypedDict, total=False):
    """docs/reference/server.md gives the meaning of each."""

    role: str
    status: int
    outcome: str
    site: str
    result: str
    kind: str
    type: str
    depth: str
    size: str
    language: str
    speed: str
    run: int
    change: str


@dataclass(frozen=True)
class ListedUrl:
    """`via` led to it, and `detail` says what exactly led to its outcome. What is unknown is None."""

    url: str
    role: str
    outcome: str
    status: int | None
    detail: str | None
    via: str | None
    title: str | None
    content_type: str | None
    size: int | None
    elapsed: float | None
    time: str | None
    method: str


@dataclass(frozen=True)
class UrlList:
    total: int
    offset: int
    urls: list[ListedUrl]


def check(wanted: UrlFilter, offset: int, limit: int) -> None:
    if offset < 0 or offset > _LARGEST or not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"`offset` must be from 0 to {_LARGEST:,}, and `limit` from 1 to {MAX_LIMIT:,}.")
    for name, value in wanted.items():
        if name not in UrlFilter.__annotations__:
            raise UsageError(f"{name!r} is not a filter; these are: {', '.join(UrlFilter.__annotations__)}.")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise UsageError(f"`{name}` cannot be {str(value)[:100]!r}; use one of: {', '.join(_CHOICES[name])}.")
        if name in ("status", "run") and not (isinstance(value, int) and 0 <= value <= _LARGEST):
            raise UsageError(f"`{name}` must be a number from 0 to {_LARGEST:,}.")
        if name == "site" and not str(value).isprintable():
            raise UsageError("`site` must be a host, such as example.org or localhost:8000.")


def needs_view(wanted: Iterable[str]) -> bool:
    return any(name in (*FACETS, "run", "change") for name in wanted)


def from_catalog(catalog: Catalog, wanted: UrlFilter, offset: int, limit: int) -> UrlList:
    host = wanted["site"].lower() if "site" in wanted else None
    row_filter = RowFilter(host, wanted.get("role"), wanted.get("outcome"), wanted.get("status"))
    rows = select_urls(catalog, row_filter, offset, limit)
    is_last = len(rows) < limit and (rows or not offset)
    total = offset + len(rows) if is_last else count_urls(catalog, row_filter)
    return UrlList(total, offset, _listed(catalog, rows))


def from_view(catalog: Catalog, db: sqlite3.Connection, wanted: UrlFilter, offset: int, limit: int) -> UrlList:
    given: dict[str, Any] = {name: value for name, value in wanted.items() if name != "role"}
    conditions = [f"{name} = :{name}" for name in given if name != "change" or "run" in given]
    if "change" in given and "run" not in given:
        conditions.append("id IN (SELECT id FROM visits WHERE change = :change)")
    if "role" in wanted:
        roles = DOCUMENTS if wanted["role"] == Role.PAGE else [wanted["role"]]
        conditions.append(f"role IN ({literals(roles)})")
    tables = "visits CROSS JOIN urls USING (id)" if "run" in given else "urls"
    matching = f"FROM {tables} WHERE {' AND '.join(conditions)}"
    if (total := _tallied(db, wanted)) is None:
        total = db.execute(f"SELECT COUNT(*) {matching}", given).fetchone()[0]
    limit = max(0, min(limit, total - offset))  # So the scan ends at the last row that fits.
    columns = "url, NULL, role, outcome, status, NULL, capture"
    rows = db.execute(f"SELECT {columns} {matching} ORDER BY id LIMIT {limit:d} OFFSET {offset:d}", given).fetchall()
    return UrlList(total, offset, _listed(catalog, rows))


def _tallied(db: sqlite3.Connection, wanted: UrlFilter) -> int | None:
    """The total, if it is one that the view keeps."""
    values: list[object]
    if wanted.keys() in ({"run"}, {"run", "change"}):
        changes = [wanted["change"]] if "change" in wanted else _CHOICES["change"]
        facet = "run"
        values = [f"{wanted['run']} {change}" for change in changes]
    elif wanted.keys() == {"site", "kind"} and wanted["kind"] == "page":
        facet = "site"
        values = [wanted["site"]]
    elif len(wanted) == 1 and wanted.keys() <= {*FACETS}:
        [facet] = wanted
        values = [*wanted.values()]
    else:
        return None
    sql = f"SELECT TOTAL(count) FROM counts WHERE facet = ? AND value IN ({marks(len(values))})"
    return int(db.execute(sql, (facet, *values)).fetchone()[0])


def _listed(catalog: Catalog, rows: list[Any]) -> list[ListedUrl]:
    captures = catalog.captures.get([row[-1] for row in rows if row[-1]])
    found = []
    for url, via, role, outcome, status, detail, number in rows:
        last = captures[number].capture if number in captures else None
        facts = (last.title, last.content_type, last.size, last.elapsed) if last else (None, None, None, None)
        time = format_moment(last.time) if last else None
        found.append(
            ListedUrl(
                address_of(url), role, outcome, status, detail, via and address_of(via), *facts, time, method_of(url)
            )
        )
    return found
