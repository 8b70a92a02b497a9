"""Selecting pages, and listing their links."""

import math
import zlib
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rorqual.model.outcomes import QUEUED, REFUSALS, WHOLE
from rorqual.model.request_key import address_of, variant_keys
from rorqual.model.vocabulary import UNREAD, LinkKind, Role
from rorqual.policy.history import WITHDRAWN, change_of, is_conclusive, is_same
from rorqual.policy.scope import Forgotten
from rorqual.policy.urls import host_of, name_of
from rorqual.views.pages.history import Viewpoint, histories, histories_of, history_of, is_tried
from rorqual.views.pages.losses import Losses, Rows
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.route_links import page_behind


@dataclass(frozen=True)
class Selection:
    ok: bool = False
    outcome: str | None = None
    status: int | None = None
    role: str | None = None
    run: int | None = None
    site: str | None = None
    shard: tuple[int, int] | None = None  # The I-th of N, counted from 0.
    since: int | None = None
    at: float | None = None
    change: str | None = None
    among: Container[str] | None = None
    skips_outside: bool = False

    @property
    def viewpoint(self) -> Viewpoint:
        """Whoever asks for an outcome or a status is counting attempts."""
        shows_failures = bool(self.outcome or (self.status and self.status != 200))
        return Viewpoint(math.inf if self.at is None else self.at, self.run, shows_failures)

    def for_text(self) -> "Selection":
        """An export of text takes only whole pages, unless others are asked for."""
        if self.role:
            return self
        return replace(self, skips_outside=True) if self.status or self.outcome else replace(self, ok=True)

    def takes(self, page: Page) -> bool:
        if self.ok and not (page.role == Role.PAGE and page.has_content and page.outcome in WHOLE):
            return self.since is not None and page.outcome == "forgotten"
        if self.skips_outside and page.role == Role.OUTSIDE:
            return False
        wanted = (self.status, page.status), (self.role, page.role), (self.run, page.run), (self.change, page.change)
        if any(value is not None and value != actual for value, actual in wanted):
            return False
        if self.shard and zlib.crc32(page.url.encode()) % self.shard[1] != self.shard[0]:
            return False
        if self.among is not None and page.url not in self.among:
            return False
        host = host_of(page.url)
        return not self.site or host == self.site or f".{name_of(host)}".endswith(f".{self.site}")


class LinkRow(NamedTuple):
    source: str
    target: str
    kind: str
    rel: str | None
    text: str | None = None


def select_pages(source: Source, selection: Selection) -> Iterator[Page]:
    """One page for each URL tried; or, if an outcome is named, for each URL with that outcome."""
    pages = _changed(source, selection.since) if selection.since is not None else _current(source, selection)
    return (page for page in pages if selection.outcome in (None, page.outcome) and selection.takes(page))


def page_at(source: Source, url: str, at: float = math.inf) -> Page | None:
    catalog = source.catalog
    viewpoint = Viewpoint(at)
    entry = catalog.urls.get(url)
    if version := viewpoint.version(history_of(catalog, entry, viewpoint.is_enough)):
        return source.page(entry, *version)
    logged = catalog.captures.one(catalog.robots.capture_of(url))
    return source.page(None, logged) if logged and viewpoint.version([logged]) else None


def page_or_follow_up(source: Source, url: str, at: float = math.inf) -> Page | None:
    """Where only POSTs have led to a URL, the latest answer stands for it."""
    if page := page_at(source, url, at):
        return page
    pages = filter(None, (page_at(source, entry.url, at) for entry in source.catalog.urls.follow_ups_at(url)))
    return max(pages, key=lambda page: page.time or "", default=None)


def variants_at(source: Source, url: str) -> list[Page]:
    """The URL's page, and its twin if both its HTML and its RDF were fetched."""
    return [page for key in (url, *variant_keys(url)) if (page := page_at(source, key))]


def current_variants(source: Source, urls: Iterable[str]) -> dict[str, dict[str, Page]]:
    """For many URLs in a few reads: the page and its twin, by the keys of their rows. A robots.txt has no row."""
    viewpoint = Viewpoint()
    found = dict[str, dict[str, Page]]()
    for entry, history in histories_of(source.catalog, iter(urls), viewpoint.is_enough):
        if version := viewpoint.version(history):
            found.setdefault(address_of(entry.url), {})[entry.url] = source.page(entry, *version)
    return found


def link_rows(source: Source, selection: Selection, *, with_text: bool) -> Rows[LinkRow]:
    """The links themselves are in the catalog, so a damaged record costs only their text."""
    losses = Losses()
    return Rows(_link_rows(source, selection, with_text, losses), losses)


def _link_rows(source: Source, selection: Selection, with_text: bool, losses: Losses) -> Iterator[LinkRow]:
    forgotten = Forgotten(source.catalog.tombstones.names())
    ordinary = LinkKind.LINK
    for page in select_pages(source, selection):
        links = dict.fromkeys(link[:3] for link in page.links) if page.role not in UNREAD and not page.is_custom else {}
        texts = {}
        if with_text and links:
            with losses.noting(page.url):
                texts = {page_behind(source.catalog, target): text for target, text in reversed(_anchors(page))}
        for target, kind, rel in links:
            if target not in forgotten:
                yield LinkRow(page.url, target, kind, rel or None, texts.get(target) if kind == ordinary else None)


def _anchors(page: Page) -> Sequence[tuple[str, str]]:
    if page.source:
        return page.content.anchors if page.content else ()
    from rorqual.read.text.anchors import anchors_of  # noqa: PLC0415

    return anchors_of(page.tree) if page.tree else ()


def _current(source: Source, selection: Selection) -> Iterator[Page]:
    catalog = source.catalog
    outcome = selection.outcome
    viewpoint = selection.viewpoint
    if outcome == QUEUED or outcome in REFUSALS:
        if outcome != "forgotten":
            yield from (source.page(entry, None) for entry in catalog.urls.with_outcomes([outcome]))
        return
    for entry, history in histories(catalog, viewpoint.is_enough, selection.among):
        if version := viewpoint.version(history):
            yield source.page(entry, *version)
    for ids in catalog.robots.captures():
        for logged in catalog.captures.get(ids).values():
            if viewpoint.version([logged]) and not is_tried(catalog.urls.get(logged.capture.url)):
                yield source.page(None, logged)


def _changed(source: Source, cursor: int) -> Iterator[Page]:
    """In the order of the log, so that the last row's `cursor` is where to go on from."""
    catalog = source.catalog
    for logged in catalog.captures.after(cursor):
        capture = logged.capture
        if capture.outcome == "forgotten":
            if capture.warc is None and capture.detail:
                page = page_at(source, capture.url) if capture.detail == WITHDRAWN else None
                if page and (page.cursor or 0) < logged.id:  # An older capture stands for it again.
                    page.cursor = logged.id
                    page.change = "changed"
                    yield page
                elif page is None:
                    yield source.page(None, logged)
        elif (entry := catalog.urls.of_capture(capture.url, logged.id)) and is_tried(entry):
            history = history_of(
                catalog, entry, lambda so_far: so_far[-1].id <= cursor and is_conclusive(so_far[-1].capture)
            )
            now = Viewpoint().version(history)
            then = Viewpoint().version([each for each in history if each.id <= cursor])
            if now and not (then and is_same(now.logged.capture, then.logged.capture)):
                page = source.page(entry, now.logged, change_of(now.logged.capture, then and then.logged.capture))
                page.cursor = logged.id
                yield page
        elif catalog.robots.capture_of(capture.url) == logged.id and not is_tried(catalog.urls.get(capture.url)):
            yield source.page(None, logged)
