"""Lending this machine to a crawl whose catalog is in PostgreSQL."""

import dataclasses
import logging
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rorqual.engine.extensions import OwnCode
from rorqual.engine.job import Job
from rorqual.engine.supervisor.housekeeping import Housekeeping
from rorqual.engine.supervisor.local_pool import LocalPool
from rorqual.engine.supervisor.loop import Supervisor
from rorqual.engine.supervisor.recovery.crash import SUPERSEDED
from rorqual.jobs.crawl import advice, user_code
from rorqual.jobs.crawl.configuration import configure
from rorqual.jobs.crawl.observer import CrawlObserver
from rorqual.jobs.crawl.results import Progress, Shift
from rorqual.model.errors import RorqualError, StorageError, UnavailableError, UsageError
from rorqual.model.records import Tally
from rorqual.model.settings import Bounds
from rorqual.store import logins
from rorqual.store.catalog.calls import Call
from rorqual.store.database.migrations import NoCollection
from rorqual.store.storage import Location, Storage

# Seconds to wait for a crawl that is being started at the same moment: a later call, and a collection's first.
_GRACE = 5.0
_GRACE_FOR_FIRST = 30.0
_POLL = 0.5  # Seconds between two queries on one connection.
_LONGEST_PAUSE = 5.0  # Seconds between two tries to connect.

log = logging.getLogger("rorqual")


def join(options: dict[str, Any], *, wait: bool, on_progress: Callable[[Progress], object] | None) -> Shift:
    """`options` are checked settings: the catalog, and those that each machine chooses for itself."""
    tallies: dict[int, Tally] = {}
    with tempfile.TemporaryDirectory(prefix="rorqual-") as folder:
        location = Location(folder, options["catalog"])
        reason = None
        try:
            while reason is None or reason == SUPERSEDED or (wait and reason != "min-free"):
                call = _next_call(location, wait, is_first=reason is None)
                job_for = partial(_job_from_catalog, call=call, options=options)
                reason = call.stop_reason or supervise(location, call, job_for, on_progress, tallies)
                if call.stop_reason == SUPERSEDED:  # The call that took its place never came.
                    reason = "interrupted"
        except KeyboardInterrupt:
            reason = "left"
    totals = (sum(getattr(each, name) for each in tallies.values()) for name in ("pages", "assets", "bytes", "errors"))
    return Shift(reason, *totals)


def _next_call(location: Location, wait: bool, *, is_first: bool) -> Call:
    """Wait for an open call. Without `wait`, the last one is returned once no other can be expected."""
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
    user_code.check_installed(configuration.settings, OwnCode())
    settings = configuration.settings
    bounds = Bounds(**call.bounds)
    job = Job(storage.location, call.run, call.id, settings, bounds, configuration.cookies, is_paced=call.is_paced)
    job = dataclasses.replace(job, must_render=configuration.must_render)
    if logins.is_logged_in(storage.folder, storage.catalog):
        configuration.open_session(storage.folder)
        job = dataclasses.replace(job, is_logged_in=True)
    run = storage.catalog.runs.last()
    return dataclasses.replace(job, run_started=run.recrawl_started if run else None)


def supervise(
    location: Location,
    call: Call,
    job_for: Callable[[Storage], Job],
    on_progress: Callable[[Progress], object] | None,
    tallies: dict[int, Tally],
) -> str:
    """Run workers until the call ends, and return why it did. What each worker has done is added to `tallies`."""
    with Storage(location) as storage, storage.folder.writing() as lock:
        job = job_for(storage)
        housekeeping = Housekeeping(storage)
        storage.check_archive()
        log.info("Joining run %d in %s.", call.run, storage.name, extra={"event": "joined", "run": call.run})
        pool = LocalPool(job, storage, housekeeping, lock)
        observer = CrawlObserver(storage.catalog, None, None, on_progress, lambda: False)
        try:
            reason = Supervisor(job, call, storage, housekeeping, pool, observer, leads=False).run()
            observer.refresh(pool.workers)
            if reason == "login-lost":
                log.warning("%s", advice.about_lost_login(storage.catalog), extra={"event": "login-lost"})
            return reason
        finally:
            tallies |= pool.tallies
