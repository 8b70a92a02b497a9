"""When --drop-params has changed: reading the stored pages again, for the links that the old list had altered."""

from collections.abc import Iterator
from contextlib import suppress

from rorqual.engine.stored_body import read_start
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.http import HTML_TYPES
from rorqual.model.records import Capture, Entry, Offer
from rorqual.model.request_key import url_of
from rorqual.model.settings import DROPPED_PARAMETERS
from rorqual.model.vocabulary import Role
from rorqual.policy.following import offer_for, reason_not_to_follow
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of
from rorqual.read.document import Document
from rorqual.store.archive.reader import DamagedRecord


def relink_if_needed(crawl: StoredCrawl, scope: Scope) -> None:
    values = crawl.values_of(["drop_params"])
    is_unrecorded = crawl.catalog.facts.get("digest of dropped parameters") is None
    has_changed = crawl.has_changed("dropped parameters", values)
    if has_changed or (is_unrecorded and crawl.settings.drop_params != DROPPED_PARAMETERS):
        for entries in crawl.catalog.urls.tried():
            crawl.post(offer for entry in entries for offer in _new_offers(crawl, scope, entry))


def _new_offers(crawl: StoredCrawl, scope: Scope, entry: Entry) -> Iterator[Offer]:
    logged = crawl.catalog.captures.last_answer(entry.capture) if entry.role == Role.PAGE else None
    if logged and logged.capture.has_content and logged.capture.warc and logged.capture.content_type in HTML_TYPES:
        with suppress(DamagedRecord):  # For `verify` to report.
            yield from _offers_not_made(crawl, scope, entry, logged.capture)


def _offers_not_made(crawl: StoredCrawl, scope: Scope, entry: Entry, capture: Capture) -> Iterator[Offer]:
    from rorqual.read.response import read_body  # noqa: PLC0415

    settings = crawl.settings.for_host(host_of(entry.url))
    head, start = read_start(crawl.archive, capture)
    stored = set(crawl.catalog.captures.links(capture.link_set))
    blocked = reason_not_to_follow(entry, capture, settings)
    for link in read_body(Document(url_of(capture.url), start, *head.media_type(), Role.PAGE, settings)).links:
        if link not in stored and (offer := offer_for(link, entry, capture, settings)):
            offer, refusal = scope.placed(offer)
            yield offer._replace(refusal=refusal or offer.refusal or (blocked if offer.role != Role.ASSET else None))
