"""Give PageRank, degrees and components, for pages or hosts, at any time; or export the graph.

An export has every period of every edge. With --at it has the edges of that moment alone.
"""

import argparse
import dataclasses
import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rorqual.cli import common
from rorqual.cli.common.output import conclude, warn_if_misnamed
from rorqual.export.tables.row_file import ENDINGS, FORMATS, RowFile, row_file
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.store.folder import Folder

if TYPE_CHECKING:
    from rorqual.views.reports.graph import Graph

EXAMPLES = """\
  rorqual graph --hosts --top 20
  rorqual graph --at 2026-03-01 -o march.graphml
  rorqual graph -o edges.parquet
  rorqual graph --nodes -o ranks.csv"""

_ENDINGS = {".graphml": "graphml", **ENDINGS}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hosts", action="store_true", help="the graph of hosts, not of pages")
    parser.add_argument("--at", metavar="TIME", help="as it was then: ISO 8601, in UTC unless it names a zone")
    parser.add_argument("--top", metavar="N", type=int, help="show the N of highest PageRank (default: 10)")
    parser.add_argument("-o", "--output", metavar="FILE", help="export the graph to this file")
    parser.add_argument(
        "--format", choices=("graphml", *FORMATS), type=str.lower, help="default: by FILE's ending, which may add .gz"
    )
    parser.add_argument("--nodes", action="store_true", help="export the nodes and their measures, not the edges")
    common.add_collection(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    to = _row_file(arguments)
    if arguments.top is not None and (to or not 0 <= arguments.top <= sys.maxsize):
        raise UsageError("An export is whole, so it takes no --top." if to else "--top takes a count, such as 20.")
    with common.collection(arguments) as collection:
        if to is None:
            _show(collection.graph(at=arguments.at, hosts=arguments.hosts), arguments)
            return common.DONE
        from rorqual.export.graph import write_graph  # noqa: PLC0415

        with to.open() as out:
            graph = collection.graph(at=arguments.at, hosts=arguments.hosts)
            count = write_graph(graph, out, to.format, nodes=arguments.nodes)
    if to.path and arguments.nodes and to.format != "graphml":
        common.say(f"Wrote {plural(count, 'node')} to {to.path}.")
    elif to.path:
        times = "" if arguments.at else ", past ones too; `--at now` leaves those out"
        common.say(f"Wrote {plural(count, 'edge')} to {to.path}{times}.")
    warn_if_misnamed(to)
    return conclude(count, ())


def _row_file(arguments: argparse.Namespace) -> RowFile | None:
    """None if there is no export."""
    if not (arguments.output or arguments.format or arguments.nodes):
        return None
    path = Path(arguments.output) if arguments.output not in (None, "-") else None
    format = arguments.format or ("jsonl" if arguments.json else None)
    return row_file(path, format, Folder(arguments.dir), endings=_ENDINGS)


def _show(graph: "Graph", arguments: argparse.Namespace) -> None:
    whole = graph.summary()
    top = itertools.islice(graph.nodes(), 10 if arguments.top is None else arguments.top)
    if arguments.json:
        common.show_json(dataclasses.asdict(whole) | {"top": [node._asdict() for node in top]})
        return
    common.show(
        f"{plural(whole.nodes, 'host' if arguments.hosts else 'URL')} and {plural(whole.edges, 'edge')}, "
        f"from {plural(whole.pages, 'page')}.",
        f"{plural(whole.components, 'component')}, the largest of {whole.largest_component:,}; "
        f"{whole.strong_components:,} strongly connected, the largest of {whole.largest_strong_component:,}.",
        f"Degrees reach {whole.max_in_degree:,} in and {whole.max_out_degree:,} out.",
        f"{'PageRank':>10}{'in':>9}{'out':>9}",
    )
    for node in top:
        note = "" if node.pages else "  (no page, but leads on)" if node.out_degree else "  (only linked to)"
        common.show(f"{node.pagerank:>10.6f}{node.in_degree:>9,}{node.out_degree:>9,}  {node.node}{note}")
