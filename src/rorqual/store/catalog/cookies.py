"""The cookies of a crawl with no login. A logged-in crawl keeps its own in a `SessionFile`."""

from collections.abc import Mapping

from rorqual.store.database import Database, Row, short_key


class Cookies:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Row]:
        return self._db.query("SELECT site, name, line FROM cookies")

    def of_site(self, site: str) -> list[str]:
        return [line for (line,) in self._db.query("SELECT line FROM cookies WHERE site = ?", site)]

    def save(self, site: str, changes: Mapping[str, str | None]) -> None:
        """Workers may share a site, so each takes the sites and names in one order."""
        sql = "INSERT INTO cookies VALUES (?, ?, ?) ON CONFLICT (site, name) DO UPDATE SET line = excluded.line"
        for name, line in sorted(changes.items()):
            if line:
                self._db.query(sql, site, short_key(name), line)
            else:
                self._db.query("DELETE FROM cookies WHERE site = ? AND name = ?", site, short_key(name))

    def clear(self) -> None:
        self._db.query("DELETE FROM cookies")
