"""Queueing what `verify --replay` found missing, as assets of the pages that missed it."""

from collections.abc import Iterator

from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.outcomes import NOT_ADMITTED
from rorqual.model.records import Offer
from rorqual.model.text import plural
from rorqual.model.vocabulary import Action
from rorqual.store.catalog.owed import Owed


def queue_owed(crawl: StoredCrawl) -> list[str]:
    """Returns the notes for the plan."""
    owed = Owed(crawl.catalog.database)
    count = crawl.post(_offers(crawl, owed))
    owed.clear()
    return [f"Queued {plural(count, 'request')} that `verify --replay` found missing."] if count else []


def _offers(crawl: StoredCrawl, owed: Owed) -> Iterator[Offer]:
    """The scope is asked again, as this call may have other settings and rules."""
    scope = crawl.scope()
    for request in owed:
        offer = request.offer
        if scope.refusal(offer):
            continue
        crawl.catalog.requests.put([request.spec])
        entry = crawl.catalog.urls.get(offer.url)
        is_known = entry is not None and entry.outcome not in NOT_ADMITTED
        # A retry would fetch a second time what this call is already trying again, or a later crawl has fetched.
        yield offer._replace(action=Action.REVISIT, since=request.time) if is_known else offer
