"""The CDX API, in pywb's dialect and in the Internet Archive's. Each takes the other's parameters and field names."""

import heapq
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from rorqual.model.errors import UsageError
from rorqual.model.http import Spool
from rorqual.views.pages.mementos import parse_timestamp
from rorqual.views.reports.cdx import CdxRow
from rorqual.web.parameters import Parameters
from rorqual.web.replay.cdx_filters import collapsed, column_of, row_filter
from rorqual.web.replay.memento import LINK_FORMAT, memento_link
from rorqual.web.served import Served, TheServed

_WAYBACK_FIELDS = ("urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length")
_MOST = 2**31

router = APIRouter(prefix="/cdx")


class CdxQuery(Parameters):
    url: str = Field(description="may end in `*`, or start with `*.`")
    matchType: Literal["exact", "prefix", "host", "domain"] | None = None
    start: str = Field("0", alias="from", description="YYYYMMDDhhmmss, or the start of that")
    to: str = "9"
    closest: str | None = Field(None, description="sort by distance from this time")
    sort: Literal["default", "reverse", "closest"] = "default"
    filter: list[str] = Field([], max_length=20, description="`field:text`; `!` negates, `=` is exact, `~` a pattern")
    collapse: list[str] = Field([], max_length=20, description="`field` or `field:N`: drop neighbours that agree")
    fl: str | None = Field(None, description="fields, with commas between")
    fields: str | None = Field(None, description="the same as `fl`")
    limit: int | None = Field(None, gt=-_MOST, lt=_MOST, description="below 0: the last ones")
    offset: int = Field(0, ge=0, lt=_MOST)
    page: int = Field(0, ge=0, description="all is on page 0")
    showNumPages: bool = False
    output: Literal["cdxj", "json", "link", "text", "txt"] | None = None

    def names(self, default: Iterable[str]) -> list[str]:
        chosen = self.fl or self.fields
        return chosen.split(",") if chosen else list(default)


@router.get("", response_class=Response)
def cdx(served: TheServed, request: Request, query: Annotated[CdxQuery, Query()]) -> Response:
    """Captures as pywb lists them: CDXJ, JSON Lines, links to mementos, or text."""
    if query.showNumPages:
        return Response('{"pages": 1}\n', media_type="application/json")
    if query.page:
        raise UsageError(f"There is no page {query.page}; all is on page 0.")
    if query.output == "link":
        return _answer(_as_links(request, _found(served, query, ["url", "timestamp"], patterns=False)), LINK_FORMAT)
    names = query.names(CdxRow._fields)

    def line(values: list[str]) -> str:
        row = dict(zip(names, values, strict=True))
        if query.output in ("text", "txt"):
            return " ".join(values)
        front = [] if query.output == "json" else [row.pop(name) for name in ("urlkey", "timestamp") if name in row]
        return " ".join([*front, json.dumps(row)] if row else front)

    media_type = "application/x-ndjson" if query.output == "json" else "text/plain"
    return _answer((f"{line(values)}\n" for values in _found(served, query, names, patterns=False)), media_type)


@router.get("/search/cdx", response_class=Response)
def wayback_cdx(served: TheServed, query: Annotated[CdxQuery, Query()]) -> Response:
    """Captures as the Internet Archive lists them: text, or a JSON array whose first row names the fields."""
    if query.showNumPages:
        return Response("1\n", media_type="text/plain")
    if query.output == "link":
        raise UsageError("`output=link` is of pywb's dialect; ask /cdx for it.")
    names = query.names(_WAYBACK_FIELDS)
    found = () if query.page else _found(served, query, names, patterns=True)
    if query.output == "json":
        return _answer(_as_array(names, found), "application/json")
    return _answer((" ".join(values) + "\n" for values in found), "text/plain")


def _as_links(request: Request, rows: Iterable[list[str]]) -> Iterator[str]:
    for number, (url, timestamp) in enumerate(rows):
        yield (",\n" if number else "") + memento_link(request, url, parse_timestamp(timestamp))
    yield "\n"


def _as_array(names: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    before = f"{json.dumps(names)},\n"
    yield "["
    for values in rows:
        yield before + json.dumps(values)
        before = ",\n"
    yield "]\n"


def _answer(lines: Iterator[str], media_type: str) -> Response:
    """Spooled first, so that an error can still be the answer, and a slow client holds no database connection."""
    spool = Spool()
    while text := "".join(islice(lines, 1000)):
        spool.write(text.encode())
    return StreamingResponse(iter(spool), media_type=media_type)


def _found(served: Served, query: CdxQuery, names: list[str], *, patterns: bool) -> Iterator[list[str]]:
    columns = list(map(column_of, names))
    tests = [row_filter(text, patterns) for text in query.filter]
    first = _padded("from", query.start, "0")
    last = _padded("to", query.to, "9")
    if query.sort == "closest" and not query.closest:
        raise UsageError("`sort=closest` needs a time; add one like `closest=20240131`.")
    with served.collection() as collection:
        rows: Iterable[CdxRow] = collection.cdx(query.url, match=query.matchType, reverse=query.sort == "reverse")
        rows = (row for row in rows if first <= row.timestamp <= last and all(test(row) for test in tests))
        for text in query.collapse:
            rows = collapsed(rows, text)
        limit = query.limit or _MOST
        if query.closest:
            moment = parse_timestamp(query.closest)
            wanted = query.offset + (limit if limit > 0 else _MOST)
            rows = heapq.nsmallest(wanted, rows, key=lambda row: abs(parse_timestamp(row.timestamp) - moment))
        rows = islice(rows, query.offset, None)
        for row in islice(rows, limit) if limit > 0 else deque(rows, -limit):
            yield [row[column] for column in columns]


def _padded(name: str, timestamp: str, digit: str) -> str:
    if not re.fullmatch("[0-9]{1,14}", timestamp):
        raise UsageError(f"`{name}` must be YYYYMMDDhhmmss, or the start of that, not {timestamp[:40]!r}.")
    return timestamp.ljust(14, digit)
