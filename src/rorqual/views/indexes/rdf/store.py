"""SPARQL over an embedded Oxigraph store: a view that follows the log, kept in `indexes/`.

Each triple is in its document's graph and in the default graph too, as Oxigraph's own union of graphs repeats it.
"""

import fcntl
import itertools
import logging
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from pyoxigraph import NamedNode, Quad, Store, Triple

from rorqual.model.errors import RorqualError, TimeLimitError, UsageError
from rorqual.model.scraping import ScrapeRule
from rorqual.model.text import plural, printable
from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report
from rorqual.store.index_folder import locked
from rorqual.views.indexes.follow.build import Build, DamagedIndex
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.follower import Follower, may_be_damage
from rorqual.views.indexes.follow.index import Index
from rorqual.views.indexes.rdf import about, other_scheme, query_text
from rorqual.views.indexes.rdf.apart import AnswerBody, answer_apart
from rorqual.views.indexes.rdf.query_process import Answer, answer
from rorqual.views.indexes.rdf.result_table import SomeTriples, Table, parsed, table_of
from rorqual.views.pages.quads import Quads, may_hold_rdf

_BATCH = 100_000  # Even, so that a triple reaches both of its graphs at once.
_DAMAGE = re.compile(r"(?:The query cannot be answered: )?(?:Corruption|IO error): ")
_EVALUATION_ERROR = re.compile(r"custom (?:aggregate )?function|SPARQL|is not supported")

T = TypeVar("T")


class Serialised(NamedTuple):
    media_type: str
    body: bytes


class RdfIndex(Index):
    name = "rdf-4"
    # A document that awaits a JSON-LD context is read again with each catching up, as that may have come.
    schema = """
    CREATE TABLE partial (url TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE awaiting (url TEXT PRIMARY KEY, read_at INTEGER NOT NULL) WITHOUT ROWID;
    """
    entries_per_commit = 20_000

    def __init__(self, rules: Sequence[ScrapeRule]) -> None:
        self._rules = rules
        self._store: Store | None = None
        self._read: set[str] = set()  # In this catching up.

    def inputs(self) -> object:
        return self._rules

    def reset(self, build: Build) -> None:
        Store(_path_of(build)).flush()

    def apply(self, build: Build, entries: Entries) -> None:
        if self._store is None:
            Store.read_only(_path_of(build))  # This raises where a writer would make an empty store.
            self._store = Store(_path_of(build))
        awaiting = [url for (url,) in build.db.execute("SELECT url FROM awaiting WHERE read_at < ?", (entries.end,))]
        named = entries.urls(
            each for each in entries.logged if not each.capture.stands_for and each.capture.url not in self._read
        )
        urls = sorted({*awaiting, *named})
        self._read.update(urls)
        for graph in map(terms.iri, urls):
            if self._store.contains_named_graph(graph):
                _remove(self._store, graph)
        stream = self._quads(build, entries, urls)
        while batch := list(itertools.islice(stream, _BATCH)):
            self._store.bulk_extend(batch)
        self._store.flush()

    def release(self) -> None:
        self._store = None
        self._read.clear()

    def _quads(self, build: Build, entries: Entries, urls: list[str]) -> Iterator[Quad]:
        quads = Quads(entries.reader.source, self._rules)
        for url, variants in entries.reader.pages(urls):
            reports = []
            with entries.reading(url) as damaged:
                for page in filter(may_hold_rdf, variants.values()):
                    reports.append(Report(url))
                    for quad in quads.of_page(page, reports[-1]):
                        yield quad
                        yield Quad(quad.subject, quad.predicate, quad.object)
            build.db.execute("DELETE FROM partial WHERE url = ?", (url,))
            build.db.execute("DELETE FROM awaiting WHERE url = ?", (url,))
            if cut := next((report for report in reports if report.truncated), None):
                reason = (
                    "its WARC file is missing or damaged (see `rorqual verify`)"
                    if damaged
                    else cut.first_error or "it was cut short"
                )
                build.db.execute("INSERT INTO partial VALUES (?, ?)", (url, reason.encode(errors="replace").decode()))
            if damaged or any(report.missing_contexts for report in reports):  # The damage may be a context's.
                build.db.execute("INSERT INTO awaiting VALUES (?, ?)", (url, entries.end))


class RdfStore:
    def __init__(self, follower: Follower, rules: Sequence[ScrapeRule]) -> None:
        self._follower = follower
        self._index = RdfIndex(rules)

    def partial(self) -> dict[str, str]:
        sql = "SELECT url, reason FROM partial ORDER BY url"
        return self._follower.ask(self._index, lambda build: dict(build.db.execute(sql)))

    @contextmanager
    def query(self, sparql: str) -> Iterator[Answer]:
        """The answer is valid inside the `with` block. Until that ends, the view takes in nothing new."""
        query_text.check(sparql)
        try:
            with self._using(lambda build: _asked(build, lambda store: answer(store, sparql))) as found:
                yield found
        except RuntimeError as error:
            # Rows are computed as they are read, so this may come from the caller's block, as may its own errors.
            if type(error) is not RuntimeError or not _EVALUATION_ERROR.search(str(error)):
                raise
            raise UsageError(f"The query cannot be answered: {error}") from None

    def query_apart(self, sparql: str, time_limit: float, **protocol: Sequence[str]) -> Serialised:
        """In a process of its own, for queries from strangers."""
        return self._read_apart(lambda body: Serialised(body.media_type, body.read()), sparql, time_limit, **protocol)

    def table(self, sparql: str, time_limit: float) -> Table:
        def first_rows(query: str) -> Table:
            return self._read_apart(lambda body: table_of(parsed(body.media_type, body), query), query, time_limit)

        table = first_rows(sparql)
        if table.is_empty():
            mended, is_needed = self._ask(lambda store: other_scheme.mend(store, sparql))
            with suppress(UsageError, TimeLimitError):
                if mended and (is_needed or not first_rows(mended.query).is_empty()):
                    return replace(table, mended=mended)
        return table

    @contextmanager
    def download(self, sparql: str, time_limit: float) -> Iterator[Any]:
        """The whole answer, `parsed` as it comes. It is never tried again, as a part of it may have been used."""
        with self._using(_path_of) as path, answer_apart(path, sparql, time_limit, is_download=True) as body:
            yield parsed(body.media_type, body)

    def some_triples_about(self, term: str, offset: int, limit: int) -> SomeTriples:
        node = about.node_named(term)
        return self._ask(lambda store: about.some(store, node, offset, limit))

    def triples_about(self, term: str) -> Iterator[Triple]:
        node = about.node_named(term)
        with self._using(_opened) as store:
            yield from about.every(store, node)

    def _ask(self, question: Callable[[Store], T]) -> T:
        with self._using(lambda build: _asked(build, question)) as found:
            return found

    def _read_apart(self, read: Callable[[AnswerBody], T], sparql: str, time_limit: float, **protocol: Any) -> T:
        def run(build: Build) -> T | RorqualError:
            try:
                with answer_apart(_path_of(build), sparql, time_limit, **protocol) as body:
                    return read(body)
            except RorqualError as error:
                # Oxigraph's objects must be dropped on the thread that made them.
                traceback.clear_frames(error.__traceback__)
                _opened(build)  # The fault may be the store's.
                if _DAMAGE.match(str(error)):
                    raise DamagedIndex(str(error)) from None
                return error

        with self._using(run) as result:
            if isinstance(result, RorqualError):
                raise result
            return result

    @contextmanager
    def _using(self, job: Callable[[Build], T]) -> Iterator[T]:
        """Writers are kept out until the block ends, since Oxigraph lets nobody read beside one."""

        def attempt(builds: list[Build]) -> tuple[Build, ExitStack, T]:
            builds += self._follower.open(self._index)
            with closing(builds[0]) as build, ExitStack() as stack:
                stack.enter_context(locked(build.folder, fcntl.LOCK_SH))
                result = job(build)
                _warn_if_partial(build)
                return build, stack.pop_all(), result

        build, lock, result = self._follower.with_retries(attempt)
        with lock:
            try:
                yield result
            except (RuntimeError, OSError) as error:
                if not _DAMAGE.match(str(error)):
                    raise
                raise build.discarded(error) from error


def _path_of(build: Build) -> str:
    return str(build.folder / "store")


def _opened(build: Build) -> Store:
    """A read-only store takes no lock of its own, which an answer that is kept would hold on to."""
    try:
        return Store.read_only(_path_of(build))
    except Exception as error:
        if may_be_damage(error):
            raise DamagedIndex(error) from error
        raise


def _asked(build: Build, question: Callable[[Store], T]) -> T:
    try:
        return question(_opened(build))
    except (RuntimeError, OSError) as error:
        if _DAMAGE.match(str(error)):
            raise DamagedIndex(error) from error
        raise


def _warn_if_partial(build: Build) -> None:
    count, url, reason = build.db.execute("SELECT COUNT(*), MIN(url), reason FROM partial").fetchone()
    if count:
        message = "The answer may be partial, as %s could not be read whole, such as %s: %s."
        logging.getLogger("rorqual").warning(message, plural(count, "document"), printable(url), printable(reason))


def _remove(store: Store, graph: NamedNode) -> None:
    """A triple leaves the default graph with the last document that states it. This is one transaction."""
    elsewhere = f"GRAPH ?other {{ ?s ?p ?o }} FILTER(?other != {graph})"
    store.update(
        f"DELETE {{ ?s ?p ?o }} WHERE {{ GRAPH {graph} {{ ?s ?p ?o }} FILTER NOT EXISTS {{ {elsewhere} }} }};"
        f"DROP GRAPH {graph}"
    )
