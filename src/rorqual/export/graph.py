"""A graph as GraphML, and its edges or nodes as a table. All of them stream."""

from collections.abc import Mapping
from datetime import datetime
from typing import TextIO
from xml.sax.saxutils import quoteattr

from rorqual.export.tables.columns import columns_of
from rorqual.export.tables.writing import write_rows
from rorqual.model.text import printable
from rorqual.views.pages.periods import LinkPeriod
from rorqual.views.reports.graph import Graph, GraphNode


def write_graph(graph: Graph, out: TextIO, format: str, *, nodes: bool = False) -> int:
    """Returns the number of edges written, or of `nodes`."""
    if format == "graphml":
        return _graphml(graph, out)
    if nodes:
        return write_rows(map(GraphNode._asdict, graph.nodes()), columns_of(GraphNode), out, format)
    columns = columns_of(LinkPeriod, since=datetime, until=datetime)
    return write_rows(map(LinkPeriod.as_dict, graph.edges()), columns, out, format)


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
