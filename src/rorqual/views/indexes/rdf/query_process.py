"""Answering one query. As a program, it does so in a process that can be ended: Oxigraph cannot be interrupted."""

import io
import signal
from collections.abc import Iterator, Sequence
from typing import Any

from pyoxigraph import (
    DefaultGraph,
    NamedNode,
    Quad,
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    QueryTriples,
    RdfFormat,
    Store,
    Triple,
)

from rorqual.model.errors import UsageError
from rorqual.process.channel import JSON
from rorqual.process.parent import Parent, limit_memory, time_limit
from rorqual.views.indexes.rdf import query_text

Answer = QuerySolutions | QueryBoolean | QueryTriples
# A "refusal" at any time, or the "media_type" of one more chunk, whose bytes follow. The last chunk is empty.
Reply = dict[str, str]

MAX_ANSWER = 100 * 10**6
MAX_MEMORY = 4 * 10**9
_CHUNK = 2**16


def answer(store: Store, sparql: str, graphs: Sequence[str] = (), named: Sequence[str] = ()) -> Answer:
    """`graphs` and `named` are the protocol's dataset, which takes the place of the query's."""
    default_graphs = _nodes(graphs)
    named_graphs = _nodes(named)
    if len(default_graphs) > 1:
        sources = [*map(str, default_graphs), *(f"NAMED {each}" for each in named_graphs)]
        prologue = ""
        dataset = " ".join(f"FROM {each}" for each in sources)
    elif graphs or named:
        return store.query(sparql, default_graph=default_graphs, named_graphs=named_graphs)
    elif clauses := query_text.merging_clauses(sparql):
        prologue, dataset = clauses
    else:
        return store.query(sparql)
    # Oxigraph would repeat what two default graphs share, so their merge is made first.
    rows: Any = store.query(
        f"{prologue} SELECT ?s ?p ?o ?g {dataset} {{ {{ ?s ?p ?o }} UNION {{ GRAPH ?g {{ ?s ?p ?o }} }} }}"
    )
    merged = Store()
    merged.extend(Quad(*row) for row in rows)
    return merged.query(sparql, default_graph=DefaultGraph(), named_graphs=list(merged.named_graphs()))


def _nodes(graphs: Sequence[str]) -> list[Any]:
    try:
        return [NamedNode(graph) for graph in dict.fromkeys(graphs)]
    except ValueError as error:
        raise UsageError(f"A graph is named by its whole IRI, such as a document's URL: {error}.") from None


class _Sender(io.RawIOBase):
    """A download may have any length, and wait for its reader. So its time limit is for each chunk."""

    def __init__(self, parent: Parent[Reply, dict[str, Any]], seconds: float, is_download: bool) -> None:
        self.media_type = ""
        self._parent = parent
        self._seconds = seconds
        self._is_download = is_download
        self._held = bytearray()
        self._size = 0

    def write(self, data: Any) -> int:
        self._size += len(data)
        if self._size > MAX_ANSWER and not self._is_download:
            raise UsageError(f"The answer is longer than {MAX_ANSWER // 10**6} MB; page it with LIMIT and OFFSET.")
        self._held += data
        if len(self._held) >= _CHUNK:
            self._send()
        return len(data)

    def finish(self) -> None:
        if self._held:
            self._send()
        self._send()

    def _send(self) -> None:
        left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
        self._parent.send({"media_type": self.media_type})
        self._parent.send_bytes(bytes(self._held))
        self._held.clear()
        signal.setitimer(signal.ITIMER_REAL, self._seconds if self._is_download else left)


def _write(out: _Sender, path: str, sparql: str, accept: list[str], graphs: list[str], named: list[str]) -> None:
    query_text.check(sparql)
    found: Any = answer(Store.read_only(path), sparql, graphs, named)
    kind: Any = RdfFormat if isinstance(found, QueryTriples) else QueryResultsFormat
    wanted = (kind.from_media_type(each) for each in accept if each not in ("text/html", "text/plain"))
    format = next(filter(None, wanted), RdfFormat.TURTLE if kind is RdfFormat else QueryResultsFormat.JSON)
    out.media_type = format.media_type
    if format == RdfFormat.RDF_XML:
        _write_rdf_xml(found, out)
    else:
        found.serialize(out, format)
    out.finish()


def _write_rdf_xml(triples: QueryTriples, out: _Sender) -> None:
    from rorqual.views.indexes.rdf import rdf_xml  # noqa: PLC0415

    def checked() -> Iterator[Triple]:
        for triple in triples:
            if obstacle := rdf_xml.obstacle(triple):
                raise UsageError(f"RDF/XML cannot hold this answer, which has {obstacle}; ask for text/turtle.")
            yield triple

    for line in rdf_xml.lines(checked()):
        out.write(line.encode())


def _serve(parent: Parent[Reply, dict[str, Any]]) -> None:
    request = parent.receive()
    limit_memory(MAX_MEMORY, heap_only=True)
    seconds = request.pop("time_limit")
    out = _Sender(parent, seconds, request.pop("is_download"))
    with time_limit(seconds):
        try:
            _write(out, **request)
        except (ValueError, RuntimeError, SyntaxError) as error:
            message = str(error) if isinstance(error, UsageError) else f"The query cannot be answered: {error}"
            parent.send({"refusal": message.encode(errors="replace").decode()})


if __name__ == "__main__":
    with Parent[Reply, dict[str, Any]](JSON) as server:
        _serve(server)
