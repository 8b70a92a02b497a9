"""Named values and counters."""

import json
from typing import Any

from rorqual.store.database import Database, last_number, scalar, take_numbers

CHECKS_OUTSIDE = "checks_outside"  # Whether the last call checked outside links, which it may have done unsaved.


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
        """Numbers that this counter has never given before, in the order of the commits that took them."""
        return take_numbers(self._db, name, count)

    def last_number(self, name: str) -> int:
        return last_number(self._db, name)
