"""Taking back the requests that no callback wants any more, so that a later crawl does not send them."""

from collections.abc import Collection

from rorqual.model.outcomes import QUEUED
from rorqual.model.vocabulary import Reason
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog


def withdraw(catalog: Catalog, keys: Collection[str]) -> None:
    """Those of these that have no living want, and were never tried. No worker may be running."""
    wanted = catalog.wants.of_requests(list(keys))
    unwanted = {key for key in keys if not any(row.state.is_living for row in wanted.get(key, ()))}
    if not unwanted:
        return
    catalog.inbox.withdraw(lambda offer: offer.reason == Reason.FOLLOW and offer.url in unwanted)
    entries = [
        entry
        for entry in catalog.urls.get_many(unwanted).values()
        if entry.reason == Reason.FOLLOW and entry.outcome == QUEUED and entry.capture is None
    ]
    hosts = catalog.hosts.identify({host_of(entry.url) for entry in entries})
    catalog.urls.delete((hosts[host_of(entry.url)], entry) for entry in entries)
    for host in hosts.values():
        catalog.hosts.recount(host)
