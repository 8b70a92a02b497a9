"""What imports keep: the keys by which foreign records refer to captures, and revisits that wait for originals."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from rorqual.store.database import Database, scalar


def key_of(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()[:20]


class Imports:
    def __init__(self, database: Database) -> None:
        self._db = database

    def name(self, names: Iterable[tuple[bytes, float, int]]) -> None:
        """Each is a key, a capture's time, and its id."""
        self._db.insert("capture_names", ("name", "time", "capture"), names, "ON CONFLICT DO NOTHING")

    def named(self, key: bytes, since: float = 0.0, limit: int = 8) -> list[int]:
        """The earliest captures with this name."""
        sql = "SELECT capture FROM capture_names WHERE name = ? AND time >= ? ORDER BY time LIMIT ?"
        return [capture for (capture,) in self._db.query(sql, key, since, limit)]

    def known(self, keys: Sequence[bytes]) -> set[bytes]:
        return {key for (key,) in self._db.query_among("SELECT name FROM capture_names WHERE name IN (?)", among=keys)}

    def drop_unused_names(self) -> None:
        self._db.query("DELETE FROM capture_names WHERE NOT EXISTS (SELECT 1 FROM captures WHERE id = capture)")

    def put_off(self, revisits: Iterable[tuple[bytes, str, str]]) -> None:
        """Each is a key, a URL, and the revisit as text."""
        self._db.insert("waiting_revisits", ("name", "url", "revisit"), revisits, "ON CONFLICT DO NOTHING")

    def waiting(self) -> Iterator[tuple[bytes, str, str]]:
        after = b""
        sql = "SELECT name, url, revisit FROM waiting_revisits WHERE name > ? ORDER BY name LIMIT 500"
        while rows := self._db.query(sql, after):
            yield from ((key, url, text) for key, url, text in rows)
            after = rows[-1][0]

    def count_waiting(self) -> int:
        return int(scalar(self._db, "SELECT COUNT(*) FROM waiting_revisits"))

    def stop_waiting(self, keys: Iterable[bytes]) -> None:
        self._db.execute_many("DELETE FROM waiting_revisits WHERE name = ?", [(key,) for key in keys])
