"""What a browser's window shows of a capture: our banner, and the capture in a frame that cannot touch it."""

from urllib.parse import unquote

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from rorqual.model.request_key import is_route
from rorqual.policy.urls import origin_of, target_of
from rorqual.views.pages.mementos import scripted_source, timestamp_of
from rorqual.views.pages.page import Page
from rorqual.web.mounting import target_of_request
from rorqual.web.rendering import link, render, replay_link
from rorqual.web.replay import isolation
from rorqual.web.replay.addresses import FRAMED, NO_SCRIPTS, Address
from rorqual.web.replay.banner import in_banner
from rorqual.web.replay.memento import memento_headers, original_url

# The worker says whether the first address was allowed and the second refused.
_PROBE = """Promise.allSettled([fetch("/static/icon.svg"), fetch("/static/shell.css")])
  .then(([allowed, other]) => postMessage(allowed.status === "fulfilled" && other.status === "rejected"));
"""

router = APIRouter()  # What a shell's own host has, besides /replay/, /banner/ and /static/.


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
    # Only the browser knows whether a hash route is meant, and that has captures at times of its own.
    has_routes = any(is_route(link.target) for link in page.stored_links)
    near = asked.timestamp if has_routes and asked.timestamp else _timestamp(page)
    if not _names(asked, near, modifier, page.url) or (runs and host != f"http://{request.url.netloc.lower()}"):
        address = host + replay_link(page.url, near, modifier)
        return RedirectResponse(address, 302, {"Cache-Control": "no-store"})
    if runs:
        request.app.state.replayed_origins[isolation.label_of(page.url)] = origin_of(page.url)
    response = render(
        request,
        "shell.html",
        status,
        **in_banner(page, captures),
        runs=runs,
        why_not=has_scripts and why_not,
        modifier=modifier,
        near=near,
        path=target_of(page.url) if runs else "",
        sandbox=isolation.SANDBOX,
    )
    response.headers.update(memento_headers(request, page))
    response.headers["Content-Security-Policy"] += f"; frame-src {isolation.frame_sources(host)}"
    response.headers["X-DNS-Prefetch-Control"] = "off"  # The banner links to the live page.
    return response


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
    return RedirectResponse(isolation.local_origin(request, "localhost") + link(target_of_request(request.scope)), 302)


def _names(asked: Address, timestamp: str, modifier: str, url: str) -> bool:
    """A browser may spell the URL in its own way, and to insist on ours would lead round in a circle."""
    given, wanted = (unquote(original_url(each)).removesuffix("?") for each in (asked.url, url))
    is_plain = ":/" in asked.url  # Not escaped as a whole, nor without its scheme.
    return is_plain and (asked.timestamp, asked.modifier or "", asked.signature, given) == (
        timestamp,
        modifier,
        None,
        wanted,
    )


def _timestamp(page: Page) -> str:
    assert page.capture is not None
    return timestamp_of(page.capture.time)
