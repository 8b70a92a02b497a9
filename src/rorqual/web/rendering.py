"""From a template to a page. Everything put into one is escaped."""

import re
from collections.abc import Iterable
from http.client import responses
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from rorqual.model.text import plural, printable
from rorqual.model.units import format_duration, format_size
from rorqual.model.version import VERSION
from rorqual.web.mounting import own_path, root
from rorqual.web.wording import plain

# Should some text ever get past the escaping, it can still run no script and load nothing.
_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_MENU = {
    "/": "Crawl",
    "/urls": "URLs",
    "/search": "Search",
    "/changes": "Changes",
    "/graph": "Graph",
    "/stats": "Statistics",
    "/audit": "Audit",
    "/downloads": "Downloads",
    "/query": "SPARQL",
    "/settings": "Settings",
}


def render(request: Request, template: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    place = {"own_path": own_path(request.scope), "has_collection": hasattr(request.app.state, "served")}
    page = _TEMPLATES.get_template(template).render(request=request, **place, **values)
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(page.encode(errors="replace"), status_code, headers)


def link(path: str, **query: object) -> str:
    """One of our own addresses. What is None or empty is left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, errors="replace")
    return root() + (f"{path}?{given}" if given else path)


def replay_link(url: str, time: str, modifier: str = "") -> str:
    """The archived copy from a moment in ISO 8601."""
    return f"{root()}/replay/{re.sub(r'[^0-9]', '', time)[:14]}{modifier}/{url}"


def _marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    parts = []
    done = 0
    for start, end in spans:
        parts.append(Markup("{}<mark>{}</mark>").format(text[done:start], text[start:end]))
        done = end
    return Markup("").join([*parts, text[done:]])


def _moment(time: str | None) -> Markup:
    return Markup('<time datetime="{}">{} {}</time>').format(time, time[:10], time[11:19]) if time else Markup()


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rorqual.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "" if value is None else value,
)
_TEMPLATES.globals.update(
    link=link, replay_link=replay_link, plural=plural, phrase=responses.get, menu=_MENU, version=VERSION
)
_TEMPLATES.filters.update(
    count="{:,.0f}".format,
    size=format_size,
    duration=format_duration,
    moment=_moment,
    marked=_marked,
    printable=printable,
    plain=plain,
)
