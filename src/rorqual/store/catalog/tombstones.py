"""The URLs and prefixes that `rorqual forget` keeps out of the collection."""

from rorqual.store.database import Database


class Tombstones:
    def __init__(self, database: Database) -> None:
        self._db = database

    def names(self) -> list[str]:
        return [name for (name,) in self._db.query("SELECT name FROM forgotten ORDER BY name")]

    def add(self, name: str, now: float) -> None:
        self.remove(name)
        self._db.query("INSERT INTO forgotten VALUES (?, ?)", name, now)

    def remove(self, name: str) -> None:
        self._db.query("DELETE FROM forgotten WHERE name = ?", name)
