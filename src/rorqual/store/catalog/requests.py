"""The bodies and headers of requests, apart from their rows in `urls`, which stay small. A plain GET has none."""

import hashlib
import json
from collections.abc import Iterable

from rorqual.model.request_key import RequestKey
from rorqual.model.request_spec import RequestSpec
from rorqual.store.database import Database


class Requests:
    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, specs: Iterable[RequestSpec]) -> None:
        """In the transaction that posts their offers. Of two with one key, the later headers count."""
        by_key = {spec.key: spec for spec in specs if not spec.is_plain}
        rows = [(_name_of(key), key, json.dumps(spec.headers), spec.body) for key, spec in by_key.items()]
        conflict = "ON CONFLICT (name) DO UPDATE SET headers = excluded.headers"
        self._db.insert("requests", ("name", "url", "headers", "body"), rows, conflict)

    def get(self, key: str) -> RequestSpec | None:
        url, _, method, _ = RequestKey.parse(key)
        for headers, body in self._db.query("SELECT headers, body FROM requests WHERE name = ?", _name_of(key)):
            return RequestSpec(url, method, body, tuple(map(tuple, json.loads(headers))))
        return None


def _name_of(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
