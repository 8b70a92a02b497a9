"""What copy, forget, purge, rebuild and verify ask of the catalog."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from rorqual.model.records import Logged
from rorqual.store.catalog import Catalog
from rorqual.store.database import Row, scalar

RowsToKeep = Callable[[str, Iterable[Row]], Iterable[Row]]  # Is given a table's name and its rows.


def copy_tables(source: Catalog, target: Catalog, keep: RowsToKeep | None = None) -> None:
    """Replace all rows of the target, inside a transaction of the caller's."""
    for table, columns in source.database.tables().items():
        target.database.query(f"DELETE FROM {table}")
        rows = source.database.dump(table, columns)
        target.database.insert(table, columns, keep(table, rows) if keep else rows)
    target.database.resume_ids(source.captures.last_id())


def url_total(catalog: Catalog) -> int:
    return int(scalar(catalog.database, "SELECT COUNT(*) FROM urls"))


def capture_total(catalog: Catalog) -> int:
    return int(scalar(catalog.database, "SELECT COUNT(*) FROM captures"))


def captures_between(catalog: Catalog, lowest_url: str, highest_url: str) -> Iterator[Logged]:
    """Without those that are forgotten."""
    return catalog.captures.where("outcome <> 'forgotten' AND url >= ? AND url <= ?", lowest_url, highest_url)


def captures_to_purge(catalog: Catalog) -> Iterator[Logged]:
    """Those that are forgotten, and whose records are still in the archive."""
    return catalog.captures.where("outcome = 'forgotten' AND warc IS NOT NULL")


def capture_ids_by_file(catalog: Catalog) -> dict[str, "array[int]"]:
    """What `Captures.in_file` would find, for all files in one pass."""
    found: dict[str, array[int]] = defaultdict(lambda: array("q"))
    cursor = 0
    last = catalog.captures.last_id()
    sql = "SELECT id, warc, body_warc FROM captures WHERE id > ? AND id <= ? ORDER BY id LIMIT 5000"
    while rows := catalog.database.query(sql, cursor, last):
        for cursor, *names in rows:
            for name in filter(None, set(names)):
                found[name].append(cursor)
    return found


def later_visits(catalog: Catalog) -> Iterator[Logged]:
    """The answers that crawls got for URLs which had been visited before, from the oldest on. A 304 is none."""
    sql = (
        "SELECT id FROM captures WHERE previous IS NOT NULL AND stands_for IS NULL AND status < 400 "
        "AND run NOT IN (SELECT id FROM runs WHERE kind = 'import') ORDER BY run, time"
    )
    ids = [number for (number,) in catalog.database.query(sql)]
    return filter(None, map(catalog.captures.one, ids))


def pages_that_answered(catalog: Catalog, run: int) -> Iterator[str]:
    """The URLs of those that gave the run an answer of their own."""
    condition = "run = ? AND role = 'page' AND outcome = 'fetched' AND status < 400 AND location IS NULL"
    return (logged.capture.url for logged in catalog.captures.where(condition, run))


def possible_lockouts(catalog: Catalog, run: int) -> Iterator[Logged]:
    """Of a run's later visits: one notice of each title, the pages with such a title, and the redirects."""
    sql = "SELECT MIN(id) FROM captures WHERE run = ? AND outcome = 'maintenance' AND location IS NULL GROUP BY title"
    notices = catalog.captures.get([number for (number,) in catalog.database.query(sql, run)]).values()
    yield from notices
    titles = {each.capture.title for each in notices}
    later = "run = ? AND previous IS NOT NULL"
    if titles:
        changed = catalog.captures.where(
            f"{later} AND outcome = 'fetched' AND status = 200 AND stands_for IS NULL", run
        )
        yield from (each for each in changed if each.capture.title in titles)
    yield from catalog.captures.where(f"{later} AND location IS NOT NULL", run)


def last_capture_times(catalog: Catalog) -> dict[int, float]:
    """By run."""
    return dict(catalog.database.query("SELECT run, MAX(time) FROM captures GROUP BY run"))


def drop_unused_links(catalog: Catalog) -> None:
    catalog.database.query(
        "DELETE FROM link_sets WHERE digest IN (SELECT digest FROM link_sets EXCEPT SELECT link_set FROM captures)"
    )
