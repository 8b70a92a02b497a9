"""SPARQL over an embedded Oxigraph store: a view that follows the log, kept in `indexes/`.

Each triple is in its document's graph and in the default graph too, as Oxigraph's own union of graphs repeats it.
"""

import fcntl
import itertools
import logging
import re
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple, TypeVar

from pyoxigraph import NamedNode, Quad, Store

from rorqual.model.errors import RorqualError, TimeLimitError, UsageError
from rorqual.model.scraping import ScrapeRule
from rorqual.model.text import plural, printable
from rorqual.model.units import format_duration
from rorqual.process.channel import JSON, Disconnected
from rorqual.process.child import Child
from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report
from rorqual.store.index_folder import locked
from rorqual.views.indexes.follow.build import Build, DamagedIndex
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.follower import Follower, may_be_damage
from rorqual.views.indexes.follow.index import Index
from rorqual.views.indexes.rdf import query_text
from rorqual.views.indexes.rdf.query_process import Answer, Reply, answer
from rorqual.views.pages.quads import Quads, may_hold_rdf

_BATCH = 100_000  # Even, so that a triple reaches both of its graphs at once.
_DAMAGE = re.compile(r"(?:The query cannot be answered: )?(?:Corruption|IO error): ")
_EVALUATION_ERROR = re.compile(r"custom (?:aggregate )?function|SPARQL|is not supported")

T = TypeVar("T")


class Serialised(NamedTuple):
    media_type: str
    body: bytes


class RdfIndex(Index):
    name = "rdf-3"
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
            with self._using(lambda build: _answered(build, sparql)) as found:
                yield found
        except RuntimeError as error:
            # Rows are computed as they are read, so this may come from the caller's block, as may its own errors.
            if type(error) is not RuntimeError or not _EVALUATION_ERROR.search(str(error)):
                raise
            raise UsageError(f"The query cannot be answered: {error}") from None

    def query_apart(self, sparql: str, time_limit: float, **protocol: Sequence[str]) -> Serialised:
        """In a process of its own, for queries from strangers."""

        def run(build: Build) -> Serialised | RorqualError:
            request: dict[str, object] = {"path": _path_of(build), "sparql": sparql, **protocol}
            result = _ask_child(request, time_limit)
            if isinstance(result, RorqualError):
                _opened(build)  # The fault may be the store's.
                if _DAMAGE.match(str(result)):
                    raise DamagedIndex(str(result))
            return result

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


def _ask_child(request: dict[str, object], time_limit: float) -> Serialised | RorqualError:
    with Child[dict[str, object], Reply]("rorqual.views.indexes.rdf.query_process", JSON, quiet=True) as child:
        child.send({**request, "time_limit": time_limit})
        try:
            reply = child.receive()
            if "refusal" in reply:
                return UsageError(reply["refusal"])
            return Serialised(reply["media_type"], child.receive_bytes())
        except Disconnected:
            code = child.wait()
    if code == -signal.SIGALRM:
        return TimeLimitError(f"The query was ended at its time limit of {format_duration(time_limit)}; narrow it.")
    return UsageError("The query needs more memory, or nests deeper, than a query may; simplify it.")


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


def _answered(build: Build, sparql: str) -> Answer:
    try:
        return answer(_opened(build), sparql)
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
