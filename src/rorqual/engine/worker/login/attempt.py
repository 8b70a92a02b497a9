"""Sending the requests of one login, on the clock of the host that waits for it. None of them is archived."""

from rorqual.engine.worker.hosts.host import CHECKED_SIZE, Check, Host, Task
from rorqual.engine.worker.login.dialogue import Dialogue, LoginFailed, LoginStep, Shown
from rorqual.engine.worker.login.witnesses import look_of, may_visit
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.request import Fetch
from rorqual.fetch.transfer import RESEND_STOPPED
from rorqual.model.http import Exchange
from rorqual.model.records import HostState
from rorqual.model.request_key import url_of
from rorqual.policy import retries
from rorqual.policy.login_rules import LoginEvidence
from rorqual.policy.urls import host_of, origin_of
from rorqual.read import body
from rorqual.read.document import Document
from rorqual.read.html.login_page import LoginPage


class LoginAttempt:
    """Any of its methods may raise `LoginFailed`."""

    def __init__(self, parts: WorkerParts, host: Host, earlier_cookies: list[str]) -> None:
        settings = host.settings
        self._parts = parts
        self._host = host
        self._others: dict[str, Host] = {}  # Hosts that the login leads to, for their addresses and delays.
        self._field_names = [field.partition("=")[0] for field in settings.login_field]
        seeds = (url_of(url) for url in parts.storage.catalog.seeds.given() if host_of(url) == host.name)
        seed = next(filter(self._may_visit, seeds), None)
        self.dialogue = Dialogue(settings, parts.job.cookies.get(settings.cookies or "", {}), seed, self._may_visit)
        self._steps = self.dialogue.run(earlier_cookies)
        self._step: LoginStep = next(self._steps)
        self._is_sent = False
        self._failures = 0
        self.evidence: LoginEvidence | None = None  # Once it has succeeded.

    def poll(self, now: float) -> None:
        """Send the next request, as soon as its host's name has been resolved."""
        if self._is_sent or self.evidence is not None:
            return
        spec, jar = self._step
        target = self._host_of(spec.url, now)
        route = self._parts.dns.route(target, origin_of(spec.url), now)
        if closed := target.closed:
            remedy = "say --allow-private-host" if closed.outcome == "private-address" else "check --login"
            raise LoginFailed(f"The login cannot reach {target.name} ({closed.outcome}: {closed.detail}); {remedy}.")
        if route is None:
            return
        if target is not self._host:
            self._host.clock.hold_until(max(target.clock.not_before, now + max(target.clock.delay, target.state.delay)))
        request = Fetch(spec.url, route, jar, CHECKED_SIZE, any_media_type=True, spec=None if spec.is_plain else spec)
        self._host.unfinished.append(Task(self._host, spec.url, None, None, False, request, check=Check.LOGGING_IN))
        self._parts.frontier.check([self._host])
        self._is_sent = True

    def take(self, exchange: Exchange, now: float) -> None:
        self._is_sent = False
        head = exchange.head
        failure = exchange.failure
        if self._deserves_retry(exchange):
            self._failures += 1
            self._host.clock.hold_until(now + retries.back_off(self._failures))
            return
        if head is None:
            reason = self.dialogue.without_secrets(str(failure and (failure.detail or failure.outcome)))
            raise LoginFailed(f"The login got no answer from {host_of(exchange.url)} ({reason}); try again later.")
        self._failures = 0
        document = Document(exchange.url, body.beginning(head, exchange.body, CHECKED_SIZE), *head.media_type())
        shown = Shown(look_of(exchange.url, head, exchange.body), LoginPage(document, self._field_names))
        try:
            self._step = self._steps.send(shown)
        except StopIteration as end:
            self.evidence = end.value

    def _deserves_retry(self, exchange: Exchange) -> bool:
        """Not a submission that may have arrived."""
        failure = exchange.failure
        if self._failures >= max(self._host.settings.retries, failure == RESEND_STOPPED):
            return False
        if exchange.was_sent and not self._step.spec.is_plain:
            return False
        return retries.is_passing(failure.outcome if failure else "", exchange.head.status if exchange.head else None)

    def _host_of(self, url: str, now: float) -> Host:
        name = host_of(url)
        if name == self._host.name:
            return self._host
        if name not in self._others:
            saved = self._parts.storage.catalog.hosts.get(name) or HostState(0, name)
            state = HostState(0, name, saved.network, not_before=saved.not_before, delay=saved.delay)
            self._others[name] = Host(state, self._parts.job.settings.for_host(name), now)
        return self._others[name]

    def _may_visit(self, url: str) -> bool:
        """A closed site may keep its robots.txt behind the login too."""
        host = self._host
        return may_visit(host, url) or (host_of(url) == host.name and not host.robots.rules)
