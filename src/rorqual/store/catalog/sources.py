"""The collections that this one pulls from, and the last that each has said of each URL."""

import hashlib
import json
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from isal import isal_zlib

from rorqual.model.records import Capture
from rorqual.store.database import Database, scalar

_COLUMNS = "name, sites, token, delegates, collection, cursor, round, is_swept, pulled, id"


@dataclass
class Upstream:
    """A collection that is pulled from. Each round reads its feed from the start, and withdraws what that lacks."""

    name: str  # The URL that it serves at, or `soif:` and a file's name.
    sites: tuple[str, ...] = ()
    token: str | None = None  # Where the token comes from.
    delegates: bool = False
    collection: str | None = None
    cursor: int = 0
    round: int = 1
    is_swept: bool = True
    pulled: float | None = None
    id: int = 0

    def start_over(self) -> None:
        self.cursor = 0
        self.round += 1
        self.is_swept = False


class Claim(NamedTuple):
    """`line` is the summary as JSON."""

    url: str
    source: int
    round: int
    line: bytes


class Sources:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Upstream]:
        rows = self._db.query(f"SELECT {_COLUMNS} FROM sources ORDER BY id")
        return [Upstream(name, tuple(json.loads(sites)), *rest) for name, sites, *rest in rows]

    def get(self, name: str) -> Upstream | None:
        return next((each for each in self.all() if each.name == name), None)

    def save(self, upstream: Upstream) -> None:
        upstream.id = upstream.id or 1 + (scalar(self._db, "SELECT MAX(id) FROM sources") or 0)
        name, sites, *rest = vars(upstream).values()
        row = name, json.dumps(sites), *(int(each) if isinstance(each, bool) else each for each in rest)
        with self._db.transaction():
            self._db.query("DELETE FROM sources WHERE id = ?", upstream.id)
            self._db.insert("sources", _COLUMNS.split(", "), [row])

    def remove(self, upstream: Upstream) -> None:
        self._db.query("DELETE FROM sources WHERE id = ?", upstream.id)

    def delegated(self) -> dict[str, str]:
        """The sites that are left to a source, each with its name. One without a limit gets the hosts that it sent."""
        sites: dict[str, str] = {}
        for upstream in (each for each in self.all() if each.delegates):
            sql = "SELECT name FROM hosts WHERE EXISTS (SELECT 1 FROM claims WHERE source = ? AND host = hosts.id)"
            sites |= dict.fromkeys(
                upstream.sites or [name for (name,) in self._db.query(sql, upstream.id)], upstream.name
            )
        return sites


class Claims:
    def __init__(self, database: Database) -> None:
        self._db = database

    def about(self, urls: Sequence[str]) -> list[Claim]:
        sql = "SELECT url, source, round, summary FROM claims WHERE name IN (?)"
        rows = self._db.query_among(sql, among=[*map(_key, urls)])
        return [Claim(url, source, round, _unpacked(packed)) for url, source, round, packed in rows]

    def behind(self, capture: Capture) -> bytes | None:
        """What the capture's source now says of its URL."""
        sql = "SELECT summary FROM claims WHERE name = ? AND source = (SELECT id FROM sources WHERE name = ?)"
        packed = scalar(self._db, sql, _key(capture.url), capture.source)
        return _unpacked(packed) if packed else None

    def put(self, claims: Iterable[tuple[Claim, int | None]]) -> None:
        """Each with the id of its host, unless it is a deletion."""
        self._db.insert(
            "claims",
            ("name", "host", "url", "source", "round", "summary"),
            ((_key(each.url), host, *each[:3], isal_zlib.compress(each.line, 3, -15)) for each, host in claims),
            "ON CONFLICT (name, source) DO UPDATE "
            "SET host = excluded.host, round = excluded.round, summary = excluded.summary",
        )

    def remove(self, source: int, urls: Sequence[str]) -> None:
        self._db.query_among("DELETE FROM claims WHERE source = ? AND name IN (?)", source, among=[*map(_key, urls)])

    def forget(self, gone: Container[str]) -> None:
        urls = [url for (url,) in self._db.dump("claims", ["url"]) if url in gone]
        self._db.query_among("DELETE FROM claims WHERE name IN (?)", among=[*map(_key, urls)])

    def left_over(self, upstream: Upstream) -> Iterator[list[str]]:
        """The URLs that its present round has not named. The caller removes each batch."""
        sql = "SELECT url FROM claims WHERE source = ? AND round < ? LIMIT 1000"
        while rows := self._db.query(sql, upstream.id, upstream.round):
            yield [url for (url,) in rows]

    def counts(self) -> dict[int, int]:
        """By source, without deletions."""
        return dict(self._db.query("SELECT source, COUNT(host) FROM claims GROUP BY source"))


def _key(url: str) -> bytes:
    return hashlib.sha256(url.encode()).digest()[:16]


def _unpacked(packed: bytes) -> bytes:
    return isal_zlib.decompress(packed, -15)
