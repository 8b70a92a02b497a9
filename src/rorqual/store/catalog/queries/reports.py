"""What reports and indexes ask of the catalog."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rorqual.model.media import UNLABELLED
from rorqual.model.outcomes import FAILURES, LEFT_OUT, REFUSALS, SESSION_ENDED, WHOLE, WITHHELD
from rorqual.model.records import Entry, Logged
from rorqual.model.vocabulary import ROLE_NAMED, Role
from rorqual.policy.history import SAYING_LITTLE
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.captures import COLUMNS, logged_of
from rorqual.store.catalog.urls import entries_in
from rorqual.store.database import literals, scalar

UNANSWERED = tuple(sorted({*FAILURES, *WITHHELD} - set(WHOLE)))  # The outcomes of a visit that brought no response.

# `is_failure`, `is_tried` and `is_conclusive`, as SQL.
HAS_FAILED = (
    f"((outcome = 'fetched' AND status >= 400) OR (outcome <> 'fetched' AND outcome IN ({literals(FAILURES)})))"
)
IS_TRIED = f"capture IS NOT NULL AND (COALESCE(status, 0) > 0 OR outcome NOT IN ({literals(REFUSALS)}))"
# What became of an outside link is a matter for the audit, unless it was left out.
IS_COUNTED = f"(reason <> 'outside' OR outcome IN ({literals(LEFT_OUT)}))"
_IS_CONCLUSIVE = (
    f"outcome IN ({literals(WHOLE)}) AND COALESCE(status, 500) < 500 "
    f"AND status NOT IN ({literals(sorted(SAYING_LITTLE))})"
)
# What tells a page from other things. Only a capture without a type needs its URL for that.
_LABEL = (
    "content_type, "
    f"CASE WHEN content_type IS NULL OR content_type IN ({literals(filter(None, UNLABELLED))}) THEN url END AS name"
)
# On real sites these are most rows, and they are counted without being grouped.
_BULK = {
    (role, outcome): f"(outcome = '{outcome}' AND role = '{role}' AND status IS NULL)"
    for role, outcome in ((Role.PAGE, "out-of-scope"), (Role.ASSET, "no-assets"))
}


class UrlCount(NamedTuple):
    role: Role
    outcome: str
    status: int | None
    urls: int
    content_type: str | None = "text/html"
    key: str | None = None  # If its type says nothing.


def url_counts(catalog: Catalog, host: int | None = None) -> list[UrlCount]:
    """Queued URLs are left out: they are most rows, and grouping rows is what takes the time. All pass for HTML."""
    sql = (
        f"SELECT role, outcome, status, COUNT(*) FROM urls WHERE {_on(host)} AND outcome <> 'queued' "
        f"AND {IS_COUNTED} GROUP BY role, outcome, status"
    )
    return [UrlCount(ROLE_NAMED[role], *rest) for role, *rest in catalog.database.query(sql)]


def other_than_html(catalog: Catalog, host: int | None = None) -> list[UrlCount]:
    """Those of `url_counts` that got a 2xx answer of another type, with that type."""
    # Few captures are not HTML, so one scan for those is quicker than finding each URL's, unless the URLs are few too.
    sql = (
        f"WITH others AS {'MATERIALIZED' if host is None else 'NOT MATERIALIZED'} (SELECT id, {_LABEL} FROM captures "
        "WHERE COALESCE(content_type, '') <> 'text/html' AND status < 300) "
        "SELECT role, outcome, status, COUNT(*), content_type, name FROM urls CROSS JOIN others "
        f"WHERE id = capture AND {_on(host)} AND outcome <> 'queued' AND {IS_COUNTED} GROUP BY 1, 2, 3, 5, 6"
    )
    return [UrlCount(ROLE_NAMED[role], *rest) for role, *rest in catalog.database.query(sql)]


def earlier_answers(catalog: Catalog, host: int | None = None) -> list[UrlCount]:
    """The last answers of the URLs whose rows show none, as they have failed since or wait for another visit."""
    sql = (
        "WITH RECURSIVE chain (wanted_as, number) AS ("
        f"SELECT role, capture FROM urls WHERE {_on(host)} AND reason <> 'outside' "
        f"AND {IS_TRIED} AND NOT ({_IS_CONCLUSIVE}) UNION ALL "
        f"SELECT wanted_as, previous FROM chain JOIN captures ON id = number WHERE NOT ({_IS_CONCLUSIVE})) "
        f"SELECT wanted_as, outcome, status, COUNT(*), {_LABEL} FROM chain JOIN captures ON id = number "
        f"WHERE {_IS_CONCLUSIVE} GROUP BY 1, 2, 3, 5, 6"
    )
    return [UrlCount(ROLE_NAMED[role], *rest) for role, *rest in catalog.database.query(sql)]


def _on(host: int | None) -> str:
    return "1 = 1" if host is None else f"host = {host:d}"


def failed_sitemaps(catalog: Catalog) -> Iterator[Entry]:
    return entries_in(catalog.urls.where(f"role = 'sitemap' AND capture IS NOT NULL AND {HAS_FAILED}"))


def queued_urls(catalog: Catalog) -> int:
    return int(scalar(catalog.database, "SELECT COALESCE(SUM(queued), 0) FROM hosts"))


def page_outcomes_on(catalog: Catalog, host: str) -> dict[str, int]:
    """How many of the host's pages have each outcome, without those that a sitemap led to."""
    sql = (
        "SELECT outcome, COUNT(*) FROM urls WHERE host = (SELECT id FROM hosts WHERE name = ?) "
        "AND role = 'page' AND reason <> 'sitemap' GROUP BY outcome"
    )
    return dict(catalog.database.query(sql, host))


def failed_follows_after(catalog: Catalog, capture: int) -> list[Entry]:
    """What callbacks asked for, and got an error or no answer after that capture; and what a session's end has cost."""
    has_failed = f"capture > ? AND (status >= 400 OR outcome IN ({literals(UNANSWERED)}))"
    batches = catalog.urls.where(f"reason = 'follow' AND (({has_failed}) OR outcome = ?)", capture, SESSION_ENDED)
    found = list(entries_in(batches))
    wants = catalog.wants.of_requests([entry.url for entry in found if entry.outcome == SESSION_ENDED])
    # A form that was made anew with a fresh token has left its first request unwanted.
    replaced = {key for key, rows in wants.items() if not any(row.state.is_living for row in rows)}
    return [entry for entry in found if entry.url not in replaced]


def server_errors_after(catalog: Catalog, capture: int) -> int:
    """The pages whose last answer, which came after that capture, was a 5xx or a 429."""
    sql = (
        f"SELECT COUNT(*) FROM urls WHERE capture > ? AND role IN ('page', 'data') AND outcome IN ({literals(WHOLE)}) "
        "AND (status BETWEEN 500 AND 599 OR status = 429)"
    )
    return int(scalar(catalog.database, sql, capture))


def page_visits_in(catalog: Catalog, run: int) -> Iterator[Logged]:
    return catalog.captures.where("run = ? AND role = 'page'", run)


def hosts_containing(catalog: Catalog, text: str) -> list[str]:
    """The names that contain the text, and perhaps a few more, as `_` stands for any character."""
    return [name for (name,) in catalog.database.query("SELECT name FROM hosts WHERE name LIKE ?", f"%{text}%")]


def soft_404_probe(catalog: Catalog, host: str) -> int | None:
    """The id of the host's answer to a URL that cannot exist, unless that answer had an error's status."""
    sql = (
        "SELECT MAX(captures.id) FROM urls JOIN captures ON captures.id = urls.capture "
        "WHERE host = (SELECT id FROM hosts WHERE name = ?) AND urls.role = 'probe' AND urls.status < 400 "
        "AND reason <> 'notice' AND COALESCE(long_path, path) NOT LIKE ?"
    )
    number: int | None = scalar(catalog.database, sql, host, "%#%")  # That of an app's routes is another.
    return number


def latest_errors(catalog: Catalog, limit: int, among: int) -> list[Logged]:
    """The newest failures that no other visit has followed, `among` so many captures at the end of the log."""
    sql = (
        f"SELECT {COLUMNS} FROM captures WHERE id > ? AND role IN ('page', 'asset', 'data', 'sitemap') "
        f"AND source IS NULL AND {HAS_FAILED} "
        "AND id NOT IN (SELECT previous FROM captures WHERE id > ? AND previous IS NOT NULL) ORDER BY id DESC LIMIT ?"
    )
    first = catalog.captures.last_id() - among
    return list(map(logged_of, catalog.database.query(sql, first, first, limit)))


def run_and_time_from(catalog: Catalog, number: int) -> tuple[int, float] | None:
    """Those of the first capture with this id or a later one."""
    rows = catalog.database.query("SELECT run, time FROM captures WHERE id >= ? ORDER BY id LIMIT 1", number)
    return rows[0] if rows else None


def capture_times(catalog: Catalog, ids: Iterable[int]) -> list[float]:
    rows = catalog.database.query_among("SELECT time FROM captures WHERE id IN (?)", among=list(ids))
    return [time for (time,) in rows]
