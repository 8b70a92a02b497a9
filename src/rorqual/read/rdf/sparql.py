"""Harvesting a SPARQL endpoint. Each page of results is an ordinary URL, whose query says where it stands.

A short page is not the last, since servers cap rows silently: the harvest ends at an empty one. A page
that is partial or fails is asked for again, smaller, and in the end without sorting.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote

from pyoxigraph import Quad, QueryResultsFormat, QuerySolutions, parse_query_results

from rorqual.model.http import Head
from rorqual.read.rdf.json import rdf_json_term
from rorqual.read.rdf.report import Report

PAGE_SIZE, LEAST_PAGE_SIZE = 10_000, 100

_POSITION = re.compile(r"LIMIT (\d{1,9}) OFFSET (\d{1,15}) #rorqual (\w*)$")
_FORM = re.compile(rb"""(?i)<(?:textarea|input)\b[^<>]*\bname=["']?query\b|yasgui|yasqe""")
_COMPLAINT = re.compile(rb"(?i)sparql|query")


class ResultPage(NamedTuple):
    endpoint: str
    of_named_graphs: bool
    limit: int = PAGE_SIZE
    offset: int = 0
    is_sorted: bool = True
    previous: str = ""  # A digest of the page before, which shows an endpoint that ignores OFFSET.

    @property
    def url(self) -> str:
        names, pattern = ("?s ?p ?o ?g", "GRAPH ?g { ?s ?p ?o }") if self.of_named_graphs else ("?s ?p ?o", "?s ?p ?o")
        # Virtuoso refuses to sort past 10,000 rows unless the sorting is in a subquery.
        where = f"{{ SELECT {names} WHERE {{ {pattern} }} ORDER BY {names} }}" if self.is_sorted else pattern
        query = f"SELECT {names} WHERE {{ {where} }} LIMIT {self.limit} OFFSET {self.offset} #rorqual {self.previous}"
        return f"{self.endpoint}{'&' if '?' in self.endpoint else '?'}query={quote(query, safe='')}"

    @classmethod
    def at(cls, url: str) -> "ResultPage | None":
        endpoint, _, rest = url.rpartition("query=")
        query = parse_qs(f"query={rest}").get("query", [""])[0] if "%23rorqual" in rest else ""
        if position := _POSITION.search(query):
            return cls(
                endpoint[:-1], "GRAPH" in query, int(position[1]), int(position[2]), "ORDER" in query, position[3]
            )
        return None

    def after(self, head: Head, body: bytes) -> "tuple[ResultPage | None, str | None]":
        """The page to ask for next, and why the harvest may be incomplete."""
        try:
            rows = None if head.status != 200 or "x-sql-state" in head else _rows(body)
        except SyntaxError:
            rows = None
        if rows is None:
            return self._retreat(head, body)
        digest = hashlib.sha256(repr(rows).encode()).hexdigest()[:12]
        if rows and digest == self.previous:
            return None, "the endpoint ignores OFFSET"
        doubt = None if self.is_sorted or not rows or not self.offset else "unsorted pages may skip or repeat rows"
        return self._replace(offset=self.offset + len(rows), previous=digest) if rows else None, doubt

    def doubt_about_redirect(self, location: str | None) -> str | None:
        """A redirect goes on with the harvest only if it keeps the query."""
        moved = self.at(location or "")
        if moved and moved._replace(endpoint=self.endpoint) == self:
            return None
        return f"the page of results at offset {self.offset:,} redirects to {location or 'nowhere'}"

    def _retreat(self, head: Head, body: bytes) -> "tuple[ResultPage | None, str | None]":
        status = head.status
        is_unreadable = status == 200 and not is_results(body[:2000].decode("latin-1"))
        is_refused = 400 <= status < 500 or is_unreadable
        if not self.offset and (status == 404 or (is_unreadable and looks_like_endpoint(status, body))):
            return None, None  # It only looked like an endpoint: with a query it shows the same form.
        if self.limit > LEAST_PAGE_SIZE and not is_refused:
            return self._replace(limit=max(self.limit // 10, LEAST_PAGE_SIZE)), None
        if self.is_sorted:
            # Offsets in one order mean nothing in another.
            return self._replace(limit=PAGE_SIZE // 10, offset=0, is_sorted=False, previous=""), None
        answer = (
            f"{head.media_type()[0] or 'an answer'}, not SPARQL's JSON or XML" if is_unreadable else f"status {status}"
        )
        return None, f"no whole page of results came at offset {self.offset:,} ({answer})"


def first_pages(endpoint: str) -> list[str]:
    """The default graph may or may not include the named ones, so both are asked for."""
    return [ResultPage(endpoint, of_named_graphs).url for of_named_graphs in (False, True)]


def looks_like_endpoint(status: int, body: bytes) -> bool:
    """What endpoints without a service description say to a request with no query."""
    if status == 200:
        return len(body) < 500_000 and b"sparql" in body.lower() and bool(_FORM.search(body))
    is_about_a_query = b"sparql" in body[:4000].lower() or (status == 400 and _COMPLAINT.search(body, 0, 4000))
    return status in (400, 406, 422, 500) and bool(is_about_a_query)


def is_results(start: str) -> bool:
    return bool(re.match(r'\s*\{\s*"(?:head|results)"\s*:', start) or "2005/sparql-results#" in start[:1000])


def result_quads(body: bytes, report: Report) -> Iterator[Quad]:
    try:
        rows = _rows(body)
    except SyntaxError as error:
        report.cut_short(error)
        return
    for row in rows:
        if not row.keys() >= {"s", "p", "o"}:
            continue  # Somebody else's query.
        report.found("sparql-results")
        try:
            found = {name: rdf_json_term(term) if isinstance(term, dict) else term for name, term in row.items()}
            yield Quad(found["s"], found["p"], found["o"], found.get("g"))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            report.error(error)


def _rows(body: bytes) -> list[dict[str, Any]]:
    """JSON is read by hand, so that one bad IRI costs one row."""
    try:
        if body.lstrip()[:1] == b"{":
            return [dict(row) for row in json.loads(body, strict=False)["results"]["bindings"]]
        answer = parse_query_results(body, QueryResultsFormat.XML)
        if not isinstance(answer, QuerySolutions) or not body.rstrip().endswith(b"sparql>"):
            raise SyntaxError("the results are not a whole table")
        names = [variable.value for variable in answer.variables]
        return [{name: row[name] for name in names if row[name] is not None} for row in answer]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise SyntaxError(f"bad SPARQL results: {error}") from None
