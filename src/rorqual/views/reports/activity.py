"""What a crawl is doing now. It costs the same whatever the collection's size."""

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from rorqual.model.outcomes import FAILURES, QUEUED
from rorqual.model.request_key import address_of
from rorqual.model.units import format_moment
from rorqual.model.vocabulary import RunKind
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.queries.reports import capture_times, latest_errors, run_and_time_from
from rorqual.store.catalog.workers import WorkerState
from rorqual.store.storage import Storage
from rorqual.views.pages.guesses import is_guess
from rorqual.views.reports.status import HOSTS_SHOWN, state_of, waiting_for, workers_of

STEPS = 60

_SPANS = (60, 300, 900, 3600)  # Seconds.
_SAMPLE = 3000
_ERRORS_SHOWN = 10
_CANDIDATES = 300
_SEARCHED = 20_000


@dataclass(frozen=True)
class Rate:
    """Requests a second, in equal steps up to `end`."""

    end: str
    step: float
    values: list[float]


@dataclass(frozen=True)
class BusyHost:
    name: str
    queued: int
    requests: int  # For pages, as the limits count them.
    waiting: str


@dataclass(frozen=True)
class Trouble:
    url: str
    time: str
    outcome: str
    status: int | None
    detail: str | None


@dataclass(frozen=True)
class Activity:
    """`state` is as in `Status`. `hosts` are those whose queues will take longest, and `errors` the latest."""

    state: str
    queued: int
    queued_hosts: int
    workers: int
    rate: Rate
    hosts: list[BusyHost]
    errors: list[Trouble]
    bounds: dict[str, float] = field(default_factory=dict)  # The last call's, such as `max_pages`.


def activity_of(storage: Storage) -> Activity:
    catalog = storage.catalog
    now = catalog.database.now()
    workers = workers_of(catalog, now)
    state = state_of(storage, workers)
    is_live = state in ("running", "paused")
    hosts = [
        BusyHost(host.name, host.queued, host.pages, waiting_for(host, now).removeprefix(host.name).lstrip(": "))
        for host in catalog.hosts.slowest(HOSTS_SHOWN)
    ]
    working = sum(each.state == WorkerState.WORKING for each in workers) * is_live
    rate = _rate(catalog, now if is_live else None)
    call = catalog.calls.last()
    bounds = {name: value for name, value in call.bounds.items() if value} if call else {}
    errors = list(itertools.islice(_errors(catalog, is_live=is_live), _ERRORS_SHOWN))
    return Activity(state, *catalog.hosts.queue_size(), working, rate, hosts, errors, bounds)


def _rate(catalog: Catalog, now: float | None) -> Rate:
    """From a sample of the log, whose times rise but for the length of a request."""
    run = catalog.runs.last()
    last = catalog.captures.last_id()
    if run is None or run.kind not in (RunKind.CRAWL, RunKind.RECRAWL):
        return Rate(format_moment(catalog.database.now()), 1.0, [0.0] * STEPS)

    def place(number: int) -> tuple[int, float]:
        return run_and_time_from(catalog, number) or (run.id + 1, 0.0)

    end = now or max(run.started, place(last)[1]) + 1
    span = next((span for span in _SPANS if span >= end - run.started), _SPANS[-1])
    first = bisect.bisect_left(range(last + 1), (run.id, end - span), key=place)
    stride = 1 + max(0, last - first) // _SAMPLE
    step = span / STEPS
    values = [0.0] * STEPS
    for time in capture_times(catalog, range(first, last + 1, stride)):
        index = int((time - end + span) // step)
        if 0 <= index < STEPS:
            values[index] += stride / step
    return Rate(format_moment(end), step, [round(value, 2) for value in values])


def _errors(catalog: Catalog, *, is_live: bool) -> Iterator[Trouble]:
    for number, _, each in latest_errors(catalog, _CANDIDATES, _SEARCHED):
        entry = catalog.urls.of_capture(each.url, number)
        # A stopped crawl counts a URL that waits for another try as queued, and not as an error.
        is_counted = entry and (is_live or entry.outcome != QUEUED)
        if entry and is_counted and not entry.is_outside and not is_guess(catalog, entry):
            detail = each.detail or FAILURES.get(each.outcome)
            yield Trouble(address_of(each.url), format_moment(each.time), each.outcome, each.status, detail)
