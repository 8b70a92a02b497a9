"""What the calls of callbacks have given: items, as JSON, or else a failure."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from rorqual.model.wants import Want
from rorqual.store.database import Database, scalar


class FailedCall(NamedTuple):
    want: Want
    error: str
    traceback: str


class Items:
    def __init__(self, database: Database) -> None:
        self._db = database

    def replace(self, by_call: Mapping[Want, Iterable[str]]) -> None:
        """A call that is made twice still has its items once. One that had failed has now succeeded."""
        self.delete(list(by_call))
        rows = ((want.url, None if want.is_plain else want.id, item) for want in by_call for item in by_call[want])
        self._db.insert("items", ("url", "want", "item"), rows)

    def delete(self, wants: Sequence[Want]) -> None:
        plain = [want.url for want in wants if want.is_plain]
        self._db.query_among("DELETE FROM items WHERE want IS NULL AND url IN (?)", among=plain)
        self._db.query_among("DELETE FROM items WHERE want IN (?)", among=[w.id for w in wants if not w.is_plain])
        self._db.query_among("DELETE FROM failed_calls WHERE name IN (?)", among=[want.id for want in wants])

    def requests(self) -> list[str]:
        return [key for (key,) in self._db.query("SELECT url FROM items UNION SELECT url FROM failed_calls")]

    def clear(self) -> None:
        self._db.query("DELETE FROM items")
        self._db.query("DELETE FROM failed_calls")

    def count(self) -> int:
        return int(scalar(self._db, "SELECT COUNT(*) FROM items"))

    def __iter__(self) -> Iterator[str]:
        return (item for _, item in self.with_requests())

    def with_requests(self) -> Iterator[tuple[str, str]]:
        after = 0
        while rows := self._db.query("SELECT id, url, item FROM items WHERE id > ? ORDER BY id LIMIT 500", after):
            yield from ((key, item) for _, key, item in rows)
            after = rows[-1][0]

    def add_failures(self, failures: Sequence[FailedCall]) -> None:
        """The items of an earlier success stay."""
        self._db.query_among("DELETE FROM failed_calls WHERE name IN (?)", among=[each.want.id for each in failures])
        columns = ("name", "url", "callback", "context", "error", "traceback")
        self._db.insert("failed_calls", columns, ((*want, error, traceback) for want, error, traceback in failures))

    def count_failures(self) -> int:
        return int(scalar(self._db, "SELECT COUNT(*) FROM failed_calls"))

    def failures(self) -> Iterator[FailedCall]:
        sql = "SELECT id, name, url, callback, context, error, traceback FROM failed_calls WHERE id > ? ORDER BY id"
        after = 0
        while rows := self._db.query(f"{sql} LIMIT 500", after):
            yield from (FailedCall(Want(*row[1:5]), *row[5:]) for row in rows)
            after = rows[-1][0]
