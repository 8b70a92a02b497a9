"""Whether a host let a run in. If it did, a page that it denies has become private; if not, nothing is known of any."""

from collections import defaultdict
from collections.abc import Container, Iterable
from enum import IntFlag

from rorqual.model.outcomes import MAINTENANCE
from rorqual.model.records import Capture, Logged
from rorqual.model.vocabulary import Role
from rorqual.policy.history import is_denial
from rorqual.policy.kinds import kind_of_answer
from rorqual.policy.login_redirects import is_login_address
from rorqual.policy.urls import host_of


class Welcome(IntFlag):
    NONE = 0
    GAVE_PAGE = 1
    GAVE_SEED = 2
    DENIED_SEED = 4

    @property
    def is_open(self) -> bool:
        """A site that shuts its front door may still give its login page, and what that links to."""
        return (Welcome.GAVE_SEED if Welcome.DENIED_SEED in self else Welcome.GAVE_PAGE) in self


def welcomes(log: Iterable[Logged], seeds: Container[str]) -> dict[tuple[str, int], Welcome]:
    """By host and run. `seeds` has those too that the given ones redirect to."""
    found = defaultdict[tuple[str, int], Welcome](lambda: Welcome.NONE)
    for _, run, capture in log:
        if capture.role == Role.PAGE and (welcome := _welcome_in(capture, capture.url in seeds)):
            found[host_of(capture.url), run] |= welcome
    return found


def _welcome_in(capture: Capture, is_seed: bool) -> Welcome:
    if is_denial(capture) or capture.outcome == MAINTENANCE:
        return Welcome.DENIED_SEED if is_seed else Welcome.NONE
    if kind_of_answer(capture.role, capture) != "page" or capture.location or is_login_address(capture.url):
        return Welcome.NONE
    return Welcome.GAVE_PAGE | Welcome.GAVE_SEED if is_seed else Welcome.GAVE_PAGE
