"""The log of captures, and their links. No capture is ever committed behind an id that a reader has passed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from rorqual.model.outcomes import WHOLE
from rorqual.model.records import Capture, Link, Logged, Original, Place
from rorqual.model.vocabulary import ROLE_NAMED
from rorqual.policy.history import GONE_STATUSES, is_conclusive
from rorqual.store.catalog import link_sets
from rorqual.store.database import Database, Row, scalar

_NAMES = ("id", "run", *Capture._fields)
# Most captures of a recrawl are 304s. Their rows leave the link set to the capture that they stand for.
_LINK_SET = "COALESCE(link_set, (SELECT whole.link_set FROM captures whole WHERE whole.id = captures.stands_for))"
COLUMNS = ", ".join(_LINK_SET if name == "link_set" else name for name in _NAMES)


class Captures:
    def __init__(self, database: Database) -> None:
        self._db = database

    def append(
        self,
        run: int,
        captures: Sequence[Capture],
        packed_links: Mapping[bytes, bytes],
        follows: Mapping[int, int] | None = None,
    ) -> Sequence[int]:
        """Add to the log, and return the new ids. `follows` gives, by index, those whose `previous` is new too."""
        if not captures:
            return ()
        with self._db.transaction():
            self.add_links(packed_links)
            captures = self._without_repeated_links(captures)
            ids = self._db.take_capture_ids(len(captures))
            rows = [_row(number, run, capture) for number, capture in zip(ids, captures, strict=True)]
            for later, earlier in (follows or {}).items():
                rows[later] = _row(ids[later], run, captures[later]._replace(previous=ids[earlier]))
            self._db.insert("captures", _NAMES, rows)
        return ids

    def add_links(self, packed_links: Mapping[bytes, bytes]) -> None:
        # Sorted, so that two workers with the same sets cannot wait for each other.
        self._db.insert("link_sets", ("digest", "links"), sorted(packed_links.items()), "ON CONFLICT DO NOTHING")

    def last_id(self) -> int:
        return self._db.last_capture_id()

    def get(self, ids: Sequence[int]) -> dict[int, Logged]:
        rows = self._db.query_among(f"SELECT {COLUMNS} FROM captures WHERE id IN (?)", among=ids)
        return {row[0]: logged_of(row) for row in rows}

    def one(self, number: int | None) -> Logged | None:
        return self.get([number]).get(number) if number else None

    def histories(
        self, heads: Sequence[int], is_enough: Callable[[list[Logged]], bool] | None = None
    ) -> dict[int, list[Logged]]:
        """For each of these captures, it and those before it, back to the first or to where `is_enough`."""
        found: dict[int, list[Logged]] = {}
        wanted = {head: head for head in heads}
        while wanted:
            step = [(wanted[number], logged) for number, logged in self.get(list(wanted)).items()]
            wanted = {}
            for head, logged in step:
                (history := found.setdefault(head, [])).append(logged)
                if logged.capture.previous and not (is_enough and is_enough(history)):
                    wanted[logged.capture.previous] = head
        return found

    def last_answer(self, head: int | None) -> Logged | None:
        """The newest conclusive capture, from this one back."""
        history = self.histories([head], lambda so_far: is_conclusive(so_far[-1].capture)).get(head) if head else None
        return history[-1] if history and is_conclusive(history[-1].capture) else None

    def response_of(self, capture: Capture) -> Capture:
        """The capture whose record has the response that this one stands for."""
        logged = self.one(capture.stands_for)
        return logged.capture if logged else capture

    def after(self, cursor: int, *, until: int | None = None) -> Iterator[Logged]:
        """The log from there on, up to and including `until`. Without that, it takes in what is added meanwhile."""
        if until is None:
            return self.where("1 = 1", after=cursor)
        return self.where("id <= ?", until, after=cursor)

    def answers_after(self, cursor: int) -> Iterator[Logged]:
        """What this collection fetched whole: with a status of success, a redirect, or word that a page has gone."""
        is_success = "(status BETWEEN 200 AND 299 OR location IS NOT NULL) AND status < 400 AND status <> 206"
        has_gone = f"status IN {GONE_STATUSES} AND previous IS NOT NULL"
        return self.where(f"({is_success} OR {has_gone}) AND outcome IN {WHOLE} AND source IS NULL", after=cursor)

    def answered(self) -> Iterator[Logged]:
        """Those with a response, of whatever status."""
        return self.where("status IS NOT NULL")

    def awaiting_context(self) -> Iterator[Logged]:
        """Those whose JSON-LD could not be read in full, for want of a remote context."""
        return self.where("awaits = 1")

    def where(self, condition: str, *parameters: object, after: int = 0) -> Iterator[Logged]:
        """For `store` only, as the condition is SQL. It makes short reads, which hold up no writer."""
        sql = f"SELECT {COLUMNS} FROM captures WHERE id > ? AND id <= ? AND ({condition}) ORDER BY id LIMIT 500"
        while rows := self._db.query(sql, after, self.last_id(), *parameters):
            yield from map(logged_of, rows)
            after = rows[-1][0]

    def in_file(self, warc: str) -> Iterator[Logged]:
        """The captures whose record or payload is in this file."""
        return self.where("warc = ? OR body_warc = ?", warc, warc)

    def links(self, digest: bytes | None) -> tuple[Link, ...]:
        packed = digest and scalar(self._db, "SELECT links FROM link_sets WHERE digest = ?", digest)
        return link_sets.unpack(packed) if packed else ()

    def packed_links(self, digests: Iterable[bytes | None]) -> dict[bytes, bytes]:
        """Many link sets in one read, each for `link_sets.unpack`."""
        among = [digest for digest in set(digests) if digest]
        return dict(self._db.query_among("SELECT digest, links FROM link_sets WHERE digest IN (?)", among=among))

    def originals(self, payload_digest: bytes, digest: bytes) -> list[Original]:
        """Records with this payload. SHA-1 alone can be made to collide, so both digests count.

        The newest come first: where there are several, the older may be damaged.
        """
        rows = self._db.query(
            "SELECT url, time, record_id, warc, start FROM captures WHERE payload_digest = ? "
            f"AND body_warc IS NULL AND digest = ? AND outcome IN {WHOLE} ORDER BY id DESC LIMIT 4",
            payload_digest,
            digest,
        )
        return [Original(url, time, record, Place(warc, start)) for url, time, record, warc, start in rows]

    def set_previous(self, number: int, previous: int | None) -> None:
        self._db.query("UPDATE captures SET previous = ? WHERE id = ?", previous, number)

    def replace(self, changed: Iterable[Logged]) -> None:
        self._db.execute_many(
            f"UPDATE captures SET {', '.join(f'{name} = ?' for name in Capture._fields)} WHERE id = ?",
            [(*logged.capture, logged.id) for logged in changed],
        )

    def forget_relevance(self) -> None:
        self._db.query("UPDATE captures SET relevance = NULL WHERE relevance IS NOT NULL")

    def delete(self, ids: Iterable[int]) -> None:
        self._db.execute_many("DELETE FROM captures WHERE id = ?", [(number,) for number in ids])

    def _without_repeated_links(self, captures: Sequence[Capture]) -> Sequence[Capture]:
        wholes = [capture.stands_for for capture in captures if capture.stands_for and capture.link_set]
        if not wholes:
            return captures
        known = set(self._db.query_among("SELECT id, url, link_set FROM captures WHERE id IN (?)", among=wholes))
        return [
            each._replace(link_set=None) if (each.stands_for, each.url, each.link_set) in known else each
            for each in captures
        ]


def logged_of(row: Row) -> Logged:
    return Logged(row[0], row[1], Capture(row[2], ROLE_NAMED[row[3]], *row[4:]))


def _row(number: int, run: int, capture: Capture) -> Row:
    return (number, run, capture.url, str(capture.role), *capture[2:])  # sqlite3 is slow to bind an enum.
