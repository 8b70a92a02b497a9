"""Storing the links to other hosts that the scope has refused, which on real pages are most of them.

As mail, they would have each host that is only linked to leased, read, saved and released, to write the same rows.
"""

from rorqual.model.outcomes import REFUSALS
from rorqual.model.records import Entry, Offer
from rorqual.policy.following import precedence
from rorqual.store.catalog import Catalog


def store_refusals(catalog: Catalog, mail: dict[int, list[Offer]]) -> dict[int, list[Offer]]:
    """Returns the mail that still needs its owner. Call it in a transaction that keeps all other writers out.

    A host that nobody owns then has all of its rows in the catalog, and nobody can change them meanwhile.
    """
    wanted = [host for host, offers in mail.items() if all(map(_is_plain_refusal, offers))]
    left = dict(mail)
    rows: list[tuple[int, Entry]] = []
    for host, name in catalog.hosts.unowned(wanted).items():
        offers = mail[host]
        stored = {entry.url: entry for entry in catalog.urls.find(host, name, {offer.url for offer in offers})}
        new: dict[str, Entry] = {}
        left[host] = []
        for offer in offers:
            assert offer.refusal is not None
            entry = new.get(offer.url) or stored.get(offer.url)
            if entry is None:
                new[offer.url] = Entry(*offer[:6], *offer.refusal)
            elif (entry.outcome, entry.detail) != offer.refusal or precedence(offer) > precedence(entry):
                left[host].append(offer)
        rows += ((host, entry) for entry in new.values())
    catalog.urls.save(rows, with_scores=False)
    return left


def _is_plain_refusal(offer: Offer) -> bool:
    """Any other may need a line in the log, or a look at another row."""
    return offer.refusal is not None and offer.refusal.outcome in REFUSALS and not offer.action and "#" not in offer.url
