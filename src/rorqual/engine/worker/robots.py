"""Getting a host's robots.txt rules, through redirects and failures (RFC 9309, 2.3)."""

from typing import NamedTuple

from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.pending import Pending
from rorqual.fetch.transfer import RESEND_STOPPED
from rorqual.model.outcomes import WHOLE
from rorqual.model.records import Capture, RobotsFile, Verdict
from rorqual.model.vocabulary import Role
from rorqual.policy import retries
from rorqual.policy.robots import MAX_AGE, MAX_REDIRECTS, Robots, robots_url
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import origin_of

_FAILURE_AGE = 600.0
_ASK_AGAIN = 5.0  # A request for another host's robots.txt is lost if that host's owner dies.


class NeededFile(NamedTuple):
    """A URL that must be fetched, by the owner of its host, before the rules are known."""

    url: str
    due: float = 0.0


class RobotsCache:
    def __init__(self, pending: Pending) -> None:
        self._pending = pending

    def rules(self, host: Host, origin: str, now: float) -> Robots | NeededFile | Verdict:
        """The rules; or what they wait for; or why there will be none, and so no request."""
        known = host.robots.rules.get(origin)
        if known and known[1] > now:
            return known[0]
        url = robots_url(origin)
        body = b""
        expires = now + MAX_AGE
        # A news server has no such file, and past the last redirect it counts as absent.
        for _ in range(0 if origin.startswith("nntp:") else MAX_REDIRECTS + 1):
            file = self._pending.robots_file(url)
            if need := _need(url, file, now, host.settings.retries):
                return need
            assert file is not None
            expires = min(expires, _expiry(file))
            if file.failure and file.body is None and not file.location:
                return _verdict(host, file.failure)
            if not file.location:
                body = file.body or b""
                break
            url = file.location
        rules = Robots(body, host.settings.user_agent, origin)
        host.robots.rules[origin] = rules, expires
        host.set_crawl_delay(max(each.crawl_delay for each, _ in host.robots.rules.values()))
        return rules

    def wanted_by_others(self, host: Host, now: float) -> NeededFile | None:
        while host.robots.wanted:
            url = host.robots.wanted[0]
            if need := _need(url, self._pending.robots_file(url), now, host.settings.retries):
                return need
            del host.robots.wanted[0]
        return None

    def is_time_to_ask(self, host: Host, need: NeededFile, now: float) -> bool:
        """Whether to ask another host's owner for the file. True counts as having asked."""
        request = need, now // _ASK_AGAIN
        is_new = request != host.robots.asked
        host.robots.asked = request
        return is_new

    def take_answer(self, host: Host, capture: Capture, body: bytes, now: float) -> None:
        host.clock.server.awaits_rules = False
        self._record(capture, body, now)
        self.rules(host, origin_of(capture.url), now)  # A Crawl-delay counts from this request on.

    def take_failure(self, host: Host, url: str, failure: Verdict, now: float) -> None:
        """For a file that could not even be asked for."""
        self._record(Capture(url, Role.ROBOTS, now, *failure), b"", now)
        self._pending.hosts[host] = None

    def _record(self, capture: Capture, body: bytes, now: float) -> None:
        url = capture.url
        status = capture.status or 0
        failure = None
        if not status or capture.outcome not in (*WHOLE, "too-large"):
            failure = Verdict(capture.outcome, capture.detail)
        elif status == 429 or status >= 500:
            failure = Verdict("robots-unavailable", f"status {status}")
        if failure is None:
            location = capture.location if is_web(capture.location or "") else None
            file = RobotsFile(url, now, body if status < 300 else b"", location)
        else:
            # What the site last said still holds while it cannot be asked.
            last = self._pending.robots_file(url) or RobotsFile(url, now)
            file = last._replace(time=now, failure=failure, attempts=last.attempts + 1)
        self._pending.log_robots(file, capture)
        self._pending.commit_soon = True


def _need(url: str, file: RobotsFile | None, now: float, max_retries: int) -> NeededFile | None:
    if file is None or _expiry(file) <= now:
        return NeededFile(url)
    if file.failure is None or file.body is not None:
        return None
    if file.attempts > max(max_retries, file.failure == RESEND_STOPPED):
        return None
    is_passing = file.failure.outcome == "robots-unavailable" or retries.is_passing(file.failure.outcome, None)
    return NeededFile(url, file.time + retries.back_off(file.attempts)) if is_passing else None


def _expiry(file: RobotsFile) -> float:
    return file.time + (_FAILURE_AGE if file.failure else MAX_AGE)


def _verdict(host: Host, failure: Verdict) -> Verdict:
    """A host that cannot be reached at all is named for that. Otherwise its URLs wait for a later call."""
    detail = f"robots.txt: {failure.detail or failure.outcome}"
    is_out_of_reach = failure.outcome in ("bad-url", "dns-error", "connect-error", "tls-error", "proxy-error")
    return Verdict(failure.outcome if is_out_of_reach and not host.is_outage(failure) else "robots-unavailable", detail)
