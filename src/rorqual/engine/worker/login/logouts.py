"""Telling a logout link that had no sign from a page at which the session happened to run out.

Both look the same the first time. So the URLs at which a login was lost go to the end of the queue, where they can
keep no other page from the next login. One is blamed only if that login is lost at it too, and age cannot be the cause.
"""

from collections.abc import Sequence

from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.vocabulary import Action, Reason
from rorqual.policy.actions import ENDS_LOGIN
from rorqual.policy.order import DEFERRED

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

    def blame(self, task: Task, witness: str) -> bool:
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
        task.host.end_fetch(task.entry)
        if task.is_paid:
            self._parts.budgets.finish(task.host, counts=False)
        self._parts.frontier.settle(task.host, task.entry, ENDS_LOGIN)
        return True

    def defer(self, host: Host, tasks: Sequence[Task], witness: str) -> None:
        """The first goes last. What has once come well is no logout."""
        for place, task in enumerate(reversed(tasks)):
            if task.entry and task.is_paid and not task.known and task.entry.reason != Reason.SEED:
                task.entry.rank = max(task.entry.rank, DEFERRED + place * _STEP)
                self._parts.pending.touch(host, task.entry)
        if host.state.queued <= len(tasks):  # No other page is left to show that the next login works.
            fetch_again(self._parts, witness)


def fetch_again(parts: WorkerParts, url: str) -> None:
    if entry := parts.frontier.entry(url):
        parts.frontier.deliver(entry.as_offer(Action.RETRY))
