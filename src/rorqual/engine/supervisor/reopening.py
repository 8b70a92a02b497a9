"""Which failed URLs a new call tries again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.outcomes import BODY_WITHHELD, FAILURES, LOGIN_REQUIRED, POSTPONED, WHOLE
from rorqual.model.records import Entry
from rorqual.model.request_key import is_read, is_unsafe
from rorqual.model.vocabulary import Action, Reason, Role
from rorqual.policy.following import HARVESTS, leads_on_harvest
from rorqual.policy.retries import DENIED_STATUSES, PASSING_STATUSES
from rorqual.policy.robots import robots_url
from rorqual.policy.urls import origin_of
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.requests import name_of_request

# The outcomes that are worth another try when one of these settings has changed.
_REOPENED_BY = {
    "disallowed": ("ignore_robots", "user_agent"),
    "private-address": ("allow_private", "allow_private_host", "resolve", "trust_seeds", "dns_server"),
    "dns-error": ("dns_server",),
    "media-type": ("accept", "reject"),
    "too-large": ("max_response_size", "max_decoded_size", "max_dump_size", "data"),
    "too-many-links": ("max_links",),
    "tls-error": ("ca_file", "insecure"),
}
_RETRIED_STATUSES = (*DENIED_STATUSES, *PASSING_STATUSES, 501, *range(505, 512))


def reopen(crawl: StoredCrawl, seeds: Sequence[str], *, retry_failed: bool, has_new_seeds: bool) -> None:
    catalog = crawl.catalog
    catalog.robots.drop_failures()
    outcomes = {
        outcome for outcome, names in _REOPENED_BY.items() if crawl.has_changed(outcome, crawl.values_of(names))
    }
    if has_new_seeds:
        outcomes.add("private-address")  # A seed's host may be private.
    if retry_failed:
        catalog.workers.pardon()
        outcomes.update(FAILURES, [BODY_WITHHELD])
    elif catalog.urls.postponed_pages():
        outcomes.update(POSTPONED)
    if outcomes:
        failed = catalog.urls.with_outcomes(sorted(outcomes), _RETRIED_STATUSES if retry_failed else ())
        if retry_failed:
            _allow_resending(catalog, catalog.urls.queued_custom())  # A kill may have left some in doubt.
            failed = _with_their_pages(catalog, _with_resending(catalog, failed))
        crawl.post(entry.as_offer(Action.RETRY) for entry in failed if not _has_successor(catalog, entry))
    _retry_seeds_if_none_answered(crawl, seeds)


def retry_denied(crawl: StoredCrawl) -> None:
    """Another login may get what the last did not. No POST is sent again for that."""
    catalog = crawl.catalog
    turned_away = chain(
        catalog.urls.with_statuses(sorted(DENIED_STATUSES)), catalog.urls.with_outcomes([LOGIN_REQUIRED])
    )
    denied = (entry for entry in turned_away if not is_unsafe(entry.url))
    wanted = (entry for entry in _with_their_pages(catalog, denied) if not _has_successor(catalog, entry))
    crawl.post(entry.as_offer(Action.RETRY) for entry in wanted)


def has_final_answer(entry: Entry) -> bool:
    """Then not even --retry-failed sends a POST again."""
    return entry.outcome in WHOLE and entry.status not in _RETRIED_STATUSES


def _with_resending(catalog: Catalog, failed: Iterable[Entry]) -> Iterator[Entry]:
    """A POST is not sent again merely because its whole answer was hard to read, nor if it was imported."""
    for entry in failed:
        if is_unsafe(entry.url):
            if has_final_answer(entry) or entry.reason == Reason.IMPORT:
                continue
            _allow_resending(catalog, [entry])
        yield entry


def _with_their_pages(catalog: Catalog, failed: Iterable[Entry]) -> Iterator[Entry]:
    """A page that was rendered without some answer is rendered again. Its tab makes its reads anew."""
    pages = set()
    for entry in failed:
        if not is_read(entry.url) or entry.reason == Reason.ASSET:  # No tab asks for one that `verify` missed.
            yield entry
        page = catalog.urls.get(entry.via) if entry.via and entry.reason == Reason.RENDER else None
        if page and page.role == Role.PAGE and page.url not in pages:
            pages.add(page.url)
            yield page


def _allow_resending(catalog: Catalog, entries: Iterable[Entry]) -> None:
    catalog.requests.mark_unsent(name_of_request(entry.url) for entry in entries)


def _retry_seeds_if_none_answered(crawl: StoredCrawl, seeds: Sequence[str]) -> None:
    """A crawl that got nothing has not finished: the same command tries again."""
    if not crawl.catalog.captures.last_id() or any(0 < (entry.status or 0) < 400 for entry in crawl.entries(seeds)):
        return
    for entry in crawl.entries(seeds):
        if entry.outcome == "disallowed":
            crawl.catalog.robots.drop(robots_url(origin_of(entry.url)))
    crawl.post(entry.as_offer(Action.RETRY) for entry in crawl.entries(seeds) if entry.capture)


def _has_successor(catalog: Catalog, entry: Entry) -> bool:
    """Where each page yields the next, only the last is tried again, or each would start a series of its own."""
    logged = catalog.captures.one(entry.capture) if entry.reason in HARVESTS else None
    return logged is not None and any(map(leads_on_harvest, catalog.captures.links(logged.capture.link_set)))
