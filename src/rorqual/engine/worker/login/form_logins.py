"""Keeping the hosts that need a login by form from sending anything without a session.

The workers of a machine share a session, which `cookies.sqlite` names. Whoever first misses it logs in. They take turns
at that through the catalog, so that a wrong password is tried once however many machines there are.
"""

from collections.abc import Callable
from functools import partial

from rorqual.engine.job import LOST_LOGIN
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.login.attempt import LoginAttempt
from rorqual.engine.worker.login.dialogue import Dialogue, LoginFailed
from rorqual.engine.worker.login.logouts import fetch_again
from rorqual.engine.worker.login.witnesses import may_testify
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.http import Exchange
from rorqual.model.records import Entry
from rorqual.model.request_key import is_follow_up
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.login_inquiry import Witness
from rorqual.policy.login_rules import LoginEvidence, needs_session
from rorqual.policy.login_signs import Look
from rorqual.policy.urls import host_of
from rorqual.store.session_file import FormSession


class FormLogins:
    def __init__(self, parts: WorkerParts) -> None:
        assert parts.redactor is not None
        self._parts = parts
        self._job = parts.job
        self._catalog = parts.storage.catalog
        self._file = parts.redactor.session.file
        self._waiting: dict[Host, None] = {}
        self._attempts: dict[Host, LoginAttempt] = {}
        # By the hosts' names.
        self._sessions: dict[str, FormSession] = {}  # The one that its latest requests were sent with.
        self._has_closed_robots: set[str] = set()
        self._dialogues: dict[str, Dialogue] = {}  # This worker's last that succeeded, by the login's URL.

    def covers(self, host: Host) -> bool:
        return bool(host.settings.login) and needs_session(host.name, self._job.settings)

    def lets_send(self, host: Host, *, is_robots: bool) -> bool:
        """If not, the host is looked at again once it has a session."""
        if not self.covers(host):
            return True
        if host.name in self._sessions and not self.is_stale(host):
            return True
        if is_robots and self._is_new(host):  # The login keeps its Crawl-delay.
            return True
        self._waiting[host] = None
        return False

    def needs_login_for_robots(self, host: Host, look: Look) -> bool:
        """A closed site shows its rules only to members. If so, the answer is dropped, and they are asked for anew."""
        is_led_away = bool(look.location and not look.location.endswith("/robots.txt"))
        is_closed = (
            look.is_refusal or is_led_away or bool(look.is_good and look.signs and look.signs.has_password_field)
        )
        if not (is_closed and self._is_new(host)):
            return False
        self._has_closed_robots.add(host.name)
        host.clock.server.awaits_rules = False
        return True

    def is_stale(self, host: Host) -> bool:
        """Whether the session that the host has been using is known to be over."""
        return host.name in self._sessions and self._sessions[host.name] != self._file.form_session(_url(host))

    def outlived_session(self, host: Host, entry: Entry, spec: RequestSpec) -> bool:
        """Whether the request belongs with an answer to an earlier session, and would get a wrong one in this.

        A form's page is then fetched again, so that its callback can make the request with the new token.
        """
        session = self._sessions.get(host.name)
        if not (session and spec.depends_on and spec.depends_on < session.began):
            return False
        if entry.via and not is_follow_up(entry.url):
            fetch_again(self._parts, entry.via)
        return True

    def evidence(self, host: Host) -> LoginEvidence:
        return LoginEvidence(self._sessions[host.name].evidence)

    def landing(self, host: Host) -> Witness | None:
        """The page that the login led to, if it is this host's."""
        dialogue = self._dialogues.get(_url(host))
        if not (dialogue and dialogue.landing and host_of(dialogue.landing.url) == host.name):
            return None
        witness = Witness(dialogue.landing, is_fresh=True)
        return witness if may_testify(witness) else None

    def door(self, host: Host) -> Look:
        dialogue = self._dialogues.get(_url(host))
        return dialogue.door if dialogue else Look(_url(host), 200, headings="unknown")

    def end_session(self, host: Host) -> None:
        self._file.end_form_session(self._sessions[host.name])

    def take(self, host: Host, exchange: Exchange, now: float) -> None:
        if attempt := self._attempts.get(host):
            self._go_on(host, partial(attempt.take, exchange, now))

    def poll(self, now: float) -> None:
        for host in [host for host in self._waiting if not host.clock.active]:
            if host.is_released:
                self._stop_waiting(host)
            elif attempt := self._attempts.get(host):
                self._go_on(host, partial(attempt.poll, now))
            elif session := self._file.form_session(_url(host)):
                self._sessions[host.name] = session
                host.clock.hold_until(now + host.clock.delay)  # The login may have come here on another's clock.
                self._stop_waiting(host)
            elif self._take_turn(host):
                cookies = self._file.of_site(host.site) if self._file.earlier_session(_url(host)) else []
                self._attempts[host] = LoginAttempt(self._parts, host, cookies)
                host.is_logging_in = True

    def _is_new(self, host: Host) -> bool:
        return host.name not in self._sessions and host.name not in self._has_closed_robots

    def _go_on(self, host: Host, step: Callable[[], None]) -> None:
        attempt = self._attempts[host]
        try:
            step()
        except LoginFailed as failure:
            self._catalog.facts.set(LOST_LOGIN, [self._job.call, str(failure)])
            self._end_attempt(host)
            return
        if attempt.evidence is None:
            return
        dialogue = attempt.dialogue
        for site, jar in dialogue.jars.items():
            self._file.save(site, jar.changes)
        for site in {host.site, *dialogue.jars}:
            self._file.keep_secrets(site, {name: token.value for name, token in dialogue.tokens.items()})
        earlier = self._file.earlier_session(_url(host)) if dialogue.is_resumed else None
        self._file.begin_form_session(_url(host), attempt.evidence, earlier or self._parts.lease.now())
        self._dialogues[_url(host)] = dialogue
        self._end_attempt(host)

    def _take_turn(self, host: Host) -> bool:
        if not self._is_turn_free(host):
            return False
        with self._catalog.transaction():
            self._catalog.database.lock("login")
            # A worker of this machine may have finished since the session was missed.
            if not self._is_turn_free(host) or self._file.form_session(_url(host)):
                return False
            self._catalog.facts.set(_turn(host), [self._job.call, self._job.worker])
        return True

    def _is_turn_free(self, host: Host) -> bool:
        """In this order, as a failure is recorded before the turn is given up."""
        facts = self._catalog.facts
        call, worker = facts.get(_turn(host)) or [0, 0]
        is_taken = call == self._job.call and worker in self._catalog.workers.living()
        return not is_taken and facts.get(LOST_LOGIN, [0])[0] != self._job.call

    def _end_attempt(self, host: Host) -> None:
        host.is_logging_in = False
        if self._attempts.pop(host, None):
            self._catalog.facts.set(_turn(host), None)

    def _stop_waiting(self, host: Host) -> None:
        self._end_attempt(host)
        del self._waiting[host]
        self._parts.frontier.check([host])


def _url(host: Host) -> str:
    return host.settings.login or ""


def _turn(host: Host) -> str:
    """The fact that names the call and the worker that is logging in."""
    return f"logging_in {_url(host)[:500]}"
