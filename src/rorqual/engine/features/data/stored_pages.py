"""Reading stored responses again for their data links: once a context has come, or --data was turned on."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from rorqual.model.http import HTML_TYPES
from rorqual.model.records import DOCUMENTS, Capture, Link, Offer, Reading
from rorqual.model.settings import Settings
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import host_of
from rorqual.read import body
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord
from rorqual.store.catalog import Catalog, link_sets
from rorqual.store.catalog.captures import Logged


class Change(NamedTuple):
    logged: Logged
    packed_links: dict[bytes, bytes]
    replay: Offer  # The mail that has the new links followed.


def stored_contexts(catalog: Catalog, archive: ArchiveReader) -> Callable[[str], bytes | None]:
    """Looks up JSON-LD contexts. One that is missing may come later, so only those found are remembered."""

    @lru_cache(maxsize=16)
    def content(capture: Capture) -> bytes:
        from rorqual.read.rdf.contexts import context_text

        return context_text(capture.url, archive.head(capture), archive.payload(capture))

    return lambda url: content(capture) if (capture := catalog.answer_at(url)) else None


def awaits_context(links: Iterable[Link]) -> bool:
    return any(link.rel == "context" and link.kind == "data" for link in links)


def reread(
    catalog: Catalog,
    archive: ArchiveReader,
    settings: Settings,
    captures: Iterable[Logged],
    *,
    only_if_context_came: bool,
) -> Iterator[Change]:
    """The captures that now give other links."""
    contexts = stored_contexts(catalog, archive)
    for logged in captures:
        capture = logged.capture
        own = settings.for_host(host_of(logged.capture.url))
        entry = catalog.urls.of_capture(capture.url, logged.id)
        if entry is None or entry.role not in DOCUMENTS or not own.data or capture.location or not capture.warc:
            continue
        from rorqual.read.data import read_data  # Not before there is work: every crawl comes by here.
        from rorqual.read.rdf.contexts import linked_context

        old = catalog.captures.links(capture.link_set)
        wanted = [link.target for link in old if awaits_context([link])]
        if only_if_context_came and not any(map(catalog.answer_at, wanted)):
            continue
        try:
            head = archive.head(capture)
            start = body.beginning(head, archive.payload(capture), MAX_READ_SIZE)
        except DamagedRecord:
            continue  # For `verify` to report.
        document = Document(capture.url, start, *head.media_type(), entry.role, own, linked_context(head))
        ordinary = Reading(tuple(link for link in old if link.kind != "data"))
        stream = partial(body.decode, head, archive.payload(capture))
        links = read_data(head, document, stream, capture.size or 0, ordinary, contexts).reading.links
        if links != old:
            packed: dict[bytes, bytes] = {}
            capture = capture._replace(link_set=link_sets.add(links, packed), awaits=awaits_context(links))
            yield Change(logged._replace(capture=capture), packed, entry.as_offer("replay"))


def would_render(archive: ArchiveReader, capture: Capture, mode: str) -> bool:
    """What `Renderer.takes` would say of a stored response."""
    if mode == "never" or capture.status != 200 or capture.content_type not in HTML_TYPES:
        return False
    if not (capture.warc and is_web(capture.url)):
        return False
    from rorqual.engine.features.render.shell import looks_empty

    try:
        return mode == "always" or looks_empty(
            body.beginning(archive.head(capture), archive.payload(capture), MAX_READ_SIZE)
        )
    except DamagedRecord:
        return False
