"""The first rows of a query's answer, as text for a table."""

import itertools
import re
from dataclasses import dataclass
from typing import Any, Literal

ACCEPT = ("application/sparql-results+json", "application/n-triples")
MAX_ROWS = 500

_PLAIN = "http://www.w3.org/2001/XMLSchema#string"


@dataclass(frozen=True)
class Cell:
    """`note` is a literal's language, or its datatype."""

    kind: Literal["iri", "literal", "other"]
    value: str
    note: str | None = None


@dataclass(frozen=True)
class Table:
    """An unbound variable is None. `is_cut` says that the answer has more rows.

    `partial_documents` counts those that could not be read whole, so that the answer may lack what they state.
    """

    columns: list[str]
    rows: list[list[Cell | None]]
    is_cut: bool = False
    partial_documents: int = 0


def table_of(media_type: str, body: bytes, query: str) -> Table:
    """From an answer in a type of `ACCEPT`. The rest of a long one is never parsed."""
    import pyoxigraph as ox  # noqa: PLC0415

    def cell(term: Any) -> Cell | None:
        if isinstance(term, ox.Literal):
            if term.language:
                return Cell("literal", term.value, f"@{term.language}")
            datatype = term.datatype.value
            return Cell("literal", term.value, None if datatype == _PLAIN else datatype)
        if isinstance(term, ox.NamedNode):
            return Cell("iri", term.value)
        return None if term is None else Cell("other", str(term))

    rows: Any
    if media_type.startswith(ACCEPT[1]):
        columns = ["subject", "predicate", "object"]
        rows = (quad.triple for quad in ox.parse(body, ox.RdfFormat.N_TRIPLES, lenient=True))
    else:
        rows = ox.parse_query_results(body, ox.QueryResultsFormat.JSON)
        if isinstance(rows, ox.QueryBoolean):
            return Table(["answer"], [[Cell("literal", "true" if rows else "false")]])
        # Oxigraph gives the variables of `SELECT *` by name, so that a triple would read backwards.
        places = {name: place for place, name in enumerate(dict.fromkeys(re.findall(r"[?$](\w+)", query)))}
        columns = [variable.value for variable in rows.variables]
        if re.search(r"(?i)select(?:\s+distinct)?\s*\*", query):
            columns.sort(key=lambda name: places.get(name, 0))
        rows = ([solution[name] for name in columns] for solution in rows)
    first = [[cell(term) for term in row] for row in itertools.islice(rows, MAX_ROWS + 1)]
    return Table(columns, first[:MAX_ROWS], len(first) > MAX_ROWS)
