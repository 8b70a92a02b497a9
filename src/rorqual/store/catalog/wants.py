"""The calls that callbacks have asked for, and which call asked for each.

A plain want of a GET has no makers and lasts. Any other lasts while a chain of makers leads to it from such a call, so
a row that has left a list takes its item with it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from rorqual.model.wants import Want
from rorqual.store.database import Database, Row, scalar

_COLUMNS = "name, url, callback, context, state, via, depth, maker, gist"
_NEEDS_MAKER = "(callback <> '' OR context <> '' OR url LIKE '% %')"  # As `Want.needs_maker`.
# A context came from a page, which may have been forgotten.
_BLANKED = "via = NULL, context = CASE context WHEN '' THEN '' ELSE '{}' END"


class WantState(IntEnum):
    SETTLED = 0  # It has been called, or will be when the log brings its page.
    DUE = 1  # The log has gone past its page, or its request is yet to be made.
    MISSING = 2  # An offline run found no answer. The next crawl asks for it.
    # Nobody wants these any more. Their rows keep the page from going to `on_page` instead.
    DROPPED = 3  # The program has changed.
    ORPHANED = 4  # The site has changed.

    @property
    def is_living(self) -> bool:
        return self < WantState.DROPPED


_LIVING = f"state < {WantState.DROPPED}"


class WantRow(NamedTuple):
    want: Want
    state: WantState
    via: str | None
    depth: int
    maker: bytes | None = None  # The first that asked for it.
    gist: bytes | None = None  # Of a POST: what stays the same when its form has a new token.


class Wants:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, rows: Sequence[WantRow]) -> None:
        """Each takes the place of any with its id."""
        self._db.query_among("DELETE FROM wants WHERE name IN (?)", among=[row.want.id for row in rows])
        values = ((*row.want, int(row.state), *row[2:]) for row in rows)
        self._db.insert("wants", _COLUMNS.split(", "), values)

    def living(self, ids: Sequence[bytes]) -> set[bytes]:
        sql = f"SELECT name FROM wants WHERE {_LIVING} AND name IN (?)"
        return {name for (name,) in self._db.query_among(sql, among=ids)}

    def of_requests(self, keys: Sequence[str]) -> dict[str, list[WantRow]]:
        """In the order in which they were made."""
        found: dict[str, list[WantRow]] = {}
        for row in sorted(self._db.query_among(f"SELECT id, {_COLUMNS} FROM wants WHERE url IN (?)", among=keys)):
            found.setdefault(row[2], []).append(_want_row(row))
        return found

    def state_of(self, want: bytes) -> WantState | None:
        state = scalar(self._db, "SELECT state FROM wants WHERE name = ?", want)
        return None if state is None else WantState(state)

    def request_with_gist(self, gist: bytes) -> str | None:
        rows = self._db.query("SELECT id, url FROM wants WHERE gist = ?", gist)
        return max(rows)[1] if rows else None

    def has_any_of(self, key: str) -> bool:
        return bool(self._db.query("SELECT 1 FROM wants WHERE url = ? LIMIT 1", key))

    def due(self, limit: int) -> list[WantRow]:
        sql = f"SELECT id, {_COLUMNS} FROM wants WHERE state = {WantState.DUE} ORDER BY id LIMIT ?"
        return list(map(_want_row, self._db.query(sql, limit)))

    def in_state(self, state: WantState) -> Iterator[WantRow]:
        sql = f"SELECT id, {_COLUMNS} FROM wants WHERE id > ? AND state = ? ORDER BY id LIMIT 500"
        after = 0
        while rows := self._db.query(sql, after, int(state)):
            yield from map(_want_row, rows)
            after = rows[-1][0]

    def set_state(self, ids: Sequence[bytes], state: WantState) -> None:
        self._db.query_among("UPDATE wants SET state = ? WHERE name IN (?)", int(state), among=ids)

    def settle(self, ids: Sequence[bytes]) -> None:
        # `+ 0` has SQLite look the rows up by name, and not go through all that are due.
        sql = f"UPDATE wants SET state = {WantState.SETTLED} WHERE state + 0 = {WantState.DUE} AND name IN (?)"
        self._db.query_among(sql, among=ids)

    def ask_for_missing(self) -> None:
        self._db.query(f"UPDATE wants SET state = {WantState.DUE} WHERE state = {WantState.MISSING}")

    def callbacks(self) -> list[str]:
        sql = f"SELECT DISTINCT callback FROM wants WHERE callback <> '' AND {_LIVING}"
        return [name for (name,) in self._db.query(sql)]

    def routes(self) -> list[str]:
        sql = f"SELECT DISTINCT url FROM wants WHERE (url LIKE ? OR url LIKE ?) AND {_LIVING}"
        return [key for (key,) in self._db.query(sql, "%#/%", "%#!%")]

    def requests(self) -> list[str]:
        """The requests that are wanted, and the pages that have asked for any."""
        return [key for (key,) in self._db.query("SELECT url FROM wants UNION SELECT via FROM wants WHERE via > ''")]

    def lineage(self, want: bytes) -> set[tuple[str, str]]:
        """The request and the callback of this want, of its first maker, and so on."""
        sql = (
            "WITH RECURSIVE chain AS (SELECT url, callback, maker FROM wants WHERE name = ? "
            "UNION SELECT w.url, w.callback, w.maker FROM chain c JOIN wants w ON w.name = c.maker) "
            "SELECT url, callback FROM chain"
        )
        return set(self._db.query(sql, want))

    def replace_made(self, made: Mapping[bytes, Iterable[bytes]]) -> bool:
        """Note what each of these calls now wants. Returns whether one has given up any."""
        sql = "DELETE FROM want_makers WHERE maker IN (?) RETURNING maker, want"
        before = set(self._db.query_among(sql, among=list(made)))
        now = {(maker, want) for maker, wants in made.items() for want in wants}
        self._db.insert("want_makers", ("maker", "want"), now)
        return not before <= now

    def drop_orphans(self) -> list[Want]:
        """Drop, and return, those that no chain of makers leads to."""
        sql = (
            "WITH RECURSIVE wanted AS (SELECT want FROM want_makers m WHERE NOT EXISTS "
            f"(SELECT 1 FROM wants WHERE name = m.maker AND {_NEEDS_MAKER}) "
            "UNION SELECT m.want FROM wanted w JOIN want_makers m ON m.maker = w.want) "
            f"SELECT name FROM wants WHERE {_NEEDS_MAKER} AND {_LIVING} EXCEPT SELECT want FROM wanted"
        )
        ids = [name for (name,) in self._db.query(sql)]
        self._db.query_among("DELETE FROM want_makers WHERE maker IN (?)", among=ids)
        sql = f"UPDATE wants SET state = {WantState.ORPHANED}, {_BLANKED} WHERE name IN (?)"
        return [Want(*row) for row in self._db.query_among(f"{sql} RETURNING name, url, callback, context", among=ids)]

    def drop_all(self) -> None:
        self._db.query("DELETE FROM want_makers")
        self._db.query(f"UPDATE wants SET state = {WantState.DROPPED}, {_BLANKED} WHERE {_LIVING}")

    def delete_needless(self) -> None:
        """One row is enough to keep a page from `on_page`, and a context may be new at every recrawl."""
        self._db.query(
            f"DELETE FROM wants WHERE NOT {_LIVING} AND {_NEEDS_MAKER} "
            "AND EXISTS (SELECT 1 FROM wants later WHERE later.url = wants.url AND later.id > wants.id)"
        )


def _want_row(row: Row) -> WantRow:
    return WantRow(Want(*row[1:5]), WantState(row[5]), *row[6:])
