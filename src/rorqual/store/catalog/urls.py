"""The rows of URLs, keyed by host and path. While a crawl runs, only a host's owner writes its rows."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence

from rorqual.model.records import CONTENT_STATUSES, Entry
from rorqual.model.request_key import AFTER, is_custom, variant_keys
from rorqual.model.vocabulary import ROLE_NAMED
from rorqual.policy.urls import host_of, target_of
from rorqual.store.database import LONGEST_KEY, Database, Row, marks, scalar, short_key

_FIELDS = [field.name for field in dataclasses.fields(Entry)][1:]
_NAMES = ["host", "scheme", "path", "long_path", *_FIELDS]
_COLUMNS = ", ".join(["scheme", "COALESCE(long_path, path)", *_FIELDS])
_UNSCORED = _NAMES[: _NAMES.index("score")]
_BATCH_SIZE = 2000

Batch = list[tuple[int, Entry]]  # Each with the id of its host.


class Urls:
    def __init__(self, database: Database) -> None:
        self._db = database

    def find(self, host: int, name: str, urls: Iterable[str]) -> Iterator[Entry]:
        """The rows for these URLs of one host, and any for the same paths under another scheme."""
        paths = sorted([short_key(target_of(url)) for url in urls])  # PostgreSQL is slower to sort them.
        rows = self._db.query_among(f"SELECT {_COLUMNS} FROM urls WHERE host = ? AND path IN (?)", host, among=paths)
        return (_entry(name, row) for row in rows)

    def get(self, url: str) -> Entry | None:
        name = host_of(url)
        return next((entry for entry in self.find(self._id_of(name), name, [url]) if entry.url == url), None)

    def get_many(self, urls: Iterable[str]) -> dict[str, Entry]:
        by_host: dict[str, set[str]] = {}
        for url in urls:
            by_host.setdefault(host_of(url), set()).add(url)
        return {
            entry.url: entry
            for name, wanted in by_host.items()
            for entry in self.find(self._id_of(name), name, wanted)
            if entry.url in wanted
        }

    def of_capture(self, url: str, capture: int) -> Entry | None:
        """The row, of the URL or of its twin, whose latest capture this is."""
        entries = map(self.get, [url, *variant_keys(url)])
        return next((entry for entry in entries if entry and entry.capture == capture), None)

    def custom_at(self, url: str, variant: str = "") -> Iterator[Entry]:
        """The rows of the URL's custom requests, such as POSTs; or of those whose variant starts so."""
        entries = self.starting_at(self._id_of(host_of(url)), f"{url}#{variant}")
        return (entry for entry in entries if is_custom(entry.url))

    def starting_at(self, host: int, key: str) -> Iterator[Entry]:
        """The rows whose keys start so, found without going through the host's others."""
        start = target_of(key)[:LONGEST_KEY]
        batches = self.where("path < ?", start + "\x7f", host=host, first_path=start)
        return (entry for entry in entries_in(batches) if entry.url.startswith(key))

    def follow_ups_at(self, url: str) -> Iterator[Entry]:
        """The URL's GETs that POSTs were redirected to."""
        return self.custom_at(url, AFTER)

    def queued_custom(self) -> Iterator[Entry]:
        return entries_in(self.where("outcome = 'queued' AND COALESCE(long_path, path) LIKE ?", "% %"))

    def queue(self, host: int, name: str, limit: int) -> list[Entry]:
        sql = f"SELECT {_COLUMNS} FROM urls WHERE host = ? AND outcome = 'queued' ORDER BY rank, sequence LIMIT ?"
        return [_entry(name, row) for row in self._db.query(sql, host, limit)]

    def save(self, entries: Iterable[tuple[int, Entry]], *, with_scores: bool = True) -> None:
        """An order without scores leaves them out, as even a null takes time to write."""
        names = _NAMES if with_scores else _UNSCORED
        row = _scored_row if with_scores else _row
        updates = ", ".join(f"{name} = excluded.{name}" for name in names if name in _FIELDS)
        conflict = f"ON CONFLICT (host, path, scheme) DO UPDATE SET {updates}"
        self._db.insert("urls", names, itertools.starmap(row, entries), conflict)

    def put(self, entry: Entry) -> None:
        self.save([(self._id_of(host_of(entry.url)), entry)])

    def delete(self, entries: Iterable[tuple[int, Entry]]) -> None:
        keys = [_row(host, entry)[:3] for host, entry in entries]
        self._db.execute_many("DELETE FROM urls WHERE host = ? AND scheme = ? AND path = ?", keys)

    def all(self) -> Iterator[Batch]:
        return self.where("1 = 1")

    def addresses(self, limit: int) -> list[str]:
        """Without our own probes, and what was forgotten."""
        sql = (
            "SELECT scheme || '://' || name || COALESCE(long_path, path) FROM urls JOIN hosts ON hosts.id = host "
            "WHERE role <> 'probe' AND outcome <> 'forgotten' AND path NOT LIKE ? LIMIT ?"
        )
        return [url for (url,) in self._db.query(sql, "% %", limit)]

    def asked_for(self) -> Iterator[Batch]:
        """By callbacks."""
        return self.where("reason = 'follow'")

    def queued_or_scored(self) -> Iterator[Batch]:
        return self.where("outcome = 'queued' OR score IS NOT NULL")

    def pages_and_queued_submissions(self) -> Iterator[Entry]:
        """Pages with content, which may hold forms, and the queued URLs that forms have made. Host by host."""
        has_content = f"status IN {tuple(CONTENT_STATUSES)}"
        return entries_in(self.where(f"role = 'page' AND ({has_content} OR (reason = 'form' AND outcome = 'queued'))"))

    def where(
        self,
        condition: str,
        *parameters: object,
        host: int | None = None,
        first_path: str = "",
        size: int = _BATCH_SIZE,
    ) -> Iterator[Batch]:
        """For `store` only, as the condition is SQL. It makes short reads, which hold up no writer."""
        after: Row = (host or 0, first_path, "")
        past = "(host, path, scheme) > (?, ?, ?)" if host is None else "host = ? AND (path, scheme) > (?, ?)"
        while rows := self._db.query(
            f"SELECT host, (SELECT name FROM hosts WHERE id = host), {_COLUMNS} FROM urls "
            f"WHERE {past} AND ({condition}) ORDER BY host, path, scheme LIMIT {size}",
            *after,
            *parameters,
        ):
            yield [(row[0], _entry(row[1], row[2:])) for row in rows]
            after = rows[-1][0], short_key(rows[-1][3]), rows[-1][2]

    def with_outcomes(self, outcomes: Sequence[str], or_statuses: Sequence[int] = ()) -> Iterator[Entry]:
        condition = f"outcome IN ({marks(len(outcomes))})"
        if or_statuses:
            condition += f" OR (outcome = 'fetched' AND status IN ({marks(len(or_statuses))}))"
        return entries_in(self.where(condition, *outcomes, *or_statuses))

    def with_statuses(self, statuses: Sequence[int]) -> Iterator[Entry]:
        return entries_in(self.where(f"outcome = 'fetched' AND status IN ({marks(len(statuses))})", *statuses))

    def with_detail(self, detail: str) -> Iterator[Entry]:
        return entries_in(self.where("detail = ?", detail))

    def with_outcome_on(self, host: int, outcome: str) -> Iterator[Entry]:
        return entries_in(self.where("outcome = ?", outcome, host=host))

    def tried(self) -> Iterator[list[Entry]]:
        return ([entry for _, entry in batch] for batch in self.where("capture IS NOT NULL"))

    def tried_on(self, name: str) -> Iterator[Entry]:
        return entries_in(self.where("capture IS NOT NULL", host=self._id_of(name)))

    def pages_under(self, name: str, folder: str, size: int) -> Iterator[list[Entry]]:
        """The pages that were tried in a folder and below it, by path, in batches of that size."""
        condition = "path < ? AND role = 'page' AND capture IS NOT NULL"
        first = short_key(folder)
        batches = self.where(condition, f"{first[:-1]}0", host=self._id_of(name), first_path=first, size=size)
        return ([entry for _, entry in batch] for batch in batches)

    def pages_near(self, host: int, url: str) -> list[Entry]:
        """The few with status 200 that come just before and after the URL, in the order of their paths."""
        found: list[Row] = []
        for side, order in (("<", "DESC"), (">=", "ASC")):
            near = f"SELECT * FROM urls WHERE host = ? AND path {side} ? ORDER BY path {order} LIMIT {_BATCH_SIZE}"
            good = f"role = 'page' AND status = 200 ORDER BY path {order} LIMIT 3"
            sql = f"SELECT {_COLUMNS} FROM ({near}) near WHERE {good}"
            found += self._db.query(sql, host, short_key(target_of(url)))
        return [entry for row in found if not is_custom((entry := _entry(host_of(url), row)).url)]

    def starting_with(self, prefix: str) -> Iterator[tuple[int, Entry]]:
        batches = self.where("1 = 1", host=self._id_of(host_of(prefix)))
        return (pair for batch in batches for pair in batch if pair[1].url.startswith(prefix))

    def postponed_pages(self) -> int:
        sql = (
            "SELECT COUNT(*) FROM urls WHERE outcome IN ('robots-unavailable', 'host-unreachable') "
            "AND role IN ('page', 'data')"
        )
        return int(scalar(self._db, sql))

    def has_queued_revisits(self) -> bool:
        return bool(self._db.query("SELECT 1 FROM urls WHERE outcome = 'queued' AND capture IS NOT NULL LIMIT 1"))

    def _id_of(self, name: str) -> int:
        """0, which no host has, if it is unknown."""
        return int(scalar(self._db, "SELECT id FROM hosts WHERE name = ?", name) or 0)


def entries_in(batches: Iterable[Batch]) -> Iterator[Entry]:
    return (entry for batch in batches for _, entry in batch)


def _entry(name: str, row: Row) -> Entry:
    (
        scheme, path, role, reason, depth, hops, via,
        outcome, detail, rank, sequence, attempts, due, status, capture, score, tunnel, clues,
    ) = row  # fmt: skip
    if via and via[0] == "/":
        via = f"{scheme}://{name}{via}"
    return Entry(
        f"{scheme}://{name}{path}", ROLE_NAMED[role], reason, depth, hops, via,
        outcome, detail, rank, sequence, attempts, due, status, capture, score, tunnel, clues,
    )  # fmt: skip


def _scored_row(host: int, entry: Entry) -> Row:
    return (*_row(host, entry), entry.score, entry.tunnel, entry.clues)


def _row(host: int, entry: Entry) -> Row:
    url = entry.url
    via = entry.via
    colon = url.index(":")
    cut = url.index("/", colon + 3)
    if via and via.startswith(url[: cut + 1]):
        via = via[cut:]  # On the same origin, the path is enough.
    path = url[cut:]
    key = short_key(path)
    role = str(entry.role)  # sqlite3 is slow to bind an enum.
    reason = str(entry.reason)
    return (
        host, url[:colon], key, None if key is path else path, role, reason, entry.depth, entry.hops, via,
        entry.outcome, entry.detail, entry.rank, entry.sequence, entry.attempts, entry.due, entry.status, entry.capture,
    )  # fmt: skip
