"""Following the log: each URL that it names has its old share taken out of the sums, and its new one put in."""

import itertools
import json
import sqlite3
from collections import Counter
from typing import Any

from rorqual.model.records import UNLINKED, Entry
from rorqual.model.request_key import address_of, captured_as
from rorqual.model.vocabulary import DOCUMENTS, RunKind
from rorqual.policy.history import is_conclusive
from rorqual.policy.kinds import kind_of_answer
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import run_and_time_from
from rorqual.store.catalog.runs import Run
from rorqual.views.indexes.follow.build import Build, writing
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.index import Index, OnProgress
from rorqual.views.indexes.overview.facts import CountedFacts, CountedVisit, depth_name, facts_of, visits_of
from rorqual.views.indexes.overview.grouping import (
    GraphVersion,
    grouped_edges,
    groups_of,
    read_versions,
    stop_of,
    targets_of,
)
from rorqual.views.indexes.overview.tables import SCHEMA
from rorqual.views.pages.guesses import is_miss
from rorqual.views.pages.history import History, histories_of, last_answer
from rorqual.views.pages.periods import Periods

_UNSEEN = 2**62  # Later than any capture, so that a URL is counted anew.
_ADD = "INSERT INTO {} VALUES ({}) ON CONFLICT DO UPDATE SET count = count + excluded.count"
_SAVE = f"INSERT INTO urls VALUES ({', '.join('?' * (5 + len(CountedFacts._fields)))})"


class OverviewIndex(Index):
    name = "overview-9"
    schema = SCHEMA
    cache_mb = 64
    entries_per_commit = 10_000

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def apply(self, build: Build, entries: Entries) -> None:
        _Batch(self._catalog, build.db).take({each.capture.url: each.id for each in entries.logged})

    def is_settled(self, build: Build) -> bool:
        if build.db.execute("SELECT entry FROM settled").fetchone()[0] >= build.position().entry:
            return True
        run = self._catalog.runs.last()
        return not (run and run.stop_reason)

    def settle(self, build: Build, report: OnProgress) -> None:
        with writing(build.db):
            if any(run.kind in (RunKind.CRAWL, RunKind.RECRAWL) for run in self._runs_since_settled(build)):
                _settle_ways(self._catalog, build.db)
            build.db.execute("UPDATE settled SET entry = ?", (build.position().entry,))

    def _runs_since_settled(self, build: Build) -> list[Run]:
        (settled,) = build.db.execute("SELECT entry FROM settled").fetchone()
        first = run_and_time_from(self._catalog, settled + 1)
        return [run for run in self._catalog.runs.all() if first and run.id >= first[0]]


class _Batch:
    def __init__(self, catalog: Catalog, db: sqlite3.Connection) -> None:
        self._catalog = catalog
        self._db = db
        self._seen = catalog.captures.last_id()
        self._anchors: dict[int, float] = dict(db.execute("SELECT run, time FROM anchors"))
        self._stops: dict[int, tuple[float, int]] = {}
        self._counts = Counter[tuple[str, str]]()
        self._groups = Counter[tuple[str, str]]()
        self._sizes = Counter[tuple[str, str, int]]()
        self._edges = Counter[tuple[str, str, int]]()

    def take(self, named: dict[str, int]) -> None:
        """`named` gives each URL's newest capture in the batch."""
        ids = {}
        before = {}
        after = {}
        places = {url: place for place, url in enumerate(named)}
        for url, number in list(named.items()):
            rows = self._db.execute("SELECT * FROM urls WHERE url BETWEEN ? AND ?", (url, f"{url}#~")).fetchall()
            rows = [row for row in rows if captured_as(row[1]) == url]  # With its twin.
            if rows and all(row[2] >= number for row in rows):
                del named[url]
                continue
            for row_id, key, _, _, versions, *facts in rows:
                ids[key] = row_id
                before[key] = read_versions(versions)
                self._db.execute("DELETE FROM urls WHERE id = ?", (row_id,))
                sql = "DELETE FROM visits WHERE id = ? RETURNING run, change, captures"
                self._count(
                    CountedFacts(*facts), [CountedVisit(*each) for each in self._db.execute(sql, (row_id,))], -1
                )
        found = list(histories_of(self._catalog, iter(sorted(named))))
        found.sort(key=lambda each: places[captured_as(each[0].url)])
        last = max([self._db.execute("SELECT MAX(id) FROM urls").fetchone()[0] or 0, *ids.values()])
        for entry, history in found:
            if (
                history
                and history[0].capture.outcome != "forgotten"
                and not is_miss(self._catalog, entry, last_answer(history))
            ):
                if entry.url not in ids:
                    last += 1
                    ids[entry.url] = last
                after[entry.url] = self._save(ids[entry.url], entry, history)
        self._redraw(before, after)
        self._write_sums()

    def _save(self, row_id: int, entry: Entry, history: History) -> list[GraphVersion]:
        facts = facts_of(entry, history)
        visits = visits_of(entry, history)
        is_node = _is_node(entry.url)
        versions = self._versions(entry, history, has_links=is_node) if entry.role in DOCUMENTS else []
        in_graph = (groups_of(entry.url)[-1] if is_node else None, json.dumps(versions)) if versions else (None, None)
        self._db.execute(_SAVE, (row_id, entry.url, self._seen, *in_graph, *facts))
        self._db.executemany("INSERT INTO visits VALUES (?, ?, ?, ?)", [(row_id, *each) for each in visits])
        self._count(facts, visits, 1)
        return versions

    def _count(self, facts: CountedFacts, visits: list[CountedVisit], sign: int) -> None:
        for key in facts.counted():
            self._counts[key] += sign
        self._counts["total", "bytes"] += sign * facts.bytes
        for run, change, captures in visits:
            self._counts["run", f"{run} {change}"] += sign
            self._counts["run", f"{run} captures"] += sign * captures

    def _versions(self, entry: Entry, history: History, *, has_links: bool) -> list[GraphVersion]:
        versions = []
        last = GraphVersion(-(2**62), "", "")
        for _, run, capture in reversed(history):
            kind = kind_of_answer(entry.role, capture) or ""
            link_set = capture.link_set.hex() if capture.link_set and has_links else ""
            state = (kind, link_set) if kind in ("page", "redirect") else ("", "")
            if is_conclusive(capture) and state != last[1:]:
                stop = max(last.stop, stop_of(capture.time, self._anchors.setdefault(run, capture.time)))
                self._stops[stop] = max(self._stops.get(stop, (capture.time, run)), (capture.time, run))
                last = GraphVersion(stop, *state)
                versions.append(last)
        return versions

    def _redraw(self, before: dict[str, list[GraphVersion]], after: dict[str, list[GraphVersion]]) -> None:
        shares = []
        for url in before | after:
            old = before.get(url, [])
            new = after.get(url, [])
            if bool(old) != bool(new) and _is_node(url):
                for pair in itertools.pairwise(("", *groups_of(url))):
                    self._groups[pair] += 1 if new else -1
            if old != new:
                # What both begin with cancels out, so only the last of that is needed.
                start = max(0, sum(1 for _ in itertools.takewhile(bool, map(GraphVersion.__eq__, old, new))) - 1)
                shares += [(url, old[start:], -1), (url, new[start:], 1)]
        periods = Periods(self._catalog)
        packed = self._catalog.captures.packed_links(
            bytes.fromhex(each.link_set) for _, versions, _ in shares for each in versions
        )
        for url, versions, sign in shares:
            for version, following in itertools.zip_longest(versions, versions[1:]):
                edges = grouped_edges(url, targets_of(version, packed, periods))
                steps = [(version.stop, sign)]
                if following:
                    steps.append((following.stop, -sign))
                for stop, step in steps:
                    for group in groups_of(url) if version.kind else ():
                        self._sizes[group, version.kind, stop] += step
                    for (source, target), count in edges.items():
                        self._edges[source, target, stop] += step * count

    def _write_sums(self) -> None:
        _add(self._db, "counts", self._counts)
        _add(self._db, "groups", self._groups)
        _add(self._db, "sizes", self._sizes)
        _add(self._db, "edges", self._edges)
        self._db.executemany("INSERT OR IGNORE INTO anchors VALUES (?, ?)", self._anchors.items())
        self._db.executemany(
            "INSERT INTO stops VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET time = MAX(time, excluded.time)",
            [(stop, *last) for stop, last in self._stops.items()],
        )


def _is_node(key: str) -> bool:
    """A twin and the answer to a custom request count among their folder's pages, but are not drawn."""
    return key == address_of(key)


def _settle_ways(catalog: Catalog, db: sqlite3.Connection) -> None:
    """A better way to a URL leaves no trace in the log, so roles and depths are read anew once a call has ended."""
    counts = Counter[tuple[str, str]]()
    for entries in catalog.urls.tried():
        recast = {}
        for entry in entries:
            distance = min(entry.depth, UNLINKED)
            sql = "SELECT id, depth, role FROM urls WHERE url = ? AND (distance <> ? OR role <> ?)"
            for row_id, old, role in db.execute(sql, (entry.url, distance, str(entry.shown_role))).fetchall():
                if role != entry.shown_role:
                    recast[captured_as(entry.url)] = _UNSEEN
                depth = old and depth_name(distance)
                db.execute("UPDATE urls SET depth = ?, distance = ? WHERE id = ?", (depth, distance, row_id))
                if depth:
                    counts.update({("depth", old): -1, ("depth", depth): 1})
        if recast:
            _Batch(catalog, db).take(recast)
    _add(db, "counts", counts)


def _add(db: sqlite3.Connection, table: str, sums: Counter[Any]) -> None:
    if rows := sorted((*key, count) for key, count in sums.items() if count):  # In order, each page is written once.
        db.executemany(_ADD.format(table, ", ".join("?" * len(rows[0]))), rows)
