"""One call of a crawl, from its arguments to its result."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rorqual.engine.job import Job
from rorqual.engine.supervisor.housekeeping import Housekeeping
from rorqual.engine.supervisor.local_pool import LocalPool
from rorqual.engine.supervisor.loop import Supervisor, WorkerPool
from rorqual.engine.supervisor.preparation import Preparation
from rorqual.jobs.crawl import advice, opening, user_code
from rorqual.jobs.crawl.arguments import Callbacks, read_arguments
from rorqual.jobs.crawl.configuration import Unsaved
from rorqual.jobs.crawl.idle_time import IdleIndexing
from rorqual.jobs.crawl.observer import CrawlObserver
from rorqual.jobs.crawl.results import Interrupted, Result
from rorqual.jobs.crawl.startup import Prepared, Startup
from rorqual.jobs.crawl.summary import sum_up
from rorqual.model.errors import UnavailableError
from rorqual.store.catalog import calls
from rorqual.store.catalog.queries.maintenance import possible_lockouts
from rorqual.store.folder import storage_errors
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.jobs.crawl.revisits import Revisits
    from rorqual.jobs.scraping.runner import CallbackRunner

log = logging.getLogger("rorqual")


class CrawlJob:
    """Making one checks the arguments. `revisits` makes it a recrawl."""

    def __init__(
        self,
        seeds: str | Iterable[str],
        directory: str | os.PathLike[str] | None,
        options: Mapping[str, Any],
        callbacks: Callbacks,
        revisits: "Revisits | None" = None,
        unsaved: Unsaved | None = None,
    ) -> None:
        self._arguments = read_arguments(seeds, directory, options, callbacks, unsaved)
        self._callbacks = callbacks
        self._revisits = revisits

    def run(self) -> Result:
        """On Ctrl-C or a cancellation it saves its work, and raises `Interrupted`."""
        location = opening.locate(self._arguments)
        ray_pool_for = self._connect_to_ray()
        with opening.open_or_create(location, self._arguments) as storage, storage.writing() as lock:
            started = time.monotonic()
            with storage_errors(storage.folder):
                prepared = Startup(storage, self._arguments, self._revisits).prepare()
            if self._callbacks.on_start:
                self._callbacks.on_start(prepared.plan)
            result = self._crawl(storage, lock, prepared, ray_pool_for, started)
            if self._callbacks.on_page and storage.folder.cookies.exists():
                from rorqual.jobs.maintenance.late_login import remove_early_cookies  # noqa: PLC0415

                remove_early_cookies(storage)
            return result

    def run_until_cancelled(self) -> Result:
        """For a thread of its own, where being interrupted is one more way to end."""
        try:
            return self.run()
        except Interrupted as interrupted:
            return interrupted.result

    def _crawl(
        self,
        storage: Storage,
        lock: int,
        prepared: Prepared,
        ray_pool_for: Callable[[Job], WorkerPool] | None,
        started: float,
    ) -> Result:
        catalog = storage.catalog
        callbacks = self._callbacks
        job = prepared.job
        callback = self._callback_runner(storage, prepared.preparation)
        indexing = IdleIndexing(storage.absolute_location) if job.settings.index else None
        observer = CrawlObserver(
            catalog, callback, callbacks.stop, callbacks.on_progress, callbacks.is_cancelled, indexing
        )

        def result(reason: str) -> Result:
            is_recrawl = self._revisits is not None
            if job.run > 1:
                _mark_lockouts(storage, job.run)
            return sum_up(storage, prepared, reason, callback, started=started, is_recrawl=is_recrawl)

        run = catalog.runs.last()
        has_work = prepared.preparation.reconsider() or catalog.hosts.has_work(urgent_only=False)
        if run and run.finished and not has_work and not (callback and callback.has_backlog()):
            return result("already-finished")
        if prepared.missing_code:  # The crawl was idle at the check, but recovery or a ping has brought work since.
            raise user_code.cannot_go_on(prepared.missing_code)
        call = _open_call(storage, job)
        housekeeping = Housekeeping(storage)
        pool = ray_pool_for(job) if ray_pool_for else LocalPool(job, storage, housekeeping, lock)
        try:
            reason = Supervisor(job, call, storage, housekeeping, pool, observer, leads=True).run()
        except KeyboardInterrupt:
            with suppress(UnavailableError):
                catalog.runs.mark(job.run, "interrupted")
                raise Interrupted(result("interrupted")) from None
            raise
        finally:
            if indexing:
                indexing.stop()
            if callback:
                callback.cancel()
        if callback:
            callback.finish()
        return result(reason)

    def _connect_to_ray(self) -> Callable[[Job], WorkerPool] | None:
        if not self._arguments.ray_address:
            return None
        from rorqual.jobs.crawl import ray_workers  # noqa: PLC0415

        return ray_workers.connect(self._arguments.ray_address)

    def _callback_runner(self, storage: Storage, preparation: Preparation) -> "CallbackRunner | None":
        callbacks = self._callbacks
        if not callbacks.on_page:
            return None
        from rorqual.jobs.scraping.resuming import take_up  # noqa: PLC0415

        scope = preparation.crawl.scope()
        options = callbacks.call_options
        return take_up(storage, scope, callbacks.on_page, callbacks.caller, options, self._arguments.retry_failed)


def _mark_lockouts(storage: Storage, run: int) -> None:
    """A visit is logged at once, and only those after it may show it to have met a login page or a notice."""
    from rorqual.engine.lockouts import Lockouts  # noqa: PLC0415

    Lockouts(storage).mark(run, possible_lockouts(storage.catalog, run))


def _open_call(storage: Storage, job: Job) -> calls.Call:
    """From now on other machines can join, and other processes can pause or stop the crawl."""
    catalog = storage.catalog
    catalog.runs.mark(job.run, None)
    call = calls.Call(job.call, job.run, asdict(job.bounds), catalog.database.now(), job.is_paced, job.has_own_code)
    catalog.calls.open(call)
    if catalog.server and not job.has_own_code:
        log.info("%s", advice.about_joining(storage.name), extra={"event": "open"})
    return call
