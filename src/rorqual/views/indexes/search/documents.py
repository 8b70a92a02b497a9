"""What a URL's current state gives the index."""

import hashlib
import json
import unicodedata
import zlib
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from isal import isal_zlib

from rorqual.model.outcomes import WHOLE
from rorqual.model.records import Content
from rorqual.model.request_key import is_route, variant_keys
from rorqual.model.vocabulary import DOCUMENTS, LinkKind, Role
from rorqual.policy.urls import origin_of
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.indexes.follow.examining import Examiner
from rorqual.views.indexes.follow.page_reader import Variants
from rorqual.views.indexes.search import languages
from rorqual.views.pages.page import Page, Source

MOST_TEXT = 2_000_000  # Characters of one document.
_MOST_HEADINGS = 2000
_LONGEST_LINE = 1000
_LONGEST_ANCHOR = 200
_TEXTS_PER_TARGET = 3
_UNENDORSED = frozenset({"nofollow", "ugc", "sponsored"})


class OwnFields(NamedTuple):
    """All of a document that does not depend on other documents."""

    url: str
    title: str | None
    headings: list[str]
    description: str | None
    keywords: str | None
    time: float
    content_type: str | None
    language: str | None
    source: str | None
    gatherer: str | None
    link_share: float  # How much of the text is lines that are nothing but a link.
    sections: list[tuple[int, int, str]]  # Where each heading starts and ends in the text, and its fragment.
    text: str

    def packed(self) -> bytes:
        return isal_zlib.compress(f"{json.dumps(self[:-1])}\n{self.text}".encode(), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        facts, _, text = isal_zlib.decompress(packed).decode().partition("\n")
        return cls._make([*json.loads(facts), text])


class SearchDocument(NamedTuple):
    version: int  # The capture that has the response.
    packed_fields: bytes
    fingerprint: int  # Of the title, the main text and its pictures.
    pictures: int  # A fingerprint of those alone, or 0 if it has none.
    canonical: int  # The key of its canonical URL, or else its own.
    links: dict[int, str]  # The key of each target, and the texts of the links to it, one to a line.
    links_to_routes: bool


class UrlState(NamedTuple):
    """With nothing but a URL, it says that nothing there is to be found."""

    url: str
    document: SearchDocument | None = None
    redirect: int | None = None
    is_unchanged: bool = False


@lru_cache(maxsize=20_000)
def key_of(url: str) -> int:
    """The host comes first, so that the rows of one site lie together. A collision only mixes two pages' anchors."""
    return (zlib.crc32("".join(url.split("/", 3)[2:3]).encode()) >> 14) << 45 | _hash(url) >> 18


class DocumentReader(Examiner[int | None, UrlState]):
    """It is told the version that the index has of each URL."""

    def examine(self, url: str, variants: Variants, known: int | None) -> UrlState:
        return _state_of(self.reader.source, url, variants, known)


def _state_of(source: Source, url: str, pages: Mapping[str, Page], known_version: int | None) -> UrlState:
    """`pages` holds the URL's page and its twin, if it has them."""
    page = pages.get(url)
    if page and page.role == Role.DATA:
        page = pages.get(variant_keys(url)[0], page)
    if not (page and page.capture and page.cursor and page.role in DOCUMENTS and page.outcome in WHOLE):
        return UrlState(url)
    if page.location:
        return UrlState(url, redirect=key_of(page.location))
    if not page.has_content or page.noindex or page.view_of:
        return UrlState(url)
    version = page.capture.stands_for or page.cursor
    if version == known_version:
        return UrlState(url, is_unchanged=True)
    try:
        content = page.own_content
    except DamagedRecord:
        return UrlState(url)
    if content is None:
        return UrlState(url)
    fields = _own_fields(page, content, source.catalog.captures.response_of(page.capture).time)
    # A mirror has the same pictures under its own name.
    paths = [picture.removeprefix(origin_of(url)) for picture in page.pictures]
    pictures = _hash("\n".join(paths)) if paths else 0
    fingerprint = _hash(f"{fields.title}\n{pictures}\n{fields.text or page.digest or url}")
    canonical = key_of(page.canonical or url)
    links = _links(page, content)
    links_to_routes = any("#" in link.target for link in page.stored_links)
    document = SearchDocument(version, fields.packed(), fingerprint, pictures, canonical, links, links_to_routes)
    return UrlState(url, document)


def _own_fields(page: Page, content: Content, time: float) -> OwnFields:
    text = unicodedata.normalize("NFC", _valid(content.text[:MOST_TEXT]))
    title = _line(page.title or content.title)
    description = _line(page.description)
    keywords = _line(page.keywords)
    headings = [_valid(heading[:_LONGEST_LINE]) for heading in content.headings[:_MOST_HEADINGS]]
    language = page.language if languages.tag_of(page.language) else languages.guess(text or title or "")
    outline = page.outline or [(heading, "") for heading in headings]
    # A router may take anything after its route for another route.
    sections = _sections(text, [(heading, "") for heading, _ in outline] if is_route(page.url) else outline)
    facts = time, page.content_type, language, page.source, page.gatherer, _link_share(text, content)
    return OwnFields(page.url, title or None, headings, description, keywords, *facts, sections, text)


def _link_share(text: str, content: Content) -> float:
    anchors = {anchor for _, anchor in content.anchors}
    linked = sum(len(line) for line in text.split("\n") if line in anchors)
    return round(linked / max(1, len(text)), 2)


def _sections(text: str, outline: Sequence[tuple[str, str]]) -> list[tuple[int, int, str]]:
    """Headings are looked for from the end, because a table of contents has the same lines before them."""
    outline = [(unicodedata.normalize("NFC", heading), fragment) for heading, fragment in outline]
    starts: dict[str, list[int]] = {heading: [] for heading, _ in outline}
    end = 0
    for line in text.split("\n") if outline else ():
        if line in starts:
            starts[line].append(end)
        end += len(line) + 1
    sections = []
    for heading, fragment in reversed(outline):
        places = starts[heading]
        if earlier := bisect_left(places, end):
            end = places[earlier - 1]
            sections.append((end, end + len(heading), fragment))
    return sections[::-1]


def _links(page: Page, content: Content) -> dict[int, str]:
    if "nofollow" in (page.robots or ""):
        return {}
    ordinary = LinkKind.LINK
    texts: dict[str, list[str]] = {
        link.target: []
        for link in page.links
        if link.kind == ordinary and link.target != page.url and _UNENDORSED.isdisjoint(link.rel.split())
    }
    for target, text in content.anchors:
        known = texts.get(target)
        if text and known is not None and len(known) < _TEXTS_PER_TARGET and text not in known:
            known.append(text[:_LONGEST_ANCHOR])
    return {key_of(target): _valid("\n".join(known)) for target, known in texts.items()}


def _line(text: str | None) -> str | None:
    return text and _valid(text[:_LONGEST_LINE])


def _valid(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8]) >> 1
