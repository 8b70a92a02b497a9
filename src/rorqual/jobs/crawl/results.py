"""What a crawl reports: before it starts, while it runs, and when it ends."""

from dataclasses import dataclass, field
from typing import Any

from rorqual.views.reports.status import WorkerStatus


@dataclass(frozen=True)
class Plan:
    run: int
    is_resumed: bool
    seeds: int
    scope: str  # In words.
    inherited: dict[str, Any]  # The saved settings that this call did not give, without credentials.
    notes: list[str]


@dataclass(frozen=True)
class Progress:
    """The counts are those of this call."""

    pages: int
    assets: int
    bytes: int
    errors: int
    items: int
    queued: int
    hosts: int
    elapsed: float
    waiting: str | None
    workers: tuple[WorkerStatus, ...] = ()  # On all machines.
    own_workers: frozenset[int] = frozenset()  # The ids of those that this process has started.
    outage: str | None = None  # Why the catalog or the archive cannot be reached.


@dataclass(frozen=True)
class Result:
    """The first five counts are those of this call; the others are the whole collection's.

    `stop_reason` is finished, already-finished, server-errors, postponed, max-pages, max-bytes, max-time, goal,
    min-free, login-lost, stop-condition, stopped or interrupted.
    """

    directory: str
    run: int
    stop_reason: str
    elapsed: float
    pages: int
    assets: int
    bytes: int
    errors: int
    items: int
    failures: int  # The calls of callbacks that raised an error and were skipped.
    total_pages: int
    total_data: int
    statuses: dict[int, int]
    failed: dict[str, int]
    refused: dict[str, int]
    remaining: int
    finished: str | None
    got_seeds: bool  # Whether any seed gave a response.
    notes: list[str]
    changes: dict[str, int] = field(default_factory=dict)  # For a recrawl: its new, changed, unchanged and gone URLs.


@dataclass(frozen=True)
class Shift:
    """What the workers of one `work` did. `stop_reason` is the crawl's, or `left` if this process was interrupted."""

    stop_reason: str
    pages: int
    assets: int
    bytes: int
    errors: int


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the crawl has saved its work."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result
