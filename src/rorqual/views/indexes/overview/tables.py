"""The overview's tables."""

# `sizes` and `edges` hold differences, so that the graph at a stop is the sum of the rows up to it.
# `settled` is the position at which depths were last read anew.
SCHEMA = """
CREATE TABLE settled (entry INTEGER NOT NULL);
INSERT INTO settled VALUES (0);
CREATE TABLE urls (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, seen INTEGER, folder TEXT, versions TEXT,
    capture INTEGER, site TEXT, role TEXT, bytes INTEGER,
    result TEXT, is_result_counted INTEGER,
    kind TEXT, type TEXT, depth TEXT, size TEXT, language TEXT, speed TEXT,
    distance INTEGER, content_type TEXT, length INTEGER, elapsed REAL, time REAL, words TEXT
);
CREATE INDEX urls_by_folder ON urls (folder) WHERE folder IS NOT NULL;
CREATE INDEX urls_by_result ON urls (result, url);
CREATE INDEX urls_by_distance ON urls (distance, url);
CREATE INDEX urls_by_type ON urls (content_type);
CREATE INDEX urls_by_length ON urls (length);
CREATE INDEX urls_by_elapsed ON urls (elapsed);
CREATE INDEX urls_by_time ON urls (time);
CREATE TABLE visits (
    id INTEGER, run INTEGER, change TEXT, captures INTEGER, PRIMARY KEY (id, run)
) WITHOUT ROWID;
CREATE TABLE counts (facet TEXT, value TEXT, count INTEGER, PRIMARY KEY (facet, value)) WITHOUT ROWID;
CREATE TABLE anchors (run INTEGER PRIMARY KEY, time REAL);
CREATE TABLE stops (stop INTEGER PRIMARY KEY, time REAL, run INTEGER);
CREATE TABLE groups (parent TEXT, name TEXT, count INTEGER, PRIMARY KEY (parent, name)) WITHOUT ROWID;
CREATE TABLE sizes (name TEXT, kind TEXT, stop INTEGER, count INTEGER, PRIMARY KEY (name, kind, stop)) WITHOUT ROWID;
CREATE TABLE edges (
    source TEXT, target TEXT, stop INTEGER, count INTEGER, PRIMARY KEY (source, target, stop)
) WITHOUT ROWID;
"""
