"""Offers on their way to a host's owner. Anyone inserts; only the owner deletes, with the effects."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from rorqual.model.records import DOCUMENTS, Offer, Verdict
from rorqual.model.settings import Settings
from rorqual.policy.urls import host_of, site_of
from rorqual.store.catalog.database import Database, scalar
from rorqual.store.catalog.facts import Facts
from rorqual.store.catalog.hosts import Hosts

_OFFERS_A_LETTER = 500


class Letter(NamedTuple):
    id: int
    host: int
    offers: list[Offer]


class Inbox:
    def __init__(self, database: Database, hosts: Hosts, facts: Facts) -> None:
        self._db, self._hosts, self._facts = database, hosts, facts

    def post(self, offers: Iterable[Offer], settings: Settings) -> None:
        """A host's first page passes through here, which is where the limits on hosts are kept."""
        by_host: dict[str, list[Offer]] = {}
        for offer in offers:
            by_host.setdefault(host_of(offer.url), []).append(offer)
        with self._db.transaction():
            for name, mail in by_host.items():
                host = self._hosts.identify(name)
                if any(map(opens_host, mail)) and (refusal := self._admit(host, name, mail, settings)):
                    mail = [offer._replace(refusal=refusal) if opens_host(offer) else offer for offer in mail]
                starts = range(0, len(mail), _OFFERS_A_LETTER)
                self._db.execute_many(
                    "INSERT INTO inbox (host, offers) VALUES (?, ?)",
                    [(host, json.dumps(mail[start : start + _OFFERS_A_LETTER])) for start in starts],
                )

    def read(self, worker: int, limit: int) -> list[Letter]:
        """Letters for the worker's hosts, up to about `limit` offers."""
        ids = self._db.query(
            "SELECT i.id FROM hosts h CROSS JOIN inbox i WHERE h.worker = ? AND i.host = h.id LIMIT ?", worker, limit
        )
        letters = []
        for (letter,) in ids:
            host, offers = self._db.query("SELECT host, offers FROM inbox WHERE id = ?", letter)[0]
            letters.append(Letter(letter, host, [_offer(Offer(*fields)) for fields in json.loads(offers)]))
            limit -= len(letters[-1].offers)
            if limit <= 0:
                break
        return letters

    def delete(self, letters: Iterable[int]) -> None:
        self._db.execute_many("DELETE FROM inbox WHERE id = ?", [(letter,) for letter in letters])

    def unread_urls(self) -> int:
        """The accepted offers in the first letters; some may turn out to be known already."""
        letters = self._db.query("SELECT offers FROM inbox LIMIT 1000")
        offers = (Offer(*fields) for (text,) in letters for fields in json.loads(text))
        return len({offer.url for offer in offers if not offer.refusal and offer.action != "replay"})

    def is_admitted(self, host: int) -> bool:
        """Whether the host is counted among those that pages are taken from."""
        return bool(self._db.query("SELECT 1 FROM page_hosts WHERE host = ?", host))

    def _admit(self, host: int, name: str, mail: list[Offer], settings: Settings) -> Verdict | None:
        if self.is_admitted(host):
            return None
        site, site_limit = site_of(name), settings.for_host(name).max_site_hosts
        if not any(offer.reason == "seed" for offer in mail):
            if settings.max_hosts and self._facts.last_number("page_hosts") >= settings.max_hosts:
                return Verdict("crawl-hosts", f"--max-hosts is {settings.max_hosts}")
            if scalar(self._db, "SELECT COUNT(*) FROM page_hosts WHERE site = ?", site) >= site_limit:
                return Verdict("site-hosts", f"--max-site-hosts is {site_limit}")
        self._db.query("INSERT INTO page_hosts VALUES (?, ?)", host, site)
        self._facts.take_numbers("page_hosts")
        return None


def opens_host(offer: Offer) -> bool:
    """Whether the offer makes its host one that pages are taken from."""
    return offer.role in DOCUMENTS and not offer.refusal and not offer.action


def _offer(offer: Offer) -> Offer:
    return offer._replace(refusal=Verdict(*offer.refusal)) if offer.refusal else offer
