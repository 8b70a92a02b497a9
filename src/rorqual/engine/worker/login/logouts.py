"""Telling a logout link that had no sign from a page at which the session happened to run out.

Both look the same the first time. So the URLs at which a login was lost go to the end of the queue, where they can
keep no other page from the next login. One is blamed only if that login is lost at it too, and age cannot be the cause.
"""

from collections.abc import Sequence

from rorqual.engine.worker.hosts.host import Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.outcomes import MAYBE_SENT
from rorqual.model.records import Entry, Verdict
from rorqual.model.request_key import is_unsafe
from rorqual.model.vocabulary import Action, Reason
from rorqual.policy.actions import ENDS_LOGIN
from rorqual.policy.login_signs import Look
from rorqual.policy.order import DEFERRED

_TURNED_AWAY = Verdict(MAYBE_SENT, "the session had ended, and its answer was a stranger's")
_STEP = 1e6  # Ranks so large have no finer grain than a few hundred.


def is_deferred(task: Task) -> bool:
    return task.entry is not None and task.entry.rank >= DEFERRED


class Logouts:
    """Those of one host."""

    def __init__(self, parts: WorkerParts, name: str) -> None:
        self._parts = parts
        self._fact = f"login_lost_at {name}"  # The first URL that was turned away, and the session's age then.
        self._came: set[str] = set()  # The pages that came well in this call. Their number is the session's age.

    def note_page(self, url: str) -> None:
        self._came.add(url)

    def after_loss(self, first: Task, held: Sequence[Task], evidence: Look) -> str | None:
        """Returns the error that ends the call, unless a logout link was all that was left."""
        host = first.host
        cause = f"The login to {host.name} does not work: {evidence.in_words()}."
        if self._blame(first, evidence.url):
            if not host.state.queued:
                return None
        else:
            put_last(self._parts, held)
            if host.state.queued <= len(held):  # No other page is left to show that the next login works.
                fetch_again(self._parts, evidence.url)
            if is_deferred(first) and first.url != evidence.url:
                cause += f" It was lost at {first.url}, which is left until last in case it logs out."
        return f"{cause} Log in again, and run the same command with the new cookies or credentials to fetch the rest."

    def _blame(self, task: Task, witness: str) -> bool:
        """`task` is the first that was turned away, and `witness` the page that showed the loss."""
        if witness not in self._came:  # This login may never have worked.
            return False
        facts = self._parts.storage.catalog.facts
        age = len(self._came)
        earlier_url, earlier_age = facts.get(self._fact, ["", 0])
        facts.set(self._fact, [task.url, age])
        is_at_any_age = task.url == earlier_url and not earlier_age / 2 <= age <= earlier_age * 2
        if not (task.entry and is_deferred(task) and (age == 1 or is_at_any_age)):
            return False
        refuse(self._parts, task)
        return True


def put_last(parts: WorkerParts, tasks: Sequence[Task]) -> None:
    """The first goes last. What has once come well is no logout."""
    for place, task in enumerate(reversed(tasks)):
        if task.entry and task.is_paid and not task.known and task.entry.reason != Reason.SEED:
            task.entry.rank = max(task.entry.rank, DEFERRED + place * _STEP)
            parts.pending.touch(task.host, task.entry)


def refuse(parts: WorkerParts, task: Task) -> None:
    parts.frontier.settle(task.host, _withdrawn(parts, task), ENDS_LOGIN)


def queue_again(parts: WorkerParts, task: Task) -> None:
    """Its answer is dropped, and uses up none of its tries. Nobody knows whether the site has acted on a POST."""
    entry = _withdrawn(parts, task)
    if is_unsafe(entry.url):
        parts.frontier.settle(task.host, entry, _TURNED_AWAY)
        parts.budgets.count(entry.role, MAYBE_SENT, None)
        return
    entry.attempts -= 1
    parts.frontier.enqueue(task.host, entry)


def _withdrawn(parts: WorkerParts, task: Task) -> Entry:
    assert task.entry is not None
    task.host.end_fetch(task.entry)
    if task.is_paid:
        parts.budgets.finish(task.host, counts=False)
    return task.entry


def fetch_again(parts: WorkerParts, url: str) -> None:
    if entry := parts.frontier.entry(url):
        parts.frontier.deliver(entry.as_offer(Action.RETRY))
