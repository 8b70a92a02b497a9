"""Selecting pages, and listing their links."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rorqual.model.outcomes import QUEUED, REFUSALS, WHOLE
from rorqual.model.records import Entry
from rorqual.policy.scope import Forgotten
from rorqual.policy.urls import host_of, name_of
from rorqual.policy.variants import twin_keys
from rorqual.views.page import Page, Source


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

    def takes(self, page: Page) -> bool:
        if self.ok and not (page.role == "page" and page.status == 200 and page.outcome in WHOLE):
            return self.since is not None and page.outcome == "forgotten"
        wanted = (self.status, page.status), (self.role, page.role), (self.run, page.run)
        if any(value is not None and value != actual for value, actual in wanted):
            return False
        if self.shard and zlib.crc32(page.url.encode()) % self.shard[1] != self.shard[0]:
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
    pages = _changed(source, selection.since) if selection.since is not None else _current(source, selection.outcome)
    return (page for page in pages if selection.outcome in (None, page.outcome) and selection.takes(page))


def page_at(source: Source, url: str) -> Page | None:
    catalog = source.catalog
    entry = catalog.urls.get(url)
    logged = catalog.captures.one((entry.capture if _is_tried(entry) else None) if entry else None)
    logged = logged or catalog.captures.one(catalog.robots.capture_of(url))
    return source.page(entry if entry and entry.capture else None, logged) if logged else None


def variants_at(source: Source, url: str) -> list[Page]:
    """The URL's page, and its twin if both its HTML and its RDF were fetched."""
    return [page for key in (url, *twin_keys(url)) if (page := page_at(source, key))]


def link_rows(source: Source, selection: Selection, *, with_text: bool) -> Iterator[LinkRow]:
    forgotten = Forgotten(source.catalog.tombstones.names())
    for page in select_pages(source, selection):
        links = dict.fromkeys(link[:3] for link in page.links) if page.role != "probe" else {}
        tree = page._tree if with_text and links else None
        texts = dict(reversed(list(tree.anchor_texts()))) if tree else {}
        for target, kind, rel in links:
            if target not in forgotten:
                yield LinkRow(page.url, target, kind, rel or None, texts.get(target) if kind == "link" else None)


def _current(source: Source, outcome: str | None) -> Iterator[Page]:
    catalog = source.catalog
    if outcome == QUEUED or outcome in REFUSALS:
        if outcome != "forgotten":
            yield from (source.page(entry, None) for entry in catalog.urls.with_outcomes([outcome]))
        return
    for entries in catalog.urls.tried():
        captures = catalog.captures.get([entry.capture for entry in entries if entry.capture])
        for entry in filter(_is_tried, entries):
            if logged := captures.get(entry.capture or 0):
                yield source.page(entry, logged)
    for ids in catalog.robots.captures():
        for logged in catalog.captures.get(ids).values():
            if not _is_tried(catalog.urls.get(logged.capture.url)):
                yield source.page(None, logged)


def _changed(source: Source, cursor: int) -> Iterator[Page]:
    """In the order of the log, so that the last row's `cursor` is where to go on from."""
    for logged in source.catalog.captures.after(cursor):
        capture = logged.capture
        if capture.outcome == "forgotten":
            if capture.warc is None and capture.detail:
                yield source.page(None, logged)
        else:
            yield from (page for page in variants_at(source, capture.url) if page.cursor == logged.id)


def _is_tried(entry: Entry | None) -> bool:
    return entry is not None and entry.capture is not None and (bool(entry.status) or entry.outcome not in REFUSALS)
