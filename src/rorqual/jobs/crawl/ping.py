"""Asking for pages to be visited soon, by whatever crawl is running or runs next."""

from collections.abc import Iterable

from rorqual.engine.extensions import RULINGS
from rorqual.model.outcomes import NOT_ADMITTED, QUEUED
from rorqual.model.records import UNLINKED, Offer
from rorqual.model.vocabulary import Action, Reason, Role
from rorqual.policy.routes import typed_address
from rorqual.policy.scope import Scope
from rorqual.store.catalog import Catalog
from rorqual.views.reports import why


def ping(catalog: Catalog, scope: Scope, urls: Iterable[str]) -> dict[str, str]:
    """For each URL, `queued` or the outcome that refuses it."""
    outcomes = {}
    offers = []
    for url in map(typed_address, urls):
        known_as = why.stored_page(catalog, scope, url)
        entry = catalog.urls.get(known_as)
        if entry is None:
            offer = Offer(known_as, Role.PAGE, Reason.PING, UNLINKED + 1)
        elif entry.outcome in RULINGS:  # A program's own rule refused it, and that cannot be asked again from here.
            outcomes[url] = entry.outcome
            continue
        elif entry.outcome in NOT_ADMITTED:
            offer = entry.as_offer()
        else:
            offer = entry.as_offer(Action.RETRY)
        if refusal := scope.refusal(offer):
            outcomes[url] = refusal.outcome
        else:
            outcomes[url] = QUEUED
            offers.append(offer)
    catalog.inbox.post(offers, scope.settings)
    return outcomes
