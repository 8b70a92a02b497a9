"""A capture's status and its bytes as they are stored."""

import re
from itertools import chain, islice

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from rorqual.read.encoding import encoding_named
from rorqual.views.pages.mementos import is_markup
from rorqual.views.pages.page import Page
from rorqual.web.replay.byte_ranges import requested_range, sliced

REDIRECTS = (301, 302, 303, 307, 308)
WITHOUT_BODY = (204, 205, 304)


def replayed_status(page: Page) -> int:
    if page.status == 206:  # Its range is the whole body, or it would be no memento.
        return 200
    return page.status if page.status and 200 <= page.status <= 599 else 502


def as_stored(request: Request, page: Page, status: int, headers: dict[str, str]) -> Response:
    if status in WITHOUT_BODY:
        return Response(None, 204 if status == 304 else status, headers)
    kind, label = page.head.media_type()
    if _is_navigation(request):
        if is_markup(kind):  # Its links and connection hints lead to the live Web.
            kind = "text/plain"
            label = page.encoding or label
        elif kind == "application/pdf":  # A browser's viewer does not start in a sandbox.
            headers["Content-Disposition"] = "attachment"
    charset = f"; charset={label}" if encoding_named(label) and re.fullmatch(r"[\w.:-]+", label or "") else ""
    headers["Content-Type"] = (kind or "application/octet-stream") + charset
    # Damage shows only at a record's end, and must be told before the status is sent.
    size = sum(map(len, page.stream(partial=True)))
    part = range(size)
    if status == 200:
        headers["Accept-Ranges"] = "bytes"
        if asked := requested_range(request, size):
            part = asked
            status = 206
            headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    headers["Content-Length"] = str(len(part))
    blocks = page.stream(partial=True)  # Of partial captures, only redirects are mementos.
    first = list(islice(blocks, 1))  # Opens the record now, before another request gets this collection.
    body = sliced(chain(first, blocks), part) if request.method != "HEAD" else ()
    return StreamingResponse(body, status, headers)


def _is_navigation(request: Request) -> bool:
    """Browsers send the first header only to localhost and over TLS."""
    return request.headers.get("sec-fetch-mode") == "navigate" or "upgrade-insecure-requests" in request.headers
