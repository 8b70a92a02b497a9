"""What a browser's window shows of a capture: our banner, and the capture in a frame that cannot touch it."""

from urllib.parse import unquote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from rorqual.views.pages.mementos import neighbours, timestamp_of
from rorqual.views.pages.page import Page
from rorqual.web.rendering import render, replay_link
from rorqual.web.replay.addresses import FRAMED, Address
from rorqual.web.replay.memento import memento_headers, original_url


def is_for_a_window(request: Request, asked: Address) -> bool:
    if asked.modifier == "id_":
        return False
    if destination := request.headers.get("sec-fetch-dest"):
        return destination == "document"
    # Browsers name the destination only to localhost and over TLS. Elsewhere a frame is known by its address.
    return "upgrade-insecure-requests" in request.headers and asked.modifier != FRAMED and not asked.signature


def shell(request: Request, asked: Address, page: Page, captures: list[Page], status: int) -> Response:
    address = replay_link(page.url, page.time or "")
    if not _names(asked, page):
        return RedirectResponse(address, 302, {"Cache-Control": "no-store"})
    earlier, later = neighbours(captures, page)
    frame = replay_link(page.url, page.time or "", FRAMED)
    response = render(request, "shell.html", status, page=page, earlier=earlier, later=later, frame=frame)
    response.headers.update(memento_headers(request, page))
    # This also keeps the frame from being sent to another site.
    response.headers["Content-Security-Policy"] += "; frame-src 'self'"
    response.headers["X-DNS-Prefetch-Control"] = "off"  # The banner links to the live page.
    return response


def _names(asked: Address, page: Page) -> bool:
    """A browser may spell the URL in its own way, and to insist on ours would lead round in a circle."""
    given, wanted = (unquote(original_url(url)).removesuffix("?") for url in (asked.url, page.url))
    assert page.capture is not None
    timestamp = timestamp_of(page.capture.time)
    return (asked.timestamp, asked.modifier, asked.signature, given) == (timestamp, None, None, wanted)
