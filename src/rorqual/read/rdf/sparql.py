"""Harvesting a SPARQL endpoint. Each page of results is an ordinary URL, whose query says where it stands.

A short page is not the last, since servers cap rows silently: the harvest ends at an empty one. A page
that is partial or fails is asked for again, smaller, and in the end without sorting.
"""

import contextlib
import hashlib
import re
from typing import NamedTuple
from urllib.parse import parse_qs, quote

from rorqual.model.http import Head
from rorqual.model.vocabulary import Reason
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.rdf import results

PAGE_SIZE = 10_000
MIN_PAGE_SIZE = 100
MAX_WAITS = 5  # How often a page is asked for anew, with all its retries, while the endpoint says that it is busy.

_POSITION = re.compile(r"LIMIT (\d{1,9}) OFFSET (\d{1,15}) #rorqual (\w*)(?:-(\d))?$")
# A field for the query, or the markup or the call that starts an editor. Its name in the text is no sign.
_FORM = re.compile(
    rb"""(?i)<(?:textarea|input)\b[^<>]*\bname=["']?query\b"""
    rb"|<(?:script|link|div|textarea)\b[^<>]*yas(?:gui|qe)|yas(?:gui|qe)(?:\.\w++)?\("
)
_FUSEKI = {404: b"Service Description: /", 400: b"No endpoint for request"}  # At a service, and at its dataset.
# Blazegraph in triples mode, and stores on rdflib's plain graph.
_NO_NAMED_GRAPHS = re.compile(rb"QuadsOperationInTriplesMode|not supported in triples mode|requiring a dataset")
_COMPLAINT = re.compile(rb"(?i)sparql|query")


class ResultPage(NamedTuple):
    endpoint: str
    of_named_graphs: bool
    limit: int = PAGE_SIZE
    offset: int = 0
    is_sorted: bool = True
    previous: str = ""  # A digest of the page before, which shows an endpoint that ignores OFFSET.
    waits: int = 0  # It makes a new URL of a page that has used up its retries.
    is_exact: bool = False  # Whether it asks for the digits that an endpoint has rounded away.

    @property
    def rel(self) -> Reason:
        return Reason.SPARQL

    @property
    def url(self) -> str:
        names, pattern = ("?s ?p ?o ?g", "GRAPH ?g { ?s ?p ?o }") if self.of_named_graphs else ("?s ?p ?o", "?s ?p ?o")
        # Virtuoso refuses to sort past 10,000 rows unless the sorting is in a subquery.
        where = f"{{ SELECT {names} WHERE {{ {pattern} }} ORDER BY {names} }}" if self.is_sorted else pattern
        shown = f"{names} {results.DIGITS}" if self.is_exact else names
        query = f"SELECT {shown} WHERE {{ {where} }} LIMIT {self.limit} OFFSET {self.offset} #rorqual {self.previous}"
        if self.waits:
            query += f"-{self.waits}"
        return f"{self.endpoint}{'&' if '?' in self.endpoint else '?'}query={quote(query, safe='')}"

    @classmethod
    def at(cls, url: str) -> "ResultPage | None":
        endpoint, _, rest = url.rpartition("query=")
        query = parse_qs(f"query={rest}").get("query", [""])[0] if "%23rorqual" in rest else ""
        if position := _POSITION.search(query):
            limit, offset, previous, waits = position.groups(default="0")
            page = cls(endpoint[:-1], "GRAPH" in query, int(limit), int(offset), "ORDER" in query, previous, int(waits))
            return page._replace(is_exact=results.DIGITS in query)
        return None

    def after(self, head: Head, body: bytes) -> "tuple[ResultPage | None, str | None]":
        """The page to ask for next, and why the harvest may be incomplete."""
        format = results.format_of(body[:2000].decode(errors="replace"))
        rows = None
        if format and head.status in (200, 203) and "x-sql-state" not in head:
            with contextlib.suppress(SyntaxError):
                rows = results.table_in(body, format).rows
        if rows is None:
            return self._after_failure(head, body, is_unreadable=head.status == 200 and not format)
        digest = hashlib.sha256(repr(rows).encode()).hexdigest()[:12]
        if rows and digest == self.previous:
            return None, "the endpoint ignores OFFSET"
        if not rows:
            return None, None
        doubt = "results in CSV have no datatypes or languages" if format == "csv" else None
        if not self.is_exact and results.may_be_rounded(body):
            if self.is_sorted:
                return self._replace(is_exact=True, waits=0), None
            doubt = "the endpoint may round numbers"
        if self.offset and not self.is_sorted:
            doubt = "unsorted pages may skip or repeat rows"
        return self._replace(offset=self.offset + len(rows), previous=digest, waits=0), doubt

    def is_replaced_by(self, following: str, size: int) -> bool:
        """Whether the next page asks for the same rows, as these were too many to read, or had rounded numbers."""
        page = self.at(following)
        return page is not None and (size > MAX_READ_SIZE or page.is_exact > self.is_exact)

    def doubt_about_redirect(self, location: str | None) -> str | None:
        """A redirect goes on with the harvest only if it keeps the query."""
        moved = self.at(location or "")
        if moved and moved._replace(endpoint=self.endpoint) == self:
            return None
        return f"the page of results at offset {self.offset:,} redirects to {location or 'nowhere'}"

    def _after_failure(self, head: Head, body: bytes, *, is_unreadable: bool) -> "tuple[ResultPage | None, str | None]":
        status = head.status
        # These two say nothing against the query, so the harvest stays where it is.
        is_busy = status == 429 or (status == 503 and "retry-after" in head)
        is_barred = status in (401, 403) and self.offset > 0
        if is_busy and self.waits < MAX_WAITS:
            return self._replace(waits=self.waits + 1), None
        if is_busy or is_barred:
            return None, f"the endpoint turned the harvest away at offset {self.offset:,} (status {status})"
        if self.of_named_graphs and not self.offset and _NO_NAMED_GRAPHS.search(body, 0, 20_000):
            return None, None
        is_refused = (400 <= status < 500 and status not in (408, 413)) or is_unreadable
        if not self.offset and (status == 404 or (is_unreadable and looks_like_endpoint(status, body))):
            return None, None  # It only looked like an endpoint: with a query it shows the same form.
        if self.limit > MIN_PAGE_SIZE and not is_refused:
            return self._replace(limit=max(self.limit // 10, MIN_PAGE_SIZE)), None
        if self.is_sorted:
            # Offsets in one order mean nothing in another.
            return ResultPage(self.endpoint, self.of_named_graphs, PAGE_SIZE // 10, is_sorted=False), None
        answer = f"{head.media_type()[0] or 'an answer'}, not SPARQL results" if is_unreadable else f"status {status}"
        return None, f"no whole page of results came at offset {self.offset:,} ({answer})"


def first_pages(endpoint: str) -> list[str]:
    """The default graph may or may not include the named ones, so both are asked for."""
    return [ResultPage(endpoint, of_named_graphs).url for of_named_graphs in (False, True)]


def looks_like_endpoint(status: int, body: bytes) -> bool:
    """What endpoints without a service description say to a request with no query."""
    if status == 200:
        return len(body) < 500_000 and b"sparql" in body.lower() and bool(_FORM.search(body))
    if status in _FUSEKI and _FUSEKI[status] in body[:1000]:
        return True
    is_about_a_query = b"sparql" in body[:4000].lower() or (status == 400 and _COMPLAINT.search(body, 0, 4000))
    return status in (400, 406, 422, 500) and bool(is_about_a_query)
