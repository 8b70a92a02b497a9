"""The worker loop. Every worker runs the same one, on one machine or on many."""

import math
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rorqual.engine.capture.reading import Capturer
from rorqual.engine.features.data.stored_pages import stored_contexts
from rorqual.engine.job import Job
from rorqual.engine.worker.archiver import Archiver, Unread
from rorqual.engine.worker.budgets import Budgets
from rorqual.engine.worker.commit import Committer
from rorqual.engine.worker.dns import Dns
from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.guide import guide_for
from rorqual.engine.worker.host import Task
from rorqual.engine.worker.lease import Lease
from rorqual.engine.worker.outcomes import Outcomes
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.resuming import Resumer
from rorqual.engine.worker.scheduler import Scheduler
from rorqual.engine.worker.write_lock import WriteLock
from rorqual.fetch.client import Client
from rorqual.model.http import BLOCK, Exchange
from rorqual.model.machine import raise_file_limit
from rorqual.model.records import Capture
from rorqual.model.rendering import Rendering
from rorqual.policy.scope import Forgotten, Roots, Scope
from rorqual.process.watchdog import STRIKES_OUT, Watchdog, note_path
from rorqual.store.archive.writer import WarcWriter, describe
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.engine.features.render.tabs import Renderer

_TICK = 0.02
_GRACE = 1.0  # For requests under way when the crawl stops.

_Answer = tuple[Task, Exchange, Rendering | None]


class Worker:
    def __init__(self, job: Job, storage: Storage, lease: Lease) -> None:
        folder = storage.folder
        catalog = storage.catalog
        settings = job.settings
        self._job = job
        self._now = lease.now
        job.install_fetchers()
        if catalog.file:
            catalog.file.tune_for_a_worker()
        pending = Pending(catalog, storage.archive)
        scope = Scope(settings, Roots(), Forgotten(catalog.tombstones.names()), job.rules, catalog.sources.delegated())
        frontier = Frontier(catalog, pending, scope, guide_for(job, catalog), lease.now, has_own_rules=bool(job.rules))
        dns = Dns(job, catalog)
        budgets = Budgets(job, catalog)
        writer = WarcWriter(
            storage.files, lambda: catalog.warcs.claim(job.worker), settings.warc_size, describe(settings)
        )
        watchdog = Watchdog(note_path(folder.scratch, job.worker))
        self._watchdog_for_rules = watchdog if job.rules else None  # One that hangs costs the page's links.
        open_files = raise_file_limit()
        self._client: Client[Task] = Client(min(open_files // 2, 16 * job.concurrency), str(folder.scratch), lease)
        self._scheduler = Scheduler(job, self._client, frontier, pending, dns, budgets, storage.archive)
        contexts = stored_contexts(catalog, storage.archive)
        self._archiver = Archiver(job, pending, writer)
        self._capturer = Capturer(job, pending, watchdog, catalog.workers.struck_out(STRIKES_OUT), contexts)
        self._outcomes = Outcomes(pending, frontier, dns, budgets, job.run_started)
        self._resumer = Resumer(budgets, str(folder.scratch), min(job.concurrency, open_files // 8))
        write_lock = WriteLock(None if catalog.server else folder.scratch)
        self._committer = Committer(job, catalog, lease, write_lock, pending, writer, frontier, dns, budgets)
        self._pending = pending
        self._budgets = budgets
        self._hosts = frontier.hosts
        self._renderer = _renderer(job, storage, frontier, budgets) if settings.renders_anywhere else None
        self._clocks = self._read_clocks()

    def run(self, should_stop: Callable[[], bool]) -> None:
        is_idle = True
        next_request = 0.0
        while not should_stop() and not self._committer.call_has_ended:
            free_until = 0.0 if self._client else next_request
            is_behind = self._client.is_behind
            if self._committer.is_due(self._now(), is_idle=is_idle, is_behind=is_behind, free_until=free_until):
                self._commit()
            now = self._now()
            next_request = math.inf if self._committer.is_paused else self._scheduler.dispatch(now)
            timeout = min(next_request - now, _TICK)
            if self._pending.commit_soon or (self._pending and not self._client):
                timeout = min(timeout, 0.001)
            finished = self._receive(timeout)
            if self._renderer:
                self._tend_tabs(self._renderer)
            is_idle = not finished and (not self._client or self._now() - now >= _TICK)
        self._leave()

    def _receive(self, timeout: float) -> bool:
        finished = self._client.wait(timeout)
        now = self._now()
        renderer = self._renderer
        answers: list[_Answer] = []
        for task, exchange in finished:
            self._outcomes.free_host(task, exchange, now)
            self._scheduler.finished(task)
            answer = self._resumer.take(task, exchange, now) if exchange.failure or task.part else exchange
            if answer and not (renderer and renderer.takes(task, answer)):
                answers.append((task, answer, None))
        self._capture(answers, now)
        return bool(finished)

    def _capture(self, answers: list[_Answer], now: float) -> None:
        """Each step for several at a time, which keeps the step's code in the processor's cache."""
        waiting = iter(answers)
        while group := list(self._archived(waiting)):
            captures = [self._capturer.capture(archived) for _, _, archived in group]
            for (task, exchange, _), captured in zip(group, captures, strict=True):
                exchange.body.close()
                if self._watchdog_for_rules:
                    self._watchdog_for_rules.watch(exchange.url, task.host.settings.max_read_time)
                self._outcomes.handle(task, exchange, captured, now)
            if self._watchdog_for_rules:
                self._watchdog_for_rules.rest()

    def _archived(self, answers: Iterator[_Answer]) -> Iterator[tuple[Task, Exchange, Unread | Capture]]:
        """As many of the answers as it is safe to hold in memory, decoded."""
        size = 0
        for task, exchange, rendering in answers:
            role = task.entry.role if task.entry else "robots"
            archived = self._archiver.archive(exchange, role, task.host.settings, task.known, rendering)
            yield task, exchange, archived
            if isinstance(archived, Unread) and (size := size + len(archived.document.body)) > BLOCK:
                return

    def _tend_tabs(self, renderer: "Renderer") -> None:
        for task, exchange, rendering in renderer.finished(self._now()):
            if not task.host.is_released:
                self._capture([(task, exchange, rendering)], self._now())
            elif task.is_paid:  # The host moved to another worker's address, and that worker fetches the page anew.
                self._budgets.finish(task.host, counts=False)
        self._scheduler.tabs_are_full = renderer.is_full

    def _commit(self) -> None:
        before = self._clocks
        self._clocks = self._read_clocks()
        wall, cpu, waited = (now - then for now, then in zip(self._clocks, before, strict=True))
        has_slots = self._scheduler.could_use_more_hosts(is_flat_out=waited < 0.02 * wall)
        self._committer.commit(has_slots=has_slots, has_cpu=not cpu > 0.7 * wall > 0.1)
        self._resumer.drop_released()
        self._scheduler.unpark()
        self._client.keep_connections(sum(host.settings.host_connections for host in self._hosts.values()))
        if self._renderer:
            self._renderer.has_news = True
        self._scheduler.crowded_addresses = self._committer.crowded_addresses()
        if bandwidth := self._job.settings.bandwidth:
            self._client.bandwidth = bandwidth / (1 + sum(bool(load.hosts) for load in self._committer.balancer.others))

    def _read_clocks(self) -> tuple[float, float, float]:
        return time.monotonic(), time.process_time(), self._client.waited

    def _leave(self) -> None:
        deadline = time.monotonic() + _GRACE
        while self._client and time.monotonic() < deadline:
            self._receive(_TICK)
        for task in self._client.abort():
            task.host.clock.finish(self._now(), 0.0)
        self._committer.commit(leaving=True)
        if self._renderer:
            self._renderer.close()


def _renderer(job: Job, storage: Storage, frontier: Frontier, budgets: Budgets) -> "Renderer":
    from rorqual.engine.features.render.subrequests import Subrequests
    from rorqual.engine.features.render.tabs import Renderer

    return Renderer(job.settings, Subrequests(job, storage, frontier, budgets))
