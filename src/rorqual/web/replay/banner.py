"""The banner over a capture. A shell fetches another when its frame goes on to another page or route."""

from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response

from rorqual.model.http import HTML_TYPES
from rorqual.model.request_key import is_route
from rorqual.views.pages.mementos import closest, neighbours, parse_timestamp, timestamp_of
from rorqual.views.pages.page import Page
from rorqual.web.rendering import render, replay_link
from rorqual.web.replay import isolation
from rorqual.web.replay.addresses import FRAMED
from rorqual.web.replay.memento import original_url
from rorqual.web.served import TheServed

router = APIRouter(include_in_schema=False)


@router.get("/banner/{timestamp}/{url:path}")
def banner(served: TheServed, request: Request, timestamp: str, url: str) -> Response:
    url = original_url(url)
    with served.collection() as collection:
        captures = collection.mementos(url)
    page = closest(captures, parse_timestamp(timestamp).timestamp())
    label = request.path_params.get("label")
    if page is None or label not in (None, isolation.label_of(url)):
        raise HTTPException(404, "This site has no capture of that URL.")
    return render(request, "banner.html", **in_banner(page, captures), runs=label is not None, why_not=None)


def in_banner(page: Page, captures: list[Page]) -> dict[str, Any]:
    assert page.capture is not None
    earlier, later = neighbours(captures, page)
    # A browser would keep a route from the server, unless the URL is escaped as a whole.
    url = quote(page.url, safe="") if is_route(page.url) else page.url
    return {
        "page": page,
        "earlier": earlier,
        "later": later,
        "timestamp": timestamp_of(page.capture.time),
        "inert": replay_link(url, page.time or "", FRAMED),
        "is_page": page.status == 200 and page.content_type in HTML_TYPES,
    }
