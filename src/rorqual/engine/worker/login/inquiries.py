"""Opening an inquiry into a host's held answers: which witnesses to ask, and whether the login ever worked."""

from typing import TYPE_CHECKING

from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.login.case import Case
from rorqual.engine.worker.login.host_record import HostRecord
from rorqual.engine.worker.login.logouts import is_deferred
from rorqual.model.vocabulary import Reason
from rorqual.policy.login_inquiry import Witness, inquire
from rorqual.policy.scope import Roots
from rorqual.policy.urls import site_of

if TYPE_CHECKING:
    from rorqual.engine.worker.login.form_logins import FormLogins

_MANY_REFUSALS = 3


def open_inquiry(
    host: Host, case: Case, record: HostRecord, forms: "FormLogins | None", roots: Roots, now: float
) -> None:
    witnesses = record.witnesses
    first = (case.refusals or case.held)[0].look
    chosen = witnesses.chosen_for(host, first.url, {each.look.url for each in case.held})
    if any(map(is_deferred, case.tasks)):  # The page before shows if the login worked until then.
        chosen = [*witnesses.latest(host), *chosen]
    case.judged = len(case.held)
    if forms and not _offer_logout(chosen):  # They may all be public.
        chosen += filter(None, [record.proof or forms.landing(host)])
    if not case.refusals:
        is_doubted = False
    elif forms:
        is_seed_host = host.name in roots.folders
        can_wait = not any(task.custom_key for task in case.tasks)
        is_unproven = is_seed_host and can_wait and not (record.proof or _offer_logout(chosen))
        is_doubted = is_unproven and record.renewals.doubts(first.url, forms.evidence(host))
    else:
        is_doubted = _may_never_have_worked(host, case, record, roots, now, has_witnesses=bool(chosen))
    case.doubt = first if is_doubted else None
    suspects = [(each.look, witnesses.stored(each.task.known)) for each in case.held]
    chosen = list({each.look.url: each for each in chosen}.values())
    posted_to = {task.url for task in case.tasks if task.custom_key}  # A GET of these would be another request.
    case.inquiry = inquire(
        chosen, suspects, case.doubt, lambda url: url not in posted_to and witnesses.may_ask(host, url)
    )


def _may_never_have_worked(
    host: Host, case: Case, record: HostRecord, roots: Roots, now: float, *, has_witnesses: bool
) -> bool:
    """Such a login leaves no witness that turns. It shows at the seed, or at most of the pages."""
    refusals = case.refusals
    if record.is_proven or record.witnesses.usual.offers_logout:
        return False
    if any(site_of(seed_host) != host.site for seed_host in roots.folders):
        return False  # Among the seeds of many sites, one that refuses everything must not end the crawl.
    if not has_witnesses:
        return any(each.reason == Reason.SEED for each in refusals)
    if len(refusals) >= _MANY_REFUSALS and not case.is_complete(host, now):
        case.judged = 0  # It is too early to tell, so they stay whatever the witnesses say.
        return False
    return len(refusals) >= _MANY_REFUSALS and len(refusals) > len(record.witnesses)


def _offer_logout(witnesses: list[Witness]) -> bool:
    return any(each.look.offers_logout for each in witnesses)
