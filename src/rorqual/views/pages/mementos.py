"""A URL's stored responses over time, and the one closest to a moment."""

import calendar
import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import islice

from rorqual.model.errors import UsageError
from rorqual.model.records import Logged
from rorqual.model.request_key import RequestKey, is_follow_up, url_of, variant_keys
from rorqual.model.request_spec import RequestSpec
from rorqual.policy import cache_busters
from rorqual.policy.history import is_conclusive
from rorqual.policy.urls import host_of
from rorqual.read.body import MAX_READ_SIZE, DecodeError
from rorqual.read.document import Document
from rorqual.read.html.links import html_text
from rorqual.read.rewrite import SVG, Locate, LocateRoute, Rewritten, can_rewrite, rewrite
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog import Catalog
from rorqual.views.pages.history import history_of
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.route_links import page_behind

_MAX_ALIKE = 10_000  # URLs of one path that are searched for a request with a cache-buster.
_MAX_BUSTED = 100  # POSTs of many bodies may be among them.


def timestamp_of(moment: float) -> str:
    return time.strftime("%Y%m%d%H%M%S", time.gmtime(moment))


def parse_timestamp(digits: str) -> datetime:
    """Fewer than 14 digits mean the end of that year, month, day, hour or minute."""
    try:
        if not re.fullmatch(r"[0-9]{1,14}", digits):
            raise ValueError
        year = int(digits[:4].ljust(4, "9"))
        rest = [digits[at : at + 2] for at in range(4, 14, 2)]
        month = _field(rest[0], 12)
        limits = calendar.monthrange(year, month)[1], 23, 59, 59
        day, hour, minute, second = map(_field, rest[1:], limits)
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        raise UsageError(f"{digits[:40]!r} is not a time; write YYYYMMDDhhmmss, or the start of that.") from None


def _field(digits: str, highest: int) -> int:
    return int(digits) if len(digits) == 2 else min(int(digits.ljust(2, "9")), highest)


def stored(catalog: Catalog, url: str) -> list[Logged]:
    """Of exactly this URL, the earliest first. Where both its HTML and its RDF were fetched, of the HTML."""
    history = history_of(catalog, catalog.urls.get(variant_keys(url)[0]))
    history = [each for each in history if each.capture.warc] or history_of(catalog, catalog.urls.get(url))
    if not history and (robots := catalog.captures.one(catalog.robots.capture_of(url))):
        history = [robots]
    if not history:
        found = catalog.captures.get([entry.capture or 0 for entry in catalog.urls.follow_ups_at(url)])
        history = sorted(found.values(), key=lambda each: -each.capture.time)
    return [each for each in reversed(history) if each.capture.warc and each.capture.status]


def mementos(source: Source, url: str, cleaned: Callable[[str], str]) -> list[Page]:
    """Of the URL, or else of the nearest spelling that has any. `cleaned` drops what the crawl would have dropped."""
    for spelling in _spellings(page_behind(source.catalog, url), cleaned):
        found = stored(source.catalog, spelling)
        # Another spelling that only redirects to this one would lead round in a circle.
        pages = [source.page(None, each) for each in found if spelling == url or each.capture.location != url]
        # A browser would take a part for the whole. Of a redirect, only the head matters.
        if whole := [page for page in pages if page.location or not page.is_partial]:
            return whole
    return []


def answers(source: Source, url: str, post: bytes | None, cleaned: Callable[[str], str]) -> list[Page]:
    """To a POST with this body, or else to a GET with headers of its own, whatever the headers were."""
    asked = RequestKey.parse(RequestSpec(url, "GET" if post is None else "POST", post or b"").key)
    found: list[Logged] = []
    for spelling in dict.fromkeys([url, cleaned(url)]):
        for entry in source.catalog.urls.custom_at(spelling):
            if RequestKey.parse(entry.url)._replace(url=url, variant="") == asked and not is_follow_up(entry.url):
                found += history_of(source.catalog, entry)
    found.sort(key=lambda each: each.capture.time)
    pages = (source.page(None, each) for each in found if each.capture.warc and each.capture.status)
    return [page for page in pages if page.location or not page.is_partial]


def answer_to(
    source: Source, url: str, post: bytes | None, moment: float | None, cleaned: Callable[[str], str], *, as_data: bool
) -> Page | None:
    """What a replayed page's request gets. `as_data` is for one by `fetch` or XHR. Redirects are not followed."""

    def exactly(url: str) -> Page | None:
        page = closest(mementos(source, url, cleaned), moment) if post is None else None
        # One URL may give a page to a window, and data to a script.
        if page is None or (as_data and page.content_type == "text/html"):
            return closest(answers(source, url, post, cleaned), moment) or page
        return page

    return exactly(url) or closest(
        list(filter(None, map(exactly, _busted(source.catalog, cleaned(url), moment)))), moment
    )


def _busted(catalog: Catalog, url: str, moment: float | None) -> list[str]:
    """A few fetched URLs that differ from this one only in cache-busters: those closest in time."""
    path, _, query = url.partition("?")
    host = catalog.hosts.get(host_of(url)) if cache_busters.may_have_one(query) else None
    if host is None:
        return []
    alike = catalog.urls.starting_at(host.id, f"{path}?{cache_busters.stable_start(query)}")
    numbers = [
        entry.capture for entry in (catalog.urls.get(path), *islice(alike, _MAX_ALIKE)) if entry and entry.capture
    ]
    found = {}
    for _, _, capture in catalog.captures.get(numbers).values():
        if cache_busters.is_same_request(query, url_of(capture.url).partition("?")[2], capture.time):
            found[url_of(capture.url)] = -capture.time if moment is None else abs(capture.time - moment)
    return sorted(found, key=found.__getitem__)[:_MAX_BUSTED]


def _spellings(url: str, cleaned: Callable[[str], str]) -> Iterator[str]:
    yield url
    clean = cleaned(url)
    yield clean
    yield f"{clean}?"  # A server cannot tell an empty query from none.
    yield clean.replace("%7C", "|").replace("%5E", "^")  # Browsers differ on these two.
    scheme, _, rest = clean.partition(":")
    if other := {"http": "https", "https": "http"}.get(scheme):
        yield f"{other}:{rest}"


def closest(pages: list[Page], moment: float | None) -> Page | None:
    """To the second, and the later of two. A failure or a redirect to itself counts only if there is nothing else."""

    def distance(page: Page) -> tuple[bool, float]:
        return _is_last_resort(page), 0 if moment is None else abs(_second(page) - int(moment))

    return min(reversed(pages), key=distance, default=None)


def neighbours(pages: list[Page], shown: Page) -> tuple[Page | None, Page | None]:
    """The one before and the one after, of those that an address can name and that do not lead elsewhere."""
    others = [page for page in pages if _is_last_resort(page) == _is_last_resort(shown) and not page.location]
    earlier = [page for page in others if _second(page) < _second(shown)]
    later = [page for page in others if _second(page) > _second(shown)]
    return max(earlier, key=_second, default=None), min(later, key=_second, default=None)


def _is_last_resort(page: Page) -> bool:
    assert page.capture is not None
    return not is_conclusive(page.capture) or page.location == page.url


def _second(page: Page) -> int:
    assert page.capture is not None
    return int(page.capture.time)


def rewritten(
    page: Page, locate: Locate, *, head: str = "", in_one_window: bool = False, locate_route: LocateRoute | None = None
) -> Rewritten | None:
    """None for what has no references to rewrite, or is too large to hold in memory."""
    if not can_rewrite(page.content_type) or (page.size or 0) > MAX_READ_SIZE:
        return None
    load = partial(_sprite_of, page)
    return rewrite(page.document, locate, head=head, in_one_window=in_one_window, load=load, locate_route=locate_route)


def _sprite_of(page: Page, url: str) -> Document | None:
    source, capture = page._stored()
    sprite = closest(mementos(source, url, str), capture.time)
    if sprite is None or sprite.status != 200 or sprite.content_type != SVG or (sprite.size or 0) > MAX_READ_SIZE:
        return None
    try:
        return sprite.document
    except (DamagedRecord, DecodeError):  # The page is still worth showing.
        return None


def scripted_source(page: Page) -> tuple[str, str] | None:
    """The HTML as its server sent it, and its encoding. None unless it has scripts, and is no set of frames."""
    if page.content_type != "text/html" or not page.url.startswith("http") or (page.size or 0) > MAX_READ_SIZE:
        return None
    text, encoding = html_text(Document(page.url, b"".join(page.stream(partial=True)), *page.head.media_type()))
    has_scripts = re.search(r"<script(?![^<>]*?/(?:ld\+)?json)|\son(?:click|load)=", text, re.IGNORECASE)
    return (text, encoding) if has_scripts and not re.search("<frameset", text, re.IGNORECASE) else None


def is_markup(media_type: str | None) -> bool:
    """Whether a browser might find links and scripts in it."""
    kind = media_type or ""
    return kind in ("", "text/xsl") or kind.endswith(("/html", "/xml", "+xml", "/unknown")) or "multipart/" in kind
