"""Giving the workers work: the seeds, what new settings or a new call reopen, and what comes into scope later.

Nearly all of it is mail to the hosts' owners, so it takes the same path as any link.
"""

from collections.abc import Iterable, Sequence

from rorqual.engine import scores
from rorqual.engine.features import features_for
from rorqual.engine.job import Job
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.engine.supervisor.fingerprints import order_has_changed, scope_has_changed
from rorqual.engine.supervisor.relinking import relink_if_needed
from rorqual.engine.supervisor.reopening import reopen
from rorqual.model.records import Offer, Seed
from rorqual.model.vocabulary import Action, Role
from rorqual.policy.following import seed_offers
from rorqual.policy.order import PartialPageRank
from rorqual.policy.scope import Scope
from rorqual.store.catalog.facts import CHECKS_OUTSIDE
from rorqual.store.storage import Storage

_RECONSIDERED = "reconsidered_seeds"  # A fact: the version of the seeds by which refused URLs were last judged.
_LIFTED_BY_SETTINGS = ("no-sitemaps", "host-pages", "host-bytes", "site-pages", "excluded")


class Preparation:
    def __init__(self, job: Job, storage: Storage) -> None:
        self.crawl = StoredCrawl(job, storage)
        self._catalog = storage.catalog
        self._order = job.order
        self._features = features_for(job.settings)

    def prepare(self, seeds: Sequence[str], *, retry_failed: bool) -> None:
        """Before the workers start."""
        crawl = self.crawl
        with self._catalog.transaction():
            added = self._catalog.seeds.add([Seed(url) for url in seeds])
            self._catalog.facts.set(CHECKS_OUTSIDE, crawl.settings.outside_links or None)
            scope = crawl.scope()
            is_rescoped = scope_has_changed(crawl, scope)
            urls = self._catalog.seeds.given() if is_rescoped else [seed.url for seed in added]
            offers = (offer for url in urls for offer in seed_offers(url, crawl.settings))
            crawl.post(offer._replace(refusal=scope.refusal(offer)) for offer in offers)
            if is_rescoped:
                self._catalog.hosts.forget_traps()
                self._judge_links_anew(scope)
            relink_if_needed(crawl, scope)
            for feature in self._features:
                feature.prepare(crawl, is_rescoped=is_rescoped)
            reopen(crawl, seeds or self._catalog.seeds.given(), retry_failed=retry_failed, has_new_seeds=bool(added))
            self._take_up_order(is_rescoped)

    def revisit(self, offers: Iterable[Offer], *, is_new_run: bool) -> None:
        if is_new_run:
            self._catalog.robots.expire()
            self._catalog.hosts.start_run()
        if is_new_run and scores.come_from_graph(self._order):
            score_of = scores.reorder(self._catalog, self._order)
            offers = sorted(offers, key=lambda offer: -score_of.get(offer.url, 0.0))  # Workers start on the first mail.
        self.crawl.post(offers)

    def keep_up(self) -> None:
        """While the workers run."""
        if isinstance(self._order, PartialPageRank) and scores.take_turn_to_rescore(self._catalog):
            score_of = scores.from_graph(self._catalog, self._order)
            scores.mail_scores(self.crawl, lambda entry: score_of.get(entry.url))
        for feature in self._features:
            feature.keep_up(self.crawl)

    def reconsider(self) -> bool:
        """When work has run out, find what has become fetchable meanwhile. True if anything has."""
        has_more = [feature.reconsider(self.crawl) for feature in self._features]
        return any(has_more) or self._admit_for_later_seeds()

    def advice(self, seeds: Sequence[str], pages: int) -> list[str]:
        """What the features have to tell the user at the end."""
        return [sentence for feature in self._features for sentence in feature.advice(self.crawl, seeds, pages)]

    def _admit_for_later_seeds(self) -> bool:
        """A seed's redirect may have widened the scope after links there were refused."""
        catalog = self._catalog
        if catalog.facts.get(_RECONSIDERED) == catalog.seeds.version():
            return False
        with catalog.transaction():
            scope = self.crawl.scope()
            refused = (entry.as_offer() for entry in catalog.urls.with_outcomes(["out-of-scope"]))
            judged = (offer._replace(refusal=scope.refusal(offer)) for offer in refused)
            in_scope = (offer for offer in judged if not offer.refusal or offer.refusal.outcome != "out-of-scope")
            posted = self.crawl.post(in_scope)
            catalog.facts.set(_RECONSIDERED, catalog.seeds.version())
        return posted > 0

    def _judge_links_anew(self, scope: Scope) -> None:
        for entries in self._catalog.urls.tried():
            self.crawl.post(entry.as_offer(Action.REPLAY) for entry in entries if entry.status)
        # No stored link leads to a sitemap that robots.txt has named.
        refused = (entry.as_offer() for entry in self._catalog.urls.with_outcomes(_LIFTED_BY_SETTINGS))
        self.crawl.post(offer for offer in refused if offer.role != Role.PAGE and not scope.refusal(offer))

    def _take_up_order(self, is_rescoped: bool) -> None:
        is_new_order = order_has_changed(self.crawl)
        # Links that the old scope refused have not been counted.
        if is_new_order or (is_rescoped and scores.come_from_graph(self._order)):
            scores.reorder(self._catalog, self._order)
        if is_new_order:
            scores.restart_rescoring(self._catalog)
        for feature in self._features:
            feature.after_ordering(self.crawl, is_new_order=is_new_order)
