"""The triple store as it follows the log.

Each triple is in its document's graph and in the default graph too, as Oxigraph's own union of graphs repeats it.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pyoxigraph import NamedNode, Quad, RdfFormat, Store, parse, serialize

from rorqual.model.scraping import ScrapeRule
from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report
from rorqual.store.catalog import Catalog
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.examining import Examiner
from rorqual.views.indexes.follow.index import Index
from rorqual.views.indexes.follow.page_reader import PageReader, Variants
from rorqual.views.pages.quads import Quads, may_hold_rdf

_BATCH = 100_000  # Even, so that a triple reaches both of its graphs at once.
# A document past either of these is read as a stream, by the process that writes the store.
_LARGEST_SENT = 2_000_000
_MOST_SENT = 2000
_DAMAGED = ""  # In place of a context's URL.

Rules = tuple[ScrapeRule, ...]


class _Stated(NamedTuple):
    quads: bytes | None  # As N-Quads, which are ten times as quick as a pickle. None if there are too many.
    reports: list[Report]


class _QuadReader(Examiner[Rules, _Stated]):
    def __init__(self, reader: PageReader) -> None:
        super().__init__(reader)
        self._quads: Quads | None = None

    def examine(self, url: str, variants: Variants, known: Rules) -> _Stated:
        if any((page.size or 0) > _LARGEST_SENT for page in variants.values()):
            return _Stated(None, [])
        self._quads = self._quads or Quads(self.reader.source, known)
        reports: list[Report] = []
        found = list(itertools.islice(_stated(self._quads, url, variants, reports), _MOST_SENT + 1))
        return _Stated(serialize(found, format=RdfFormat.N_QUADS) if len(found) <= _MOST_SENT else None, reports)


class RdfIndex(Index):
    name = "rdf-5"
    # A document that awaits a JSON-LD context is read again when the `answer` at that context's URL is another.
    schema = """
    CREATE TABLE partial (url TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE awaiting (url TEXT, context TEXT, answer TEXT, PRIMARY KEY (url, context)) WITHOUT ROWID;
    CREATE INDEX awaited ON awaiting (context, answer);
    """
    entries_per_commit = 20_000

    def __init__(self, rules: Sequence[ScrapeRule]) -> None:
        self._rules = tuple(rules)
        self._store: Store | None = None
        self._read: set[str] = set()  # In this catching up.

    def inputs(self) -> object:
        return self._rules

    def reset(self, build: Build) -> None:
        Store(path_of(build)).flush()

    def apply(self, build: Build, entries: Entries) -> None:
        awaiting = []
        if self._store is None:
            Store.read_only(path_of(build))  # This raises where a writer would make an empty store.
            self._store = Store(path_of(build))
            awaiting = _no_longer_awaiting(build, entries.reader.source.catalog)
        named = entries.urls(
            each for each in entries.logged if not each.capture.stands_for and each.capture.url not in self._read
        )
        urls = sorted({*awaiting, *named})
        self._read.update(urls)
        for graph in map(terms.iri, urls):
            if self._store.contains_named_graph(graph):
                _remove(self._store, graph)
        stream = _in_both_graphs(self._quads(build, entries, urls))
        while batch := list(itertools.islice(stream, _BATCH)):
            self._store.bulk_extend(batch)
        self._store.flush()

    def release(self) -> None:
        self._store = None
        self._read.clear()

    def _quads(self, build: Build, entries: Entries, urls: list[str]) -> Iterator[Quad]:
        catalog = entries.reader.source.catalog
        large = []
        for url, stated in entries.examined(_QuadReader, dict.fromkeys(urls, self._rules)):
            if stated is None:
                _note(build, catalog, url, [Report(url, first_error="its reader failed", truncated=True)])
            elif stated.quads is None:
                large.append(url)
            else:
                yield from parse(stated.quads, RdfFormat.N_QUADS, lenient=True) if stated.quads else ()
                _note(build, catalog, url, stated.reports)
        quads = Quads(entries.reader.source, self._rules)
        for url, variants in entries.reader.pages(large):
            reports: list[Report] = []
            with entries.reading(url):
                yield from _stated(quads, url, variants, reports)
            _note(build, catalog, url, reports)


def path_of(build: Build) -> str:
    return str(build.folder / "store")


def _stated(quads: Quads, url: str, variants: Variants, reports: list[Report]) -> Iterator[Quad]:
    for page in filter(may_hold_rdf, variants.values()):
        reports.append(Report(url))
        yield from quads.of_page(page, reports[-1])


def _in_both_graphs(quads: Iterable[Quad]) -> Iterator[Quad]:
    for quad in quads:
        yield quad
        yield Quad(quad.subject, quad.predicate, quad.object)


def _note(build: Build, catalog: Catalog, url: str, reports: list[Report]) -> None:
    db = build.db
    is_damaged = build.is_damaged(url)
    db.execute("DELETE FROM partial WHERE url = ?", (url,))
    db.execute("DELETE FROM awaiting WHERE url = ?", (url,))
    if cut := next((report for report in reports if report.truncated), None):
        reason = cut.first_error or "it was cut short"
        if is_damaged:
            reason = "its WARC file is missing or damaged (see `rorqual verify`)"
        db.execute("INSERT INTO partial VALUES (?, ?)", (url, _valid(reason)))
    contexts = {_valid(context) for report in reports for context in report.missing_contexts}
    rows = [(url, context, _answer_at(catalog, context)) for context in contexts]
    if is_damaged:  # The damage may be a context's, which a later crawl can fetch again.
        rows.append((url, _DAMAGED, ""))
    db.executemany("INSERT OR IGNORE INTO awaiting VALUES (?, ?, ?)", rows)


def _no_longer_awaiting(build: Build, catalog: Catalog) -> list[str]:
    urls = []
    for context, answer in build.db.execute("SELECT DISTINCT context, answer FROM awaiting").fetchall():
        if context == _DAMAGED or answer != _answer_at(catalog, context):
            rows = build.db.execute("SELECT url FROM awaiting WHERE context = ? AND answer = ?", (context, answer))
            urls += [url for (url,) in rows]
    return urls


def _answer_at(catalog: Catalog, context: str) -> str:
    capture = catalog.answer_at(context)
    return f"{capture.warc} {capture.start}" if capture else ""


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def _remove(store: Store, graph: NamedNode) -> None:
    """A triple leaves the default graph with the last document that states it. This is one transaction."""
    elsewhere = f"GRAPH ?other {{ ?s ?p ?o }} FILTER(?other != {graph})"
    store.update(
        f"DELETE {{ ?s ?p ?o }} WHERE {{ GRAPH {graph} {{ ?s ?p ?o }} FILTER NOT EXISTS {{ {elsewhere} }} }};"
        f"DROP GRAPH {graph}"
    )
