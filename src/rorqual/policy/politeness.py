"""A host's clock, which it shares with the other hosts of its server.

A *server* is the hosts of one registrable domain at one address: `www.` and the bare name, other ports, subdomains.

Invariants, which the tests check in the server's log:
- No request starts before `not_before`, which never moves back.
- The wait counts from the end of a response and from the start of a request, so it holds for the server
  however many hosts and connections there are.
- Under a Crawl-delay there is one request at a time, or two could arrive closer than they left.
"""

from rorqual.model.http import Head
from rorqual.model.settings import Settings
from rorqual.model.units import parse_stated_date
from rorqual.policy.backoff import Backoff

DEFAULT_DELAY = 0.5
MAX_RETRY_AFTER = 600.0
MAX_SLOWDOWN = 60.0  # The most that a slow response adds to the wait.


class ServerClock:
    """The part of their clocks that a server's hosts have in common."""

    def __init__(self) -> None:
        self.not_before = 0.0
        self.paused_until = 0.0  # At its own request.
        self.last_end = 0.0
        self.last_response_time = 0.0
        self.active = 0
        self.awaits_rules = False  # A robots.txt is on its way, and may bring a Crawl-delay.
        self.crawl_delay = 0.0  # The longest that any of its hosts asks for.
        self.backoff = Backoff()
        self._crawl_delays: dict[str, float] = {}

    def set_crawl_delay(self, host: str, seconds: float) -> None:
        """The request that brought the Crawl-delay counts too."""
        former = self._crawl_delays.get(host, 0.0)
        if seconds != former:
            self._crawl_delays[host] = seconds
            self.crawl_delay = max(self._crawl_delays.values()) if seconds < former else max(self.crawl_delay, seconds)
            self.hold_until(self.last_end + seconds)

    def hold_until(self, moment: float) -> None:
        if moment > self.not_before:
            self.not_before = moment


class Clock:
    def __init__(self, settings: Settings, not_before: float = 0.0) -> None:
        self._settings = settings
        self._not_before = not_before
        self.server = ServerClock()
        self.active = 0
        self.is_loopback = False

    @property
    def not_before(self) -> float:
        return max(self._not_before, self.server.not_before)

    @property
    def crawl_delay(self) -> float:
        return 0.0 if self._settings.ignore_robots else self.server.crawl_delay

    @property
    def delay(self) -> float:
        """The wait between requests."""
        chosen = self._settings.delay
        if chosen is None:
            chosen = (
                0.0 if self.is_loopback else max(DEFAULT_DELAY, min(2 * self.server.last_response_time, MAX_SLOWDOWN))
            )
        return max(chosen, self.crawl_delay)

    @property
    def delay_for_next_owner(self) -> float:
        """What a new owner must wait if this one dies: the request it may have begun, then the delay."""
        return self.delay + min(self.server.last_response_time, MAX_SLOWDOWN)

    @property
    def least_delay(self) -> float:
        """The part of the wait that no quick response shortens."""
        return max(self._settings.delay or 0.0, self.crawl_delay)

    @property
    def is_full(self) -> bool:
        """Where there is no delay to share, each host has its own connections."""
        server = self.server
        if not server.active:
            return False
        if server.awaits_rules or self.crawl_delay:
            return True
        most = self._settings.host_connections
        return self.active >= most or (server.active >= most and self.delay > 0)

    def start(self, now: float) -> None:
        self.active += 1
        self.server.active += 1
        self.server.hold_until(now + self.delay)

    def finish(self, now: float, response_time: float) -> None:
        server = self.server
        self.active -= 1
        server.active -= 1
        server.last_end = now
        server.last_response_time = response_time
        server.hold_until(now + self.delay)

    def hold_until(self, moment: float) -> None:
        """For this host alone: a port that is closed says nothing of the others."""
        if moment > self._not_before:
            self._not_before = moment


def meant_status(head: Head) -> int:
    """A refusal that says when to come back, or that the quota is spent, is a 429 by another number."""
    is_refusal = 400 <= head.status < 500 and head.status not in (404, 410)
    is_spent = head.status == 403 and head.get("x-ratelimit-remaining") == "0"
    return 429 if is_spent or (is_refusal and head.get("retry-after")) else head.status


def retry_after(head: Head, now: float) -> float | None:
    """The seconds that a Retry-After header asks for, capped."""
    value = head.get("retry-after")
    if value is None:
        return None
    try:
        seconds = float(value)
    except ValueError:
        moment = parse_stated_date(value)
        if moment is None:
            return None
        # The server's own Date makes this right even if its clock is wrong.
        seconds = moment - (parse_stated_date(head.get("date") or "") or now)
    return min(seconds, MAX_RETRY_AFTER) if seconds >= 0 else 0.0
