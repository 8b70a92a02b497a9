"""The bodies and headers of requests, apart from their rows in `urls`, which stay small. A plain GET has none.

`sent` names the unsafe requests that may have left. It holds only digests, and outlives `forget`.
"""

import hashlib
import json
from collections.abc import Container, Iterable

from rorqual.model.request_key import RequestKey, is_custom, url_of
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.urls import host_of
from rorqual.store.database import Database, Row

_COLUMNS = ("name", "url", "host", "headers", "body", "secrets", "depends_on")


class Requests:
    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, specs: Iterable[RequestSpec]) -> None:
        """In the transaction that posts their offers. Of two with one key, the later headers count."""
        by_key = {spec.key: spec for spec in specs if not spec.is_plain}
        rows = sorted(_row(key, spec) for key, spec in by_key.items())  # So that no two writers wait for each other.
        conflict = "ON CONFLICT (name) DO UPDATE SET headers = excluded.headers, depends_on = excluded.depends_on"
        self._db.insert("requests", _COLUMNS, rows, conflict)

    def get(self, key: str) -> RequestSpec | None:
        url, variant, method, _ = RequestKey.parse(key)
        sql = "SELECT headers, body, secrets, depends_on FROM requests WHERE name = ?"
        for headers, body, secrets, depends_on in self._db.query(sql, name_of_request(key)):
            pairs = tuple(map(tuple, json.loads(headers)))
            return RequestSpec(url, method, body, pairs, tuple(json.loads(secrets)), variant, depends_on)
        return None

    def with_secrets(self) -> list[RequestSpec]:
        keys = self._db.query("SELECT url FROM requests WHERE secrets <> '[]'")
        return [spec for (key,) in keys if (spec := self.get(key))]

    def hosts_with_headers(self, hosts: Iterable[int]) -> set[int]:
        """Those on which some GET has headers, although its key is just its URL."""
        sql = "SELECT id FROM hosts WHERE id IN (?) AND EXISTS (SELECT 1 FROM requests WHERE host = hosts.name)"
        return {host for (host,) in self._db.query_among(sql, among=list(hosts))}

    def forget(self, urls: Container[str]) -> None:
        found = self._db.dump("requests", ("name", "url"))
        names = [(name,) for name, key in found if url_of(key) in urls]
        self._db.execute_many("DELETE FROM requests WHERE name = ?", names)

    def is_sent(self, key: str) -> bool:
        return bool(self._db.query("SELECT 1 FROM sent WHERE name = ?", name_of_request(key)))

    def mark_sent(self, names: Iterable[bytes]) -> None:
        self._db.insert("sent", ("name",), [(name,) for name in sorted(names)], "ON CONFLICT DO NOTHING")

    def mark_unsent(self, names: Iterable[bytes]) -> None:
        self._db.execute_many("DELETE FROM sent WHERE name = ?", [(name,) for name in sorted(names)])


def name_of_request(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _row(key: str, spec: RequestSpec) -> Row:
    host = None if is_custom(key) else host_of(key)
    return (
        name_of_request(key),
        key,
        host,
        json.dumps(spec.headers),
        spec.body,
        json.dumps(spec.secrets),
        spec.depends_on,
    )
