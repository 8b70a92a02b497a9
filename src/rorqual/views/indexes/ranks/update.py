"""One new link may change every rank, so the tables are written whole, and the last ones serve until then."""

import dataclasses
import json
from dataclasses import dataclass

from rorqual.store.catalog import Catalog
from rorqual.views.indexes.follow.build import Build, writing
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.index import Index, OnProgress
from rorqual.views.indexes.ranks.measures import MeasuredGraph


@dataclass(frozen=True)
class GraphCounts:
    """`nodes`, `edges` and `pages` are those of `rorqual graph`."""

    nodes: int
    edges: int
    pages: int
    orphans: int


class RanksIndex(Index):
    name = "ranks-3"
    schema = """
    CREATE TABLE settled (entry INTEGER, last_seed INTEGER, seeds INTEGER, counts TEXT);
    CREATE TABLE nodes (
        id INTEGER PRIMARY KEY, url TEXT UNIQUE, title TEXT, pagerank REAL, in_degree INTEGER, out_degree INTEGER,
        linked_from INTEGER, clicks INTEGER, previous INTEGER, is_page INTEGER, is_redirect INTEGER, is_orphan INTEGER
    );
    CREATE INDEX by_links ON nodes (linked_from DESC, pagerank DESC) WHERE is_page;
    CREATE INDEX by_rank ON nodes (pagerank DESC) WHERE is_page;
    CREATE INDEX orphans ON nodes (url) WHERE is_orphan;
    CREATE TABLE groups (name TEXT PRIMARY KEY, links_in INTEGER, links_out INTEGER) WITHOUT ROWID;
    """
    cache_mb = 32
    entries_per_commit = 20_000

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def apply(self, build: Build, entries: Entries) -> None:
        """The position moves on, and that is what unsettles it."""

    def is_settled(self, build: Build) -> bool:
        return build.db.execute("SELECT entry, last_seed, seeds FROM settled").fetchall() == [self._state(build)]

    def settle(self, build: Build, report: OnProgress) -> None:
        state = self._state(build)
        graph = MeasuredGraph(self._catalog)
        ways = graph.ways()
        rows = []
        for node, (url, rank) in enumerate(zip(graph.urls, graph.pageranks(), strict=True)):
            is_page = node in graph.titles
            linked_from = graph.linked_from(node) if is_page else None
            clicks, previous = ways.get(node, (None, None))
            degrees = len(graph.sources[node]), len(graph.targets[node])
            kinds = is_page, node in graph.redirects, linked_from == 0 and clicks != 0
            rows.append((node, url, graph.titles.get(node), rank, *degrees, linked_from, clicks, previous, *kinds))
        counts = GraphCounts(len(rows), sum(map(len, graph.targets)), graph.pages, sum(row[-1] for row in rows))
        db = build.db
        with writing(db):
            for table in ("settled", "nodes", "groups"):
                db.execute(f"DELETE FROM {table}")
            db.executemany("INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            db.executemany("INSERT INTO groups VALUES (?, ?, ?)", graph.group_links())
            db.execute("INSERT INTO settled VALUES (?, ?, ?, ?)", (*state, json.dumps(dataclasses.asdict(counts))))

    def _state(self, build: Build) -> tuple[int, int, int]:
        """A known page that becomes a seed, or ceases to be one, leaves no trace in the log."""
        return build.position().entry, self._catalog.seeds.version(), self._catalog.seeds.count()
