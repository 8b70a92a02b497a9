"""SPARQL's four formats for a table of results, and the statements in a table of `?s ?p ?o`."""

import codecs
import csv
import ctypes
import io
import json
import math
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pyoxigraph import Literal, Quad, QueryResultsFormat, QuerySolutions, RdfFormat, parse, parse_query_results

from rorqual.read.rdf import terms
from rorqual.read.rdf.json import rdf_json_term
from rorqual.read.rdf.report import Report

# Virtuoso writes six digits of a double in results, and sixteen in STR. The difference to those gives the last.
DIGITS = (
    f'(IF(isNumeric(?o), STR(?o), "") AS ?digits) (IF(isNumeric(?o), ?o - <{terms.XSD}double>(STR(?o)), "") AS ?rest)'
)

_FLOATING = (f"{terms.XSD}double", f"{terms.XSD}float")
_VIRTUOSO = re.compile(rb"""distinct"?\s*+[:=]\s*+"?false"?,?\s*+"?ordered""")
_HAS_FLOATING = re.compile(rb'XMLSchema#(?:double|float)"(?!\s*+}|\s*+/>)')
_EMPTY_HEAD = r'\s*+\{\s*+"head"\s*+:\s*+\{\s*+\}\s*+,\s*+"results"'
_SIGNS = {
    "json": re.compile(r'\s*+\{\s*+"(?:head|results)"\s*+:\s*+\{[^{}]*?"(?:vars|bindings)"\s*+:|' + _EMPTY_HEAD),
    "xml": re.compile(r"(?>\s++|<\?[^>]*+>|<!--.*?-->)*+<(?:\w++:)?sparql\s[^>]*?2005/sparql-results#", re.DOTALL),
    "tsv": re.compile(r"\?\w++(?>\t\?\w++)++(?:\r?\n|\Z)"),
    "csv": re.compile(r'"?s"?,"?p"?,"?o"?(?:,"?g"?)?(?:\r?\n|\Z)'),
}


class Solutions(NamedTuple):
    """A cell becomes a term only when it is asked for, so that one bad IRI costs one row."""

    rows: list[dict[str, Any]]
    term: Callable[[Any], Any]


def format_of(start: str) -> str | None:
    start = start.removeprefix("\ufeff")
    return next((name for name, sign in _SIGNS.items() if sign.match(start)), None)


def may_be_rounded(body: bytes) -> bool:
    """Virtuoso is known by how its results begin, as a proxy may hide its headers."""
    return bool(_VIRTUOSO.search(body, 0, 2000) and _HAS_FLOATING.search(body))


def table_in(body: bytes, format: str) -> Solutions:
    """Raises SyntaxError unless the table is whole."""
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        if format == "json":
            return Solutions(
                [dict(row) for row in json.loads(body, strict=False)["results"]["bindings"]], rdf_json_term
            )
        if format == "xml":
            return Solutions(_xml_rows(body), lambda term: term)
        if format == "tsv":
            lines = (line.decode(errors="replace").split("\t") for line in body.splitlines() if line)
            return Solutions(_rows(lines), _turtle_term)
        csv.field_size_limit(max(csv.field_size_limit(), len(body)))  # A literal may be long.
        records = csv.reader(io.StringIO(body.decode(errors="replace"), newline=""), strict=True)
        return Solutions(_rows(filter(None, records), keeps_empty=True), _guessed_term)
    except (ValueError, KeyError, TypeError, RecursionError, csv.Error) as error:
        raise SyntaxError(f"bad SPARQL results: {error}") from None


def result_quads(body: bytes, format: str, report: Report) -> Iterator[Quad]:
    try:
        rows, term = table_in(body, format)
    except SyntaxError as error:
        report.cut_short(error)
        return
    for row in rows:
        if not row.keys() >= {"s", "p", "o"}:
            continue  # Somebody else's query.
        report.found("sparql-results")
        try:
            value = term(row["o"])
            if "digits" in row and "rest" in row and type(value) is Literal and value.datatype.value in _FLOATING:
                value = _unrounded(value, term(row["digits"]).value, term(row["rest"]).value)
            yield Quad(term(row["s"]), term(row["p"]), value, term(row["g"]) if row.get("g") else None)
        except (SyntaxError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            report.error(error)


def _unrounded(shown: Literal, digits: str, rest: str) -> Literal:
    """The shortest spelling of the number that the endpoint holds."""
    try:
        rounded = float(shown.value)
        number = float(digits) + float(rest)
    except ValueError:
        return shown
    if math.isfinite(rounded) and not math.isfinite(number):
        number = math.copysign(sys.float_info.max, rounded)  # Sixteen digits of it are past the range.
    if not math.isfinite(rounded) or number == rounded:
        return shown
    if shown.datatype.value.endswith("double"):
        return Literal(repr(number), datatype=shown.datatype)
    spellings = (f"{number:.{count}g}" for count in range(6, 10))
    exact = (each for each in spellings if ctypes.c_float(float(each)).value == ctypes.c_float(number).value)
    return Literal(next(exact), datatype=shown.datatype)


def _xml_rows(body: bytes) -> list[dict[str, Any]]:
    answer = parse_query_results(body, QueryResultsFormat.XML)
    if not isinstance(answer, QuerySolutions) or not body.rstrip().endswith(b"sparql>"):
        raise SyntaxError("the results are not a whole table")
    names = [variable.value for variable in answer.variables]
    return [{name: row[name] for name in names if row[name] is not None} for row in answer]


def _rows(lines: Iterator[list[str]], *, keeps_empty: bool = False) -> list[dict[str, Any]]:
    """A line with too few fields is a cut, or a server's word that it gave up."""
    names = [name.removeprefix("?") for name in next(lines, ())]
    return [{name: cell for name, cell in zip(names, line, strict=True) if cell or keeps_empty} for line in lines]


def _turtle_term(cell: str) -> Any:
    (quad,) = parse(f"<urn:s> <urn:p> {cell} .", RdfFormat.TURTLE, lenient=True)
    return terms.checked(quad).object


def _guessed_term(cell: str) -> Any:
    """CSV does not say what kind of term a cell is."""
    if cell.startswith("_:"):
        return terms.blank(cell[2:])
    is_iri = terms.is_absolute(cell) and not any(map(str.isspace, cell))
    return (is_iri and terms.iri_or_none(cell)) or Literal(cell)
