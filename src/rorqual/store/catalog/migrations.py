"""The catalog's format. Its version is the number of migrations applied; a released one is never edited."""

_VERSION_1 = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE runs (id INTEGER PRIMARY KEY, started REAL NOT NULL, finished REAL, stop_reason TEXT);
CREATE TABLE seeds (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, host TEXT NOT NULL, via TEXT);
CREATE INDEX seeds_by_host ON seeds (host);
CREATE TABLE forgotten (name TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;

CREATE TABLE workers (
    id INTEGER PRIMARY KEY, alive INTEGER NOT NULL DEFAULT 1,
    spent INTEGER NOT NULL DEFAULT 0, pages INTEGER NOT NULL DEFAULT 0, assets INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0, errors INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE reservations (
    allowance TEXT, worker INTEGER, pages INTEGER NOT NULL, PRIMARY KEY (allowance, worker)
) WITHOUT ROWID;
CREATE TABLE strikes (url TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE hosts (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, site TEXT NOT NULL, worker INTEGER,
    network TEXT, address TEXT, not_before REAL NOT NULL DEFAULT 0, delay REAL NOT NULL DEFAULT 1,
    due REAL, waiting TEXT, queued INTEGER NOT NULL DEFAULT 0, urgent INTEGER NOT NULL DEFAULT 0,
    pages INTEGER NOT NULL DEFAULT 0, bytes INTEGER NOT NULL DEFAULT 0, sequence INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX hosts_by_site ON hosts (site);
CREATE INDEX hosts_due ON hosts (due) WHERE due IS NOT NULL;
CREATE INDEX hosts_leased ON hosts (worker) WHERE worker IS NOT NULL;
CREATE INDEX hosts_leased_by_address ON hosts (address, worker) WHERE worker IS NOT NULL;
CREATE TABLE host_notes (host INTEGER PRIMARY KEY, notes TEXT NOT NULL);
CREATE TABLE page_hosts (host INTEGER PRIMARY KEY, site TEXT NOT NULL);
CREATE INDEX page_hosts_by_site ON page_hosts (site);
CREATE TABLE inbox (id INTEGER PRIMARY KEY, host INTEGER NOT NULL, offers TEXT NOT NULL);
CREATE INDEX inbox_by_host ON inbox (host);

CREATE TABLE urls (
    host INTEGER, path TEXT, scheme TEXT,
    role TEXT NOT NULL, reason TEXT NOT NULL, depth INTEGER NOT NULL, hops INTEGER NOT NULL, via TEXT,
    outcome TEXT NOT NULL, detail TEXT, rank REAL NOT NULL, sequence INTEGER NOT NULL,
    attempts INTEGER NOT NULL, due REAL NOT NULL, status INTEGER, capture INTEGER,
    PRIMARY KEY (host, path, scheme)
) WITHOUT ROWID;
CREATE INDEX urls_queued ON urls (host, rank, sequence) WHERE outcome = 'queued';
CREATE INDEX urls_postponed ON urls (role) WHERE outcome IN ('robots-unavailable', 'host-unreachable');

CREATE TABLE captures (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL,
    url TEXT NOT NULL, role TEXT NOT NULL, time REAL NOT NULL, outcome TEXT NOT NULL, detail TEXT,
    status INTEGER, location TEXT, content_type TEXT, elapsed REAL, size INTEGER,
    digest BLOB, payload_digest BLOB, record_id TEXT, warc TEXT, start INTEGER, length INTEGER,
    body_warc TEXT, body_start INTEGER,
    encoding TEXT, title TEXT, description TEXT, keywords TEXT, language TEXT, canonical TEXT, robots TEXT,
    link_set BLOB, stale INTEGER NOT NULL, varies INTEGER NOT NULL, awaits INTEGER NOT NULL
);
CREATE INDEX captures_originals ON captures (payload_digest) WHERE payload_digest IS NOT NULL AND body_warc IS NULL;
CREATE INDEX captures_awaiting ON captures (id) WHERE awaits = 1;
CREATE TABLE link_sets (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, links BLOB NOT NULL);
CREATE TABLE warcs (
    name TEXT PRIMARY KEY, length INTEGER NOT NULL DEFAULT 0, state TEXT NOT NULL DEFAULT 'open', worker INTEGER
) WITHOUT ROWID;

CREATE TABLE robots (
    url TEXT PRIMARY KEY, time REAL NOT NULL, body BLOB, location TEXT, outcome TEXT, detail TEXT,
    attempts INTEGER NOT NULL, capture INTEGER
);
CREATE TABLE cookies (site TEXT, name TEXT, line TEXT NOT NULL, PRIMARY KEY (site, name)) WITHOUT ROWID;
CREATE TABLE items (id INTEGER PRIMARY KEY, url TEXT NOT NULL, item TEXT NOT NULL);
CREATE INDEX items_by_url ON items (url)
"""

MIGRATIONS = (_VERSION_1,)
