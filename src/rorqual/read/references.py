"""Turning references, as a document writes them, into links."""

import re
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from rorqual.model.records import Link
from rorqual.model.regex import lazy_regex
from rorqual.model.vocabulary import LinkKind
from rorqual.policy.parameters import drop_parameters, starts_of
from rorqual.policy.routes import route_in
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import folder_of, resolve, resolve_plain
from rorqual.read import kernel

_ASSET_RELS = {
    *("stylesheet", "icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon"),
    *("manifest", "preload", "modulepreload"),
}
_ORIGIN_HINTS = {"dns-prefetch", "preconnect"}
_HIDDEN_MAIL = "/cdn-cgi/l/email-protection"  # Cloudflare's stand-in for a `mailto:` link, which a script puts back.
_BLANK = "".join(map(chr, range(0x21)))
_REFRESH = lazy_regex(r"\s*+[\d.]++(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(.*)", re.I | re.S | re.A)
_CANDIDATE = lazy_regex(r"[\s,]*+(\S++)(?:(?<=,)|((?:[^,(]++|\([^)]*+\)?)*))", re.ASCII)
_WHITE_SPACE = re.compile(r"[\t\n\f\r][\t\n\f\r ]*+| [\t\n\f\r ]++")
_CACHED_LINKS = 40_000
_CACHED_LENGTH = 300
_LINK = LinkKind.LINK  # Looked up once, as every link needs them.
_ASSET = LinkKind.ASSET
_REDIRECT = LinkKind.REDIRECT
_KINDS = _LINK, _ASSET, Link

# Pages of one folder mostly share their links, and resolving is the slowest step of reading.
_folders: dict[tuple[str, str, tuple[str, ...], bool], dict[object, Link | None]] = {}
_cached = 0


class Reference(NamedTuple):
    text: str
    kind: LinkKind = LinkKind.LINK
    rel: str = ""
    language: str = ""


class Linker:
    """Collects the distinct links of one document, up to a limit."""

    def __init__(self, base: str, encoding: str, dropped: tuple[str, ...], limit: int, *, keeps_iris: bool) -> None:
        self._base = base
        self._encoding = encoding
        self._dropped = dropped
        self._limit = limit
        self._keeps_iris = keeps_iris
        self._folder = folder_of(base)
        self._known = _known_in(self._folder, encoding, dropped, keeps_iris)
        self._links: dict[Link | None, None] = {None: None}
        self.is_rendered = False  # Only then can a link lead to a route of the document itself.

    @property
    def links(self) -> tuple[Link, ...]:
        return tuple(filter(None, self._links))[: self._limit]

    @property
    def overflowed(self) -> bool:
        return len(self._links) > self._limit + 1

    def add(self, reference: Reference | str) -> None:
        """A string stands for a plain link."""
        self._add_in_python((reference,))

    def add_all(self, references: Collection[Reference | str | bytes]) -> None:
        """Bytes are a plain anchor or picture, as `tokenizer.scan` gives it."""
        if not kernel.is_in_use:
            self._add_in_python(references)
            return
        folder = self._folder.encode() if self._folder.isascii() else b""
        cleaned = partial(drop_parameters, names=self._dropped)
        starts = starts_of(self._dropped)
        most = self._limit + 1
        kernel.native.add_links(self._links, most, references, folder, _KINDS, starts, cleaned, self.remembered_link)

    def _add_in_python(self, references: Collection[Reference | str | bytes]) -> None:
        known = self._known
        links = self._links
        most = self._limit + 1
        for reference in references:
            if reference in known:
                links[known[reference]] = None
            elif len(links) <= most:
                links[self.link_for(reference)] = None

    def remembered_link(self, reference: Reference | str) -> Link | None:
        return self._known.get(reference) or self.link_for(reference)

    def link_for(self, reference: Reference | str | bytes) -> Link | None:
        global _cached
        if isinstance(reference, tuple):
            text, kind, rel, language = reference
        else:
            kind = _LINK
            if isinstance(reference, str):
                text = reference
            else:
                mark, _, text = reference.decode(errors="replace").partition('"')
                kind = _ASSET if mark else _LINK
            rel = ""
            language = ""
        link: Link | None
        if target := resolve_plain(text, self._folder):
            link = Link(target, kind, rel, language)
            is_of_folder = True
        else:
            link, is_of_folder = self._resolved(Reference(text, kind, rel, language))
        if link and link.target.endswith(_HIDDEN_MAIL):
            link = None
        if is_of_folder and len(text) < _CACHED_LENGTH and kind != _REDIRECT:
            self._known[reference] = link
            _cached += 1
        return link

    def _resolved(self, reference: Reference) -> tuple[Link | None, bool]:
        """The link, and whether it is the same for all pages of the folder."""
        text, kind, rel, language = reference
        start = text.lstrip(_BLANK)
        is_to_page = kind == _LINK or (kind == LinkKind.SITEMAP and not rel)
        route = route_in(text) if is_to_page and "#" in text else ""
        if not start or start[0] == "#":
            if route and self.is_rendered:
                return Link(self._base + self._cleaned(route), kind, rel, language), False
            return None, not route  # A place in the same document.
        target = resolve(text, self._base, self._encoding)
        if target and ("=" in target or "(" in target) and not (self._keeps_iris and kind == LinkKind.DATA):
            clean = drop_parameters(target, self._dropped)
            # A server that redirects a page to itself plus a session id will answer in no other way.
            target = target if kind == LinkKind.REDIRECT and clean == self._base else clean
        if route and target and is_web(target):
            target += self._cleaned(route)
        # `?page=2` and `http:?page=2` depend on more of the base than its folder.
        depends_on_page = start[0] == "?" or (":" in start and "/" not in start.partition("?")[0].partition("#")[0])
        return Link(target, kind, rel, language) if target else None, not depends_on_page

    def _cleaned(self, route: str) -> str:
        return route_in(drop_parameters(self._folder + route, self._dropped))


def _known_in(folder: str, encoding: str, dropped: tuple[str, ...], keeps_iris: bool) -> dict[object, Link | None]:
    global _cached
    if _cached > _CACHED_LINKS:
        _folders.clear()
        _cached = 0
    key = folder, encoding, dropped, keeps_iris
    if (known := _folders.get(key)) is None:
        known = {}
        _folders[key] = known
        _cached += 2
    return known


def relation(text: str, rel: str, language: str = "") -> list[Reference]:
    """The reference of a `link` element or a Link header. Its relation decides its kind."""
    kind = kind_of_relation(rel)
    return [Reference(text, kind, label(rel), label(language))] if kind else []


def kind_of_relation(rel: str) -> LinkKind | None:
    words = rel.lower().split()
    if words and _ORIGIN_HINTS.issuperset(words):
        return None
    if _ASSET_RELS.intersection(words):
        return LinkKind.ASSET
    return LinkKind.SITEMAP if "sitemap" in words else LinkKind.LINK


def refresh(content: str) -> list[Reference]:
    """The target of a Refresh header or meta element."""
    match = _REFRESH.match(content)
    text = match[1] if match else ""
    if text[:1] in ("'", '"'):
        text = text[1:].partition(text[0])[0]
    return [Reference(text, LinkKind.REDIRECT, "refresh")] if text else []


def srcset(value: str) -> list[Reference]:
    return [Reference(url, LinkKind.ASSET) for url, _ in candidates(value)]


def candidates(value: str) -> list[tuple[str, str]]:
    """Each image of a srcset, and its size. A URL may hold commas; only one at its end separates."""
    return [(url.rstrip(","), size.strip()) for url, size in _CANDIDATE.findall(value.rstrip("\t\n\f\r ,"))]


def label(text: str) -> str:
    """A rel or language value, tidied: lower case, single spaces, bounded."""
    return " ".join(text[:200].lower().split()) if text else ""


def one_line(text: str | None, limit: int = 2000) -> str | None:
    """A title or description as it is stored."""
    if not text:
        return None
    return _WHITE_SPACE.sub(" ", text[: 4 * limit]).strip(" ")[:limit].replace("\0", "\ufffd") or None
