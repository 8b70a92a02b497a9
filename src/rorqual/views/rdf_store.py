"""SPARQL over an embedded Oxigraph store: a view that follows the log, kept in `indexes/`.

Each triple is in its document's graph and in the default graph too, as Oxigraph's own union of graphs repeats it.
"""

import fcntl
import itertools
import json
import logging
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyoxigraph import DefaultGraph, NamedNode, Quad, QueryBoolean, QuerySolutions, QueryTriples, Store

from rorqual.model.errors import UsageError
from rorqual.model.scraping import ScrapeRule
from rorqual.model.text import plural
from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report
from rorqual.views import sparql_text
from rorqual.views.page import Source
from rorqual.views.pages import variants_at
from rorqual.views.rdf import Quads, may_hold_rdf

NAME = "rdf-2"

Answer = QuerySolutions | QueryBoolean | QueryTriples

_BATCH = 100_000
_EVALUATION_ERROR = re.compile(r"custom (?:aggregate )?function|SPARQL|is not supported")


class RdfStore:
    def __init__(self, source: Source, indexes: Path, rules: Sequence[ScrapeRule]) -> None:
        self._rules = rules
        self._source, self._folder = source, indexes / NAME
        self._state = self._folder / "cursor.json"

    @contextmanager
    def query(self, sparql: str) -> Iterator[Answer]:
        """The answer is valid inside the `with` block. Other queries on this collection wait for it to end."""
        sparql_text.check(sparql)
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._catch_up()
            # A read-only store takes no lock of its own, which an answer that is kept would hold on to.
            store = Store.read_only(str(self._folder / "store"))
            try:
                yield _answer(store, sparql)
            except RuntimeError as error:
                # Rows are computed as they are read, so this may come from the caller's block, as may its own errors.
                if type(error) is not RuntimeError or not _EVALUATION_ERROR.search(str(error)):
                    raise
                raise UsageError(f"The query cannot be answered: {error}") from None

    def _catch_up(self) -> None:
        catalog, path = self._source.catalog, self._folder / "store"
        if not self._state.exists() or json.loads(self._state.read_text())["rules"] != ascii(self._rules):
            self._state.unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
        state: dict[str, Any] = (
            json.loads(self._state.read_text()) if path.exists() else {"cursor": -1, "incomplete": [], "unread": []}
        )
        last = catalog.captures.last_id()
        if last == state["cursor"] and not state["unread"]:
            return
        store, quads, incomplete = Store(str(path)), Quads(self._source, self._rules), []
        changed = (
            each.capture.url for each in catalog.captures.after(state["cursor"], "id <= ? AND stands_for IS NULL", last)
        )

        def fresh() -> Iterator[Quad]:
            # A document whose context was missing is read again, as that may have come since.
            for url in dict.fromkeys(itertools.chain(state["incomplete"], state["unread"], changed)):
                if store.contains_named_graph(graph := terms.iri(url)):
                    _remove(store, graph)
                for page in filter(may_hold_rdf, variants_at(self._source, url)):
                    for quad in quads.of_page(page, report := Report(url)):
                        yield quad
                        yield Quad(quad.subject, quad.predicate, quad.object)
                    incomplete.extend([url] if report.missing_contexts else [])

        stream = fresh()
        while batch := list(itertools.islice(stream, _BATCH)):
            store.bulk_extend(batch)
        store.flush()
        draft = self._state.with_suffix(".new")
        state = {"cursor": last, "incomplete": incomplete, "unread": quads.unread, "rules": ascii(self._rules)}
        draft.write_text(json.dumps(state))
        draft.replace(self._state)
        if quads.unread:
            message = "The answer leaves out %s whose WARC file is missing; `rorqual verify` names the files."
            logging.getLogger("rorqual").warning(message, plural(len(quads.unread), "document"))


def _remove(store: Store, graph: NamedNode) -> None:
    """A triple leaves the default graph with the last document that states it. This is one transaction."""
    elsewhere = f"GRAPH ?other {{ ?s ?p ?o }} FILTER(?other != {graph})"
    store.update(
        f"DELETE {{ ?s ?p ?o }} WHERE {{ GRAPH {graph} {{ ?s ?p ?o }} FILTER NOT EXISTS {{ {elsewhere} }} }};"
        f"DROP GRAPH {graph}"
    )


def _answer(store: Store, sparql: str) -> Answer:
    clauses = sparql_text.merging_clauses(sparql)
    if clauses is None:
        return store.query(sparql)
    # Oxigraph would repeat what two FROM graphs share, so their merge is made first.
    (prologue, dataset), merged = clauses, Store()
    rows: Any = store.query(
        f"{prologue} SELECT ?s ?p ?o ?g {dataset} {{ {{ ?s ?p ?o }} UNION {{ GRAPH ?g {{ ?s ?p ?o }} }} }}"
    )
    merged.extend(Quad(*row) for row in rows)
    return merged.query(sparql, default_graph=DefaultGraph(), named_graphs=list(merged.named_graphs()))
