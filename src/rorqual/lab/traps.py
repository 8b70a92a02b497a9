"""Sites that never end, and real ones that look as if they would not. Each is a host of its own."""

import calendar
import hashlib
import re
from collections.abc import Callable
from html import escape
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from rorqual.lab import app, catalogue
from rorqual.lab.messages import NOT_FOUND, Reply, Request, html_page, redirect
from rorqual.lab.words import prose

SERIES_LENGTH = 2000

_ARTICLES = [f"/article/{number}" for number in range(1, 6)]
_EVENTS = {(2024, 9): "/event/regatta", (2023, 1): "/event/fair", (2025, 7): "/event/concert"}
_FACETS = {
    name: [f"{name[0]}{index}" for index in range(6)] for name in ("colour", "size", "brand", "fit", "sort", "stock")
}
_PRODUCTS = [f"/product/{number}" for number in range(36)]


class TrapSite(NamedTuple):
    """Where `answer` gives None, a target in `real` gets an ordinary page, and any other a 404."""

    entrances: list[str]
    real: list[str]
    answer: Callable[[Request], Reply | None]
    has_articles: bool = True

    def respond(self, request: Request) -> Reply:
        if request.target in ("/robots.txt", "/sitemap.xml", "/llms.txt"):
            return NOT_FOUND
        if reply := self.answer(request):
            return reply
        if request.target == "/":
            return html_page("Home", prose(self.entrances), self.entrances + _ARTICLES)
        is_real = request.target in self.real or request.target in _ARTICLES
        return html_page(request.target, prose((self.entrances, request.target)), ["/"]) if is_real else NOT_FOUND

    @property
    def pages(self) -> list[str]:
        return ["/", *(_ARTICLES if self.has_articles else ()), *self.real]


def _calendar(request: Request) -> Reply | None:
    match = re.fullmatch(r"/calendar\?year=(-?\d+)&month=(\d|1[0-2])", request.target)
    if not match:
        return None
    year = int(match[1])
    month = int(match[2])
    near = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
    links = [f"/calendar?year={each}&month={index + 1}" for each, index in near]
    event = _EVENTS.get((year, month))
    text = prose(event) if event else "No events this month."
    return html_page(f"{calendar.month_name[month]} {year}", text, [*links, *filter(None, [event])])


def _segments(request: Request) -> Reply | None:
    return html_page("Manual", prose("manual"), ["part/", "index/"]) if request.target.startswith("/manual/") else None


def _sessions(request: Request) -> Reply | None:
    """Every answer hands out new ids: under a well-known name, in the path, and under a name of its own."""
    path = re.split("[?;]", request.target)[0]
    if not path.startswith("/forum/"):
        return None
    token = hashlib.sha256(f"{request.target} {request.attempt}".encode()).hexdigest()[:32]
    ids = (f"?PHPSESSID={token}", f";jsessionid={token}", f"?visit={token}")
    return html_page(escape(path), prose(path), [f"/forum/{topic}{ids[topic % 3]}" for topic in range(9)])


def _facets(request: Request) -> Reply | None:
    path, _, query = request.target.partition("?")
    if path != "/shop":
        return None
    chosen = dict(parse_qsl(query))
    links = [f"/shop?{urlencode(chosen | {name: value})}" for name, values in _FACETS.items() for value in values]
    shown = [product for index, product in enumerate(_PRODUCTS) if chosen.get("colour") == f"c{index % 6}"]
    return html_page("Shop", f"Filtered by {escape(' '.join(chosen.values()))}", links + shown)


def _redirects(request: Request) -> Reply | None:
    if match := re.fullmatch(r"/onward/(\d+)", request.target):
        return redirect(f"/onward/{int(match[1]) + 1}")
    target = {"/ping": "/pong", "/pong": "/ping"}.get(request.target)
    return redirect(target) if target else None


def _subdomains(request: Request) -> Reply | None:
    """Names under `localhost` need no DNS. Follow them with a scope that spans hosts."""
    match = re.fullmatch(r"(?:n(\d+)\.)?(.*:(\d+))", request.host)
    if request.target != "/elsewhere" or not match:
        return None
    number = int(match[1] or 0)
    names = [f"http://n{2 * number + step}.endless.localhost:{match[3]}/elsewhere" for step in (1, 2)]
    return html_page("Elsewhere", "There is always more.", names)


def _numbered(request: Request) -> Reply | None:
    match = re.fullmatch(r"/list\?page=(\d+)", request.target)
    if not match or not 1 <= (number := int(match[1])) <= SERIES_LENGTH:
        return None
    return html_page(f"Page {number}", f"Entry {number}", [f"/list?page={min(number + 1, SERIES_LENGTH)}"])


def _by_id(request: Request) -> Reply | None:
    match = re.fullmatch(r"/\?id=(\d+)", request.target)
    if not match or not 1 <= (number := int(match[1])) <= SERIES_LENGTH:
        return None
    links = [f"/?id={child}" for child in (2 * number, 2 * number + 1) if child <= SERIES_LENGTH]
    return html_page(f"Record {number}", prose(number, 20), links)


def _look_alikes(request: Request) -> Reply | None:
    """Copies, near copies, and a 200 for whatever is missing."""
    target = request.target
    if target in ("/copy/a", "/copy/b"):
        return html_page("Copy", prose("copy", 200))
    if target in ("/near/a", "/near/b"):
        return html_page("Nearly", f"{prose('near', 300)} Printed for {target[-1] * 3}.")
    if target == "/" or target in _ARTICLES:
        return None
    return html_page("Sorry", f"We looked everywhere, but {escape(target[:200])} is not here.", ["/"])


_ALIKE = ["/copy/a", "/copy/b", "/near/a", "/near/b"]
SITES = {
    "app": TrapSite([], app.ROUTES, app.answer, has_articles=False),
    "calendar": TrapSite(["/calendar?year=2024&month=6"], list(_EVENTS.values()), _calendar),
    "segments": TrapSite(["/manual/"], ["/manual/"], _segments),
    "sessions": TrapSite(
        [f"/forum/{topic}" for topic in range(9)], [f"/forum/{topic}" for topic in range(9)], _sessions
    ),
    "facets": TrapSite(["/shop"], ["/shop", *_PRODUCTS], _facets),
    "redirects": TrapSite(["/ping", "/onward/1"], [], _redirects),
    "subdomains": TrapSite(["/elsewhere"], ["/elsewhere"], _subdomains),
    "numbered": TrapSite(["/list?page=1"], [f"/list?page={n + 1}" for n in range(SERIES_LENGTH)], _numbered),
    "by-id": TrapSite(["/?id=1"], [f"/?id={n + 1}" for n in range(SERIES_LENGTH)], _by_id),
    "catalogue": TrapSite(["/catalogue"], ["/catalogue", *catalogue.RECORDS], catalogue.answer),
    "look-alikes": TrapSite([*_ALIKE, "/copy/a?utm_source=lab", "/gone/1", "/gone/for-good"], _ALIKE, _look_alikes),
}
