"""The rows behind a count of `rorqual status`. The conditions must select what `status.counts_of` counts."""

from typing import NamedTuple

from rorqual.model.outcomes import PULLED, QUEUED, WHOLE
from rorqual.model.vocabulary import DOCUMENTS, Role
from rorqual.policy.history import SAYING_LITTLE
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import UNANSWERED
from rorqual.store.database import literals, marks, scalar


class RowFilter(NamedTuple):
    """None lets any value pass."""

    host: str | None = None
    role: str | None = None  # "page" stands for data too.
    outcome: str | None = None
    status: int | None = None


class UrlRow(NamedTuple):
    url: str
    via: str | None
    role: str
    outcome: str
    status: int | None
    detail: str | None
    capture: int | None


def select_urls(catalog: Catalog, wanted: RowFilter, offset: int, limit: int) -> list[UrlRow]:
    """By host, and then by path. Queued URLs are in the order in which they will be fetched."""
    condition, values = _condition(catalog, wanted)
    order = "host, rank, sequence" if wanted.outcome == QUEUED else "host, path, scheme"
    sql = (
        "SELECT scheme || '://' || (SELECT name FROM hosts WHERE id = host), COALESCE(long_path, path), via, "
        f"role, outcome, status, detail, capture FROM urls WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"
    )
    return [
        UrlRow(origin + path, origin + via if via and via[0] == "/" else via, *others)
        for origin, path, via, *others in catalog.database.query(sql, *values, limit, offset)
    ]


def count_urls(catalog: Catalog, wanted: RowFilter) -> int:
    condition, values = _condition(catalog, wanted)
    return int(scalar(catalog.database, f"SELECT COUNT(*) FROM urls WHERE {condition}", *values))


def _condition(catalog: Catalog, wanted: RowFilter) -> tuple[str, list[object]]:
    conditions = ["outcome <> 'forgotten'"]
    values: list[object] = []
    if wanted.host is not None:
        conditions.append("host = (SELECT id FROM hosts WHERE name = ?)")
        values.append(wanted.host)
    if wanted.status is not None:
        conditions.append("status = ?")
        values.append(wanted.status)
    if wanted.outcome is not None:
        conditions.append("outcome = ?")
        values.append(wanted.outcome)
    elif wanted.status is not None:
        conditions.append(f"outcome IN ({literals(WHOLE)})")

    takes_any_result = wanted.outcome is None and wanted.status is None
    if wanted.role is not None:
        roles = DOCUMENTS if wanted.role == Role.PAGE else [wanted.role]
        conditions.append(f"role IN ({marks(len(roles))})")
        values.extend(roles)
        if takes_any_result:
            conditions.append(_has_response(catalog))
    elif takes_any_result:
        conditions.append("role <> 'probe'")  # The overview's tallies leave them out too.
    elif wanted.outcome != QUEUED:
        conditions.append(f"role IN ({literals((*DOCUMENTS, Role.ASSET))})")
    return " AND ".join(conditions), values


def _has_response(catalog: Catalog) -> str:
    """After the first run, a URL that waits for a revisit, or whose revisit failed, still has its old response."""
    answered = f"status > 0 AND outcome IN ({literals((*WHOLE, PULLED, 'delegated'))})"
    run = catalog.runs.last()
    if run is None or run.id == 1:
        return answered
    earlier_answer = (
        "WITH RECURSIVE chain (id) AS (SELECT urls.capture UNION "
        "SELECT c.previous FROM chain JOIN captures c ON c.id = chain.id) "
        f"SELECT 1 FROM chain JOIN captures c ON c.id = chain.id WHERE c.outcome IN ({literals(WHOLE)}) "
        f"AND c.status < 500 AND c.status NOT IN ({literals(sorted(SAYING_LITTLE))})"
    )
    waiting = "outcome = 'queued' AND status BETWEEN 1 AND 499"
    failed = f"outcome IN ({literals(UNANSWERED)}) AND EXISTS ({earlier_answer})"
    return f"({answered} OR {waiting} OR {failed})"
