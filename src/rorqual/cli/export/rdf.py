"""`export rdf`."""

import argparse
import dataclasses
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import DAMAGE_ADVICE, DAMAGED_SHOWN, conclude, output
from rorqual.export import rdf
from rorqual.export.tables.columns import columns_of
from rorqual.export.tables.row_file import row_file
from rorqual.export.tables.writing import RowSpool, spooling, write_rows
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.read.rdf.report import Report
from rorqual.store.folder import Folder

FORMATS = rdf.FORMATS

_FAULTS_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for rdf")
    group.add_argument("--source-graphs", action="store_true", help="keep the graph names that documents give")
    group.add_argument("--provenance", action="store_true", help="add PROV-O statements on when each was fetched")
    group.add_argument("--report", metavar="FILE", type=Path, help="write each document's triples and errors here")
    group.add_argument("--to", metavar="URL", help="load a triple store through this SPARQL Update endpoint")
    group.add_argument("--auth", metavar="USER:PASSWORD", help="for that endpoint; or env:NAME, or file:PATH")


def run(arguments: argparse.Namespace, path: Path | None, select: dict[str, Any]) -> int:
    from rorqual.export import triple_store  # noqa: PLC0415

    if arguments.to and (path or arguments.format):
        raise UsageError("--to sends the triples to a store, so it takes neither -o nor --format.")
    layout = rdf.layout_for(path, arguments.format)
    skipped: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    loaded = triple_store.Loaded()
    with common.collection(arguments) as collection, ExitStack() as files:
        out = files.enter_context(output(path))
        reports = files.enter_context(_reporting(arguments)) if arguments.report else None

        def on_report(report: Report) -> None:
            totals.update(documents=1, triples=report.triples, faulty=bool(report.errors))
            totals.update(truncated=report.truncated, damaged=report.damaged)
            if reports:
                reports.add(dataclasses.asdict(report))
            rank = totals["truncated" if report.truncated else "faulty"]
            is_among_first = totals["damaged"] <= DAMAGED_SHOWN if report.damaged else rank <= _FAULTS_SHOWN
            if report.errors and is_among_first:
                cut = ", and it was not read to its end" if report.truncated else ""
                common.say(f"{report.url}: {plural(report.errors, 'error')}{cut}: {report.first_error}")

        quads = collection.quads(
            source_graphs=arguments.source_graphs, provenance=arguments.provenance, on_report=on_report, **select
        )
        if arguments.to:
            loaded = triple_store.load(quads, arguments.to, arguments.auth)
        else:
            skipped = rdf.write(quads, out.buffer, layout)
    for reason, count in skipped.items():
        common.say(f"Left out {plural(count, 'triple')} with {reason}, which {layout.format} cannot hold; nquads can.")
    if not loaded.has_default_graph:
        common.say(f"The store takes nothing in its default graph, so the provenance is in {triple_store.SPARE_GRAPH}.")
    if loaded.refused:
        common.say(f"The store refused {plural(loaded.refused, 'triple')}; the first is {loaded.first_refusal}")
    totals["triples"] -= skipped.total() + loaded.refused
    faults = f"; {totals['faulty']:,} had errors, which --report lists" if totals["faulty"] else ""
    common.say(f"Wrote {plural(totals['triples'], 'triple')} from {plural(totals['documents'], 'document')}{faults}.")
    if totals["truncated"]:
        common.say(f"The export is partial: {plural(totals['truncated'], 'document')} could not be read to the end.")
    if totals["damaged"]:
        common.say(f"The archive has lost {plural(totals['damaged'], 'document')}. {DAMAGE_ADVICE}")
    return common.FINDINGS if totals["damaged"] or loaded.refused else conclude(totals["documents"], ())


@contextmanager
def _reporting(arguments: argparse.Namespace) -> Iterator[RowSpool]:
    to = row_file(arguments.report, None, Folder(arguments.dir), option=None)  # --format is that of the triples.
    with to.open() as out, spooling() as reports:
        yield reports
        write_rows(reports, columns_of(Report), out, to.format)
