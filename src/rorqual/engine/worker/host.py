"""A host while a worker owns it."""

import math
from typing import TYPE_CHECKING, NamedTuple

from rorqual.engine.worker.queue import HostQueue
from rorqual.fetch.route import Route
from rorqual.fetch.transfer import OUT_OF_FILES, Fetch
from rorqual.model.records import Entry, HostState, Offer, Verdict
from rorqual.model.settings import Settings
from rorqual.policy.forms import NOTES_DIVIDER
from rorqual.policy.order import URGENT, Order
from rorqual.policy.politeness import Clock
from rorqual.policy.robots import Robots
from rorqual.policy.traps import TrapWatch
from rorqual.policy.urls import site_of
from rorqual.store.catalog.captures import Logged

if TYPE_CHECKING:
    from rorqual.engine.features.forms.host_forms import HostForms
    from rorqual.engine.worker.resuming import PartialBody

# What a successor waits if the owner dies before it has saved the host's Crawl-delay.
_DELAY_WHILE_UNKNOWN = 1.0


class Host:
    def __init__(self, state: HostState, settings: Settings, now: float) -> None:
        self.state = state
        self.settings = settings
        self.name = state.name
        self.site = site_of(state.name)
        self.clock = Clock(settings, state.not_before)
        self.queue = HostQueue()
        of_traps, _, self._form_notes = (state.notes or "").partition(NOTES_DIVIDER)
        self.traps = TrapWatch(of_traps)
        self.forms: HostForms | None = None
        if settings.forms:
            from rorqual.engine.features.forms import host_forms  # Late, as a worker starts faster without it.

            self.forms = host_forms.HostForms(self.name, settings, self._form_notes)
        self.is_admitted = False  # Counted among the hosts that pages are taken from.
        self.is_leaving = False  # For another worker, once its requests have ended.
        self.is_released = False

        self.offers: list[Offer] = []
        self.active: dict[str, Entry] = {}
        self.unfinished: list[Task] = []  # For active URLs whose bodies broke off: the requests for the rest.
        self.unsaved: dict[str, Entry] = {}
        self.charged_active = 0
        self.wake = math.inf
        self.last_request = 0.0
        self.leased = now

        self.addresses: tuple[str, ...] | None = None
        self.addresses_expire = 0.0
        self.is_resolving = False
        self.wanted_address = state.address  # It may be used once `state.address` says the same.
        self.routes: dict[tuple[str, str], Route] = {}
        self.failures = 0  # Look-ups or connections that failed in a row.
        self.offers_http2 = True
        self.closed: Verdict | None = None  # Why nothing can be fetched from it.

        self.rules: dict[str, tuple[Robots, float]] = {}  # For each origin, with the time they expire.
        self.wanted_robots: list[str] = []  # URLs that another host's robots.txt redirects to.
        self.asked: object = None  # What it last asked of another host's owner, and roughly when.
        self.explored: set[str] = set()
        self.paused_until = 0.0

    def in_memory(self, url: str) -> Entry | None:
        return self.unsaved.get(url) or self.active.get(url) or self.queue.entries.get(url)

    def not_in_memory(self, urls: set[str]) -> set[str]:
        return urls.difference(self.unsaved).difference(self.active).difference(self.queue.entries)

    @property
    def is_busy(self) -> bool:
        """Whether it holds something that would be lost with the lease."""
        is_failing = self.failures and self.state.queued
        return bool(
            self.clock.active or self.active or self.is_resolving or self.wanted_robots or self.offers or is_failing
        )

    def is_outage(self, failure: Verdict) -> bool:
        """Whether a failure to reach it is worth a later call: it has answered before, or was never asked."""
        return bool(self.state.bytes) or failure.detail == OUT_OF_FILES

    def rank(self, order: Order, now: float) -> float:
        return order.host_rank(self.queue.first_rank(now), self.state.queued)

    def snapshot(self, now: float, order: Order) -> HostState:
        """Its row as it should now be saved."""
        state = self.state
        clock = self.clock
        state.not_before = clock.not_before
        if self.rules or self.settings.ignore_robots:
            state.delay = clock.delay_for_next_owner
        else:
            state.delay = max(clock.delay_for_next_owner, state.delay, _DELAY_WHILE_UNKNOWN * (not state.bytes))
        due = self.queue.next_due(now)
        state.due = max(clock.not_before, now if due == math.inf else due) if state.queued else None
        state.urgent = bool(state.queued) and (
            self.queue.has_urgent(now) or any(entry.rank <= URGENT for entry in self.active.values())
        )
        state.best = self.rank(order, now) if order.compares_hosts and state.queued else None
        state.waiting = self._waiting(now, due)
        state.notes = self._notes() if self.traps.changed or (self.forms and self.forms.changed) else None
        return state

    def _notes(self) -> str:
        of_forms = self.forms.notes() if self.forms else self._form_notes
        return self.traps.notes() + (of_forms and NOTES_DIVIDER + of_forms)

    def _waiting(self, now: float, due: float) -> str | None:
        if self.paused_until > now:
            return "retry-after"
        if self.failures:
            return "connection"
        if not self.rules and not self.settings.ignore_robots:
            return "robots"
        if now < due < math.inf:
            return "retries"
        if self.clock.crawl_delay and self.clock.crawl_delay >= self.clock.delay:
            return "crawl-delay"
        return "delay" if self.clock.delay else "response"


class Task(NamedTuple):
    """A request under way: for a queued URL, or for a robots.txt if there is no entry."""

    host: Host
    url: str
    entry: Entry | None
    address: str | None
    is_paid: bool  # It took a ticket from the limits on pages.
    request: Fetch
    known: Logged | None = None  # The copy that the archive has, which may turn out to be still good.
    part: "PartialBody | None" = None  # What has come so far, if this asks for the rest.
