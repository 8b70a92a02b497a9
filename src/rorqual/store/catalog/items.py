"""The items that callbacks yield, as JSON."""

from collections.abc import Iterable, Iterator

from rorqual.store.database import Database, scalar


class Items:
    def __init__(self, database: Database) -> None:
        self._db = database

    def replace(self, url: str, items: Iterable[str]) -> None:
        """A page that is handed to the callback twice still has its items once."""
        self._db.query("DELETE FROM items WHERE url = ?", url)
        self._db.execute_many("INSERT INTO items (url, item) VALUES (?, ?)", [(url, item) for item in items])

    def count(self) -> int:
        return int(scalar(self._db, "SELECT COUNT(*) FROM items"))

    def __iter__(self) -> Iterator[str]:
        after = 0
        while rows := self._db.query("SELECT id, item FROM items WHERE id > ? ORDER BY id LIMIT 500", after):
            yield from (item for _, item in rows)
            after = rows[-1][0]
