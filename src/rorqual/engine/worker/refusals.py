"""Storing the links that the scope has refused, which on real pages are most of them, straight into SQLite.

As mail, they would have each host that is only linked to leased, read, saved and released, to write the same rows.
"""

from collections.abc import Container, Iterator

from rorqual.model.outcomes import NOT_ADMITTED, REFUSALS
from rorqual.model.records import UNREACHED, Entry, Offer, RefusedLinks
from rorqual.policy.following import is_news, precedence
from rorqual.policy.urls import LONGEST_HOST, host_of
from rorqual.store.catalog.hosts import Hosts
from rorqual.store.catalog.refused import RefusedRows
from rorqual.store.database.sqlite import Sqlite

Mail = dict[int, list[Offer]]


class Refusals:
    def __init__(self, file: Sqlite, hosts: Hosts, own: Container[str]) -> None:
        """`own` has the names of the worker's hosts."""
        self._rows = RefusedRows(file)
        self._hosts = hosts
        self._own = own

    def store(self, refused: list[RefusedLinks], mail: Mail) -> None:
        """Store `refused` and the mere refusals in `mail`, and leave in `mail` what needs its host's owner.

        Call it in a transaction, after the rows of the worker's hosts have been saved. Those and the hosts that nobody
        owns then have all of their rows in the catalog, and nobody can change them meanwhile.
        """
        by_name: dict[str, list[RefusedLinks]] = {}
        for group in (*refused, *_taken_from(mail)):
            by_name.setdefault(host_of(group.offer.url), []).append(group)
        ids = self._hosts.identify([name for name in by_name if len(name) <= LONGEST_HOST])
        names = self._hosts.unowned(list(ids.values())) | {ids[name]: name for name in ids if name in self._own}
        for name, host in ids.items():
            if host not in names:
                offers = [Offer(url, *offer[1:]) for offer, urls in by_name[name] for url in urls]
                mail.setdefault(host, []).extend(offers)
        groups = [(host, group) for host in sorted(names) for group in by_name[names[host]]]
        groups.sort(key=lambda pair: precedence(pair[1].offer), reverse=True)  # Then the worse ways are no news.
        for offer, entry in self._rows.add(names, groups):
            if _may_change(offer, entry):
                mail.setdefault(ids[host_of(offer.url)], []).append(offer)


def _taken_from(mail: Mail) -> Iterator[RefusedLinks]:
    for host in [host for host, offers in mail.items() if all(map(_is_plain_refusal, offers))]:
        yield from (RefusedLinks(offer, [offer.url]) for offer in mail.pop(host))


def _is_plain_refusal(offer: Offer) -> bool:
    """Any other may need a line in the log, or a look at another row."""
    return offer.refusal is not None and offer.refusal.outcome in REFUSALS and not offer.action and "#" not in offer.url


def _may_change(offer: Offer, entry: Entry) -> bool:
    """An admitted URL's row stays, unless a rebuild has left it without a way to it."""
    assert offer.refusal is not None
    return is_news(offer.refusal, offer, entry) if entry.outcome in NOT_ADMITTED else entry.depth >= UNREACHED
