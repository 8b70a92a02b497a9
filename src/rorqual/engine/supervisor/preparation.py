"""Before the workers start: queue the seeds, and reopen what new settings or a new call may change.

All of it is mail to the hosts' owners, so it takes the same path as any link.
"""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence

from rorqual.engine.features.data.stored_pages import reread, would_render
from rorqual.engine.features.focus.topic import Rescoring
from rorqual.engine.features.forms.stored_pages import keeping_form_notes, survey_forms
from rorqual.engine.job import PARDONS, RESCORED, TOPIC, Job
from rorqual.engine.scores import scores_for
from rorqual.jobs.crawl.configure import values_of
from rorqual.model.outcomes import FAILURES, POSTPONED, QUEUED
from rorqual.model.records import Entry, Offer, Seed
from rorqual.policy import order
from rorqual.policy.following import HARVESTS, leads_on_harvest, seed_offers
from rorqual.policy.retries import PASSING_STATUSES
from rorqual.policy.robots import robots_url
from rorqual.policy.scope import Scope
from rorqual.policy.urls import host_of, origin_of
from rorqual.store.catalog import Catalog
from rorqual.store.storage import Storage

_SCOPE = (
    *("scope", "include", "exclude", "allow", "depth", "assets", "sitemaps", "language", "avoid_traps"),
    *("max_host_pages", "max_host_bytes", "max_site_pages", "max_site_hosts", "max_hosts"),
    *("max_dynamic_depth", "max_url_length", "max_redirects", "ignore_robots", "data", "tunnel", "min_relevance"),
)
_DATA = ("data", "follow_predicates", "follow_classes", "only_predicates")
# The outcomes that are worth another try when one of these settings has changed.
_REOPENED = {
    "disallowed": ("ignore_robots", "user_agent"),
    "private-address": ("allow_private", "allow_private_host", "resolve", "trust_seeds", "dns_server"),
    "dns-error": ("dns_server",),
    "media-type": ("accept", "reject"),
    "too-large": ("max_response_size", "max_decoded_size", "max_dump_size", "data"),
    "too-many-links": ("max_links",),
    "tls-error": ("ca_file", "insecure"),
}
_RETRIED_STATUSES = (401, 403, 407, *PASSING_STATUSES, 501, *range(505, 512))


class Preparation:
    def __init__(self, job: Job, storage: Storage) -> None:
        self._job = job
        self._catalog = storage.catalog
        self._archive = storage.archive
        self._settings = job.settings
        self.rescoring = Rescoring(job, storage, self._post)

    def prepare(self, seeds: Sequence[str], *, retry_failed: bool) -> None:
        catalog = self._catalog
        with catalog.transaction():
            added = catalog.seeds.add([Seed(url) for url in seeds])
            self._scope = scope = self.scope()
            rules = list(map(_fingerprint, self._job.rules))
            pardons = catalog.facts.last_number(PARDONS)
            scoping = values_of(self._settings, _SCOPE), self._settings.is_focused, *self._settings.suffix
            scoping += ("outside-links",) if self._settings.outside_links else ()
            is_rescoped = self._has_changed("scope", scoping, pardons, rules, *sorted(scope.delegated))
            urls = catalog.seeds.given() if is_rescoped else [seed.url for seed in added]
            offers = (offer for url in urls for offer in seed_offers(url, self._settings))
            self._post(offer._replace(refusal=scope.refusal(offer)) for offer in offers)
            if self._has_changed("data", values_of(self._settings, _DATA)):
                self._reread("status IS NOT NULL", only_if_context_came=False)
            if self._has_changed("render", values_of(self._settings, ["render"])) and self._settings.renders_anywhere:
                self._post(self._unrendered())
            if is_rescoped:
                with keeping_form_notes(catalog):
                    catalog.hosts.forget_traps()
                self._replay()
            survey_forms(catalog, self._archive, scope, self._post, is_rescoped=is_rescoped)
            self._reopen(seeds or catalog.seeds.given(), retry_failed, bool(added))
            self._take_up_order(is_rescoped)

    def revisit(self, offers: Iterable[Offer], *, is_new_run: bool) -> None:
        if is_new_run:
            self._catalog.robots.expire()
            self._catalog.hosts.start_run()
        if is_new_run and self._job.order.scores_links and not self._settings.is_focused:
            scores = self._reorder()
            offers = sorted(offers, key=lambda offer: -scores.get(offer.url, 0.0))  # Workers start on the first mail.
        self._post(offers)

    def reconsider(self) -> bool:
        """When work has run out, find what a context or a seed that came later makes fetchable. True if any."""
        catalog = self._catalog
        if self._settings.is_focused:
            self.rescoring.keep_up()
        if self._reread("awaits = 1", only_if_context_came=True):
            return True
        if catalog.facts.get("reconsidered_seeds") == catalog.seeds.version():
            return False
        with catalog.transaction():
            scope = self.scope()
            refused = (entry.as_offer() for entry in catalog.urls.with_outcomes(["out-of-scope"]))
            judged = (offer._replace(refusal=scope.refusal(offer)) for offer in refused)
            posted = self._post(
                offer for offer in judged if not offer.refusal or offer.refusal.outcome != "out-of-scope"
            )
            catalog.facts.set("reconsidered_seeds", catalog.seeds.version())
        return posted > 0

    def scope(self) -> Scope:
        return self._catalog.scope(self._settings, self._job.rules)

    def _reread(self, condition: str, *, only_if_context_came: bool) -> bool:
        catalog = self._catalog
        has_changed = False
        captures = catalog.captures.after(0, condition)
        for change in reread(
            catalog, self._archive, self._settings, captures, only_if_context_came=only_if_context_came
        ):
            with catalog.transaction():
                catalog.captures.add_links(change.packed_links)
                catalog.captures.replace([change.logged])
                catalog.log.mark_rewritten()
                has_changed = self._post([change.replay]) > 0
        return has_changed

    def needs_browser(self, entry: Entry, mode: str) -> bool:
        """Whether its stored copy was not rendered, and would be in this mode."""
        logged = self._catalog.captures.last_answer(entry.capture) if entry.role == "page" else None
        return bool(logged and not logged.capture.dom_back and would_render(self._archive, logged.capture, mode))

    def _unrendered(self) -> Iterator[Offer]:
        for entry in itertools.chain.from_iterable(self._catalog.urls.tried()):
            if self.needs_browser(entry, self._settings.for_host(host_of(entry.url)).render):
                yield entry.as_offer("retry")

    def _replay(self) -> None:
        """Have every stored link judged anew, and the sitemaps that robots.txt named."""
        for entries in self._catalog.urls.tried():
            self._post(entry.as_offer("replay") for entry in entries if entry.status)
        sitemaps = (
            entry.as_offer()
            for entry in self._catalog.urls.with_outcomes(
                ["no-sitemaps", "host-pages", "host-bytes", "site-pages", "excluded"]
            )
        )
        self._post(offer for offer in sitemaps if offer.role != "page" and not self._scope.refusal(offer))

    def _reopen(self, seeds: Sequence[str], retry_failed: bool, has_new_seeds: bool) -> None:
        catalog = self._catalog
        catalog.robots.drop_failures()
        outcomes = {
            name for name, names in _REOPENED.items() if self._has_changed(name, values_of(self._settings, names))
        }
        outcomes |= {"private-address"} if has_new_seeds else set()
        if retry_failed:
            catalog.workers.pardon()
            outcomes |= FAILURES.keys()
        elif catalog.urls.postponed_pages():
            outcomes |= set(POSTPONED)
        if outcomes:
            failed = catalog.urls.with_outcomes(sorted(outcomes), _RETRIED_STATUSES if retry_failed else ())
            self._post(entry.as_offer("retry") for entry in failed if not self._has_successor(entry))
        has_answer = (0 < (entry.status or 0) < 400 for entry in seed_entries(catalog, seeds))
        if catalog.captures.last_id() and not any(has_answer):
            # A crawl that got nothing has not finished: the same command tries again.
            for entry in seed_entries(catalog, seeds):
                if entry.outcome == "disallowed":
                    catalog.robots.drop(robots_url(origin_of(entry.url)))
            self._post(entry.as_offer("retry") for entry in seed_entries(catalog, seeds) if entry.capture)

    def _has_successor(self, entry: Entry) -> bool:
        """A harvest goes on from its last page only, or each page that failed would start one of its own."""
        logged = self._catalog.captures.one(entry.capture) if entry.reason in HARVESTS else None
        return logged is not None and any(map(leads_on_harvest, self._catalog.captures.links(logged.capture.link_set)))

    def _take_up_order(self, is_rescoped: bool) -> None:
        catalog = self._catalog
        settings = self._settings
        own = self._job.own_order
        ordering = _fingerprint(own.key if isinstance(own, order.OwnOrder) else own) if own else settings.order
        topic = settings.topic, settings.like
        if self._has_changed("order", topic if settings.is_focused else ordering):
            self._reorder()
            catalog.facts.set(TOPIC, None)
            catalog.facts.set(RESCORED, 0)
            catalog.lessons.clear()
            catalog.captures.forget_relevance()
        elif is_rescoped and self._job.order.scores_links and not settings.is_focused:
            self._reorder()  # Links that were refused have not been counted.
        if settings.is_focused and catalog.facts.get(TOPIC) is None:
            self._post(offer._replace(refusal=self._scope.refusal(offer)) for offer in self.rescoring.examples())
            self.rescoring.keep_up()

    def _reorder(self) -> dict[str, float]:
        """Score and rank the rows as if the order had always been this one. Returns the scores."""
        catalog = self._catalog
        ordering = self._job.order
        scores = {} if self._settings.is_focused else scores_for(ordering, catalog)
        for page in catalog.urls.scan("1 = 1" if scores else f"outcome = '{QUEUED}' OR score IS NOT NULL"):
            changed = []
            for host, entry in page:
                if entry.outcome == QUEUED or entry.score != scores.get(entry.url):
                    entry.score = scores.get(entry.url)
                    entry.tunnel = None
                    entry.clues = None
                    entry.rank = order.rank(entry, ordering)
                    changed.append((host, entry))
            catalog.urls.save(changed)
        catalog.hosts.rank_anew(ordering.host_rank if ordering.compares_hosts else None)
        return scores

    def _has_changed(self, name: str, *values: object) -> bool:
        """Whether these values differ from those of the last call. False on the first call."""
        digest = hashlib.sha256(ascii(values).encode()).hexdigest()[:32]
        previous = self._catalog.facts.get(f"digest of {name}")
        if digest != previous:
            self._catalog.facts.set(f"digest of {name}", digest)
        return previous not in (None, digest)

    def _post(self, offers: Iterable[Offer]) -> int:
        posted = 0
        offers = iter(offers)
        while some := list(itertools.islice(offers, 5000)):
            self._catalog.inbox.post(some, self._settings)
            posted += len(some)
        return posted


def _fingerprint(rule: object) -> object:
    """Changes when the rule is edited. A function of a module is pickled by name, hence its code too."""
    import cloudpickle

    code = getattr(rule, "__code__", None)
    constants = [each for each in code.co_consts if isinstance(each, str | int | float | None)] if code else None
    return cloudpickle.dumps(rule), code and (code.co_code, code.co_names, constants)


def seed_entries(catalog: Catalog, seeds: Iterable[str]) -> Iterator[Entry]:
    return filter(None, map(catalog.urls.get, seeds))
