"""The documents and links that the index is made from, and the keys at which it is out of date."""

import json
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from rorqual.views.indexes.follow.build import writing
from rorqual.views.indexes.search.canonicals import is_copy
from rorqual.views.indexes.search.documents import SearchDocument, UrlState, key_of

TABLES = """
PRAGMA page_size = 16384;
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE documents (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, key INTEGER NOT NULL, version INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL, pictures INTEGER NOT NULL, canonical INTEGER NOT NULL, kin INTEGER,
    prior INTEGER NOT NULL DEFAULT 0, is_shared INTEGER NOT NULL DEFAULT 0, indexed_as BLOB
);
CREATE INDEX documents_by_key ON documents (key);
CREATE INDEX documents_by_canonical ON documents (canonical, key <> canonical, fingerprint);
CREATE INDEX documents_by_kin ON documents (kin, is_shared);
CREATE TABLE contents (id INTEGER PRIMARY KEY, targets BLOB NOT NULL, summary BLOB NOT NULL);
CREATE TABLE links (target INTEGER, source INTEGER, texts TEXT NOT NULL, PRIMARY KEY (target, source)) WITHOUT ROWID;
CREATE TABLE redirects (key INTEGER PRIMARY KEY, target INTEGER NOT NULL);
CREATE INDEX redirects_by_target ON redirects (target);
CREATE TABLE stale (key INTEGER PRIMARY KEY);
CREATE TABLE stale_canonicals (key INTEGER PRIMARY KEY);
"""
# `kin` names a group of duplicates by a fingerprint. Of the pages with one canonical URL, the head is the page at that
# URL, or else the first of them. Those that are copies of the head take its fingerprint.
_SETTLE = (
    """WITH RECURSIVE ends (key) AS (
        SELECT target FROM redirects WHERE key IN stale UNION SELECT target FROM redirects JOIN ends USING (key)
    ) INSERT OR IGNORE INTO stale SELECT key FROM ends""",
    "CREATE TEMP TABLE IF NOT EXISTS kins (id INTEGER PRIMARY KEY, kin INTEGER)",
    "DELETE FROM temp.kins",
    """INSERT INTO temp.kins SELECT page.id, CASE
        WHEN page.fingerprint = head.fingerprint OR page.pictures NOT IN (0, head.pictures) THEN page.fingerprint
        WHEN is_copy(
            (SELECT summary FROM contents WHERE id = page.id), (SELECT summary FROM contents WHERE id = head.id)
        ) THEN head.fingerprint ELSE page.fingerprint
    END FROM stale_canonicals each CROSS JOIN documents head ON head.id = COALESCE(
        (SELECT id FROM documents WHERE key = each.key),
        (SELECT id FROM documents WHERE canonical = each.key ORDER BY key <> canonical, fingerprint LIMIT 1)
    ) CROSS JOIN documents page ON page.canonical = each.key""",
    """INSERT OR IGNORE INTO stale SELECT key FROM kins CROSS JOIN documents USING (id)
    WHERE documents.kin IS NOT kins.kin""",
    "UPDATE documents SET kin = (SELECT kin FROM kins WHERE kins.id = documents.id) WHERE id IN (SELECT id FROM kins)",
    "DELETE FROM kins WHERE NOT EXISTS (SELECT 1 FROM documents WHERE kin = kins.kin LIMIT 1 OFFSET 1)",
    "INSERT OR IGNORE INTO stale SELECT key FROM documents WHERE kin IN (SELECT kin FROM kins) AND is_shared = 0",
    "UPDATE documents SET is_shared = 1 WHERE kin IN (SELECT kin FROM kins) AND is_shared = 0",
    "DELETE FROM stale_canonicals",
)
_ANCHORS = """
WITH RECURSIVE names (key) AS (
    SELECT ?1 UNION SELECT redirects.key FROM names CROSS JOIN redirects ON target = names.key
) SELECT texts, COUNT(*) FROM names CROSS JOIN links ON target = key WHERE source <> ?2 GROUP BY texts
"""
_MOST_ANCHORS = 200
_MOST_REPEATS = 4


class DocumentRow(NamedTuple):
    id: int
    version: int
    is_canonical: bool
    kin: int  # Duplicates have the same.
    is_shared: bool  # Whether it has, or had, a duplicate.
    prior: int
    indexed_as: bytes | None


class SearchTables:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def transaction(self) -> AbstractContextManager[None]:
        return writing(self._db)

    def note(self, name: str, default: Any = None) -> Any:
        value = self._one("SELECT value FROM notes WHERE name = ?", name)
        return default if value is None else json.loads(value)

    def set_note(self, name: str, value: object) -> None:
        self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def version_of(self, url: str) -> int | None:
        version: int | None = self._one("SELECT version FROM documents WHERE url = ?", url)
        return version

    def has_stale(self) -> bool:
        return bool(self._one("SELECT 1 FROM stale LIMIT 1"))

    def count(self, table: str) -> int:
        return int(self._one(f"SELECT COUNT(*) FROM {table}"))

    def record(self, state: UrlState) -> int:
        """Returns 1 if that changes the graph of links, and else 0."""
        url = state.url
        db = self._db
        if state.is_unchanged:
            return 0
        key = key_of(url)
        self._redirect(key, state.redirect)
        old = db.execute("SELECT id, canonical FROM documents WHERE url = ?", (url,)).fetchone()
        if old is None and state.document is None:
            return 0
        self._mark("stale", [key])
        self._mark("stale_canonicals", {key, *(old or ())[1:], state.document.canonical if state.document else key})
        if state.document:
            return self._put(url, key, state.document, is_new=old is None)
        self._relink(old[0], {}, is_new=False)
        db.execute("DELETE FROM documents WHERE id = ?", old[:1])
        db.execute("DELETE FROM contents WHERE id = ?", old[:1])
        return 1

    def settle(self) -> None:
        """Work out what the recorded pages mean for others: those they redirect to, and their duplicates."""
        self._db.create_function("is_copy", 2, is_copy)
        for statement in _SETTLE:
            self._db.execute(statement)

    def stale_keys(self) -> Iterator[int]:
        """In order. No statement stays open between them, so the caller may commit."""
        sql = "SELECT key FROM stale WHERE key > ? ORDER BY key LIMIT 1000"
        last = -1
        while keys := [key for (key,) in self._db.execute(sql, (last,))]:
            yield from keys
            last = keys[-1]

    def rows_at(self, key: int) -> list[DocumentRow]:
        sql = "SELECT id, version, key = canonical, kin, is_shared, prior, indexed_as FROM documents WHERE key = ?"
        return list(map(DocumentRow._make, self._db.execute(sql, (key,))))

    def packed_fields(self, number: int) -> bytes:
        return bytes(self._one("SELECT summary FROM contents WHERE id = ?", number))

    def anchors(self, key: int, number: int) -> list[str]:
        """A text counts by the logarithm of its number, so that a menu on every page changes little, and seldom."""
        counts: Counter[str] = Counter()
        for texts, count in self._db.execute(_ANCHORS, (key, number)):
            for text in texts.split("\n"):
                counts[text] += count
        repeats = sorted((-min(count.bit_length(), _MOST_REPEATS), text) for text, count in counts.items())
        return [text for times, text in repeats[:_MOST_ANCHORS] for _ in range(-times)]

    def mark_indexed(self, up_to_key: int, states: Iterable[tuple[bytes, int]]) -> None:
        self._db.executemany("UPDATE documents SET indexed_as = ? WHERE id = ?", states)
        self._db.execute("DELETE FROM stale WHERE key <= ?", (up_to_key,))

    def packed_size(self) -> int:
        return int(self._one("SELECT TOTAL(length(summary)) FROM contents"))

    def mark_all_unindexed(self) -> None:
        self._db.execute("UPDATE documents SET indexed_as = NULL")
        self._db.execute("INSERT OR IGNORE INTO stale SELECT key FROM documents")

    def priors(self) -> Iterator[tuple[int, int, int]]:
        """Each document's id, key and prior."""
        return self._db.execute("SELECT id, key, prior FROM documents ORDER BY id")

    def targets(self) -> Iterator[Sequence[int]]:
        """The keys that each document links to, in the order of `priors`."""
        return (array("q", packed) for (packed,) in self._db.execute("SELECT targets FROM contents ORDER BY id"))

    def redirects(self) -> dict[int, int]:
        return dict(self._db.execute("SELECT key, target FROM redirects"))

    def set_priors(self, changed: Sequence[tuple[int, int, int]]) -> None:
        self._db.executemany("UPDATE documents SET prior = ? WHERE id = ?", ((p, number) for number, _, p in changed))
        self._mark("stale", (key for _, key, _ in changed))

    def _put(self, url: str, key: int, document: SearchDocument, *, is_new: bool) -> int:
        number = self._one(
            "INSERT INTO documents (url, key, version, fingerprint, pictures, canonical) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (url) DO UPDATE "
            "SET version = ?3, fingerprint = ?4, pictures = ?5, canonical = ?6 RETURNING id",
            *(url, key, document.version, document.fingerprint, document.pictures, document.canonical),
        )
        has_other_targets = self._relink(number, document.links, is_new=is_new)
        targets = array("q", document.links).tobytes()
        self._db.execute("INSERT OR REPLACE INTO contents VALUES (?, ?, ?)", (number, targets, document.packed_fields))
        return int(is_new or has_other_targets)

    def _relink(self, source: int, links: dict[int, str], *, is_new: bool) -> bool:
        targets = () if is_new else array("q", self._one("SELECT targets FROM contents WHERE id = ?", source))
        sql = "SELECT texts FROM links WHERE target = ? AND source = ?"
        old = {target: self._one(sql, target, source) for target in targets}
        # A link without text matters only to PageRank, which reads `contents`.
        gone = [target for target, texts in old.items() if texts and not links.get(target)]
        new = [(target, source, texts) for target, texts in links.items() if texts and old.get(target) != texts]
        self._db.executemany("DELETE FROM links WHERE target = ? AND source = ?", [(each, source) for each in gone])
        self._db.executemany("INSERT OR REPLACE INTO links VALUES (?, ?, ?)", new)
        self._mark("stale", [*gone, *(row[0] for row in new)])
        return old.keys() != links.keys()

    def _redirect(self, key: int, target: int | None) -> None:
        old = self._one("SELECT target FROM redirects WHERE key = ?", key)
        if old != target:
            self._db.execute("DELETE FROM redirects WHERE key = ?", (key,))
            self._db.execute("INSERT INTO redirects SELECT ?1, ?2 WHERE ?2 IS NOT NULL", (key, target))
            self._mark("stale", [each for each in (old, target) if each is not None])

    def _mark(self, table: str, keys: Iterable[int]) -> None:
        self._db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?)", zip(keys, strict=True))

    def _one(self, sql: str, *parameters: object) -> Any:
        rows = self._db.execute(sql, parameters).fetchall()
        return rows[0][0] if rows else None
