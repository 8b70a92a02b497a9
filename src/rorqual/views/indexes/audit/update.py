"""Bringing the audit up to date: reading the URLs that the log names, and noting what must be judged anew."""

import json
import sqlite3
from collections.abc import Callable, Set
from typing import Any

from rorqual.model.records import Logged
from rorqual.model.request_key import is_custom
from rorqual.model.vocabulary import Role
from rorqual.policy.scope import Scope
from rorqual.policy.urls import origin_of
from rorqual.store import settings_file
from rorqual.store.storage import Storage
from rorqual.views.indexes.audit import depths, judging, lapses
from rorqual.views.indexes.audit.facts import AuditFacts, Contents, unpacked
from rorqual.views.indexes.audit.reading import AuditedUrl, AuditReader
from rorqual.views.indexes.audit.tables import SCHEMA, compact_json
from rorqual.views.indexes.follow.build import Build, writing
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.index import Index, OnProgress

_ROWS_PER_SORT = 100_000
_SCOPING = ("scope", "include", "exclude", "allow", "depth", "suffix", "delegate", "drop_params", "max_url_length")
_REMEMBERED_URLS = 50_000


class AuditIndex(Index):
    name = "audit-12"
    schema = SCHEMA
    cache_mb = 8
    looks_twice = True

    def __init__(self, storage: Storage, scope: Callable[[], Scope]) -> None:
        values, sites = settings_file.load(storage.folder.settings)
        sections = sorted([("", values), *sites.items()])
        scoping = [(site, name, each[name]) for site, each in sections for name in _SCOPING if name in each]
        self._bounds = storage.catalog.seeds.version(), scoping
        self._scope = scope
        self._updater: _Updater | None = None

    def inputs(self) -> object:
        """What decides which pages are the site's own, and which of a sitemap's are expected."""
        return self._bounds

    def apply(self, build: Build, entries: Entries) -> None:
        if self._updater is None:
            seeds = set(entries.reader.storage.catalog.seeds.urls())
            self._updater = _Updater(build.db, entries.end, seeds)
        self._updater.take(entries)

    def is_settled(self, build: Build) -> bool:
        return not (depths.are_stale(build.db) or judging.has_work(build.db))

    def settle(self, build: Build, report: OnProgress) -> None:
        if depths.are_stale(build.db):
            with writing(build.db):
                depths.measure(build.db)
        judging.judge_all(build.db, self._scope())

    def release(self) -> None:
        self._updater = None


class _References:
    """A table that is keyed by target. New rows are written sorted, so that each of its pages is visited once."""

    def __init__(self, db: sqlite3.Connection, table: str, column: str) -> None:
        self._db = db
        self._insert = f"INSERT INTO {table} (target, {column}, source) VALUES (?, ?, ?)"
        self._delete = f"DELETE FROM {table} WHERE target = ? AND {column} = ? AND source = ?"
        self._new: set[tuple[int, object, int]] = set()

    def replace(self, source: int, old: Set[tuple[int, Any]], new: Set[tuple[int, Any]]) -> None:
        if gone := [(*pair, source) for pair in old - new]:
            self._new.difference_update(gone)
            self._db.executemany(self._delete, gone)
        self._new.update([(*pair, source) for pair in new - old])
        if len(self._new) > _ROWS_PER_SORT:
            self.write()

    def write(self) -> None:
        self._db.executemany(self._insert, sorted(self._new))
        self._new.clear()


class _Updater:
    def __init__(self, db: sqlite3.Connection, horizon: int, seeds: Set[str]) -> None:
        self._db = db
        self._seeds = seeds
        self._horizon = horizon
        self._ids: dict[str, int] = {}
        self._links = _References(db, "links", "way")
        self._places = _References(db, "places", "fragment")
        self._touched: set[int] = set()  # The nodes to judge anew.
        self._proses: set[int] = set()  # Those whose views may have another original now.

    def take(self, entries: Entries) -> None:
        db = self._db
        urls: dict[str, None] = {}
        again = dict.fromkeys(entries.again)
        is_read = "SELECT 1 FROM nodes WHERE url = ? AND horizon >= ?"
        for logged in entries.logged:
            url = logged.capture.url
            role = logged.capture.role
            if role == Role.PROBE:
                again |= dict.fromkeys(self._read_before(logged))
            elif role != Role.ROBOTS and not is_custom(url) and not db.execute(is_read, (url, logged.id)).fetchone():
                urls[url] = None
        for url, audited in entries.examined(AuditReader, urls | again):
            self._keep(url, audited or AuditedUrl(Contents()))
            if audited and audited.may_link_with_session:
                entries.doubt(url)
        lapses.note_answers(db, entries.logged, self._seeds)
        self._match_views()
        self._links.write()
        self._places.write()
        db.executemany("INSERT OR IGNORE INTO unjudged VALUES (?)", zip(sorted(self._touched)))
        self._touched.clear()

    def _read_before(self, probe: Logged) -> list[str]:
        """The host's pages that were read before its probe showed what a soft 404 looks like."""
        if (probe.capture.status or 400) >= 400:
            return []
        origin = origin_of(probe.capture.url)
        sql = "SELECT url FROM nodes WHERE url > ? AND url < ? AND horizon BETWEEN 1 AND ?"
        return [url for (url,) in self._db.execute(sql, (origin + "/", origin + "0", probe.id - 1))]

    def _keep(self, url: str, audited: AuditedUrl) -> None:
        db = self._db
        node = self._id(url)
        contents, facts, start, size, is_page, _ = audited
        sql = "SELECT facts, original, prose FROM nodes WHERE id = ?"
        old_facts, old_original, old_prose = db.execute(sql, (node,)).fetchone()
        db.execute(
            "UPDATE nodes SET horizon = ?, is_page = ?, size = ?, facts = ?, prose = ?, is_view = ? WHERE id = ?",
            (self._horizon, is_page, size, facts and facts.packed(), contents.prose, contents.is_view, node),
        )
        db.execute("INSERT OR IGNORE INTO changed VALUES (?)", (node,))
        lapses.note_lapse(db, node, url, facts.lapse if facts else None)
        self._regroup(url, unpacked(old_facts), facts)
        self._relink(node, contents)
        self._proses.update(filter(None, (old_prose, contents.prose)))
        if not contents.is_view:
            self._join_copies(node, old_original, contents.original)
        self._touched.update(depths.pass_on(db, node, start))

    def _id(self, url: str) -> int:
        if url not in self._ids:
            if len(self._ids) > _REMEMBERED_URLS:
                self._ids.clear()
            row = self._db.execute("SELECT id FROM nodes WHERE url = ?", (url,)).fetchone()
            self._ids[url] = (
                row[0] if row else self._db.execute("INSERT INTO nodes (url) VALUES (?)", (url,)).lastrowid or 0
            )
        return self._ids[url]

    def _regroup(self, url: str, old: AuditFacts | None, new: AuditFacts | None) -> None:
        db = self._db
        left = old.groups if old else []
        joined = new.groups if new else []
        db.executemany("DELETE FROM alike WHERE key = ? AND url = ?", [(group[0], url) for group in left])
        db.executemany("INSERT INTO alike VALUES (?, ?, ?)", [(group[0], url, group[1]) for group in joined])
        rows = [(key, rule, detail) for key, _, rule, detail in (*left, *joined)]
        db.executemany("INSERT OR IGNORE INTO unjudged_groups VALUES (?, ?, ?)", rows)

    def _relink(self, node: int, contents: Contents) -> None:
        db = self._db
        links = {(self._id(url), way) for url, way in contents.links.items()}
        places = {(self._id(url), fragment) for url, fragment in contents.places}
        row = db.execute("SELECT links, places FROM contents WHERE node = ?", (node,)).fetchone()
        old_links = set(map(tuple, json.loads(row[0]))) if row else set()
        old_places = set(map(tuple, json.loads(row[1]))) if row else set()
        depths.note_links(db, old_links, links)
        self._links.replace(node, old_links, links)
        self._places.replace(node, old_places, places)
        self._touched.update(target for target, _ in (*(links ^ old_links), *(places ^ old_places)))
        packed = (compact_json(list(each)) for each in (links, places))
        db.execute("INSERT OR REPLACE INTO contents VALUES (?, ?, ?, ?)", (node, *packed, contents.anchors))

    def _match_views(self) -> None:
        """A view may be read before its page, or never have one. Views of one page are then copies of each other."""
        db = self._db
        for prose in self._proses:
            if views := db.execute(
                "SELECT id, original FROM nodes WHERE prose = ? AND is_view = 1", (prose,)
            ).fetchall():
                sql = "SELECT original FROM nodes WHERE prose = ? AND is_view = 0 ORDER BY length(url), url LIMIT 1"
                (original,) = db.execute(sql, (prose,)).fetchone() or (prose,)
                for node, old in views:
                    self._join_copies(node, old, original)
        self._proses.clear()

    def _join_copies(self, node: int, old: int | None, new: int | None) -> None:
        """If it leaves copies or finds some, the faults that it holds are on one page more or less."""
        db = self._db
        if old == new:
            return
        sql = "SELECT id FROM nodes WHERE original = ? LIMIT 1"
        others = db.execute(sql, (new,)).fetchall()
        db.execute("UPDATE nodes SET original = ? WHERE id = ?", (new, node))
        others += db.execute(sql, (old,)).fetchall()
        if others:
            links, places = db.execute("SELECT links, places FROM contents WHERE node = ?", (node,)).fetchone()
            self._touched.update((row[0] for row in (*others, *json.loads(links), *json.loads(places))), [node])
