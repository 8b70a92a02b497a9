"""Watching over one call of a crawl: keep the workers alive, and decide when it is over.

A `crawl` command *leads* the call, and a `worker` command joins it. Both run this, so a cluster goes on, and
ends, without its leader.
"""

import contextlib
import logging
import shutil
import time
from collections.abc import Callable, Iterator
from typing import Protocol

from rorqual.engine.job import LOST_LOGIN, PAGE_CEILING, Job
from rorqual.engine.supervisor.housekeeping import Housekeeping
from rorqual.engine.supervisor.preparation import Preparation
from rorqual.engine.supervisor.quick_commits import quick_commit
from rorqual.engine.supervisor.recovery.crash import SUPERSEDED
from rorqual.model.errors import UnavailableError
from rorqual.model.records import Tally
from rorqual.store import last_commit
from rorqual.store.catalog.calls import Call
from rorqual.store.catalog.workers import WorkerState
from rorqual.store.storage import Storage

_TICK = 0.02
_ALERT_TICK = 0.001
_ALERT_TIME = 0.1  # After the last new pages. A slow crawl should not keep a processor awake.
_SHARED_TICK = 0.1
_HOUSEKEEPING_TICK = 0.25
_LONGEST_RETRY = 5.0
_SILENCE = 3.0
_LEAD = 32  # Pages that workers may be ahead of a callback; a tenth of the crawl so far if that is more.

log = logging.getLogger("rorqual")


class Observer(Protocol):
    """The caller's side of a crawl. It runs in the caller's process, between the supervisor's checks."""

    def observe(self, tally: Tally, own_workers: set[int]) -> bool:
        """Do a short spell of work, and tell whether all that was committed before it has been seen."""

    def unseen(self, last_capture: int) -> int:
        """At most how many of the pages up to that capture it has yet to start on."""

    def wants_stop(self) -> bool: ...

    def during_outage(self, error: UnavailableError) -> None: ...


class WorkerPool(Protocol):
    workers: set[int]

    def tend(self) -> None:
        """Start the workers that are missing."""

    def stop(self) -> None:
        """Let each worker commit and leave."""

    def kill(self) -> None: ...


class Supervisor:
    def __init__(
        self,
        job: Job,
        call: Call,
        storage: Storage,
        housekeeping: Housekeeping,
        pool: WorkerPool,
        observer: Observer,
        *,
        leads: bool,
    ) -> None:
        self._job = job
        self._call = call
        self._storage = storage
        self._catalog = storage.catalog
        self._housekeeping = housekeeping
        self._pool = pool
        self._observer = observer
        self._leads = leads
        self._preparation = Preparation(job, storage)
        server = self._catalog.server
        if server:
            server.act_as(None, job.settings.lease)
        self._tick = _SHARED_TICK if server else _TICK
        now = time.monotonic()
        self._deadline = 0.0
        if job.bounds.max_time:
            self._deadline = now + job.bounds.max_time - (self._catalog.database.now() - call.started)
        self._next_housekeeping = now
        self._next_enquiry = now
        self._leader_seen = now
        self._ceiling = 0
        self._alert_until = 0.0
        self._has_closed = False

    def run(self) -> str:
        """Crawl, and return why it stopped. The first KeyboardInterrupt saves; a second stops at once."""
        try:
            try:
                self._raise_ceiling(0)
                reason = "min-free" if self._lacks_space() else self._through_outages(self._check)
                if self._leads or reason != "min-free":
                    reason = self._through_outages(lambda: self._close(reason), heeds_deadline=False)
            except BaseException:
                with contextlib.suppress(UnavailableError):
                    self._leave()
                raise
            self._pool.stop()
            self._through_outages(lambda: self._wind_down(reason), heeds_deadline=False)
        finally:
            self._pool.kill()
        while reason in ("max-bytes", "max-time") and not self._observer.wants_stop():
            if self._observer.observe(self._catalog.workers.total(), self._pool.workers):
                break
        return reason

    def _through_outages(self, step: Callable[[], str | None], *, heeds_deadline: bool = True) -> str:
        """Repeat the step until it has an answer, through outages of any length."""
        waits = None
        while True:
            try:
                answer = step()
            except UnavailableError as error:
                if waits is None:
                    waits = _growing_waits()
                    log.warning("%s Trying again until it answers.", error, extra={"event": "unavailable"})
                if self._deadline and time.monotonic() > self._deadline + (0 if heeds_deadline else 60):
                    raise
                self._observer.during_outage(error)
                self._leader_seen = time.monotonic()
                time.sleep(next(waits))
                continue
            if waits:
                waits = None
                log.warning("The catalog and the archive answer again.", extra={"event": "available"})
            if answer:
                return answer
            self._rest()

    def _rest(self) -> None:
        """Workers may be waiting for what a callback makes of their last pages, so their commit ends the rest."""
        if not (self._job.is_paced and self._leads and time.monotonic() < self._alert_until):
            time.sleep(self._tick)
            return
        deadline = time.monotonic() + self._tick
        while not self._catalog.database.has_changed() and time.monotonic() < deadline:
            time.sleep(_ALERT_TICK)

    def _check(self) -> str | None:
        catalog = self._catalog
        bounds = self._job.bounds
        observer = self._observer
        while True:
            if reason := self._ended_elsewhere():
                return reason
            if self._job.is_logged_in and catalog.facts.get(LOST_LOGIN, [0])[0] == self._call.id:
                return "login-lost"
            self._pool.tend()
            self._keep_up()
            tally = catalog.workers.total()  # First, so that it counts no page past this capture.
            last_capture = catalog.captures.last_id()
            has_seen_all = observer.observe(tally, self._pool.workers)
            if observer.wants_stop():
                return "stop-condition"
            if self._deadline and time.monotonic() >= self._deadline:
                return "max-time"
            self._raise_ceiling(tally.spent - observer.unseen(last_capture))
            if has_seen_all:
                break
        if self._lacks_space():
            return "min-free"
        if self._call.is_paced and not self._leads:  # Only the callback's side knows what is yet to come.
            if self._storage.is_being_written():
                self._leader_seen = time.monotonic()
            return "interrupted" if time.monotonic() - self._leader_seen > self._job.settings.lease else None
        # In this order: work that ends between these reads has then left a capture that we notice.
        if not catalog.hosts.has_work(urgent_only=False):
            is_quiet = not self._preparation.reconsider() and not catalog.hosts.has_work(urgent_only=False)
            if is_quiet and catalog.captures.last_id() == last_capture:
                return "postponed" if catalog.urls.postponed_pages() else "finished"
        elif bounds.max_bytes and tally.bytes >= bounds.max_bytes:
            return "max-bytes"
        elif bounds.max_pages and tally.spent >= bounds.max_pages and not catalog.hosts.has_work(urgent_only=True):
            return "max-pages" if catalog.captures.last_id() == last_capture else None
        elif bounds.goal and tally.relevant >= bounds.goal and not catalog.hosts.has_work(urgent_only=True):
            return "goal" if catalog.captures.last_id() == last_capture else None
        return None

    def _keep_up(self) -> None:
        self._housekeeping.checkpoint_if_due()
        if time.monotonic() >= self._next_housekeeping:
            self._housekeeping.retire_the_overdue()
            self._housekeeping.tend_files()
            last_commit.advance(self._storage.folder, self._catalog)
            self._check_bucket_if_silent()
            self._preparation.keep_up()
            self._next_housekeeping = time.monotonic() + _HOUSEKEEPING_TICK

    def _check_bucket_if_silent(self) -> None:
        """A worker waits for the bucket without a word. If that is why one is silent, this raises."""
        if self._storage.files.path is None and time.monotonic() >= self._next_enquiry:
            now = self._catalog.database.now()
            own = [worker for worker in self._catalog.workers.all() if worker.id in self._pool.workers]
            if any(worker.state == WorkerState.WORKING and now - worker.seen > _SILENCE for worker in own):
                self._storage.files.check()
            self._next_enquiry = time.monotonic() + _SILENCE

    def _ended_elsewhere(self) -> str | None:
        call = self._catalog.calls.last()
        return call.stop_reason if call and call.id == self._call.id else SUPERSEDED

    def _close(self, reason: str) -> str:
        """End the call for all. Returns the reason of whoever was first."""
        self._has_closed |= self._catalog.calls.close(self._call.id, reason)
        return self._ended_elsewhere() or reason

    def _leave(self) -> None:
        """A leader that is stopped stops the crawl; any other only takes its own workers out."""
        try:
            reason = self._close("interrupted") if self._leads else None
        finally:
            self._pool.stop()
        while not self._wind_down(reason):
            time.sleep(self._tick)

    def _wind_down(self, reason: str | None) -> str | None:
        """See to our own workers and files; and, if we ended the call, to what all others have left behind."""
        catalog = self._catalog
        housekeeping = self._housekeeping
        self._pool.stop()
        is_last = self._leads or (self._has_closed and not self._storage.is_being_written())
        seals_all = reason not in (None, "interrupted")
        if not housekeeping.tend_files(seals_all=seals_all):
            return None
        if is_last and self._ended_elsewhere() != SUPERSEDED:
            housekeeping.retire_the_overdue()
            if catalog.workers.living() or not housekeeping.tend_files(everybodys=True, seals_all=seals_all):
                return None
            catalog.runs.mark(self._job.run, reason, catalog.database.now() if reason == "finished" else None)
        return "done"

    def _raise_ceiling(self, pages_seen: int) -> None:
        ceiling = pages_seen + max(_LEAD, pages_seen // 10)
        if self._job.is_paced and self._leads and ceiling > self._ceiling:
            with quick_commit(self._storage):
                self._catalog.facts.set(PAGE_CEILING, ceiling)
            self._ceiling = ceiling
            self._alert_until = time.monotonic() + _ALERT_TIME

    def _lacks_space(self) -> bool:
        storage = self._storage
        disk = shutil.disk_usage(storage.files.path or storage.folder.scratch)
        least = self._job.settings.min_free
        return disk.free < (min(disk.total // 100, 500 * 10**6) if least is None else least)


def _growing_waits() -> Iterator[float]:
    wait = 0.1
    while True:
        wait = min(1.5 * wait, _LONGEST_RETRY)
        yield wait
