"""What a worker is told when it starts."""

from dataclasses import dataclass

from rorqual.model.settings import Bounds, Settings
from rorqual.policy.order import ORDERS, Focused, Order
from rorqual.policy.scope import Rule
from rorqual.read.document import Reader
from rorqual.store.storage import Location

# The catalog's facts that supervisor and workers share.
PAGE_CEILING = "page_ceiling"
PARDONS = "pardons"  # Counts the times that forgotten URLs were let in again.
TOPIC = "topic"  # The profile of a focused crawl's topic, once its examples have been fetched.
RESCORED = "rescored"  # The last capture when the queued URLs were last given new scores.

COULD_NOT_RUN, CUT_OFF = 3, 4  # A worker's exit codes. After the second, a successor may do better.


@dataclass(frozen=True)
class Job:
    """It travels through a pipe, so its settings hold the credentials themselves."""

    location: Location
    run: int
    call: int
    settings: Settings
    bounds: Bounds
    cookies: dict[str, dict[str, list[str]]]  # For each cookie file, its cookies by site.
    rules: tuple[Rule, ...] = ()
    readers: tuple[Reader, ...] = ()
    is_paced: bool = False  # Whether the supervisor keeps a ceiling on pages, for a callback to keep up.
    run_started: float | None = None  # For a recrawl, in which sitemaps and feeds bring visits forward.
    worker: int = 0
    concurrency: int = 1
    own_order: Order | None = None

    @property
    def order(self) -> Order:
        return Focused() if self.settings.is_focused else self.own_order or ORDERS[self.settings.order]

    @property
    def has_own_code(self) -> bool:
        return bool(self.rules or self.readers or self.own_order)
