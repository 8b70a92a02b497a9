"""What a browser's window shows of a capture: our banner, and the capture in a frame that cannot touch it."""

from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from rorqual.policy.urls import origin_of
from rorqual.views.pages.mementos import closest, neighbours, parse_timestamp, scripted_source, timestamp_of
from rorqual.views.pages.page import Page
from rorqual.web.rendering import render, replay_link
from rorqual.web.replay import isolation
from rorqual.web.replay.addresses import FRAMED, NO_SCRIPTS, Address, target_of_request
from rorqual.web.replay.memento import memento_headers, original_url
from rorqual.web.served import TheServed

# The worker says whether the first address was allowed and the second refused.
_PROBE = """Promise.allSettled([fetch("/static/icon.svg"), fetch("/static/shell.css")])
  .then(([allowed, other]) => postMessage(allowed.status === "fulfilled" && other.status === "rejected"));
"""

router = APIRouter()  # What a shell's own host has, besides /replay/ and /static/.


def is_for_a_window(request: Request, asked: Address) -> bool:
    if asked.modifier == "id_":
        return False
    if destination := request.headers.get("sec-fetch-dest"):
        return destination == "document"
    # Browsers name the destination only to localhost and over TLS. Elsewhere a frame is known by its address.
    return "upgrade-insecure-requests" in request.headers and asked.modifier != FRAMED and not asked.signature


def shell(request: Request, asked: Address, page: Page, captures: list[Page], status: int) -> Response:
    modifier = NO_SCRIPTS if asked.modifier == NO_SCRIPTS else ""
    has_scripts = scripted_source(page) is not None
    why_not = "you turned them off" if modifier else isolation.why_no_scripts(request)
    runs = has_scripts and not why_not
    host = isolation.shell_origin(request, page.url) if runs else ""
    if not _names(asked, page, modifier) or (runs and host != f"http://{request.url.netloc.lower()}"):
        address = host + replay_link(page.url, page.time or "", modifier)
        return RedirectResponse(address, 302, {"Cache-Control": "no-store"})
    frames = isolation.frame_origin(host, _timestamp(page))
    if runs:
        request.app.state.replayed_origins[isolation.label_of(page.url)] = origin_of(page.url)
    response = render(
        request,
        "shell.html",
        status,
        **_in_banner(page, captures),
        runs=runs,
        why_not=has_scripts and why_not,
        inert=replay_link(page.url, page.time or "", FRAMED),
        live=frames + page.url.removeprefix(origin_of(page.url)),
        sandbox=isolation.SANDBOX,
        timestamp=_timestamp(page),
    )
    response.headers.update(memento_headers(request, page))
    # This also keeps the frame from being sent to another site.
    response.headers["Content-Security-Policy"] += f"; frame-src 'self' {frames}".rstrip()
    response.headers["X-DNS-Prefetch-Control"] = "off"  # The banner links to the live page.
    return response


@router.get("/banner/{timestamp}/{url:path}")
def banner(served: TheServed, request: Request, timestamp: str, url: str) -> Response:
    """For when the frame has gone on to another page of its origin."""
    with served.collection() as collection:
        captures = collection.mementos(original_url(url))
    page = closest(captures, parse_timestamp(timestamp).timestamp())
    if page is None or isolation.label_of(original_url(url)) != request.path_params["label"]:
        raise HTTPException(404, "This site has no capture of that URL.")
    return render(request, "banner.html", **_in_banner(page, captures), runs=True)


@router.get("/probe.js")
def probe(request: Request) -> Response:
    headers = {
        "Content-Security-Policy": "default-src 'self'",
        "Connection-Allowlist": f'("http://{request.url.netloc}/static/icon.svg")',
        "Cache-Control": "no-store",
    }
    return Response(_PROBE, 200, headers, "text/javascript")


@router.get("/{path:path}")
def dashboard(request: Request) -> Response:
    """This host shares its site with archived scripts, so the dashboard is not here."""
    return RedirectResponse(isolation.local_origin(request, "localhost") + target_of_request(request.scope), 302)


def _in_banner(page: Page, captures: list[Page]) -> dict[str, Any]:
    earlier, later = neighbours(captures, page)
    return {"page": page, "earlier": earlier, "later": later}


def _names(asked: Address, page: Page, modifier: str) -> bool:
    """A browser may spell the URL in its own way, and to insist on ours would lead round in a circle."""
    given, wanted = (unquote(original_url(url)).removesuffix("?") for url in (asked.url, page.url))
    is_plain = ":/" in asked.url  # Not escaped as a whole, nor without its scheme.
    return is_plain and (asked.timestamp, asked.modifier or "", asked.signature, given) == (
        _timestamp(page),
        modifier,
        None,
        wanted,
    )


def _timestamp(page: Page) -> str:
    assert page.capture is not None
    return timestamp_of(page.capture.time)
