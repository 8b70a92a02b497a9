"""The graph's answers as the API hands them out."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from rorqual.model.errors import UsageError
from rorqual.store.database import marks
from rorqual.store.storage import Storage
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.kept import KeptAnswers, as_in_urls, check_window
from rorqual.views.indexes.ranks.update import GraphCounts, RanksIndex

# Which pages each list has, and in what order.
LISTS = {
    "linked": ("is_page", "linked_from DESC, pagerank DESC, id"),
    "pagerank": ("is_page", "pagerank DESC, id"),
    "orphans": ("is_orphan", "url"),
}

_SUGGESTIONS = 10


@dataclass(frozen=True)
class RankedPage:
    """`linked_from` counts the other pages that link to it, also through redirects. `clicks` are from a seed."""

    url: str
    title: str | None
    linked_from: int
    pagerank: float
    in_degree: int
    out_degree: int
    clicks: int | None


@dataclass(frozen=True)
class RankedList:
    total: int
    offset: int
    pages: list[RankedPage]


@dataclass(frozen=True)
class PathStep:
    url: str
    title: str | None
    is_redirect: bool


@dataclass(frozen=True)
class PagePath:
    """`steps` go from a seed to `url`, if any links do. A URL that is not in the graph has `similar` pages instead."""

    url: str
    is_known: bool
    clicks: int | None
    steps: list[PathStep]
    similar: list[str]


class Degrees(NamedTuple):
    links_in: int
    links_out: int


_COLUMNS = ", ".join(RankedPage.__annotations__)


class Ranks(KeptAnswers):
    def __init__(self, follower: Callable[[], Follower], known_as: Callable[[str], str], *, catches_up: bool) -> None:
        super().__init__(follower, catches_up=catches_up)
        self._known_as = known_as

    def counts(self) -> GraphCounts:
        text = self._ask(lambda db: db.execute("SELECT counts FROM settled").fetchone()[0])
        return GraphCounts(**json.loads(text))

    def listed(self, name: str, *, offset: int = 0, limit: int = 100) -> RankedList:
        """The pages that are most `linked`, those of the highest `pagerank`, or the `orphans`."""
        check_window(offset, limit)
        condition, order = _list_named(name)
        ids = f"SELECT id FROM nodes WHERE {condition} ORDER BY {order} LIMIT ? OFFSET ?"

        def read(db: sqlite3.Connection) -> RankedList:
            (total,) = db.execute(f"SELECT COUNT(*) FROM nodes WHERE {condition}").fetchone()
            rows = db.execute(f"SELECT {_COLUMNS} FROM nodes WHERE id IN ({ids}) ORDER BY {order}", (limit, offset))
            return RankedList(total, offset, [RankedPage(*row) for row in rows])

        return self._ask(read)

    def pages(self, name: str) -> Iterator[RankedPage]:
        """All that `listed` pages through."""
        condition, order = _list_named(name)
        rows = self._stream(f"SELECT {_COLUMNS} FROM nodes WHERE {condition} ORDER BY {order}", ())
        return (RankedPage(*row) for row in rows)

    def path(self, url: str) -> PagePath:
        """The fewest clicks from a seed. A redirect is no click."""
        typed = url.strip().encode(errors="replace").decode()
        url = typed
        with suppress(UsageError):  # It may be a part of an address.
            url = self._known_as(typed)
        return self._ask(lambda db: _path(db, url) or PagePath(typed, False, None, [], _similar(db, typed)))

    def degrees(self, names: Sequence[str]) -> dict[str, Degrees]:
        """Of URLs, and of the hosts and folders of a link map, whose links within themselves do not count."""
        among = marks(len(names))
        sql = (
            f"SELECT url, in_degree, out_degree FROM nodes WHERE url IN ({among}) "
            f"UNION ALL SELECT * FROM groups WHERE name IN ({among})"
        )
        rows = self._ask(lambda db: db.execute(sql, (*names, *names)).fetchall())
        return dict.fromkeys(names, Degrees(0, 0)) | {name: Degrees(*links) for name, *links in rows}

    def _index(self, storage: Storage) -> RanksIndex:
        return RanksIndex(storage.catalog)

    def _is_there(self, db: sqlite3.Connection) -> bool:
        return bool(db.execute("SELECT 1 FROM settled").fetchall())


def _list_named(name: str) -> tuple[str, str]:
    if name not in LISTS:
        raise UsageError(f"There is no such list; choose one of {', '.join(LISTS)}.")
    return LISTS[name]


def _path(db: sqlite3.Connection, url: str) -> PagePath | None:
    found = db.execute("SELECT id, clicks FROM nodes WHERE url = ?", (url,)).fetchall()
    if not found:
        return None
    [(node, clicks)] = found
    steps = []
    while node is not None and clicks is not None:
        sql = "SELECT url, title, is_redirect, previous FROM nodes WHERE id = ?"
        step, title, is_redirect, node = db.execute(sql, (node,)).fetchone()
        steps.append(PathStep(step, title, bool(is_redirect)))
    return PagePath(url, True, clicks, steps[::-1], [])


def _similar(db: sqlite3.Connection, typed: str) -> list[str]:
    sql = (
        "SELECT url FROM nodes NOT INDEXED WHERE is_page AND (instr(lower(url), ?) OR instr(lower(title), lower(?))) "
        "ORDER BY pagerank DESC LIMIT ?"
    )
    return [url for (url,) in db.execute(sql, (as_in_urls(typed), typed, _SUGGESTIONS))]
