"""The answer to a SPARQL query as text."""

import json
from typing import TextIO

from pyoxigraph import QueryBoolean, QueryResultsFormat, QuerySolution, QuerySolutions, QueryTriples

from rorqual.export.rows import to_json, write_csv
from rorqual.model.text import printable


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


def _values(row: QuerySolution, names: list[str]) -> dict[str, object]:
    """A triple term has no value of its own, so it is written in full."""
    return {name: getattr(row[name], "value", row[name] and str(row[name])) for name in names}
