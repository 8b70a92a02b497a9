"""URLs on their way to the worker that owns their host. A row holds a batch of offers for one host.

Any process may insert. Only the owner deletes, in the commit that takes the offers in, so that none is lost.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rorqual.model.records import Lead, Offer, Verdict
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import ACTION_NAMED, DOCUMENTS, ROLE_NAMED, Action, Reason
from rorqual.policy.urls import LONGEST_HOST, host_of, site_of
from rorqual.store.catalog.facts import Facts
from rorqual.store.catalog.hosts import Hosts
from rorqual.store.database import Database

_OFFERS_PER_BATCH = 500
_USUAL_FIELDS = Offer._fields.index("refusal")
_USUAL_REST = tuple(Offer._field_defaults[name] for name in Offer._fields[_USUAL_FIELDS:])


class OfferBatch(NamedTuple):
    id: int
    host: int
    offers: list[Offer]


class Inbox:
    def __init__(self, database: Database, hosts: Hosts, facts: Facts) -> None:
        self._db = database
        self._hosts = hosts
        self._facts = facts

    def post(self, offers: Iterable[Offer], settings: Settings) -> None:
        with self._db.transaction():
            self.send(self.address(offers, settings))

    def address(self, offers: Iterable[Offer], settings: Settings) -> dict[int, list[Offer]]:
        """Sort offers by host. A host's first page passes through here, which is where the limits on hosts are kept.

        It takes locks that all workers share, so they call it before the transaction of a commit.
        """
        by_name: dict[str, list[Offer]] = {}
        for offer in offers:
            name = host_of(offer.url)
            if len(name) <= LONGEST_HOST:
                by_name.setdefault(name, []).append(offer)
        ids = self._hosts.identify(by_name)
        opening = {ids[name]: name for name, mail in by_name.items() if any(map(opens_host, mail))}
        by_host = {ids[name]: mail for name, mail in by_name.items()}
        if len(self.admitted(opening)) < len(opening):
            for host, refusal in self._admit(opening, by_host, settings).items():
                by_host[host] = [each._replace(refusal=refusal) if opens_host(each) else each for each in by_host[host]]
        return by_host

    def send(self, by_host: Mapping[int, list[Offer]]) -> None:
        parts = (
            (host, mail[start : start + _OFFERS_PER_BATCH])
            for host, mail in by_host.items()
            for start in range(0, len(mail), _OFFERS_PER_BATCH)
        )
        self._db.insert("inbox", ("host", "size", "offers"), ((host, len(p), _text(p)) for host, p in parts))

    def read(self, worker: int, limit: int) -> list[OfferBatch]:
        """Batches for the worker's hosts, up to about `limit` offers."""
        sql = "SELECT i.id, i.size FROM hosts h CROSS JOIN inbox i WHERE h.worker = ? AND i.host = h.id LIMIT ?"
        ids = []
        room = limit
        for number, size in self._db.query(sql, worker, limit):
            ids.append(number)
            room -= size
            if room <= 0:
                break
        rows = sorted(self._db.query_among("SELECT id, host, offers FROM inbox WHERE id IN (?)", among=ids))
        return [OfferBatch(number, host, list(map(_offer, json.loads(text)))) for number, host, text in rows]

    def delete(self, ids: Sequence[int]) -> None:
        self._db.query_among("DELETE FROM inbox WHERE id IN (?)", among=ids)

    def withdraw(self, is_unwanted: Callable[[Offer], bool]) -> None:
        """Take offers out of the mail, while no worker runs."""
        for number, text in self._db.query("SELECT id, offers FROM inbox"):
            offers = list(map(_offer, json.loads(text)))
            kept = [offer for offer in offers if not is_unwanted(offer)]
            if not kept:
                self.delete([number])
            elif len(kept) < len(offers):
                self._db.query("UPDATE inbox SET size = ?, offers = ? WHERE id = ?", len(kept), _text(kept), number)

    def has_mail(self) -> bool:
        return bool(self._db.query("SELECT 1 FROM inbox LIMIT 1"))

    def unread_urls(self) -> int:
        """The accepted offers in the first batches; some may turn out to be known already."""
        rows = self._db.query("SELECT offers FROM inbox LIMIT 1000")
        offers = (_offer(fields) for (text,) in rows for fields in json.loads(text))
        fetching_nothing = Action.REPLAY, Action.SCORE
        return len({offer.url for offer in offers if not offer.refusal and offer.action not in fetching_nothing})

    def admitted(self, hosts: Iterable[int]) -> set[int]:
        """Those that are counted among the hosts that pages are taken from."""
        sql = "SELECT host FROM page_hosts WHERE host IN (?)"
        return {host for (host,) in self._db.query_among(sql, among=list(hosts))}

    def _admit(self, names: dict[int, str], mail: dict[int, list[Offer]], settings: Settings) -> dict[int, Verdict]:
        """Count the hosts in, and return those that a limit keeps out."""
        refusals: dict[int, Verdict] = {}
        admitted: list[tuple[int, str]] = []
        with self._db.transaction():
            self._db.lock("admission")
            known = self.admitted(names)
            sites = {host: site_of(name) for host, name in names.items() if host not in known}
            sql = "SELECT site, COUNT(*) FROM page_hosts WHERE site IN (?) GROUP BY site"
            counts = Counter[str](dict(self._db.query_among(sql, among=list(set(sites.values())))))
            before = self._facts.last_number("page_hosts")
            for host, site in sites.items():
                site_limit = settings.for_host(names[host]).max_site_hosts
                is_seed = any(offer.reason == Reason.SEED for offer in mail[host])
                if not is_seed and settings.max_hosts and before + len(admitted) >= settings.max_hosts:
                    refusals[host] = Verdict("crawl-hosts", f"--max-hosts is {settings.max_hosts}")
                elif not is_seed and counts[site] >= site_limit:
                    refusals[host] = Verdict("site-hosts", f"--max-site-hosts is {site_limit}")
                else:
                    admitted.append((host, site))
                    counts[site] += 1
            self._db.insert("page_hosts", ("host", "site"), admitted)
            self._facts.take_numbers("page_hosts", len(admitted))
        return refusals


def opens_host(offer: Offer) -> bool:
    """Whether the offer makes its host one that pages are taken from."""
    return offer.role in DOCUMENTS and not offer.refusal and not offer.action


def _text(offers: list[Offer]) -> str:
    return json.dumps([offer[:_USUAL_FIELDS] if offer[_USUAL_FIELDS:] == _USUAL_REST else offer for offer in offers])


def _offer(fields: list[Any]) -> Offer:
    """The last fields may be missing, and then have their defaults."""
    if len(fields) == _USUAL_FIELDS:
        return Offer(fields[0], ROLE_NAMED[fields[1]], *fields[2:])
    url, role, reason, depth, hops, via, refusal, from_stale, action, since, lead = Offer(*fields)
    refusal = refusal and Verdict(*refusal)
    action = action and ACTION_NAMED[action]
    lead = lead and Lead(*lead)
    return Offer(url, ROLE_NAMED[role], reason, depth, hops, via, refusal, from_stale, action, since, lead)
