"""A graph as GraphML, and its edges or nodes as a table. All of them stream."""

import itertools
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, BinaryIO, TextIO
from xml.sax.saxutils import quoteattr

from rorqual.export.rows import write_rows
from rorqual.model.extras import extra
from rorqual.model.text import printable
from rorqual.views.pages.periods import LinkPeriod
from rorqual.views.reports.graph import Graph, GraphNode

_ROWS_A_GROUP = 50_000


def write_graph(graph: Graph, out: TextIO, format: str, *, nodes: bool = False) -> int:
    """Returns the number of edges written, or of `nodes`."""
    if format == "graphml":
        return _graphml(graph, out)
    if format == "parquet":
        return _parquet(graph, out.buffer, nodes)
    if nodes:
        return write_rows(map(GraphNode._asdict, graph.nodes()), GraphNode._fields, out, format)
    return write_rows(map(LinkPeriod.as_dict, graph.edges()), LinkPeriod._fields, out, format)


def _graphml(graph: Graph, out: TextIO) -> int:
    keys = [("node", name, "double" if name == "pagerank" else "int") for name in GraphNode._fields[1:]]
    keys += [("edge", name, "string") for name in LinkPeriod._fields[2:]]
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    out.writelines(f'<key id="{name}" for="{of}" attr.name="{name}" attr.type="{kind}"/>\n' for of, name, kind in keys)
    out.write('<graph edgedefault="directed">\n')
    out.writelines(f"<node id={_id(node.node)}>{_data(node._asdict(), 1)}</node>\n" for node in graph.nodes())
    declared = set(graph.names)
    count = 0
    for edge in graph.edges():
        for name in edge[:2]:
            if name not in declared:  # It was in the graph at another time, so it has no measures.
                declared.add(name)
                out.write(f"<node id={_id(name)}/>\n")
        out.write(f"<edge source={_id(edge.source)} target={_id(edge.target)}>{_data(edge.as_dict(), 2)}</edge>\n")
        count += 1
    out.write("</graph>\n</graphml>\n")
    return count


def _id(name: str) -> str:
    return quoteattr(printable(name))


def _data(row: Mapping[str, object], skipped: int) -> str:
    """The values are numbers, times and our own words."""
    return "".join(f'<data key="{key}">{value}</data>' for key, value in [*row.items()][skipped:] if value is not None)


def _parquet(graph: Graph, out: BinaryIO, nodes: bool) -> int:
    with extra("graph", "Parquet"):
        import pyarrow as pa  # noqa: PLC0415
        from pyarrow import parquet  # noqa: PLC0415

    rows: Iterator[tuple[Any, ...]]
    if nodes:
        types = [pa.string(), pa.int64(), pa.float64(), *[pa.int64()] * 4]
        rows = graph.nodes()
        schema = pa.schema(zip(GraphNode._fields, types, strict=True))
    else:
        types = [*[pa.string()] * 3, *[pa.timestamp("ms", "UTC")] * 2]
        rows = ((*edge[:3], _moment(edge.since), _moment(edge.until)) for edge in graph.edges())
        schema = pa.schema(zip(LinkPeriod._fields, types, strict=True))
    count = 0
    with parquet.ParquetWriter(out, schema, compression="zstd") as writer:
        while some := list(itertools.islice(rows, _ROWS_A_GROUP)):
            writer.write_table(pa.table([*zip(*some, strict=True)], schema=schema))
            count += len(some)
    return count


def _moment(time: float | None) -> datetime | None:
    return None if time is None else datetime.fromtimestamp(time, UTC)
