"""The answer to a SPARQL query as text."""

import io
import json
from typing import Any, BinaryIO, TextIO

from pyoxigraph import QueryBoolean, QueryResultsFormat, QuerySolution, QuerySolutions, QueryTriples

from rorqual.export.rows import to_json, write_csv
from rorqual.model.errors import UsageError
from rorqual.model.text import printable
from rorqual.views.indexes.rdf.result_table import columns_of


def write_answer(answer: QuerySolutions | QueryBoolean | QueryTriples, out: TextIO, format: str) -> None:
    """`format` is tsv, csv or json. Triples are N-Triples in any case."""
    if isinstance(answer, QueryTriples):
        for triple in answer:
            print(printable(f"{triple} ."), file=out)
    elif format == "json":
        print(to_json(json.loads(answer.serialize(format=QueryResultsFormat.JSON) or b"")), file=out)
    elif isinstance(answer, QueryBoolean):
        print(to_json(bool(answer)), file=out)
    elif format == "csv":
        names = [variable.value for variable in answer.variables]
        write_csv((_values(row, names) for row in answer), names, out)
    else:
        print(*answer.variables, sep="\t", file=out)
        for row in answer:
            print(*(printable("" if term is None else str(term)) for term in row), sep="\t", file=out)


def stream_answer(answer: Any, query: str, out: BinaryIO, format: str) -> None:
    """In flat memory. `format` is csv or json for rows and for a boolean, and nt for triples."""
    has_triples = not isinstance(answer, QuerySolutions | QueryBoolean)
    if has_triples != (format == "nt"):
        raise UsageError(f"This query's answer cannot be {format}; ask for {'nt' if has_triples else 'csv or json'}.")
    if has_triples:
        for triple in answer:
            out.write(f"{triple} .\n".encode())
    elif format == "json":
        answer.serialize(out, QueryResultsFormat.JSON)
    else:
        with io.TextIOWrapper(out, encoding="utf-8", newline="") as text:
            if isinstance(answer, QueryBoolean):
                write_csv([{"answer": bool(answer)}], ["answer"], text)
            else:
                names = columns_of(answer, query)
                write_csv((_values(row, names) for row in answer), names, text)


def _values(row: QuerySolution, names: list[str]) -> dict[str, object]:
    """A triple term has no value of its own, so it is written in full."""
    return {name: getattr(row[name], "value", row[name] and str(row[name])) for name in names}
