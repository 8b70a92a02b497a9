"""The first rows of a query's answer, as text for a table."""

import itertools
import re
from dataclasses import dataclass
from typing import Any, Literal

ACCEPT = ("application/sparql-results+json", "application/n-triples")
MAX_ROWS = 500

_NOTHING = ("0", "false", "")
_PLAIN = "http://www.w3.org/2001/XMLSchema#string"


@dataclass(frozen=True)
class Cell:
    """`note` is a literal's language, or its datatype."""

    kind: Literal["iri", "literal", "other"]
    value: str
    note: str | None = None

    @property
    def is_blank(self) -> bool:
        return self.kind == "other" and self.value.startswith("_:")


@dataclass(frozen=True)
class Mended:
    """A query that found nothing, with http and https swapped where the collection has these `terms` instead."""

    query: str
    terms: list[str]


@dataclass(frozen=True)
class Table:
    """An unbound variable is None. `is_cut` says that the answer has more rows.

    `partial_documents` counts those that could not be read whole, so that the answer may lack what they state.
    """

    columns: list[str]
    rows: list[list[Cell | None]]
    is_cut: bool = False
    partial_documents: int = 0
    mended: Mended | None = None
    has_triples: bool = False

    def is_empty(self) -> bool:
        """A count of 0 and a `false` say so too."""
        return len(self.rows) < 2 and all(not cell or cell.value in _NOTHING for row in self.rows for cell in row)


@dataclass(frozen=True)
class SomeTriples:
    rows: list[list[Cell | None]]
    total: int


def cell_of(term: Any) -> Cell | None:
    import pyoxigraph as ox  # noqa: PLC0415

    if isinstance(term, ox.Literal):
        if term.language:
            return Cell("literal", term.value, f"@{term.language}")
        datatype = term.datatype.value
        return Cell("literal", term.value, None if datatype == _PLAIN else datatype)
    if isinstance(term, ox.NamedNode):
        return Cell("iri", term.value)
    return None if term is None else Cell("other", str(term))


def parsed(media_type: str, body: Any) -> Any:
    """An answer in a type of `ACCEPT`, which is read as it is used: pyoxigraph's solutions or boolean, or triples."""
    import pyoxigraph as ox  # noqa: PLC0415

    if media_type.startswith(ACCEPT[1]):
        return (quad.triple for quad in ox.parse(body, ox.RdfFormat.N_TRIPLES, lenient=True))
    return ox.parse_query_results(body, ox.QueryResultsFormat.JSON)


def table_of(answer: Any, query: str) -> Table:
    """From what is `parsed`. The rest of a long answer is never read."""
    import pyoxigraph as ox  # noqa: PLC0415

    if isinstance(answer, ox.QueryBoolean):
        return Table(["answer"], [[Cell("literal", "true" if answer else "false")]])
    columns = ["subject", "predicate", "object"]
    rows = answer
    if isinstance(answer, ox.QuerySolutions):
        columns = columns_of(answer, query)
        rows = ([solution[name] for name in columns] for solution in answer)
    first = [[cell_of(term) for term in row] for row in itertools.islice(rows, MAX_ROWS + 1)]
    return Table(columns, first[:MAX_ROWS], len(first) > MAX_ROWS, has_triples=rows is answer)


def columns_of(solutions: Any, query: str) -> list[str]:
    """Oxigraph gives the variables of `SELECT *` by name, so that a triple would read backwards."""
    places = {name: place for place, name in enumerate(dict.fromkeys(re.findall(r"[?$](\w+)", query)))}
    columns = [variable.value for variable in solutions.variables]
    if re.search(r"(?i)select(?:\s+distinct)?\s*\*", query):
        columns.sort(key=lambda name: places.get(name, 0))
    return columns
