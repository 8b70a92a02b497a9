"""One level of the grouped link graph at one time: few enough nodes and edges to draw."""

import sqlite3
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from rorqual.model.errors import UsageError
from rorqual.model.units import format_moment
from rorqual.store.catalog import Catalog
from rorqual.store.database import marks
from rorqual.views.indexes.overview.grouping import GraphVersion, group_named, groups_of, read_versions, targets_of
from rorqual.views.pages.periods import Periods, Point

MAX_NODES = 36


@dataclass(frozen=True)
class MapNode:
    """`name` is a URL, or a group to ask for `within`. Its `pages` and `redirects` were there at the time."""

    name: str
    kind: Literal["host", "folder", "page"]
    pages: int
    redirects: int
    urls_ever: int  # Those that were a page or a redirect at any time.

    @property
    def is_there(self) -> bool:
        return bool(self.pages or self.redirects)

    @property
    def is_redirect(self) -> bool:
        return self.kind == "page" and bool(self.redirects)


@dataclass(frozen=True)
class MapEdge:
    source: str
    target: str
    links: int


@dataclass(frozen=True)
class LinkMap:
    """The nodes are the same at every time. They are those from `offset` on of the `members` of the group `within`.

    Time has the steps 1 to `steps`, and step 0 is before the first. `runs` gives each run's last step.
    """

    within: str
    members: int
    offset: int
    step: int
    steps: int
    at: str | None
    run: int | None
    runs: dict[int, int]
    nodes: list[MapNode]
    edges: list[MapEdge]


def link_map_of(
    catalog: Catalog, db: sqlite3.Connection, within: str | None, at: float, step: int | None, offset: int
) -> LinkMap:
    if not 0 <= offset < 2**31 or (step or 0) < 0:
        raise UsageError("`offset` and `step` must be whole numbers, from 0 up.")
    stops = db.execute("SELECT stop, time, run FROM stops ORDER BY stop").fetchall()
    if step is None:
        step = max((number for number, each in enumerate(stops, 1) if Point(at).has_seen(each[1])), default=0)
    step = min(step, len(stops))
    stop, time, run = stops[step - 1] if step else (-(2**62), None, None)
    within = _first_fork(db) if within is None else group_named(within)
    groups, pages = _member_counts(db, within)
    if within and not groups + pages:
        raise UsageError(
            f"No page was fetched in {within[:200]!r}; name a host or a folder, such as example.org/docs/."
        )
    # Neither kind may crowd out the other, so each has half of the room until the other runs out.
    first = _groups_among(offset, groups, pages)
    end = _groups_among(offset + MAX_NODES, groups, pages)
    nodes = _group_nodes(db, within, stop, first, end - first)
    sql = "SELECT url, versions FROM urls WHERE folder = ? ORDER BY id LIMIT ? OFFSET ?"
    rows = db.execute(sql, (within, MAX_NODES - len(nodes), offset - first)).fetchall()
    then = {url: _version_at(versions, stop) for url, versions in rows}
    nodes += [MapNode(url, "page", int(it.kind == "page"), int(it.kind == "redirect"), 1) for url, it in then.items()]
    present = [node.name for node in nodes if node.is_there]
    links = _links_of_groups(db, present, stop) + _links_of_pages(catalog, then, within, set(present))
    edges = [MapEdge(*pair, count) for pair, count in sorted(links.items(), key=lambda item: (-item[1], item[0]))]
    runs = {each[2]: number for number, each in enumerate(stops, 1)}
    moment = None if time is None else format_moment(time)
    return LinkMap(within, groups + pages, offset, step, len(stops), moment, run, runs, nodes, edges)


def _member_counts(db: sqlite3.Connection, group: str) -> tuple[int, int]:
    sql = "SELECT COUNT(*), (SELECT COUNT(*) FROM urls WHERE folder = :it) FROM groups WHERE parent = :it AND count > 0"
    groups, pages = db.execute(sql, {"it": group}).fetchone()
    return groups, pages


def _first_fork(db: sqlite3.Connection) -> str:
    """A drawing of one node would say nothing."""
    group = ""
    while _member_counts(db, group) == (1, 0):
        group = db.execute("SELECT name FROM groups WHERE parent = ? AND count > 0", (group,)).fetchone()[0]
    return group


def _groups_among(first_members: int, groups: int, pages: int) -> int:
    return min(groups, max((first_members + 1) // 2, first_members - pages))


def _group_nodes(db: sqlite3.Connection, parent: str, stop: int, offset: int, limit: int) -> list[MapNode]:
    size = "(SELECT COALESCE(SUM(count), 0) FROM sizes WHERE name = shown.name AND kind = ? AND stop <= ?)"
    rows = db.execute(
        f"SELECT name, {size}, {size}, count FROM (SELECT name, count FROM groups "
        "WHERE parent = ? AND count > 0 ORDER BY count DESC, name LIMIT ? OFFSET ?) shown",
        ("page", stop, "redirect", stop, parent, limit, offset),
    )
    return [MapNode(name, "folder" if parent else "host", *counts) for name, *counts in rows]


def _version_at(versions: str, stop: int) -> GraphVersion:
    return next((each for each in reversed(read_versions(versions)) if each.stop <= stop), GraphVersion(stop, "", ""))


def _links_of_groups(db: sqlite3.Connection, names: list[str], stop: int) -> Counter[tuple[str, str]]:
    among = marks(len(names))
    rows = db.execute(
        f"SELECT source, target, SUM(count) FROM edges WHERE source IN ({among}) AND target IN ({among}) "
        "AND stop <= ? GROUP BY source, target",
        (*names, *names, stop),
    )
    return Counter({(source, target): count for source, target, count in rows})


def _links_of_pages(
    catalog: Catalog, pages: dict[str, GraphVersion], within: str, shown: set[str]
) -> Counter[tuple[str, str]]:
    packed = catalog.captures.packed_links(bytes.fromhex(each.link_set) for each in pages.values())
    periods = Periods(catalog)
    found = Counter[tuple[str, str]]()
    level = within.count("/")
    for url, version in pages.items():
        for target in targets_of(version, packed, periods):
            member = (*groups_of(target)[level:], target)[0]
            if member in shown and member != url:
                found[url, member] += 1
    return found
