"""What pages need in order to be shown."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from rorqual.model.http import HTML_TYPES
from rorqual.model.request_key import address_of, url_of
from rorqual.model.vocabulary import LinkKind, Reason, Role
from rorqual.policy import cache_busters
from rorqual.policy.urls import host_of
from rorqual.read.body import MAX_READ_SIZE, DecodeError
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.scratch import ScratchSet
from rorqual.views.pages.history import histories_of
from rorqual.views.pages.mementos import rewritten
from rorqual.views.pages.page import Page, Source

_FRAME = re.compile(rb"<i?frame", re.IGNORECASE)


def add_needs(source: Source, urls: ScratchSet, cleaned: Callable[[str], str]) -> None:
    """Add the assets and frames of each version of these URLs, where they redirect, and what those need in turn."""
    rendered_hosts = set()
    for batch in urls.batches():
        needed: set[str] = set()
        for entry, history in histories_of(source.catalog, iter(batch)):
            versions = {(each.capture.digest, each.capture.link_set): each for each in history if each.capture.warc}
            for logged in versions.values():
                needed.update(_needs_of(source.page(entry, logged)))
                if logged.capture.dom_back:
                    rendered_hosts.add(host_of(entry.url))
        urls.update(spelling for url in sorted(needed) for spelling in (url, cleaned(url)))
    if rendered_hosts:
        urls.update(_busted_requests(source, rendered_hosts))


def _busted_requests(source: Source, hosts: set[str]) -> Iterator[str]:
    """A script's request with a cache-buster is no link of its page, and only the first page to make it is known."""
    for entries in source.catalog.urls.tried():
        for entry in entries:
            is_asked_for = entry.reason == Reason.RENDER and entry.via and host_of(entry.via) in hosts
            if is_asked_for and cache_busters.may_have_one(url_of(entry.url).partition("?")[2]):
                yield address_of(entry.url)


def _needs_of(page: Page) -> Iterator[str]:
    yield url_of(page.url)  # A route is shown by its app.
    if page.location:
        yield page.location
    yield from (link.target for link in page.stored_links if link.kind in (LinkKind.ASSET, LinkKind.REDIRECT))
    if page.role == Role.PAGE and page.content_type in HTML_TYPES and (page.size or 0) <= MAX_READ_SIZE:
        yield from _frames(page)


def _frames(page: Page) -> list[str]:
    """The catalog does not tell a frame from a link."""
    found = []

    def note(url: str, is_embedded: bool) -> str:
        if is_embedded:
            found.append(url)
        return url

    with suppress(DamagedRecord, DecodeError):  # The export meets the damage too, and reports it.
        if not page.is_partial and (page.rendered or _FRAME.search(page.body)):
            rewritten(page, note)
    return found
