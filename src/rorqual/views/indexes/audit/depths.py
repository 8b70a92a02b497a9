"""The fewest clicks to each page, by today's links. The catalog has the fewest that there ever were.

A new link can only shorten paths, and is followed at once. Once a link is lost, all depths are measured anew.
"""

import heapq
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Set

from rorqual.model.records import UNLINKED, Entry
from rorqual.model.vocabulary import DOCUMENTS, Reason
from rorqual.views.indexes.audit.tables import NO_PATH, Way

Links = Set[tuple[int, int]]  # Targets, and the ways to each.

_CLICK = (Way.LINK | Way.HINT | Way.PASSAGE).value
_ONWARD = Way.ONWARD.value
_LOWER = (
    "UPDATE nodes SET depth = ?1 WHERE id IN (SELECT value FROM json_each(?2)) AND depth > ?1 "
    "RETURNING id, facts IS NOT NULL"
)


def start_of(entry: Entry) -> int:
    """The depth of a page that the crawl came to by no link, such as a seed or a form's result."""
    is_start = entry.role in DOCUMENTS and entry.reason not in (Reason.LINK, Reason.REDIRECT)
    return entry.depth if is_start and entry.depth < UNLINKED else NO_PATH


def are_stale(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT are_stale FROM depths").fetchone()[0])


def note_links(db: sqlite3.Connection, old: Links, new: Links) -> None:
    if not set(_steps(old - new)).issubset(_steps(new)):
        _set_stale(db, True)


def pass_on(db: sqlite3.Connection, node: int, start: int) -> list[int]:
    """From a node that was just read. Returns the nodes that were read before, and are nearer now."""
    old_start, depth = db.execute("SELECT start, MIN(depth, ?) FROM nodes WHERE id = ?", (start, node)).fetchone()
    db.execute("UPDATE nodes SET start = ?, depth = ? WHERE id = ?", (start, depth, node))
    if start > old_start:
        _set_stale(db, True)
    if depth == NO_PATH or are_stale(db):
        return []
    touched = []

    def lower(targets: list[int], depth: int) -> list[int]:
        read = [target for target, is_read in db.execute(_LOWER, (depth, json.dumps(targets))) if is_read]
        touched.extend(read)
        return read

    _walk(db, [(depth, node)], lower)
    return touched


def measure(db: sqlite3.Connection) -> None:
    """Each node whose depth changes is to be judged anew."""
    depths: dict[int, int] = dict(db.execute("SELECT id, start FROM nodes WHERE start < ?", (NO_PATH,)))

    def lower(targets: list[int], depth: int) -> list[int]:
        nearer = [target for target in targets if depth < depths.get(target, NO_PATH)]
        depths.update(dict.fromkeys(nearer, depth))
        return nearer

    _walk(db, [(depth, node) for node, depth in depths.items()], lower)
    nodes = db.execute("SELECT id, depth FROM nodes")
    moved = [(new, node) for node, old in nodes if (new := depths.get(node, NO_PATH)) != old]
    db.executemany("UPDATE nodes SET depth = ? WHERE id = ?", moved)
    db.executemany("INSERT OR IGNORE INTO unjudged VALUES (?)", [(node,) for _, node in moved])
    _set_stale(db, False)


def _set_stale(db: sqlite3.Connection, is_stale: bool) -> None:
    db.execute("UPDATE depths SET are_stale = ?", (is_stale,))


def _walk(db: sqlite3.Connection, waiting: list[tuple[int, int]], lower: Callable[[list[int], int], list[int]]) -> None:
    """Nearest first. `lower` offers some nodes a depth, and gives those to go on from."""
    heapq.heapify(waiting)
    while waiting:
        depth, node = heapq.heappop(waiting)
        row = db.execute("SELECT links FROM contents WHERE node = ?", (node,)).fetchone()
        steps = list(_steps(json.loads(row[0]))) if row else []
        for cost in (0, 1):
            if targets := [target for target, clicks in steps if clicks == cost]:
                for target in lower(targets, depth + cost):
                    heapq.heappush(waiting, (depth + cost, target))


def _steps(links: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Where a visitor can go on to, and with how many clicks."""
    return ((target, 0 if way & _ONWARD else 1) for target, way in links if way & (_CLICK | _ONWARD))
