"""What an import or a rebuild asks of the catalog."""

from collections.abc import Iterator

from rorqual.model.records import Entry, Logged
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.captures import COLUMNS, logged_of
from rorqual.store.catalog.urls import Batch, entries_in
from rorqual.store.database import scalar


def robots_captures(catalog: Catalog) -> Iterator[Logged]:
    return catalog.captures.where("role = 'robots'")


def captures_with_payload(catalog: Catalog, payload_digest: bytes) -> list[Logged]:
    """A few of those whose own record holds this payload."""
    sql = f"SELECT {COLUMNS} FROM captures WHERE payload_digest = ? AND body_warc IS NULL LIMIT 8"
    return list(map(logged_of, catalog.database.query(sql, payload_digest)))


def count_captures_after(catalog: Catalog, cursor: int) -> int:
    sql = "SELECT COUNT(*) FROM captures WHERE id > ? AND outcome <> 'forgotten'"
    return int(scalar(catalog.database, sql, cursor))


def probe_urls(catalog: Catalog) -> Iterator[Entry]:
    return entries_in(catalog.urls.where("role = 'probe' AND reason <> 'notice'"))


def answered_urls_at(catalog: Catalog, depth: int) -> Iterator[Entry]:
    return entries_in(catalog.urls.where("depth = ? AND status IS NOT NULL", depth))


def untried_queue(catalog: Catalog, host: int) -> Iterator[Batch]:
    """The host's queued URLs, without those that wait for a revisit."""
    return catalog.urls.where("outcome = 'queued' AND capture IS NULL", host=host)


def recount_fetched_pages(catalog: Catalog) -> None:
    """Restore the counts that the limits on hosts go by. A count of one byte tells that a host has answered."""
    fetched = "SELECT COUNT(*) FROM urls WHERE host = id AND capture IS NOT NULL AND reason <> 'import'"
    catalog.database.query(f"UPDATE hosts SET pages = ({fetched} AND role IN ('page', 'data'))")
    catalog.database.query("UPDATE hosts SET bytes = 1 WHERE pages > 0")
