"""Run a SPARQL query on all the RDF in the collection. Each document is a named graph.

The first query reads the archive into indexes/; later ones add only what is new.
"""

import argparse
import sys

from rorqual.cli import common
from rorqual.export.sparql_results import write_answer
from rorqual.model.text import decode_file, read_file

EXAMPLES = """\
  rorqual query 'SELECT ?type (COUNT(*) AS ?n) { ?thing a ?type } GROUP BY ?type'
  rorqual query @report.rq --format csv"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sparql", metavar="SPARQL", help="the query; @FILE reads it from a file, - from standard input")
    common.add_collection(parser)
    parser.add_argument("--format", choices=("tsv", "csv", "json"), default="tsv", help="of a SELECT (default: tsv)")
    parser.add_argument("--json", action="store_const", const="json", dest="format", help="SPARQL JSON results")


def run(arguments: argparse.Namespace) -> int:
    sparql = read_file(arguments.sparql[1:]) if arguments.sparql.startswith("@") else arguments.sparql
    if sparql == "-":
        sparql = decode_file(sys.stdin.buffer.read(), "Standard input")
    with common.collection(arguments) as collection, collection.query(sparql) as answer:
        write_answer(answer, sys.stdout, arguments.format)
    return common.DONE
