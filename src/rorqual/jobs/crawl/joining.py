"""`work`: lending this machine to a crawl whose catalog is in PostgreSQL."""

import dataclasses
import logging
import os
import pickle
import tempfile
import time
from collections.abc import Callable
from functools import partial

from rorqual.engine.extensions import OwnCode
from rorqual.engine.job import Job
from rorqual.engine.supervisor.housekeeping import Housekeeping
from rorqual.engine.supervisor.local_pool import LocalPool
from rorqual.engine.supervisor.loop import Supervisor
from rorqual.engine.supervisor.recovery.crash import SUPERSEDED
from rorqual.jobs.crawl import extending
from rorqual.jobs.crawl.configure import configure
from rorqual.jobs.crawl.observer import Caller
from rorqual.jobs.crawl.results import Progress, Shift
from rorqual.model.errors import RorqualError, StorageError, UnavailableError, UsageError
from rorqual.model.options import read_options
from rorqual.model.records import Tally
from rorqual.model.settings import SETTINGS, Bounds
from rorqual.store import logins
from rorqual.store.catalog.calls import Call
from rorqual.store.database.migrations import NoCollection
from rorqual.store.storage import Location, Storage

# The wait for a crawl that is being started at the same moment.
_GRACE = 5.0
_GRACE_FOR_FIRST = 30.0
_POLL = 0.5  # Between two looks on one connection.
_LONGEST_PAUSE = 5.0  # Between two connections.

log = logging.getLogger("rorqual")


def work(
    catalog: str,
    *,
    workers: int = 1,
    concurrency: int | None = None,
    wait: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
) -> Shift:
    """Work on the crawl that is running in `catalog`, until it ends or this process is interrupted.

    With `wait`, stay for later crawls too. Whoever leaves saves its work first.
    """
    given = {"catalog": catalog, "workers": workers} | ({"concurrency": concurrency} if concurrency is not None else {})
    options = read_options(SETTINGS, given)
    if not options["catalog"] or options["workers"] == 0:
        raise UsageError("A worker needs --catalog URL, and --workers of 1 or more.")
    tallies: dict[int, Tally] = {}
    with tempfile.TemporaryDirectory(prefix="rorqual-") as folder:
        location = Location(folder, options["catalog"])
        reason = None
        try:
            while reason is None or reason == SUPERSEDED or (wait and reason != "min-free"):
                call = _next_call(location, wait, is_first=reason is None)
                job_for = partial(_job_from_catalog, call=call, options=options)
                reason = call.stop_reason or _serve(location, call, job_for, on_progress, tallies)
                reason = "interrupted" if call.stop_reason == SUPERSEDED else reason
        except KeyboardInterrupt:
            reason = "left"
    totals = (sum(getattr(each, name) for each in tallies.values()) for name in ("pages", "assets", "bytes", "errors"))
    return Shift(reason, *totals)


def work_on_ray(pickled_job: bytes, environment: dict[str, str]) -> None:
    """The job comes whole, so it may hold credentials, rules and readers."""
    os.environ.update(environment)
    job: Job = pickle.loads(pickled_job)
    job = dataclasses.replace(job, settings=dataclasses.replace(job.settings, workers=1))
    with tempfile.TemporaryDirectory(prefix="rorqual-") as folder:
        job = dataclasses.replace(job, location=job.location._replace(directory=folder))
        with Storage(job.location) as storage:
            call = storage.catalog.calls.last()
        if call and call.id == job.call and not call.stop_reason:
            _serve(job.location, call, lambda _: job, None, {})


def _next_call(location: Location, wait: bool, *, is_first: bool) -> Call:
    """One that is open; or the last, if no other is to be expected. A connection is kept for as long as it works."""
    began = time.monotonic()
    has_said = False
    pause = _POLL

    def waited() -> float:
        return 0.0 if wait else time.monotonic() - began

    def rest(seconds: float) -> None:
        nonlocal has_said
        if not has_said:
            log.info("No crawl is running; waiting for one.", extra={"event": "waiting"})
        has_said = True
        time.sleep(seconds)

    while True:
        has_answered = False
        try:
            with Storage(location) as storage:
                while True:
                    call = storage.catalog.calls.last()
                    is_expected = storage.is_being_written()
                    has_answered = True
                    pause = _POLL
                    if call and (call.stop_reason is None or (waited() > _GRACE and not is_expected)):
                        return call
                    if call is None and not is_expected and waited() > _GRACE_FOR_FIRST:
                        raise NoCollection
                    rest(_POLL)
        except NoCollection:
            if waited() > _GRACE_FOR_FIRST:
                name = location.without_passwords().catalog
                raise RorqualError(f"No crawl has been started in {name}; start one, or --wait for it.") from None
        except StorageError as error:  # After an answer, it may also mean that the collection was dropped.
            if not has_answered and (is_first or not isinstance(error, UnavailableError)):
                raise
        is_first = False
        rest(pause)
        pause = min(1.2 * pause, _LONGEST_PAUSE)


def _job_from_catalog(storage: Storage, call: Call, options: dict[str, object]) -> Job:
    if call.has_own_code:
        raise RorqualError(
            "This crawl runs rules or readers of its own, or other objects of a program, which only its own workers "
            "and Ray's can get; make them entry points, and install those here."
        )
    storage.fetch_settings()
    try:
        configuration = configure(storage.folder, options, {}, storage.catalog.seeds.given())
    except UsageError as error:
        raise RorqualError(f"This machine lacks a credential or a file of the crawl's. For `crawl`: {error}") from None
    extending.check_installed(configuration.settings, OwnCode())
    settings = configuration.settings
    bounds = Bounds(**call.bounds)
    job = Job(storage.location, call.run, call.id, settings, bounds, configuration.cookies, is_paced=call.is_paced)
    if logins.is_logged_in(storage.folder, storage.catalog):
        configuration.open_session(storage.folder)
        job = dataclasses.replace(job, is_logged_in=True)
    return dataclasses.replace(job, run_started=run.recrawl_started if (run := storage.catalog.runs.last()) else None)


def _serve(
    location: Location,
    call: Call,
    job_for: Callable[[Storage], Job],
    on_progress: Callable[[Progress], object] | None,
    tallies: dict[int, Tally],
) -> str:
    with Storage(location) as storage, storage.folder.writing() as lock:
        job = job_for(storage)
        housekeeping = Housekeeping(storage)
        storage.check_archive()
        log.info("Joining run %d in %s.", call.run, storage.name, extra={"event": "joined", "run": call.run})
        pool = LocalPool(job, storage, housekeeping, lock)
        observer = Caller(storage.catalog, None, None, on_progress, lambda: False)
        try:
            reason = Supervisor(job, call, storage, housekeeping, pool, observer, leads=False).run()
            observer.refresh(pool.workers)
            return reason
        finally:
            tallies |= pool.tallies
