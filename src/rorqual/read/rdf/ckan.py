"""CKAN portals: finding the API, paging through it, and the links worth a request."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from rorqual.model.http import Head
from rorqual.model.records import Link
from rorqual.model.text import plural
from rorqual.model.vocabulary import LinkKind, Reason
from rorqual.policy.retries import PASSING_STATUSES
from rorqual.policy.urls import origin_of, target_of
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document

PAGE_SIZE = 1000

_SEARCH = re.compile(r"api/3/action/package_search\?rows=(\d{1,4})&sort=id%20asc&start=(\d{1,15})$")
_REFUSAL = re.compile(rb'"success"\s*+:\s*+false')
_TOO_MUCH = (413, 500, 502, 504)
_GENERATOR = re.compile(rb"""<meta\b(?=[^<>]*name=["']?generator)[^<>]*content=["']?ckan\b""")
_SITE_ROOT = re.compile(rb"""(?:name="site-root"\s+content|data-site-root)="(?:https?://[^/"]*)?(/[^"?#]*)\"""")
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_RDF_SUFFIX = r"\.(?:ttl|n3|xml|rdf|jsonld)"
DATASET_FILE = re.compile(rf"/dataset/({_UUID}){_RDF_SUFFIX}$")
_CATALOGUE = re.compile(rf"/catalog{_RDF_SUFFIX}(?:\?|$)")
_RECORD = re.compile(rf"/(?:dataset|organization|group)/{_UUID}(?:/resource/{_UUID})?$|/catalog{_RDF_SUFFIX}\?page=1$")
# These three match what follows the portal's root.
_LOCALE = re.compile(r"^[a-z]{2}(?:_[A-Za-z_]{2,7})?/")
_LISTING = re.compile(r"(?:dataset|(?:organization|group)(?:/[^/]+)?)/?")
_SIDE_PAGE = re.compile(
    r"(?:dataset|organization|group|user)/(?:activity|changes|followers|groups|members)/[^/]+(?:/\d+)?"
    r"|user/(?:login|register|reset)|feeds/.+\.atom|api/.*/package_show"
)
_PORTAL_PATH = re.compile(r"(?<=/)(?:(?:dataset|organization|group|about|user|api)(?:/.*)?)?(?:\?.*)?$")


class SearchPage(NamedTuple):
    """A page of `package_search`. A portal may give fewer rows than are asked for."""

    root: str
    rows: int = PAGE_SIZE
    start: int = 0

    @property
    def rel(self) -> Reason:
        return Reason.CKAN

    @property
    def url(self) -> str:
        # The default order shifts as datasets change.
        return f"{self.root}api/3/action/package_search?rows={self.rows}&sort=id%20asc&start={self.start}"

    @classmethod
    def at(cls, url: str) -> "SearchPage | None":
        found = _SEARCH.search(url)
        return cls(url[: found.start()], int(found[1]), int(found[2])) if found else None

    def after(self, head: Head, body: bytes) -> "tuple[SearchPage | None, str | None]":
        """The page to ask for next, and why the harvest may be incomplete."""
        try:
            result = json.loads(body, strict=False)["result"] if head.status == 200 else {}
            given = len(result["results"])
            count = int(result["count"])
        except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
            return self._after_failure(head.status, body)
        if self.start + given >= count:
            return None, None
        if not given:
            return None, f"the portal counts {plural(count, 'dataset')}, and gives none past the first {self.start:,}"
        # A few large datasets should not slow the rest of the harvest, at one Crawl-delay a page.
        has_room = 10 * self.rows < PAGE_SIZE and 20 * len(body) < MAX_READ_SIZE
        return SearchPage(self.root, 10 * self.rows if has_room else self.rows, self.start + given), None

    def is_replaced_by(self, following: str, size: int) -> bool:
        """Whether the next page asks for the same datasets, as these were too many to read."""
        page = self.at(following)
        return page is not None and page.start == self.start and size > MAX_READ_SIZE

    def doubt_about_redirect(self, location: str | None) -> str | None:
        """At the first page, a redirect to anything else only says that the API is closed."""
        moved = self.at(location or "")
        if not self.start or (moved and moved.start == self.start):
            return None
        return f"the page of datasets past the first {self.start:,} redirects to {location or 'nowhere'}"

    def _after_failure(self, status: int, body: bytes) -> "tuple[SearchPage | None, str | None]":
        """A page that is cut, past a size limit, or too much work for the server is asked for again, smaller."""
        is_cut = status == 200 and body.lstrip()[:1] in (b"{", b"") and not _REFUSAL.search(body, 0, 4000)
        if (is_cut or status in _TOO_MUCH) and self.rows > 1:
            return self._replace(rows=max(self.rows // 10, 1)), None
        if is_cut and len(body) >= MAX_READ_SIZE:
            return self._replace(start=self.start + 1), f"dataset {self.start + 1:,} is over {MAX_READ_SIZE:,} bytes"
        if not self.start and not is_cut and status not in PASSING_STATUSES:
            return None, None  # The API is closed, and the datasets come from the catalogue or the pages.
        return None, f"no whole page of datasets came past the first {self.start:,} (status {status})"


def is_portal_page(html: bytes) -> bool:
    start = html[:20_000].lower()
    return b"ckan" in start and bool(_GENERATOR.search(start))


def first_page(url: str, html: bytes) -> str | None:
    """The first page of the API, if this HTML page is a portal's."""
    return SearchPage(site_root(url, html)).url if is_portal_page(html) else None


def page_links(document: Document, links: Sequence[Link]) -> list[Link]:
    """A portal's page, without its links to other views of the same datasets. Each would cost a Crawl-delay."""
    root = site_root(document.url, document.body)
    catalogues = [link for link in links if link.rel == "alternate" and _CATALOGUE.search(link.target)]
    # One syntax is enough. Like the API, it is read to its end before the pages.
    best = min(catalogues, key=lambda link: ".ttl" not in link.target, default=None)
    kept = [Link(best.target, LinkKind.DATA, Reason.NEXT), best] if best else []
    for link in links:
        if link.rel == "alternate" and (link in catalogues or DATASET_FILE.search(link.target)):
            continue
        if link.kind == LinkKind.LINK and link.target.startswith(root):
            kept += _instead_of(link, document, root)
        else:
            kept.append(link)
    return kept


def _instead_of(link: Link, document: Document, root: str) -> list[Link]:
    here, _, our_query = document.url.removeprefix(root).partition("?")
    there, _, query = link.target.removeprefix(root).partition("?")
    path = _LOCALE.sub("", there)
    is_translation = there != here and path != there and path == _LOCALE.sub("", here)
    if is_translation or _SIDE_PAGE.fullmatch(path):
        return []
    if not _LISTING.fullmatch(path):
        return [link]
    filters = _filters(query)
    is_first = dict(parse_qsl(query)).get("page", "1") == "1"
    # A search that the user gave as a seed keeps its own pages. Any other view stands for the plain list.
    is_same_search = there.rstrip("/") == here.rstrip("/") and filters == _filters(our_query)
    if (filters and not is_same_search) or (not filters and is_first):
        return [link._replace(target=root + there)]
    # As `next` the list of all datasets adds no depth, so that its last dataset does not wait for every other page.
    is_bounded = document.settings.depth is not None or document.settings.scope == "page"
    if is_bounded or path.rstrip("/") != "dataset":
        return [link]
    return [Link(link.target, LinkKind.DATA, Reason.NEXT), link]


def _filters(query: str) -> set[tuple[str, str]]:
    return {(name, value) for name, value in parse_qsl(query) if name != "page"}


def is_catalogue(url: str, body: bytes) -> bool:
    return bool(_CATALOGUE.search(url)) and b"PagedCollection" in body


def is_own_record(target: str, url: str) -> bool:
    """Whether an IRI in a portal's DCAT only leads back to a page that its lists link to by name."""
    return bool(_RECORD.search(target)) and urlsplit(target).netloc == urlsplit(url).netloc


def site_root(url: str, html: bytes) -> str:
    """Only the page knows its root: a translation has a copy of the API under it, which robots.txt does not name."""
    declared = _SITE_ROOT.search(html)
    folder = declared[1].decode(errors="replace").rstrip("/") + "/" if declared else None
    return origin_of(url) + folder if folder and f"{urlsplit(url).path}/".startswith(folder) else guessed_root(url)


def guessed_root(url: str) -> str:
    """A portal may live in a folder of its host."""
    path = re.sub("/+", "/", target_of(url))
    known = _PORTAL_PATH.search(path)
    return origin_of(url) + (path[: known.start()] if known else path[: path.partition("?")[0].rindex("/") + 1])
