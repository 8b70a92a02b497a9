"""Holding back the answers that a stranger might get, until an inquiry has judged them.

Their URLs stay queued meanwhile. If the login works, the answers go on their way. If it is lost they are never
archived, and the supervisor ends the call. A host's latest answer waits too, but only for the next one: a notice
in unknown words shows itself by being repeated.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from rorqual.engine.job import LOST_LOGIN
from rorqual.engine.worker.hosts.host import Check, Host, Task
from rorqual.engine.worker.login.logouts import Logouts, fetch_again, is_deferred
from rorqual.engine.worker.login.witnesses import Witnesses, look_of
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.cookies import Jar
from rorqual.model.http import Exchange
from rorqual.model.vocabulary import DOCUMENTS, Reason, Role
from rorqual.policy.login_inquiry import Conclusion, Inquiry, Question, Witness, inquire
from rorqual.policy.login_signs import LoginSigns, Look
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import origin_of, site_of

# An inquiry costs a few requests, so a host's suspects are judged together.
_IN_A_ROW = 4  # Twice as many after each false alarm.
_MOST_HELD = 32
_LONGEST_HOLD = 30.0
_IDLE = 0.02  # A host that could have sent a request for so long has none to send.
_MANY_REFUSALS = 3


class HeldAnswer(NamedTuple):
    task: Task
    exchange: Exchange
    look: Look
    reason: Reason | str


@dataclass
class Case:
    """The answers that one host holds."""

    opened: float
    held: list[HeldAnswer] = field(default_factory=list)
    in_a_row: int = 0
    inquiry: Inquiry | None = None
    judged: int = 0  # How many of them the inquiry is about. Later ones may have come after its witnesses.
    conclusion: Conclusion | None = None

    def is_complete(self, host: Host, now: float) -> bool:
        """Whether to wait for no more suspects."""
        if len(self.held) >= _MOST_HELD or now > self.opened + _LONGEST_HOLD:
            return True
        return _is_idle(host, now) or any(each.reason == Reason.RENDER or is_deferred(each.task) for each in self.held)


def _is_idle(host: Host, now: float) -> bool:
    has_none_to_send = not (host.queue.entries or host.offers) or now > host.clock.not_before + _IDLE
    return has_none_to_send and not host.clock.active


class LoginWatch:
    def __init__(self, parts: WorkerParts) -> None:
        self._parts = parts
        self._job = parts.job
        self._cases: dict[Host, Case] = {}
        self._latest: dict[Host, HeldAnswer] = {}
        self._cleared: list[HeldAnswer] = []
        # By the hosts' names.
        self._logouts: dict[str, Logouts] = {}
        self._witnesses: dict[str, Witnesses] = {}
        self._false_alarms: Counter[str] = Counter()
        self._proven: set[str] = set()  # The login has been seen to open a page there.

    def holds(self, task: Task, exchange: Exchange, now: float) -> bool:
        """True keeps the answer out of the archive until `poll` gives it back."""
        if task.entry is None or exchange.head is None or not self._sends_login(task):
            return False
        host = task.host
        if host.name not in self._witnesses:
            self._witnesses[host.name] = Witnesses(self._parts, host, task.url)
            self._logouts[host.name] = Logouts(self._parts, host.name)
        look = look_of(task.url, exchange.head, exchange.body)
        if task.role in (Role.SITEMAP, Role.PROBE):  # Many sites answer any unknown address with one of their pages.
            look = look._replace(wording=None)
        answer = HeldAnswer(task, exchange, look, task.entry.reason)
        if latest := self._latest.pop(host, None):
            if look.repeats(latest.look):
                self._hold(latest, now)
            else:
                self._let_pass(latest)
        if self._is_suspect(task, look) or self._is_repeated(host, look):
            self._hold(answer, now)
        elif look.answer and not look.is_client_error and answer.reason != Reason.RENDER:
            self._latest[host] = answer
        else:
            self._note_passing(answer)
            return False
        return True

    def take_check(self, task: Task, exchange: Exchange, now: float) -> None:
        if task.host in self._cases:
            look = look_of(task.url, exchange.head, exchange.body) if exchange.head else None
            is_cut_short = look and look.signs and exchange.failure  # Its logout link may be in the rest.
            self._go_on(task.host, None if is_cut_short else look, now)

    def poll(self, now: float) -> list[tuple[Task, Exchange]]:
        """Start the inquiries that are due, and give back the answers that are cleared."""
        for host in [host for host in self._latest if host.is_released or _is_idle(host, now)]:
            self._let_pass(self._latest.pop(host))
        cleared = self._cleared
        self._cleared = []
        for host, case in list(self._cases.items()):
            if host.is_released:
                cleared += self._cases.pop(host).held
                continue
            if case.inquiry is None and (self._has_long_row(host, case) or case.is_complete(host, now)):
                self._open_inquiry(host, case, now)
            if case.conclusion and not case.conclusion.lost_by:
                cleared += self._clear(host, case, now)
        return [(each.task, each.exchange) for each in cleared]

    def _hold(self, answer: HeldAnswer, now: float) -> None:
        case = self._cases.setdefault(answer.task.host, Case(now))
        case.held.append(answer)
        case.in_a_row += 1

    def _let_pass(self, answer: HeldAnswer) -> None:
        self._cleared.append(answer)
        self._note_passing(answer)

    def _note_passing(self, answer: HeldAnswer) -> None:
        if self._remember(answer.task, answer.look) and (case := self._cases.get(answer.task.host)):
            case.in_a_row = 0

    def _is_repeated(self, host: Host, look: Look) -> bool:
        held = self._cases[host].held if host in self._cases else []
        is_held = not look.is_client_error and any(look.repeats(each.look) for each in held)
        return is_held or bool(self._witnesses[host.name].repeated_by(look))

    def _sends_login(self, task: Task) -> bool:
        host = task.host
        has_cookies = host.site in self._job.cookies.get(host.settings.cookies or "", ())
        return (has_cookies or task.request.route.has_credentials) and is_web(task.url)

    def _is_suspect(self, task: Task, look: Look) -> bool:
        witnesses = self._witnesses[task.host.name]
        usual = witnesses.usual
        signs = look.signs or LoginSigns()
        is_page = task.role in DOCUMENTS
        if task.known and is_page and look.is_good:
            if usual.offers_logout and not signs.offers_logout:
                return True  # A feed shows no sign, and a stranger's would pass for a change.
            if look.signs and (before := witnesses.stored(task.known)):
                if look.headings != before.look.headings:
                    return True
                usual = before.look.signs or usual
        return look.is_suspect(usual, is_page=is_page)

    def _remember(self, task: Task, look: Look) -> bool:
        """Returns whether it is a page that came well."""
        is_good = look.is_good and task.role in DOCUMENTS
        if is_good:
            self._witnesses[task.host.name].add(Witness(look, is_fresh=True))
            self._logouts[task.host.name].note_page(look.url)
        return is_good

    def _has_long_row(self, host: Host, case: Case) -> bool:
        return case.in_a_row >= _IN_A_ROW << self._false_alarms[host.name]

    def _open_inquiry(self, host: Host, case: Case, now: float) -> None:
        witnesses = self._witnesses[host.name]
        refusals = [each for each in case.held if each.look.is_refusal and each.task.role in DOCUMENTS]
        first = (refusals or case.held)[0].look
        chosen = witnesses.chosen_for(host, first.url, {each.look.url for each in case.held})
        if any(is_deferred(each.task) for each in case.held):  # The page before shows if the login worked until then.
            chosen = list(dict.fromkeys([*witnesses.latest(host), *chosen]))
        suspects = [(each.look, witnesses.stored(each.task.known)) for each in case.held]
        case.judged = len(case.held)
        # A login that has never worked leaves no witness that turns. It shows at the seed, or at most of the pages.
        is_doubted = False
        if refusals and self._may_never_have_worked(host):
            if not chosen:
                is_doubted = any(each.reason == Reason.SEED for each in refusals)
            elif len(refusals) >= _MANY_REFUSALS and case.is_complete(host, now):
                is_doubted = len(refusals) > len(witnesses)
            elif len(refusals) >= _MANY_REFUSALS:
                case.judged = 0  # It is too early to tell, so they stay whatever the witnesses say.
        case.inquiry = inquire(chosen, suspects, first if is_doubted else None, partial(witnesses.may_ask, host))
        self._go_on(host, None, now)

    def _may_never_have_worked(self, host: Host) -> bool:
        """Among the seeds of many sites, one that refuses everything must not end the crawl."""
        if host.name in self._proven or self._witnesses[host.name].usual.offers_logout:
            return False
        return all(site_of(seed_host) == host.site for seed_host in self._parts.frontier.scope.roots.folders)

    def _go_on(self, host: Host, answer: Look | None, now: float) -> None:
        case = self._cases[host]
        assert case.inquiry is not None
        try:
            question = case.inquiry.send(answer)
        except StopIteration as end:
            case.conclusion = end.value
            if end.value.is_proven:
                self._proven.add(host.name)
            if end.value.lost_by:
                self._give_up(host, end.value.lost_by, now)
        else:
            self._ask(case.held[0].task.as_check(Check.LOGIN, question.url), question, now)

    def _ask(self, task: Task, question: Question, now: float) -> None:
        host = task.host
        route = self._parts.dns.route(host, origin_of(question.url), now)
        if route is None:
            self._go_on(host, None, now)
            return
        request = task.request._replace(route=route)
        if question.is_anonymous:
            request = request._replace(route=route.without_credentials(), jar=Jar())
        host.unfinished.append(task._replace(request=request))
        self._parts.frontier.check([host])

    def _clear(self, host: Host, case: Case, now: float) -> list[HeldAnswer]:
        self._false_alarms[host.name] += self._has_long_row(host, case)
        cleared = case.held[: case.judged]
        for each in cleared:
            self._remember(each.task, each.look)
        if rest := case.held[case.judged :]:
            self._cases[host] = Case(now, rest)
        else:
            del self._cases[host]
        return cleared

    def _give_up(self, host: Host, evidence: Look, now: float) -> None:
        """The case stays open, so what the host holds is left to a later call."""
        case = self._cases[host]
        first = case.held[-case.in_a_row].task  # Those before the row may only be closed to this user.
        logouts = self._logouts[host.name]
        cause = f"The login to {host.name} does not work: {evidence.in_words()}."
        if not logouts.blame(first, evidence.url):
            logouts.defer(host, [each.task for each in case.held], evidence.url)
            if is_deferred(first) and first.url != evidence.url:
                cause += f" It was lost at {first.url}, which is left until last in case it logs out."
        elif not host.state.queued:
            del self._cases[host]
            return
        for url in self._witnesses[host.name].repeated_by(evidence):  # It passed for a page, as it was the first.
            fetch_again(self._parts, url)
        host.clock.hold_until(now + 1)  # By then the supervisor has stopped this worker.
        self._parts.storage.catalog.facts.set(LOST_LOGIN, [self._job.call, cause])
