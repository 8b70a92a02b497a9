"""The seeds: the URLs that the user gave, and those that they redirect to, which have a `via`."""

from collections.abc import Sequence

from rorqual.model.records import Seed
from rorqual.policy.urls import LONGEST_HOST, host_of
from rorqual.store.catalog.facts import Facts
from rorqual.store.database import Database, scalar

_REMOVED = "removed_seeds"  # A fact: for each seed that was removed, the seeds that its redirects had made.


class Seeds:
    def __init__(self, database: Database, facts: Facts) -> None:
        self._db = database
        self._facts = facts

    def add(self, seeds: Sequence[Seed]) -> list[Seed]:
        """Return those that were new, or until now only the target of a redirect."""
        added: dict[str, Seed] = {}
        if not seeds:
            return []
        with self._db.transaction():
            self._db.lock("seeds")
            seeds = [*seeds, *self._restore(seeds)]
            urls = [seed.url for seed in seeds]
            known: dict[str, str | None] = dict(
                self._db.query_among("SELECT url, via FROM seeds WHERE url IN (?)", among=urls)
            )
            replaced = list(known)
            for seed in seeds:
                if seed.url not in known or (known[seed.url] and not seed.via):
                    added[seed.url] = seed
                    known[seed.url] = seed.via
            self._db.execute_many("DELETE FROM seeds WHERE url = ?", [(url,) for url in replaced if url in added])
            numbered = zip(self._facts.take_numbers("seeds", len(added)), added.values(), strict=True)
            rows = [(number, seed.url, host_of(seed.url)[:LONGEST_HOST], seed.via) for number, seed in numbered]
            self._db.insert("seeds", ("id", "url", "host", "via"), rows)
        return list(added.values())

    def remove(self, url: str) -> bool:
        """With the seeds that its redirects have made. False if the user has given no such seed."""
        with self._db.transaction():
            self._db.lock("seeds")
            redirects = self.with_redirects().get(url)
            if redirects is None:
                return False
            self._db.execute_many("DELETE FROM seeds WHERE url = ?", [(url,), *((each.url,) for each in redirects)])
            self._facts.set(_REMOVED, self._facts.get(_REMOVED, {}) | {url: redirects})
        return True

    def remove_redirect(self, url: str) -> None:
        """A seed that only a redirect has made."""
        self._db.query("DELETE FROM seeds WHERE url = ? AND via IS NOT NULL", url)

    def removed(self) -> list[Seed]:
        removed = self._facts.get(_REMOVED, {})
        return [Seed(*seed) for url, redirects in removed.items() for seed in [[url], *redirects]]

    def given_and_removed(self) -> list[str]:
        return list(self._facts.get(_REMOVED, {}))

    def with_redirects(self) -> dict[str, list[Seed]]:
        """For each seed that was given, those that it has led to."""
        found: dict[str, list[Seed]] = {}
        chain_of: dict[str | None, list[Seed]] = {}
        for seed in self.after():
            if seed.via is None:
                found[seed.url] = []
                chain_of[seed.url] = found[seed.url]
            elif seed.via in chain_of:
                chain_of[seed.via].append(seed)
                chain_of[seed.url] = chain_of[seed.via]
        return found

    def _restore(self, seeds: Sequence[Seed]) -> list[Seed]:
        """The redirects of those that were once removed. They will not be fetched again to find them."""
        removed = self._facts.get(_REMOVED, {})
        again = dict.fromkeys(seed.url for seed in seeds if seed.via is None and seed.url in removed)
        if again:
            self._facts.set(_REMOVED, {url: redirects for url, redirects in removed.items() if url not in again})
        return [Seed(*seed) for url in again for seed in removed[url]]

    def after(self, version: int = 0) -> list[Seed]:
        return [Seed(*row) for row in self._db.query("SELECT url, via FROM seeds WHERE id > ? ORDER BY id", version)]

    def urls(self) -> list[str]:
        return [seed.url for seed in self.after()]

    def given(self) -> list[str]:
        return [url for (url,) in self._db.query("SELECT url FROM seeds WHERE via IS NULL ORDER BY id")]

    def version(self) -> int:
        """It rises with each seed that is added. `after` gives those that came since."""
        return self._facts.last_number("seeds")

    def count(self) -> int:
        return int(scalar(self._db, "SELECT COUNT(*) FROM seeds"))

    def is_given_host(self, name: str) -> bool:
        return bool(self._db.query("SELECT 1 FROM seeds WHERE host = ? AND via IS NULL LIMIT 1", name))

    def is_private_name(self, name: str) -> bool:
        """Whether a seed on any port of this host name was private when it was first resolved."""
        sql = (
            "SELECT 1 FROM seeds s JOIN hosts h ON h.name = s.host WHERE s.host BETWEEN ? AND ? "
            "AND (s.host = ? OR s.host > ?) AND s.via IS NULL AND h.network <> 'public' LIMIT 1"
        )
        return bool(self._db.query(sql, name, f"{name}:a", name, f"{name}:"))

    def any_on_loopback(self) -> bool:
        return bool(
            scalar(
                self._db,
                "SELECT 1 FROM seeds s JOIN hosts h ON h.name = s.host "
                "WHERE s.via IS NULL AND h.network = 'loopback' LIMIT 1",
            )
        )
