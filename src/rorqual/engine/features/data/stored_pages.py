"""Reading stored responses again for their data links: once a context has come, or --data was turned on."""

from collections.abc import Iterable
from functools import partial

from rorqual.engine.features.data.reader import awaits_context, stored_contexts
from rorqual.engine.stored_body import read_start
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.records import Capture, Entry, Link, Logged, Reading
from rorqual.model.request_key import url_of
from rorqual.model.vocabulary import DOCUMENTS, Action, LinkKind
from rorqual.policy.urls import host_of
from rorqual.read import body
from rorqual.read.data import read_data
from rorqual.read.document import Document
from rorqual.read.rdf.contexts import linked_context
from rorqual.read.rdf.inlining import Contexts
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog import link_sets


def read_again(crawl: StoredCrawl, captures: Iterable[Logged], *, only_if_context_came: bool) -> bool:
    """Returns whether any of the captures now has other links, which are then mailed to be followed."""
    catalog = crawl.catalog
    contexts = stored_contexts(catalog, crawl.archive)
    has_changed = False
    for logged in captures:
        capture = logged.capture
        entry = catalog.urls.of_capture(capture.url, logged.id)
        if entry is None or entry.role not in DOCUMENTS or capture.location or not capture.warc:
            continue
        if not crawl.settings.for_host(host_of(capture.url)).data:
            continue
        old = catalog.captures.links(capture.link_set)
        awaited = [link.target for link in old if awaits_context([link])]
        if only_if_context_came and not any(map(catalog.answer_at, awaited)):
            continue
        links = _links_now(crawl, entry, capture, old, contexts)
        if links != old:
            _replace_links(crawl, entry, logged, links)
            has_changed = True
    return has_changed


def _links_now(
    crawl: StoredCrawl, entry: Entry, capture: Capture, old: tuple[Link, ...], contexts: Contexts
) -> tuple[Link, ...]:
    try:
        head, start = read_start(crawl.archive, capture)
    except DamagedRecord:
        return old  # For `verify` to report.
    settings = crawl.settings.for_host(host_of(capture.url))
    document = Document(url_of(capture.url), start, *head.media_type(), entry.role, settings, linked_context(head))
    ordinary = Reading(tuple(link for link in old if link.kind != LinkKind.DATA))
    stream = partial(body.decode, head, crawl.archive.payload(capture))
    return read_data(head, document, stream, capture.size or 0, ordinary, contexts).reading.links


def _replace_links(crawl: StoredCrawl, entry: Entry, logged: Logged, links: tuple[Link, ...]) -> None:
    catalog = crawl.catalog
    packed: dict[bytes, bytes] = {}
    capture = logged.capture._replace(link_set=link_sets.add(links, packed), awaits=awaits_context(links))
    with catalog.transaction():
        catalog.captures.add_links(packed)
        catalog.captures.replace([logged._replace(capture=capture)])
        catalog.log.mark_rewritten()
        crawl.post([entry.as_offer(Action.REPLAY)])
