"""The index's tables."""

import enum
import hashlib
import json

NO_PATH = 1 << 40  # A depth.
PAGE = "COALESCE(original, id)"  # Of a node: what it has in common with its copies alone.

compact_json = json.JSONEncoder(separators=(",", ":")).encode


class Way(enum.IntFlag):
    """How a document refers to a URL."""

    LINK = 1
    ASSET = 2
    SITEMAP = 4
    HINT = 8  # A canonical link, which no visitor follows.
    REDIRECT = 16
    LOAD = 32  # It counts towards the page's weight.
    INSECURE = 64
    REFRESH = 128  # The page leads on to it.
    FILE = 256  # No HTML page will do in its place.
    IMPORT = 512  # As a module, unless some page has `REMAPPED` it.
    REMAPPED = 1024  # An import map puts another URL in its place.
    PASSAGE = 2048  # A link of a page that is not judged, such as a mere view. A visitor can still follow it.
    ONWARD = REDIRECT | REFRESH
    HELD = LINK | ASSET | SITEMAP | HINT | IMPORT


# A node is any URL that was tried or referred to. `horizon` is where the log ended when it was read.
# Its `start` is its depth without any links, which is 0 for a seed.
# Pages with the same `original` are copies of each other. One that `is_view` takes that of a page with its `prose`.
# A finding's `value` is what a threshold applies to, or else 0. Its `owner` is a node, or the key of some duplicates.
SCHEMA = f"""
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, depth INTEGER DEFAULT {NO_PATH}, horizon INTEGER DEFAULT 0,
    is_page INTEGER DEFAULT 0, size INTEGER DEFAULT 0, facts TEXT, original INTEGER, prose INTEGER, is_view INTEGER,
    start INTEGER DEFAULT {NO_PATH});
CREATE TABLE depths (are_stale INTEGER);
INSERT INTO depths VALUES (1);
CREATE INDEX alike_in_prose ON nodes (prose, is_view) WHERE prose IS NOT NULL;
CREATE INDEX copies ON nodes (original) WHERE original IS NOT NULL;
CREATE INDEX pages ON nodes (is_page) WHERE is_page = 1;
CREATE TABLE contents (node INTEGER PRIMARY KEY, links TEXT, places TEXT, anchors BLOB);
CREATE TABLE links (target INTEGER, source INTEGER, way INTEGER, PRIMARY KEY (target, source))
    WITHOUT ROWID;
CREATE INDEX redirects ON links (target) WHERE way & {Way.ONWARD.value};
CREATE TABLE places (
    target INTEGER, fragment TEXT, source INTEGER, PRIMARY KEY (target, fragment, source)) WITHOUT ROWID;
CREATE TABLE alike (key INTEGER, url TEXT, variant INTEGER, PRIMARY KEY (key, url)) WITHOUT ROWID;
CREATE TABLE findings (
    rule TEXT, value NUMERIC, url TEXT, fragment TEXT, owner INTEGER, detail TEXT, way INTEGER, holders INTEGER,
    copies INTEGER, PRIMARY KEY (rule, value DESC, url, fragment)) WITHOUT ROWID;
CREATE INDEX owners ON findings (owner);
CREATE TABLE counts (rule TEXT PRIMARY KEY, number INTEGER) WITHOUT ROWID;
CREATE TRIGGER found AFTER INSERT ON findings WHEN NEW.value = 0
    BEGIN INSERT INTO counts VALUES (NEW.rule, 1) ON CONFLICT (rule) DO UPDATE SET number = number + 1; END;
CREATE TRIGGER mended AFTER DELETE ON findings WHEN OLD.value = 0
    BEGIN UPDATE counts SET number = number - 1 WHERE rule = OLD.rule; END;
CREATE TABLE lapses (node INTEGER PRIMARY KEY, host TEXT, run INTEGER);
CREATE INDEX lapses_of_visit ON lapses (host, run);
CREATE TABLE answered (host TEXT, run INTEGER, welcome INTEGER, PRIMARY KEY (host, run)) WITHOUT ROWID;
CREATE TABLE changed (node INTEGER PRIMARY KEY);
CREATE TABLE unjudged (node INTEGER PRIMARY KEY);
CREATE TABLE unjudged_groups (key INTEGER PRIMARY KEY, rule TEXT, detail TEXT);
"""


def short_hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()


def key_of(text: str) -> int:
    """Negative, so that it is never a node's id."""
    return -1 - (int.from_bytes(short_hash(text)) >> 1)
