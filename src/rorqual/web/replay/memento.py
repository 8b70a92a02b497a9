"""Memento (RFC 7089): the TimeGate, the TimeMap, and the headers that lead to them."""

import re
from datetime import UTC, datetime
from email.utils import format_datetime, parsedate_to_datetime
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, Header, HTTPException, Request, Response

from rorqual.policy.routes import typed_address
from rorqual.views.pages.page import Page
from rorqual.web.mounting import absolute, root, target_of_request
from rorqual.web.rendering import replay_link
from rorqual.web.served import Served, TheServed

LINK_FORMAT = "application/link-format"

router = APIRouter()


@router.get("/timegate/{url:path}", response_class=Response, status_code=302)
def timegate(
    served: TheServed, request: Request, url: str, accept_datetime: Annotated[str | None, Header()] = None
) -> Response:
    """Redirects to the capture closest to `Accept-Datetime`, or else to the newest."""
    return negotiate(served, request, _url_after("/timegate/", request), accept_datetime)


@router.get("/timemap/link/{url:path}", response_class=Response)
def timemap(served: TheServed, request: Request, url: str) -> Response:
    """All captures of a URL, in link format."""
    url = _url_after("/timemap/link/", request)
    with served.collection() as collection:
        # An address names a second, so two captures within one are one memento.
        pages = list({_address(request, page.url, _time(page)): page for page in collection.mementos(url)}.values())
    if not pages:
        raise HTTPException(404, _not_archived(url))
    original, gate, itself = _relations(request, pages[0].url, timemap="self")
    lines = [original, gate, f'{itself}; from="{_http_date(_time(pages[0]))}"; until="{_http_date(_time(pages[-1]))}"']
    for page in pages:
        rel = "first " * (page is pages[0]) + "last " * (page is pages[-1]) + "memento"
        lines.append(memento_link(request, page.url, _time(page), rel))
    return Response(",\n".join(lines) + "\n", media_type=LINK_FORMAT)


def negotiate(served: Served, request: Request, url: str, accept_datetime: str | None) -> Response:
    """Every answer of a TimeGate, a refusal too, names the original and says what it depends on."""
    headers = {"Vary": "accept-datetime", "Link": _relations(request, url)[0]}
    try:
        wanted = parsedate_to_datetime(accept_datetime) if accept_datetime else None
    except (ValueError, OverflowError):
        problem = "Accept-Datetime is not a date; write it like Thu, 31 May 2007 20:35:00 GMT."
        raise HTTPException(400, problem, headers) from None
    with served.collection() as collection:
        page = collection.memento(url, wanted and wanted.replace(tzinfo=wanted.tzinfo or UTC))
    if page is None:
        raise HTTPException(404, _not_archived(url), headers)
    original, _, listing = _relations(request, page.url)
    links = ", ".join([original, listing, memento_link(request, page.url, _time(page))])
    return Response(None, 302, headers | {"Location": _address(request, page.url, _time(page)), "Link": links})


def memento_headers(request: Request, page: Page) -> dict[str, str]:
    url = page.url
    time = _time(page)
    links = ", ".join([*_relations(request, url), memento_link(request, url, time)])
    return {"Memento-Datetime": _http_date(time), "Link": links, "Content-Location": _address(request, url, time)}


def memento_link(request: Request, url: str, time: datetime, rel: str = "memento") -> str:
    return f'<{_address(request, url, time)}>; rel="{rel}"; datetime="{_http_date(time)}"'


def original_url(text: str) -> str:
    """Proxies may have merged the two slashes, and clients may have escaped the whole."""
    if re.match(r"[a-z]+%3A%2F%2F", text, re.IGNORECASE):
        text = unquote(text)
    return typed_address(re.sub(r"^([a-z]+):/(?!/)", r"\1://", text))


def _url_after(prefix: str, request: Request) -> str:
    return original_url(target_of_request(request.scope).removeprefix(prefix))


def _not_archived(url: str) -> str:
    return f"The archive has no capture of {url[:200]}; /api/why tells why not."


def _time(page: Page) -> datetime:
    return datetime.fromisoformat(page.time or "").astimezone(UTC)


def _http_date(time: datetime) -> str:
    return format_datetime(time, usegmt=True)


def _relations(request: Request, url: str, timemap: str = "timemap") -> list[str]:
    here = _escaped(absolute(request, root()))
    url = _escaped(url)
    return [
        f'<{url}>; rel="original"',
        f'<{here}/timegate/{url}>; rel="timegate"',
        f'<{here}/timemap/link/{url}>; rel="{timemap}"; type="{LINK_FORMAT}"',
    ]


def _address(request: Request, url: str, time: datetime) -> str:
    return _escaped(absolute(request, replay_link(url, time.isoformat())))


def _escaped(url: str) -> str:
    return re.sub(r'[^!-~]|[<>"]', lambda mark: quote(mark[0]), url)
