"""What the watch on a login has learnt of one host."""

from dataclasses import dataclass

from rorqual.engine.worker.login.logouts import Logouts
from rorqual.engine.worker.login.renewals import Renewals
from rorqual.engine.worker.login.witnesses import Witnesses
from rorqual.policy.login_inquiry import Witness


@dataclass
class HostRecord:
    """It outlasts the host's lease."""

    witnesses: Witnesses
    logouts: Logouts
    renewals: Renewals
    false_alarms: int = 0
    is_proven: bool = False  # The login has been seen to open a page there.
    proof: Witness | None = None
