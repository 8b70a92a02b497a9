"""Holding back the answers that a stranger might get, until an inquiry has judged them.

Their URLs stay queued meanwhile. If the login works, the answers go on their way. If it is lost they are never
archived: the crawl logs in again if it has a form to do so, and otherwise the supervisor ends the call. A host's latest
answer waits too, but only for the next one: a notice in unknown words shows itself by being repeated.
"""

from functools import cache
from typing import TYPE_CHECKING

from rorqual.engine.job import LOST_LOGIN
from rorqual.engine.worker.hosts.host import Check, Host, Task
from rorqual.engine.worker.login.case import Case, HeldAnswer, is_idle
from rorqual.engine.worker.login.host_record import HostRecord
from rorqual.engine.worker.login.inquiries import open_inquiry
from rorqual.engine.worker.login.logouts import Logouts, fetch_again, queue_again
from rorqual.engine.worker.login.renewals import Renewals
from rorqual.engine.worker.login.witnesses import Witnesses, look_of
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.cookies import Jar
from rorqual.model.http import Exchange, Head, Spool
from rorqual.model.vocabulary import DOCUMENTS, Reason, Role
from rorqual.policy.following import is_llms_probe
from rorqual.policy.login_inquiry import Question, Witness
from rorqual.policy.login_signs import LoginSigns, Look
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import origin_of

if TYPE_CHECKING:
    from rorqual.engine.worker.login.form_logins import FormLogins

# An inquiry costs a few requests, so a host's suspects are judged together.
_IN_A_ROW = 4  # Twice as many after each false alarm.


class LoginWatch:
    def __init__(self, parts: WorkerParts) -> None:
        self._parts = parts
        self._job = parts.job
        self.forms = _form_logins(parts) if any(parts.job.settings.values_anywhere("login")) else None
        assert parts.redactor is not None
        self._callbacks_door = cache(parts.redactor.session.file.login_page)
        self._cases: dict[Host, Case] = {}
        self._latest: dict[Host, HeldAnswer] = {}
        self._last_poll = 0.0  # Hosts have had their turn since then, however slow the loop is.
        self._cleared: list[HeldAnswer] = []
        self._records: dict[str, HostRecord] = {}  # By the hosts' names.

    def takes_step(self, task: Task, exchange: Exchange, now: float) -> bool:
        """Whether this is the answer to a step of a login, which goes no further."""
        if not (self.forms and task.check == Check.LOGGING_IN):
            return False
        self.forms.take(task.host, exchange, now)
        exchange.body.close()
        return True

    def holds(self, task: Task, exchange: Exchange, now: float) -> bool:
        """True keeps the answer out of the archive until `poll` gives it back."""
        if exchange.head is None or not self._sends_login(task):
            return False
        if task.entry and is_llms_probe(task.entry):
            return False  # Its refusal says nothing of the session, and would repeat that of the sitemap.
        host = task.host
        forms = self._forms_of(host)
        if task.entry is None:
            return bool(forms and forms.needs_login_for_robots(host, look_of(task.url, exchange.head, exchange.body)))
        look = self._look_of(task, exchange.head, exchange.body)
        if host.name not in self._records:
            parts = self._parts
            self._records[host.name] = HostRecord(
                Witnesses(parts, host, task.url), Logouts(parts, host.name), Renewals(parts)
            )
        if task.custom_key:
            return bool(forms) and self._holds_custom(HeldAnswer(task, exchange, look, task.entry.reason), now)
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
            look = self._look_of(task, exchange.head, exchange.body) if exchange.head else None
            is_cut_short = look and look.signs and exchange.failure  # Its logout link may be in the rest.
            self._go_on(task.host, None if is_cut_short else look, now)

    def poll(self, now: float) -> list[tuple[Task, Exchange]]:
        """Start the inquiries that are due, and give back the answers that are cleared."""
        for host in [host for host in self._latest if host.is_released or is_idle(host, self._last_poll)]:
            self._let_pass(self._latest.pop(host))
        self._last_poll = now
        cleared = self._cleared
        self._cleared = []
        for host, case in list(self._cases.items()):
            if host.is_released:
                cleared += self._cases.pop(host).held
            elif self.forms and self.forms.is_stale(host):  # Witnesses asked with a new session would tell nothing.
                if not host.clock.active:
                    self._ask_again(host)
            elif case.inquiry is None and self._is_due(host, case, now):
                roots = self._parts.frontier.scope.roots
                open_inquiry(host, case, self._records[host.name], self._forms_of(host), roots, now)
                self._go_on(host, None, now)
            elif case.conclusion and not case.conclusion.lost_by:
                cleared += self._clear(host, case, now)
        if self.forms:
            self.forms.poll(now)
        return [(each.task, each.exchange) for each in cleared]

    def _forms_of(self, host: Host) -> "FormLogins | None":
        return self.forms if self.forms and self.forms.covers(host) else None

    def _look_of(self, task: Task, head: Head, payload: Spool) -> Look:
        look = look_of(task.url, head, payload)
        if forms := self._forms_of(task.host):
            return look.beside(forms.door(task.host))
        door = self._callbacks_door(origin_of(task.url))
        return look.beside(Look(door, 200, headings="unknown")) if door and look.location else look

    def _holds_custom(self, answer: HeldAnswer, now: float) -> bool:
        """A POST's answer is often a redirect, or the same as another's, so only plain signs count."""
        signs = answer.look.signs
        is_strangers = signs and signs.says_login and signs.are_worse_than(self._usual_signs(answer.task.host))
        if not (answer.look.is_refusal or is_strangers):
            self._note_passing(answer)
            return False
        self._hold(answer, now)
        return True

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
        return is_held or bool(self._records[host.name].witnesses.repeated_by(look))

    def _sends_login(self, task: Task) -> bool:
        host = task.host
        has_cookies = host.site in self._job.cookies.get(host.settings.cookies or "", ())
        has_login = has_cookies or task.request.route.has_credentials or self._forms_of(host)
        return is_web(task.url) and bool(has_login or self._callbacks_door(origin_of(task.url)))

    def _is_suspect(self, task: Task, look: Look) -> bool:
        witnesses = self._records[task.host.name].witnesses
        usual = self._usual_signs(task.host)
        signs = look.signs or LoginSigns()
        is_page = task.role in DOCUMENTS
        if task.known and is_page and look.is_good:
            if usual.offers_logout and not signs.offers_logout:
                return True  # A feed shows no sign, and a stranger's would pass for a change.
            if look.signs and (before := witnesses.stored(task.known)):
                if look.headings != before.look.headings:
                    return True
                usual = before.look.signs or usual
        is_login_page = self.forms and task.url == self.forms.door(task.host).url and look.is_good
        if is_login_page and task.entry and task.entry.reason != Reason.SEED:
            return False
        if look.is_suspect(usual, is_page=is_page):
            return True
        may_be_notice = is_page and look.answer and not look.offers_logout and task.request.spec is None
        return bool(may_be_notice and self._records[task.host.name].renewals.wants_last_check(task))

    def _usual_signs(self, host: Host) -> LoginSigns:
        """Until a page has come, the one that the login led to shows them."""
        witnesses = self._records[host.name].witnesses
        landing = self.forms.landing(host) if self.forms and not witnesses else None
        return (landing and landing.look.signs) or witnesses.usual

    def _remember(self, task: Task, look: Look) -> bool:
        """Returns whether it is a page that came well."""
        record = self._records[task.host.name]
        is_good = look.is_good and task.role in DOCUMENTS and task.request.spec is None
        if is_good:
            record.witnesses.add(Witness(look, is_fresh=True))
            record.logouts.note_page(look.url)
        if self._forms_of(task.host):
            record.renewals.note_answer(task, is_good_page=is_good)
        return is_good

    def _has_long_row(self, host: Host, case: Case) -> bool:
        return case.in_a_row >= _IN_A_ROW << self._records[host.name].false_alarms

    def _is_due(self, host: Host, case: Case, now: float) -> bool:
        may_log_out = any(map(self._records[host.name].renewals.has_ended_a_session, case.tasks))
        return may_log_out or self._has_long_row(host, case) or case.is_complete(host, now)

    def _go_on(self, host: Host, answer: Look | None, now: float) -> None:
        case = self._cases[host]
        record = self._records[host.name]
        assert case.inquiry is not None
        try:
            question = case.inquiry.send(answer)
        except StopIteration as end:
            case.conclusion = end.value
            record.is_proven |= end.value.is_proven
            record.proof = end.value.proof or record.proof
            if end.value.lost_by:
                self._after_loss(host, end.value.lost_by, now)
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
        self._records[host.name].false_alarms += self._has_long_row(host, case)
        cleared = case.held[: case.judged]
        for each in cleared:
            self._remember(each.task, each.look)
        if rest := case.held[case.judged :]:
            self._cases[host] = Case(now, rest)
        else:
            del self._cases[host]
        return cleared

    def _after_loss(self, host: Host, evidence: Look, now: float) -> None:
        case = self._cases[host]
        record = self._records[host.name]
        forms = self._forms_of(host)
        if forms and forms.is_stale(host):
            return
        for url in record.witnesses.repeated_by(evidence):  # It passed for a page, as it was the first.
            fetch_again(self._parts, url)
        if forms is None:
            error = record.logouts.after_loss(case.first_in_row, case.tasks, evidence)
            if error is None:
                del self._cases[host]
        elif record.renewals.postpones(case, evidence):
            self._ask_again(host)
            return
        elif not (error := record.renewals.after_loss(case, evidence, forms.evidence(host))):
            forms.end_session(host)
        if error:  # The case stays open, so what the host holds is left to a later call.
            host.clock.hold_until(now + 1)  # By then the supervisor has stopped this worker.
            self._parts.storage.catalog.facts.set(LOST_LOGIN, [self._job.call, error])

    def _ask_again(self, host: Host) -> None:
        """Drop what the host holds, and put those URLs back into its queue."""
        host.unfinished = [task for task in host.unfinished if task.check != Check.LOGIN]
        for answer in self._cases.pop(host).held:
            answer.exchange.body.close()
            queue_again(self._parts, answer.task)
        self._parts.frontier.check([host])


def _form_logins(parts: WorkerParts) -> "FormLogins":
    from rorqual.engine.worker.login.form_logins import FormLogins  # noqa: PLC0415

    return FormLogins(parts)
