"""Reading stored responses again for their data links: once a context has come, or --data was turned on."""

from collections.abc import Iterable
from functools import lru_cache, partial

from rorqual.model.errors import StorageError
from rorqual.model.records import DOCUMENTS, Offer, Reading
from rorqual.model.settings import Settings
from rorqual.policy.urls import host_of
from rorqual.read import body
from rorqual.read.document import Document
from rorqual.read.response import MAX_READ_SIZE
from rorqual.store.archive.reader import ArchiveReader
from rorqual.store.catalog import Catalog, link_sets
from rorqual.store.catalog.captures import Logged

_MAX_REDIRECTS = 10


def stored_body(catalog: Catalog, archive: ArchiveReader, url: str) -> bytes | None:
    """The committed body at a URL, past its redirects."""
    for _ in range(_MAX_REDIRECTS):
        entry = catalog.urls.get(url)
        logged = catalog.captures.one(entry.capture) if entry else None
        if logged is None or logged.capture.warc is None:
            return None
        if logged.capture.location is None:
            blocks = body.decode(archive.head(logged.capture), archive.payload(logged.capture))
            return (
                body.measure(blocks, keep=MAX_READ_SIZE, limit=MAX_READ_SIZE).start
                if logged.capture.status == 200
                else None
            )
        url = logged.capture.location
    return None


def reread(catalog: Catalog, archive: ArchiveReader, settings: Settings, captures: Iterable[Logged]) -> list[Offer]:
    """Store the links that each capture now gives. Returns the mail that has the changed ones followed."""
    from rorqual.read.data import read_data

    contexts, replays = lru_cache(maxsize=64)(partial(stored_body, catalog, archive)), []
    for logged in captures:
        capture, own = logged.capture, settings.for_host(host_of(logged.capture.url))
        entry = catalog.urls.of_capture(capture.url, logged.id)
        if entry is None or entry.role not in DOCUMENTS or not own.data or capture.location or not capture.warc:
            continue
        try:
            head = archive.head(capture)
            start = body.measure(body.decode(head, archive.payload(capture)), keep=MAX_READ_SIZE, limit=MAX_READ_SIZE)
        except StorageError:
            continue  # For `verify` to report.
        document = Document(capture.url, start.start, *head.media_type(), entry.role, own)
        old = catalog.captures.links(capture.link_set)
        ordinary = Reading(tuple(link for link in old if link.kind != "data"))
        stream = partial(body.decode, head, archive.payload(capture))
        links = read_data(head, document, stream, capture.size or 0, ordinary, contexts).reading.links
        if links != old:
            text = link_sets.link_text(links)
            digest = link_sets.set_digest(text) if links else None
            catalog.captures.add_links({digest: link_sets.pack(text)} if digest else {})
            awaits = any(link.rel == "context" and link.kind == "data" for link in links)
            catalog.captures.replace([logged._replace(capture=capture._replace(link_set=digest, awaits=awaits))])
            replays.append(entry.as_offer("replay"))
    return replays
