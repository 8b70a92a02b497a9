"""How far a view has come, in a small file that each query reads."""

import json
import os
from pathlib import Path
from typing import NamedTuple, Self

from rorqual.store.catalog import Catalog
from rorqual.store.index_folder import FORGETTINGS
from rorqual.store.storage import REBUILDING

_FILE = "stamp.json"


class Position(NamedTuple):
    """A cursor, and enough to tell that it belongs to this log and not to one that was rebuilt or put back."""

    era: str
    cursor: int = 0
    capture: str | None = None

    @classmethod
    def start(cls, catalog: Catalog) -> Self:
        return cls(f"{catalog.facts.last_number(FORGETTINGS)} {bool(catalog.facts.get(REBUILDING))}")

    def moved_to(self, catalog: Catalog, cursor: int) -> Self:
        logged = catalog.captures.one(cursor)
        return self._replace(cursor=cursor, capture=logged and f"{logged.capture.time} {logged.capture.url}")

    def holds_in(self, catalog: Catalog) -> bool:
        is_reached = self.capture is not None or self.cursor <= catalog.captures.last_id()
        return is_reached and self == self.start(catalog).moved_to(catalog, self.cursor)


class Stamp(NamedTuple):
    position: Position
    has_unread: bool
    edition: str  # Another whenever the index may be.

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            (era, cursor, capture), has_unread, edition = json.loads((folder / _FILE).read_bytes())
            return cls(Position(era, int(cursor), capture), has_unread, edition)
        except (OSError, ValueError, TypeError):
            return None

    @classmethod
    def write(cls, folder: Path, position: Position, *, has_unread: bool) -> Self:
        stamp, draft = cls(position, has_unread, os.urandom(8).hex()), folder / f"{_FILE}.new"
        draft.write_text(json.dumps(stamp))
        draft.replace(folder / _FILE)
        return stamp
