"""Archived pages in a browser, held in a sandbox: no script, no origin, and nothing loaded but from /replay/.

No archived header is passed on. Those that matter are written anew, from what the crawl made of them.
"""

import html
import re

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from rorqual.model.errors import UsageError
from rorqual.policy.urls import resolve
from rorqual.read.rewrite import Rewritten, with_fragment
from rorqual.views.pages.mementos import closest, parse_timestamp, rewritten
from rorqual.views.pages.page import Page
from rorqual.views.pages.redirects import redirect_of
from rorqual.web.rendering import link, render
from rorqual.web.replay.addresses import REPLAY, Address, UrlSigner, address_of
from rorqual.web.replay.memento import memento_headers, negotiate, original_url
from rorqual.web.replay.shell import is_for_a_window, shell
from rorqual.web.replay.stored import REDIRECTS, WITHOUT_BODY, as_stored, replayed_status
from rorqual.web.served import TheServed

_IN_CSP = re.compile(r"[a-zA-Z0-9.-]+(?::[0-9]+)?")

router = APIRouter()


@router.head(REPLAY + "{address:path}", include_in_schema=False)
@router.get(REPLAY + "{address:path}", response_class=Response)
def replay(served: TheServed, request: Request, address: str) -> Response:
    """`TIMESTAMP/URL` is the closest capture, with its links rewritten; `TIMESTAMPid_/URL` is its original bytes."""
    asked = address_of(request.scope)
    if not asked or not asked.url:
        raise UsageError("Name a time and a URL, like /replay/20240131120000/https://example.org/.")
    url = original_url(asked.url)
    if asked.timestamp is None:
        return negotiate(served, request, url, request.headers.get("accept-datetime"))
    if asked.timestamp == "*":
        return RedirectResponse(link("/page", url=url), 302)
    with served.collection() as collection:
        captures = collection.mementos(url)
        page = closest(captures, parse_timestamp(asked.timestamp).timestamp())
        if page is None:
            return render(request, "not_archived.html", 404, url=url, known=collection.page(url))
        return _Replay(request, asked, page).response(captures)


class _Replay:
    def __init__(self, request: Request, asked: Address, page: Page) -> None:
        self._request = request
        self._asked = asked
        self._page = page
        self._timestamp = asked.timestamp or ""
        self._signer: UrlSigner = request.app.state.signer
        self._is_original = asked.modifier == "id_"
        self._is_signed = self._signer.is_signed(asked)
        self._headers = memento_headers(request, page) | _sandbox(request)
        if self._is_signed:
            self._headers["Access-Control-Allow-Origin"] = "*"

    def response(self, captures: list[Page]) -> Response:
        page = self._page
        status = replayed_status(page)
        if status in REDIRECTS and (target := page.location and resolve(page.location)):
            redirect = redirect_of(page)
            self._headers["Location"] = with_fragment(self._onward(target), redirect.fragment if redirect else None)
        is_empty = status in WITHOUT_BODY
        copy = None if self._is_original or is_empty else rewritten(page, self._locate, in_one_window=True)
        response = self._rewritten(copy, status) if copy else None
        if "Location" not in self._headers and is_for_a_window(self._request, self._asked):
            return shell(self._request, self._asked, page, captures, 200 if is_empty else status)
        return response or as_stored(self._request, page, status, self._headers)

    def _locate(self, url: str, is_embedded: bool) -> str:
        return self._signer.address(self._timestamp, url) if is_embedded else link(f"{REPLAY}{self._timestamp}/{url}")

    def _onward(self, url: str) -> str:
        if self._is_original:
            return link(f"{REPLAY}{self._timestamp}id_/{url}")
        return self._locate(url, self._is_signed)

    def _rewritten(self, copy: Rewritten, status: int) -> Response:
        """A sandbox lets no page refresh itself, so that becomes a redirect, or a link."""
        text = copy.text
        refresh = copy.refresh
        onward = refresh.url if refresh else next((to.target for to in self._page.links if to.rel == "refresh"), None)
        if onward and onward != self._page.url and copy.media_type == "text/html":
            if refresh and refresh.is_immediate and status < 300:
                _, mark, fragment = refresh.address.partition("#")
                status = 302
                self._headers["Location"] = self._onward(onward) + mark + fragment
            address = html.escape(self._locate(onward, False))
            text += f'<p>This page leads on to <a href="{address}">{html.escape(onward)}</a>.</p>'
        return Response(text.encode(errors="replace"), status, self._headers, f"{copy.media_type}; charset=utf-8")


def _sandbox(request: Request) -> dict[str, str]:
    host = request.headers.get("host", "")
    # A policy cannot name an IPv6 address. The guard then keeps the page from the other routes.
    archive = f"http://{host}{link(REPLAY)} https://{host}{link(REPLAY)}" if _IN_CSP.fullmatch(host) else "'self'"
    policy = (
        "sandbox allow-forms allow-downloads allow-top-navigation-by-user-activation; default-src 'none'; "
        f"style-src {archive} 'unsafe-inline' data:; img-src {archive} data:; font-src {archive} data:; "
        f"media-src {archive} data:; frame-src {archive}; form-action {archive}; base-uri 'none'"
    )
    return {
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",
        "X-DNS-Prefetch-Control": "off",
        "Cache-Control": "no-store",  # What is forgotten must not live on in a browser.
    }
