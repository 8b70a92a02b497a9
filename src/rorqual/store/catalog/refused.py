"""Adding the rows of refused URLs to SQLite in bulk, without an `Entry` for each."""

from collections.abc import Iterable, Iterator
from typing import Any

from rorqual.model.records import Entry, Offer, RefusedLinks, Verdict
from rorqual.model.vocabulary import ROLE_NAMED
from rorqual.policy.urls import origin_of
from rorqual.store.database import LONGEST_KEY, Row, short_key
from rorqual.store.database.sqlite import Sqlite

# The driver is slow to bind None, so an empty text stands for it. `note_known` never lets a row be updated.
_INSERT = """
INSERT INTO urls
(role, reason, depth, hops, outcome, detail, host, scheme, path, long_path, via, rank, sequence, attempts, due)
SELECT ?, ?, ?, ?, ?, ?, column1, column2, column3, NULLIF(column4, ''), NULLIF(column5, ''), 0, 0, 0, 0
FROM (VALUES (?)) WHERE TRUE
ON CONFLICT (host, path, scheme) DO UPDATE SET hops = hops
WHERE (role, reason, depth, hops, outcome, detail) IS NOT (?1, ?2, ?3, ?4, ?5, ?6) AND note_known(
    host, scheme, COALESCE(long_path, path), excluded.via, role, reason, depth, hops, outcome, detail, status
)"""
_SLOTS = "?, ?, ?, ?, ?"


class RefusedRows:
    def __init__(self, file: Sqlite) -> None:
        self._file = file
        self._known: list[Row] = []
        file.define("note_known", self._note_known)
        # An insert of many rows keeps a journal of its own. Only a worker may have this, or a VACUUM or a report's
        # sort would take as much memory as the catalog is large.
        file.query("PRAGMA temp_store = MEMORY")

    def add(self, names: dict[int, str], groups: Iterable[tuple[int, RefusedLinks]]) -> Iterator[tuple[Offer, Entry]]:
        """Yields the offer for each URL whose row was reached or judged otherwise, and what the row says of that.

        Such a row stays as it is. Groups go in by the way that they were reached, in the order of each way's first.
        """
        by_way: dict[Row, list[object]] = {}
        for host, (offer, urls) in groups:
            assert offer.refusal is not None
            way = str(offer.role), str(offer.reason), offer.depth, offer.hops, *offer.refusal
            _add_values(by_way.setdefault(way, []), host, offer, urls)
        for way, values in by_way.items():
            self._known = []
            self._file.execute_batches(_INSERT, _SLOTS, values, way)
            yield from (_offer_and_entry(way, names[row[0]], row) for row in self._known)

    def _note_known(self, *row: Any) -> bool:
        self._known.append(row)
        return False


def _add_values(values: list[object], host: int, offer: Offer, urls: list[str]) -> None:
    origin = origin_of(offer.url)
    scheme = origin.partition(":")[0]
    cut = len(origin)
    via = offer.via or ""
    if via.startswith(origin + "/"):
        via = via[cut:]  # On the same origin, the path is enough.
    for url in sorted(urls):  # Rows are quicker to insert in the order of their keys.
        path = url[cut:]
        if len(path) <= LONGEST_KEY:
            values += host, scheme, path, "", via
        else:
            values += host, scheme, short_key(path), path, via


def _offer_and_entry(way: Row, name: str, row: Row) -> tuple[Offer, Entry]:
    _, scheme, path, via, role, reason, depth, hops, outcome, detail, status = row
    origin = f"{scheme}://{name}"
    url = origin + path
    offered_via = origin + via if via and via[0] == "/" else via
    offer = Offer(url, ROLE_NAMED[way[0]], way[1], way[2], way[3], offered_via, Verdict(way[4], way[5]))
    return offer, Entry(url, ROLE_NAMED[role], reason, depth, hops, None, outcome, detail, status=status)
