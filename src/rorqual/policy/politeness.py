"""A host's clock.

Invariants, which the tests check in the server's log:
- No request starts before `not_before`, which never moves back.
- The wait counts from the end of a response and from the start of a request, so it holds for the host
  however many connections there are.
- Under a Crawl-delay there is one request at a time, or two could arrive closer than they left.
"""

from rorqual.model.http import Head
from rorqual.model.settings import Settings
from rorqual.model.units import parse_stated_date

DEFAULT_DELAY = 0.5
MAX_RETRY_AFTER = 600.0
MAX_SLOWDOWN = 60.0  # The most that a slow response adds to the wait.


class Clock:
    def __init__(self, settings: Settings, not_before: float = 0.0) -> None:
        self._settings = settings
        self._last_response_time = 0.0
        self._last_end = 0.0
        self.not_before = not_before
        self.active = 0
        self.crawl_delay = 0.0
        self.is_loopback = False
        self.awaits_rules = False  # A robots.txt is on its way, and may bring a Crawl-delay.

    @property
    def delay(self) -> float:
        """The wait between requests."""
        chosen = self._settings.delay
        if chosen is None:
            slowdown = min(2 * self._last_response_time, MAX_SLOWDOWN)
            chosen = 0.0 if self.is_loopback else max(DEFAULT_DELAY, slowdown)
        return max(chosen, self.crawl_delay)

    @property
    def delay_for_next_owner(self) -> float:
        """What a new owner must wait if this one dies: the request it may have begun, then the delay."""
        return self.delay + min(self._last_response_time, MAX_SLOWDOWN)

    @property
    def least_delay(self) -> float:
        """The part of the wait that no quick response shortens."""
        return max(self._settings.delay or 0.0, self.crawl_delay)

    @property
    def is_full(self) -> bool:
        return self.active >= (1 if self.crawl_delay or self.awaits_rules else self._settings.host_connections)

    def start(self, now: float) -> None:
        self.active += 1
        self.hold_until(now + self.delay)

    def finish(self, now: float, response_time: float) -> None:
        self.active -= 1
        self._last_end = now
        self._last_response_time = response_time
        self.hold_until(now + self.delay)

    def set_crawl_delay(self, seconds: float) -> None:
        """The request that brought the Crawl-delay counts too."""
        self.crawl_delay = seconds
        self.hold_until(self._last_end + seconds)

    def hold_until(self, moment: float) -> None:
        if moment > self.not_before:
            self.not_before = moment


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
