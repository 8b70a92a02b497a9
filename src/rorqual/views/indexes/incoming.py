"""The index of incoming links.

It only names the pages that may ever have linked to a URL. Their histories say whether and when, so it can key
targets by a short hash, and take captures in any order.
"""

import itertools
import math
import sqlite3
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from rorqual.model.records import Logged
from rorqual.model.request_key import is_route, url_of
from rorqual.store.catalog import Catalog, link_sets
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.follow.index import Index
from rorqual.views.pages.history import histories_of
from rorqual.views.pages.periods import LinkPeriod, Periods

_ROWS_PER_SORT = 250_000
_COUNTED_EXACTLY = 500  # Each page's history must be read for that.


class SomeLinks(NamedTuple):
    """Unless it `is_exact`, `total` counts the pages that may ever have linked, and `links` has ended ones too."""

    links: list[LinkPeriod]
    total: int
    is_exact: bool


class IncomingIndex(Index):
    name = "incoming-3"
    schema = """
    CREATE TABLE sources (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, link_set BLOB);
    CREATE TABLE links (target INTEGER, source INTEGER, PRIMARY KEY (target, source)) WITHOUT ROWID;
    """

    def apply(self, build: Build, entries: Entries) -> None:
        _add(entries.reader.source.catalog, build.db, [each for each in entries.logged if each.capture.link_set])


def links_in(follower: Follower, url: str, at: float) -> Iterator[LinkPeriod]:
    catalog = follower.storage.catalog
    sql = "SELECT url FROM links JOIN sources ON id = source WHERE target = ? ORDER BY url"
    sources = follower.ask(IncomingIndex(), lambda build: [row[0] for row in build.db.execute(sql, (_key(url),))])
    yield from (each for each in Periods(catalog).of(histories_of(catalog, iter(sources)), url) if each.holds(at))


def some_links_in(follower: Follower, url: str, offset: int, limit: int) -> SomeLinks:
    def look(build: Build) -> tuple[int, list[str]]:
        (count,) = build.db.execute("SELECT COUNT(*) FROM links WHERE target = ?", (_key(url),)).fetchone()
        part = "SELECT source FROM links WHERE target = ? ORDER BY source LIMIT ? OFFSET ?"
        rows = build.db.execute(f"SELECT url FROM sources WHERE id IN ({part})", (_key(url), limit, offset))
        return count, [row[0] for row in rows]

    count, sources = follower.ask(IncomingIndex(), look)
    if count <= _COUNTED_EXACTLY or is_route(url):  # All routes of an application share one key.
        links = list(links_in(follower, url, math.inf))
        return SomeLinks(links[offset : offset + limit], len(links), is_exact=True)
    catalog = follower.storage.catalog
    latest = {each.source: each for each in Periods(catalog).of(histories_of(catalog, iter(sources)), url)}
    return SomeLinks(list(latest.values()), count, is_exact=False)


def _add(catalog: Catalog, db: sqlite3.Connection, captures: list[Logged]) -> None:
    changed = []
    for _, _, capture in captures:
        changed += db.execute(
            "INSERT INTO sources (url, link_set) VALUES (?, ?) ON CONFLICT (url) DO UPDATE "
            "SET link_set = excluded.link_set WHERE link_set IS NOT excluded.link_set RETURNING id, link_set",
            (capture.url, capture.link_set),
        ).fetchall()
    packed = catalog.captures.packed_links(link_set for _, link_set in changed)
    rows = (
        (_key(link.target), source)
        for source, link_set in changed
        if link_set in packed
        for link in link_sets.unpack(packed[link_set])
    )
    while some := sorted(itertools.islice(rows, _ROWS_PER_SORT)):  # In order, each page of the table is written once.
        db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?)", some)


def _key(url: str) -> int:
    """A route counts as its URL here, as it may turn out to be no page."""
    return zlib.crc32(url_of(url).encode()) - 2**31  # Signed, it takes four bytes.
