"""SPARQL over an embedded Oxigraph store: a view that follows the log, kept in `indexes/`."""

import fcntl
import itertools
import json
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyoxigraph import QueryBoolean, QuerySolutions, QueryTriples, Store

from rorqual.model.errors import UsageError
from rorqual.model.scraping import ScrapeRule
from rorqual.read.rdf import terms
from rorqual.read.rdf.report import Report
from rorqual.views.page import Source
from rorqual.views.pages import variants_at
from rorqual.views.rdf import Quads, may_hold_rdf

NAME = "rdf-1"

Answer = QuerySolutions | QueryBoolean | QueryTriples

_BATCH = 100_000


class RdfStore:
    def __init__(self, source: Source, indexes: Path, rules: Sequence[ScrapeRule]) -> None:
        self._rules = rules
        self._source, self._folder = source, indexes / NAME
        self._state = self._folder / "cursor.json"

    @contextmanager
    def query(self, sparql: str) -> Iterator[Answer]:
        """The answer is valid inside the `with` block. Other queries on this collection wait for it to end."""
        problem = _syntax_error(_without("service", sparql))
        if problem and re.search("service", sparql, re.IGNORECASE):
            # Oxigraph would send such a request itself, past robots.txt and the guard on addresses.
            raise UsageError(f"A query cannot use SERVICE, as it reads the collection only. If it has none: {problem}")
        if problem:
            raise UsageError(f"That is not a SPARQL query: {problem}")
        names_its_graphs = _syntax_error(_without("from", sparql)) is not None
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._catch_up()
            # A read-only store takes no lock of its own, which an answer that is kept would hold on to.
            store = Store.read_only(str(self._folder / "store"))
            yield store.query(sparql, use_default_graph_as_union=not names_its_graphs)

    def _catch_up(self) -> None:
        catalog, path = self._source.catalog, self._folder / "store"
        if not self._state.exists() or json.loads(self._state.read_text())["rules"] != ascii(self._rules):
            self._state.unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
        state: dict[str, Any] = (
            json.loads(self._state.read_text()) if path.exists() else {"cursor": -1, "incomplete": []}
        )
        last = catalog.captures.last_id()
        if last == state["cursor"]:
            return
        store, quads, incomplete = Store(str(path)), Quads(self._source, self._rules), []
        changed = (each.capture.url for each in catalog.captures.after(state["cursor"], "id <= ?", last))

        def fresh() -> Iterator[object]:
            # A document whose context was missing is read again, as that may have come since.
            for url in dict.fromkeys(itertools.chain(state["incomplete"], changed)):
                if store.contains_named_graph(graph := terms.iri(url)):
                    store.remove_graph(graph)
                for page in filter(may_hold_rdf, variants_at(self._source, url)):
                    yield from quads.of_page(page, report := Report(url))
                    incomplete.extend([url] if report.missing_contexts else [])

        stream = fresh()
        while batch := list(itertools.islice(stream, _BATCH)):
            store.bulk_extend(batch)  # type: ignore[arg-type]
        store.flush()
        draft = self._state.with_suffix(".new")
        draft.write_text(json.dumps({"cursor": last, "incomplete": incomplete, "rules": ascii(self._rules)}))
        draft.replace(self._state)


def _without(keyword: str, sparql: str) -> str:
    """The query with a word garbled wherever it stands. It still parses unless that word was a keyword."""
    spelt_out = re.sub(r"\\(?:u|U0000)00([4-7][0-9a-fA-F])", _letter, sparql)
    return re.sub(keyword, f"x{secrets.token_hex(4)}", spelt_out, flags=re.IGNORECASE)


def _letter(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character.isalpha() else escape[0]


def _syntax_error(sparql: str) -> str | None:
    try:
        Store().query(sparql)
    except SyntaxError as error:
        return str(error)[:200]
    return None
