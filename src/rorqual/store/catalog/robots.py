"""The robots.txt files, as they were last fetched."""

from collections.abc import Iterable

from rorqual.model.records import RobotsFile, Verdict
from rorqual.store.database import Database


class RobotsFiles:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, url: str) -> RobotsFile | None:
        sql = "SELECT time, body, location, outcome, detail, attempts FROM robots WHERE url = ?"
        for time, body, location, outcome, detail, attempts in self._db.query(sql, url):
            return RobotsFile(url, time, body, location, outcome and Verdict(outcome, detail), attempts)
        return None

    def save(self, files: Iterable[tuple[RobotsFile, int | None]]) -> None:
        """Each file comes with the id of its capture."""
        rows = [(*file[:4], *(file.failure or (None, None)), file.attempts, capture) for file, capture in files]
        self._db.execute_many("DELETE FROM robots WHERE url = ?", [row[:1] for row in rows])
        self._db.execute_many("INSERT INTO robots VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def captures(self) -> Iterable[list[int]]:
        after = 0
        while rows := self._db.query("SELECT capture FROM robots WHERE capture > ? ORDER BY capture LIMIT 500", after):
            yield [capture for (capture,) in rows]
            after = rows[-1][0]

    def capture_of(self, url: str) -> int | None:
        return next((capture for (capture,) in self._db.query("SELECT capture FROM robots WHERE url = ?", url)), None)

    def drop(self, url: str) -> None:
        self._db.query("DELETE FROM robots WHERE url = ?", url)

    def expire(self) -> None:
        """Have each asked for again. What it said still holds if the server then fails."""
        self._db.query("UPDATE robots SET time = 0")

    def drop_failures(self) -> None:
        self._db.query("DELETE FROM robots WHERE outcome IS NOT NULL AND body IS NULL")
