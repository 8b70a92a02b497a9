"""The answers that a host holds back, and when they are enough for an inquiry."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.login.logouts import is_deferred
from rorqual.model.http import Exchange
from rorqual.model.vocabulary import DOCUMENTS, Reason
from rorqual.policy.login_inquiry import Conclusion, Inquiry
from rorqual.policy.login_signs import Look

_MOST_HELD = 32
_LONGEST_HOLD = 30.0
_IDLE = 0.02  # A host that could have sent a request for so long has none to send.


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
    doubt: Look | None = None  # A refusal that speaks against a login which may never have worked.
    conclusion: Conclusion | None = None

    @property
    def tasks(self) -> list[Task]:
        return [each.task for each in self.held]

    @property
    def refusals(self) -> list[HeldAnswer]:
        return [each for each in self.held if each.look.is_refusal and each.task.role in DOCUMENTS]

    @property
    def first_in_row(self) -> Task:
        """Those before the row may only be closed to this user."""
        return self.held[-self.in_a_row].task

    def is_complete(self, host: Host, now: float) -> bool:
        """Whether to wait for no more suspects."""
        if len(self.held) >= _MOST_HELD or now > self.opened + _LONGEST_HOLD:
            return True
        return is_idle(host, now) or any(each.reason == Reason.RENDER or is_deferred(each.task) for each in self.held)


def is_idle(host: Host, now: float) -> bool:
    has_none_to_send = not (host.queue.entries or host.offers) or now > host.clock.not_before + _IDLE
    return has_none_to_send and not host.clock.active
