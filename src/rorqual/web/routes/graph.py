"""What the whole graph says of its pages, and the graph as a file."""

from collections.abc import Iterator
from typing import Annotated, Any, BinaryIO, Literal

from fastapi import APIRouter, Query, Response
from pydantic import ConfigDict

from rorqual.api.collection import Collection
from rorqual.views.indexes.ranks.update import GraphCounts
from rorqual.views.indexes.ranks.view import PagePath, RankedList, RankedPage
from rorqual.web.parameters import Parameters
from rorqual.web.served import TheServed
from rorqual.web.streaming import Attachment, as_text, rows_attachment

router = APIRouter()

ListName = Literal["linked", "pagerank", "orphans"]
GraphFormat = Literal["graphml", "csv", "jsonl", "json", "parquet"]


class RankedQuery(Parameters):
    model_config = ConfigDict(extra="forbid")

    offset: int = 0
    limit: int = 100


class GraphFileQuery(Parameters):
    model_config = ConfigDict(extra="forbid")

    nodes: bool = False
    hosts: bool = False
    at: str | None = None


@router.get("/api/graph/counts")
def counts(served: TheServed) -> GraphCounts:
    """Of the whole graph."""
    with served.collection() as collection:
        return collection.ranks().counts()


@router.get("/api/graph/path")
def path(served: TheServed, url: str) -> PagePath:
    """The fewest clicks from a seed to a URL."""
    with served.collection() as collection:
        return collection.ranks().path(url)


@router.get("/api/graph/{name}")
def ranked(served: TheServed, name: ListName, asked: Annotated[RankedQuery, Query()]) -> RankedList:
    """The pages that are most `linked`, those of the highest `pagerank`, or the `orphans`, and their `total`."""
    with served.collection() as collection:
        return collection.ranks().listed(name, offset=asked.offset, limit=asked.limit)


@router.get("/download/graph-{name}.csv")
def download_list(served: TheServed, name: ListName) -> Response:
    """All that /api/graph/{name} pages through."""

    def rows(collection: Collection) -> Iterator[dict[str, Any]]:
        return map(vars, collection.ranks().pages(name))

    def catch_up(collection: Collection) -> None:
        collection.ranks().catch_up()

    return rows_attachment(served, f"graph-{name}.csv", rows, list(RankedPage.__annotations__), prepare=catch_up)


@router.get("/download/graph.{format}")
def download_graph(served: TheServed, format: GraphFormat, asked: Annotated[GraphFileQuery, Query()]) -> Response:
    """What `rorqual graph` writes. Without `at`, it has every period of every edge."""

    def write(collection: Collection, out: BinaryIO) -> None:
        from rorqual.export.graph import write_graph  # noqa: PLC0415

        graph = collection.graph(at=asked.at, hosts=asked.hosts)
        with as_text(out) as text:
            write_graph(graph, text, format, nodes=asked.nodes)

    return Attachment(served, f"graph{'-hosts' * asked.hosts}{'-nodes' * asked.nodes}.{format}", write, heavy=True)
