"""Which pages a recrawl visits again."""

import heapq
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from rorqual.model.outcomes import NOT_ADMITTED, QUEUED
from rorqual.model.records import Capture, Entry, Offer
from rorqual.model.request_key import address_of, is_follow_up, is_read, is_unsafe
from rorqual.model.settings import Settings
from rorqual.model.text import plural
from rorqual.model.units import format_duration
from rorqual.model.vocabulary import Action, Role
from rorqual.policy import revisit
from rorqual.policy.tab_headers import has_held
from rorqual.policy.urls import host_of
from rorqual.store.archive.checker import RecordChecker
from rorqual.store.storage import Storage
from rorqual.views.indexes.changes import Changes
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.pages.history import History, histories
from rorqual.views.pages.page import Source

_CLOCK_SLACK = 60.0  # Seconds by which the machines of a cluster may differ.
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/xml", "text/xml")


@dataclass
class Revisits:
    """What is asked for; and, once `offers` has been read, what came of it."""

    all: bool = False
    budget: int | None = None
    known: int = field(default=0, init=False)
    chosen: int = field(default=0, init=False)
    next_due: float = field(default=math.inf, init=False)

    def offers(self, storage: Storage, settings: Settings, now: float) -> Iterator[Offer]:
        """The URLs to visit again. Sitemaps and feeds are always among them, as they tell what else has changed."""
        source = Source(storage.catalog, storage.archive)
        best = list[tuple[float, str, Offer]]()
        policy = revisit.POLICIES[settings.policy]
        quality = self._qualities(source, settings)
        checker = RecordChecker(storage.archive)
        scope = storage.catalog.scope(settings)
        with closing(Changes(Follower(storage))) as changes:
            for entry, history in histories(storage.catalog, self._is_enough):
                if entry.outcome == QUEUED or entry.outcome in NOT_ADMITTED:
                    continue
                if entry.is_outside and not settings.outside_links:  # Its row keeps what the last check found.
                    continue
                if is_unsafe(entry.url) or is_follow_up(entry.url) or _is_left_to_tabs(storage, settings, entry):
                    continue
                offer = entry.as_offer(Action.REVISIT)._replace(since=now)
                if scope.is_left_behind(offer):  # Its row keeps what the last visit found.
                    continue
                last = history[0].capture
                if entry.role == Role.PROBE:  # It is asked once, unless its answer is lost.
                    if last.warc and not checker.has_response(storage.catalog.captures.response_of(last)):
                        yield offer
                    continue
                if _is_listing(entry, last):
                    yield offer
                    continue
                self.known += 1
                rate = (
                    math.inf if self.all else changes.rate(history, settings.for_host(host_of(entry.url)).revisit_after)
                )
                waited = _waited(last.time, now, rate)
                if self.budget is not None:
                    worth = policy(rate, waited, quality.get(address_of(entry.url), quality.get("", 1.0)))
                    if len(best) < self.budget:
                        heapq.heappush(best, (worth, entry.url, offer))
                    else:
                        heapq.heappushpop(best, (worth, entry.url, offer))
                elif self.all or waited >= revisit.half_life(rate):
                    self.chosen += 1
                    yield offer
                else:
                    self.next_due = min(self.next_due, now - waited + revisit.half_life(rate))
        self.chosen += len(best)
        yield from (offer for *_, offer in sorted(best, reverse=True))

    def in_words(self, now: float) -> str:
        if self.chosen == self.known or self.budget is not None:
            return f"Visiting {self.chosen:,} of {plural(self.known, 'known URL')} again."
        verb = "is" if self.chosen == 1 else "are"
        return (
            f"{self.chosen:,} of {plural(self.known, 'known URL')} {verb} due, and the next in "
            f"{format_duration(self.next_due - now)}; --all visits every one."
        )

    def _is_enough(self, history: History) -> bool:
        return self.all or len(history) > revisit.REMEMBERED_VISITS

    def _qualities(self, source: Source, settings: Settings) -> dict[str, float]:
        """PageRank by URL, if the policy needs it. The key "" has the rank for URLs that are not in the graph."""
        if settings.policy != "profit" or self.budget is None:
            return {}
        from rorqual.views.reports.graph import page_ranks  # noqa: PLC0415

        ranks = page_ranks(source)
        return ranks | {"": min(ranks.values(), default=1.0)}


def _waited(visited: float, now: float, rate: float) -> float:
    """After the clock was set back, nobody knows how long ago a visit was, so the page counts as due."""
    if visited > now + _CLOCK_SLACK:
        return max(visited - now, revisit.half_life(rate))
    return max(0.0, now - visited)


def _is_left_to_tabs(storage: Storage, settings: Settings, entry: Entry) -> bool:
    """Its page asks for it when it is rendered, if it still needs it, and with the credentials of the day."""
    may_have_held = entry.role == Role.ASSET and settings.renders_anywhere
    return is_read(entry.url) or (may_have_held and has_held(storage.catalog.requests.get(entry.url)))


def _is_listing(entry: Entry, capture: Capture) -> bool:
    return entry.role == Role.SITEMAP or (
        entry.role == Role.PAGE and capture.content_type in _FEED_TYPES and bool(capture.link_set)
    )
