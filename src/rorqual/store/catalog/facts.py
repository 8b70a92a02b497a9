"""Named values and counters."""

import json
from typing import Any

from rorqual.store.database import Database, scalar


class Facts:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, name: str, default: Any = None) -> Any:
        value = scalar(self._db, "SELECT value FROM facts WHERE name = ?", name)
        return default if value is None else json.loads(value)

    def set(self, name: str, value: object) -> None:
        self._db.query(
            "INSERT INTO facts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            name,
            json.dumps(value),
        )

    def drop_starting_with(self, prefix: str) -> None:
        self._db.query("DELETE FROM facts WHERE name LIKE ?", f"{prefix}%")

    def take_numbers(self, name: str, count: int = 1) -> range:
        """Numbers never used before. The row stays locked until commit, so their order is commit order."""
        last = scalar(
            self._db,
            "INSERT INTO counters VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value RETURNING value",
            name,
            count,
        )
        return range(last - count + 1, last + 1)

    def last_number(self, name: str) -> int:
        return int(scalar(self._db, "SELECT value FROM counters WHERE name = ?", name) or 0)
