"""A host while a worker owns it."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Protocol

from rorqual.engine.worker.hosts.partial_body import PartialBody
from rorqual.engine.worker.hosts.queue import HostQueue
from rorqual.fetch.request import Fetch
from rorqual.fetch.route import Route
from rorqual.fetch.transfer import OUT_OF_FILES
from rorqual.model.http import Exchange, Head
from rorqual.model.records import Entry, HostState, Logged, Offer, Verdict
from rorqual.model.request_key import address_of, is_custom
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Role
from rorqual.policy import host_notes, retries
from rorqual.policy.backoff import is_server_error
from rorqual.policy.evidence.machinery import MachineryWatch
from rorqual.policy.evidence.session_ids import SessionIds
from rorqual.policy.evidence.traps import TrapWatch
from rorqual.policy.order import URGENT, Order
from rorqual.policy.politeness import Clock, ServerClock, meant_status, retry_after
from rorqual.policy.robots import Robots
from rorqual.policy.urls import origin_of, site_of
from rorqual.read.headers import REDIRECT_STATUSES

# What a successor waits if the owner dies before it has saved the host's Crawl-delay.
_DELAY_WHILE_UNKNOWN = 1.0
CHECKED_SIZE = 4 * 2**20  # Of a body that is only looked at.
_PAGE = Role.PAGE


class NoteKeeper(Protocol):
    """Something that learns about a host. Its notes commit with the host's row, so a successor goes on from them."""

    changed: bool

    def notes(self) -> str:
        """One line of text. Giving it resets `changed`."""


@dataclass(slots=True)
class CrawlDelay:
    """That of the host's own robots.txt. It is saved, as it binds the server's other hosts when this one is done."""

    seconds: float
    changed: bool = False

    def notes(self) -> str:
        self.changed = False
        return f"{host_notes.CRAWL_DELAY}{self.seconds}" if self.seconds else ""


@dataclass(slots=True)
class HostDns:
    """What `Dns` keeps for one host."""

    wanted_address: str | None  # It may be used once the host's row says the same. See `addresses.shared_address`.
    addresses: tuple[str, ...] | None = None
    expires: float = 0.0
    is_resolving: bool = False
    routes: dict[tuple[str, str], Route] = field(default_factory=dict)  # By origin and Accept header.


@dataclass(slots=True)
class HostRobots:
    """What `RobotsCache` keeps for one host."""

    rules: dict[str, tuple[Robots, float]] = field(default_factory=dict)  # By origin, with the time they expire.
    wanted: list[str] = field(default_factory=list)  # URLs that another host's robots.txt redirects to.
    asked: object = None  # What it last asked of another host's owner, and roughly when.

    def known(self, origin: str) -> Robots | None:
        return self.rules[origin][0] if origin in self.rules else None

    def want_for_others(self, url: str) -> None:
        if url not in self.wanted:
            self.wanted.append(url)


class Host:
    def __init__(self, state: HostState, settings: Settings, now: float) -> None:
        self.state = state
        self.name = state.name
        self.site = site_of(state.name)
        self.clock = Clock(settings, state.not_before)
        self.dns = HostDns(state.address)
        self.robots = HostRobots()

        self.saved_notes = host_notes.split(state.notes)
        self.traps = TrapWatch(self.saved_notes["traps"])
        self._crawl_delay = CrawlDelay(host_notes.crawl_delay_in(self.saved_notes))
        self.machinery = MachineryWatch(self.saved_notes["machinery"])
        self.session_ids = SessionIds(self.saved_notes["session ids"], settings)
        self.settings = self.session_ids.applied_to(settings)
        self.note_keepers: dict[str, NoteKeeper] = {
            "traps": self.traps,
            "crawl-delay": self._crawl_delay,
            "machinery": self.machinery,
            "session ids": self.session_ids,
        }
        self.done_once: set[str] = set()  # What need not be done again while this worker has it.

        self.leased = now
        self.is_admitted = False  # Counted among the hosts that pages are taken from.
        self.is_leaving = False  # For another worker, once its requests have ended.
        self.is_released = False
        self.is_logging_in = False  # Its next owner would have to send the password again.

        # A URL is offered, queued, active, and then unsaved until the next commit.
        self.offers: list[Offer] = []
        self.queue = HostQueue()
        self.active: dict[str, Entry] = {}
        self.unfinished: list[Task] = []  # They go before the queue: the rest of a body, checks, and marked POSTs.
        self.unsaved: dict[str, Entry] = {}
        self.charged_active = 0  # Active URLs that count as pages.
        self.has_gets_with_headers = False
        self.has_routes = False  # Whether this worker has set any aside.
        self.had_owner = state.sequence > 0  # Who may have done so too.
        self.kept_for: str | None = None  # While this request is active, no other starts: see `worker.unsafe`.
        self.answers_directly: str | None = None  # A URL whose POSTs need not go alone. Empty after any redirect.
        self.wake = math.inf
        self.last_request = 0.0

        self.failures = 0  # Look-ups or connections that failed in a row.
        self.offers_http2 = True
        self.closed: Verdict | None = None  # Why nothing can be fetched from it.
        self.last_good = ""  # The page that last came well.
        self.rate_limited: set[str] = set()  # URLs whose answer, yet to be judged, is a 429 by another number.

    def in_memory(self, url: str) -> Entry | None:
        return self.unsaved.get(url) or self.active.get(url) or self.queue.entries.get(url)

    def not_in_memory(self, urls: set[str]) -> set[str]:
        return urls.difference(self.unsaved).difference(self.active).difference(self.queue.entries)

    def begin_fetch(self, entry: Entry) -> None:
        self.queue.remove(entry)
        self.active[entry.url] = entry

    def end_fetch(self, entry: Entry) -> None:
        del self.active[entry.url]
        entry.attempts += 1

    def join(self, server: ServerClock) -> None:
        """Only while it has no request under way, unless it has that server already."""
        if server is not self.clock.server:
            self.clock.hold_until(self.clock.not_before)
            self.clock.server = server
            server.set_crawl_delay(self.name, self._crawl_delay.seconds)

    def set_crawl_delay(self, seconds: float) -> None:
        self._crawl_delay.changed |= seconds != self._crawl_delay.seconds
        self._crawl_delay.seconds = seconds
        self.clock.server.set_crawl_delay(self.name, seconds)

    @property
    def capped_address(self) -> str | None:
        """The address whose cap on connections binds it."""
        return None if self.clock.is_loopback else self.state.address

    def start_request(self, now: float) -> None:
        self.clock.start(now)
        self.last_request = now

    def finish_request(self, exchange: Exchange, now: float) -> None:
        failure = exchange.failure
        self.clock.finish(now, exchange.elapsed if exchange.head else 0.0)
        if failure and failure.outcome == "disconnected":
            self.offers_http2 = False  # Its HTTP/2 may be broken, or it may have asked for HTTP/1.1.
        if failure is None or failure.outcome not in ("connect-error", "proxy-error"):
            self.failures = 0
            return
        self.failures += 1
        self.clock.hold_until(now + 0.05 * 2 ** min(self.failures, 8))
        if self.failures >= retries.MAX_FAILED_CONNECTIONS:
            self.closed = Verdict("host-unreachable", failure.detail)

    def pause_if_asked(self, head: Head, attempts: int, now: float) -> bool:
        """Heed a Retry-After header or a 429. Returns whether there was one."""
        status = meant_status(head)
        may_ask = status in REDIRECT_STATUSES or status in retries.PASSING_STATUSES
        pause = retry_after(head, now) if may_ask else None
        if pause is None and status == 429:
            pause = retries.back_off(attempts + 1)
        if pause:
            self.clock.server.paused_until = now + pause
            self.clock.server.hold_until(now + pause)
        return bool(pause)

    def back_off(self, task: "Task", head: Head, now: float) -> None:
        """Let an answer slow the server's clock down, or speed it up again."""
        backoff = self.clock.server.backoff
        status = head.status if head.status < 400 else meant_status(head)
        if task.check:
            wait = backoff.note_check(status) if task.check == Check.HEALTH else 0.0
        elif task.entry is None:
            return  # A robots.txt that fails has rules of its own, and one that comes is often a static file.
        elif is_server_error(status):
            if status != head.status:
                self.rate_limited.add(task.entry.url)
            attempt = task.entry.attempts + 1
            wait = backoff.note_error(status, attempt)
            can_check = self.last_good.startswith(origin_of(task.url) + "/")
            if can_check and backoff.needs_check(status, attempt, self.settings.retries):
                self.unfinished.append(task.as_check(Check.HEALTH, self.last_good))
        elif status == 404 and task.entry.role != _PAGE:
            return  # The front of a server whose application is down can still tell that it has no sitemap.
        else:
            wait = backoff.note_answer() if backoff.errors or backoff.level else 0.0
            if status in (200, 304) and task.entry.role == _PAGE and not task.request.spec:
                self.last_good = task.url
        if wait:
            self.clock.server.hold_until(now + self.clock.delay + wait)

    @property
    def is_busy(self) -> bool:
        """Whether it holds something that would be lost with the lease."""
        is_failing = (self.failures or self.clock.server.backoff.errors) and self.state.queued
        is_waiting = self.dns.is_resolving or self.robots.wanted or self.offers or self.is_logging_in
        return bool(self.clock.active or self.active or is_waiting or is_failing)

    def is_outage(self, failure: Verdict) -> bool:
        """Whether a failure to reach it is worth a later call: it has answered before, or was never asked."""
        return bool(self.state.bytes) or failure.detail == OUT_OF_FILES

    def limit_reached(self, role: Role) -> Verdict | None:
        most_pages = self.settings.max_host_pages
        if most_pages and self.state.pages + self.charged_active >= most_pages and role != Role.ASSET:
            return Verdict("host-pages", f"--max-host-pages is {most_pages}")
        most_bytes = self.settings.max_host_bytes
        if most_bytes and self.state.bytes >= most_bytes:
            return Verdict("host-bytes", f"--max-host-bytes is {most_bytes}")
        return None

    def rank(self, order: Order, now: float) -> float:
        return order.host_rank(self.queue.first_rank(now), self.state.queued)

    def snapshot(self, now: float, order: Order) -> HostState:
        """Its row as it should now be saved."""
        state = self.state
        clock = self.clock
        state.not_before = clock.not_before
        if self.robots.rules or self.settings.ignore_robots:
            state.delay = clock.delay_for_next_owner
        else:
            state.delay = max(clock.delay_for_next_owner, state.delay, 0.0 if state.bytes else _DELAY_WHILE_UNKNOWN)
        due = self.queue.next_due(now)
        state.due = max(clock.not_before, now if due == math.inf else due) if state.queued else None
        state.urgent = bool(state.queued) and (
            self.queue.has_urgent(now) or any(entry.rank <= URGENT for entry in self.active.values())
        )
        state.best = self.rank(order, now) if order.compares_hosts and state.queued else None
        state.waiting = self._waiting_for(now, due)
        state.notes = self._changed_notes()
        return state

    def _changed_notes(self) -> str | None:
        if not any(keeper.changed for keeper in self.note_keepers.values()):
            return None
        return host_notes.join(self.saved_notes | {name: each.notes() for name, each in self.note_keepers.items()})

    def _waiting_for(self, now: float, due: float) -> str | None:
        if self.clock.server.paused_until > now:
            return "retry-after"
        if self.clock.server.backoff.wait:
            return "errors"
        if self.failures:
            return "connection"
        if not self.robots.rules and not self.settings.ignore_robots:
            return "robots"
        if now < due < math.inf:
            return "retries"
        if self.clock.crawl_delay and self.clock.crawl_delay >= self.clock.delay:
            return "crawl-delay"
        return "delay" if self.clock.delay else "response"


class Check(Enum):
    """What a page that came well is asked for again to find out. The answer is not archived."""

    HEALTH = auto()  # Whether the server is down, or only some pages are broken.
    LOGIN = auto()  # Whether the login is lost, or only some pages are closed to this user.
    LOGGING_IN = auto()  # No page that came well, but a step of a login by form.


class Task(NamedTuple):
    """A request under way: for a queued URL; or, without an entry, a check or for a robots.txt."""

    host: Host
    url: str
    entry: Entry | None
    address: str | None
    is_paid: bool  # It took a ticket from the limits on pages.
    request: Fetch
    known: Logged | None = None  # The copy that the archive has, which may turn out to be still good.
    part: PartialBody | None = None  # What has come so far, if this asks for the rest.
    check: Check | None = None

    @property
    def role(self) -> Role:
        return self.entry.role if self.entry else Role.ROBOTS

    @property
    def custom_key(self) -> str | None:
        return self.entry.url if self.entry and is_custom(self.entry.url) else None

    @property
    def address_in_tab(self) -> str:
        return address_of(self.entry.url) if self.entry else self.url

    def as_check(self, check: Check, url: str) -> "Task":
        """For a URL of the same origin."""
        request = Fetch(url, self.request.route, self.request.jar, CHECKED_SIZE, keep_alive=self.request.keep_alive)
        return Task(self.host, url, None, self.address, False, request, check=check)
