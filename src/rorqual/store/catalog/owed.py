"""The requests that replayed pages lacked, until `crawl --retry-failed` takes them. Each is a row of `facts`."""

import json
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from rorqual.model.records import Offer
from rorqual.model.request_key import url_of
from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.scope import Forgotten
from rorqual.store.catalog.requests import name_of_request
from rorqual.store.catalog.tombstones import Tombstones
from rorqual.store.database import Database, scalar

_OURS = "name LIKE 'owed %'"


class OwedRequest(NamedTuple):
    spec: RequestSpec  # Without any credential.
    page: str
    depth: int
    hops: int
    time: float  # When it was missed.
    is_frame: bool = False

    @property
    def offer(self) -> Offer:
        if self.is_frame:  # To a crawl it is a page, which the scope must take.
            return Offer(self.spec.key, Role.PAGE, Reason.LINK, self.depth + 1, self.hops, self.page)
        return Offer(self.spec.key, Role.ASSET, Reason.ASSET, self.depth, self.hops, self.page)

    def names_any(self, urls: Container[str]) -> bool:
        return any(url in urls for url in (self.spec.url, self.page, url_of(self.page)))


class Owed:
    def __init__(self, database: Database) -> None:
        self._db = database

    def __iter__(self) -> Iterator[OwedRequest]:
        sql = f"SELECT name, value FROM facts WHERE {_OURS} AND name > ? ORDER BY name LIMIT 500"
        after = ""
        while rows := self._db.query(sql, after):
            yield from (_request(value) for _, value in rows)
            after = rows[-1][0]

    def add(self, requests: Iterable[OwedRequest]) -> None:
        """Of two with one key, the first counts."""
        with self._db.transaction():
            gone = Forgotten(Tombstones(self._db).names())  # `forget` may have run since they were missed.
            rows = sorted((_name(each), _value(each)) for each in requests if not each.names_any(gone))
            self._db.insert("facts", ("name", "value"), rows, "ON CONFLICT DO NOTHING")

    def count(self) -> int:
        return int(scalar(self._db, f"SELECT COUNT(*) FROM facts WHERE {_OURS}"))

    def clear(self) -> None:
        self._db.query(f"DELETE FROM facts WHERE {_OURS}")

    def forget(self, urls: Container[str]) -> None:
        names = [(_name(each),) for each in self if each.names_any(urls)]
        self._db.execute_many("DELETE FROM facts WHERE name = ?", names)


def _name(request: OwedRequest) -> str:
    return f"owed {name_of_request(request.spec.key).hex()}"


def _value(request: OwedRequest) -> str:
    spec = request.spec
    return json.dumps([spec.url, spec.method, spec.body.decode("latin-1"), spec.headers, spec.variant, *request[1:]])


def _request(value: str) -> OwedRequest:
    url, method, body, headers, variant, *rest = json.loads(value)
    spec = RequestSpec(url, method, body.encode("latin-1"), tuple(map(tuple, headers)), variant=variant)
    return OwedRequest(spec, *rest)
