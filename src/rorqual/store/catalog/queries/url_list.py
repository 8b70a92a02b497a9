"""URLs by what their rows say. The conditions must select what `status.counts_of` counts."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from rorqual.model.outcomes import LEFT_OUT, QUEUED, WHOLE
from rorqual.model.records import UNLINKED
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import HAS_FAILED, IS_COUNTED, IS_TRIED
from rorqual.store.database import Row, literals, marks, scalar

_URL = "scheme || '://' || (SELECT name FROM hosts WHERE id = host) || COALESCE(long_path, path)"
_DEPTH = f"CASE WHEN depth < {UNLINKED} THEN depth ELSE {UNLINKED} END"
SORT_KEYS = {"url": "''", "result": "outcome", "depth": _DEPTH}


class RowFilter(NamedTuple):
    """None and False let any value pass."""

    host: str | None = None
    role: str | None = None  # "page" stands for data too.
    outcome: str | None = None
    status: int | None = None
    failed: bool = False
    left_out: bool = False
    depth: int | None = None
    text: str | None = None
    untried: bool = False
    sitemaps: Sequence[int] = ()  # The captures of the sitemaps that count as errors.

    @property
    def asks_state(self) -> bool:
        return self.outcome is not None or self.status is not None or self.failed or self.left_out


def select_urls(
    catalog: Catalog, wanted: RowFilter, sort: str | None, is_descending: bool, offset: int, limit: int
) -> list[Row]:
    """Each URL, after its sort key. Without one they go by host and path, and a queue in the order of fetching."""
    condition, values = _condition(wanted)
    order = "host, rank, sequence" if wanted.outcome == QUEUED else "host, path, scheme"
    if sort in SORT_KEYS:
        order = "1 DESC, 2 DESC" if is_descending else "1, 2"
    key = SORT_KEYS.get(sort or "", "''")
    sql = f"SELECT {key}, {_URL} FROM urls WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"
    return catalog.database.query(sql, *values, limit, offset)


def count_urls(catalog: Catalog, wanted: RowFilter) -> int:
    condition, values = _condition(wanted)
    return int(scalar(catalog.database, f"SELECT COUNT(*) FROM urls WHERE {condition}", *values))


def latest_captures(catalog: Catalog, wanted: RowFilter) -> set[int]:
    """Those of the URLs that fit and were tried."""
    condition, values = _condition(wanted)
    rows = catalog.database.query(f"SELECT capture FROM urls WHERE {condition} AND {IS_TRIED}", *values)
    return {number for (number,) in rows}


def _condition(wanted: RowFilter) -> tuple[str, list[object]]:
    conditions = [f"NOT ({IS_TRIED})"] if wanted.untried else []
    values: list[object] = []
    for condition, value in (
        ("host = (SELECT id FROM hosts WHERE name = ?)", wanted.host),
        ("status = ?", wanted.status),
        ("outcome = ?", wanted.outcome),
        (f"{_DEPTH} = ?", wanted.depth),
    ):
        if value is not None:
            conditions.append(condition)
            values.append(value)
    if wanted.status is not None and wanted.outcome is None:
        conditions.append(f"outcome IN ({literals(WHOLE)})")
    if wanted.failed:
        conditions.append(HAS_FAILED)
    if wanted.left_out:
        conditions.append(f"outcome IN ({literals(LEFT_OUT)})")
    if wanted.role == Role.OUTSIDE:
        conditions.append("reason = 'outside'")
    elif wanted.role is not None:
        roles = DOCUMENTS if wanted.role == Role.PAGE else [wanted.role]
        conditions.append(f"role IN ({marks(len(roles))}) AND reason <> 'outside'")
        values.extend(roles)
    if wanted.outcome != QUEUED:
        conditions.append(_is_of_the_site(wanted))
        if wanted.asks_state and wanted.role != Role.OUTSIDE:
            conditions.append(IS_COUNTED)
    if wanted.text:
        conditions.append(f"LOWER({_URL}) LIKE ? ESCAPE '!'")
        spelt = quote(wanted.text, safe="%/:?#[]@!$&'()*+,;=|^", errors="replace").lower()
        values.append(f"%{spelt.replace('!', '!!').replace('%', '!%').replace('_', '!_')}%")
    return " AND ".join([*conditions, "outcome <> 'forgotten'"]), values


def _is_of_the_site(wanted: RowFilter) -> str:
    if not wanted.asks_state:
        return f"(role IN ({literals((*DOCUMENTS, Role.ASSET))}) OR outcome = 'queued')"
    if wanted.role is not None and not wanted.failed:
        return "role <> 'probe'"
    sitemaps = ", ".join(f"{number:d}" for number in (0, *wanted.sitemaps))
    return f"(role IN ({literals((*DOCUMENTS, Role.ASSET))}) OR capture IN ({sitemaps}))"
