"""What a focused crawl has learnt: numbered counts, to which every worker adds. The table is `lessons`."""

from collections.abc import Mapping

from rorqual.store.database import Database, scalar


class FocusCounts:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> dict[int, int]:
        return dict(self._db.query("SELECT number, count FROM lessons"))

    def one(self, number: int) -> int:
        return int(scalar(self._db, "SELECT count FROM lessons WHERE number = ?", number) or 0)

    def add(self, counts: Mapping[int, int]) -> None:
        conflict = "ON CONFLICT (number) DO UPDATE SET count = lessons.count + excluded.count"
        self._db.insert("lessons", ("number", "count"), sorted(counts.items()), conflict)  # Sorted, against deadlock.

    def clear(self) -> None:
        self._db.query("DELETE FROM lessons")
