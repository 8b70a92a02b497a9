"""The worker's loop. Every worker runs the same one, on one machine or on many.

A response goes one way: fetched (`scheduler`), archived, read and judged (`pipeline`), committed (`commit`).
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rorqual.engine.capture.reading import ExtraReader
from rorqual.engine.worker.commit import Committer
from rorqual.engine.worker.hosts.host import Task
from rorqual.engine.worker.load import LoadMeter
from rorqual.engine.worker.parts import WorkerParts
from rorqual.engine.worker.pipeline import Pipeline
from rorqual.engine.worker.scheduler import Scheduler
from rorqual.fetch.client import Client
from rorqual.model.http import Exchange
from rorqual.model.machine import raise_file_limit
from rorqual.model.vocabulary import Reason

if TYPE_CHECKING:
    from rorqual.engine.worker.login.watch import LoginWatch

_TICK = 0.02
_ALERT_TIME = 0.1  # After a response, in which a callback may well ask for more.
_GRACE = 1.0  # For requests under way when the crawl stops.
_GRACE_FOR_POSTS = 5.0  # One that is cut off cannot simply be sent again.


class Worker:
    def __init__(self, parts: WorkerParts, readers: Sequence[ExtraReader]) -> None:
        open_files = raise_file_limit()
        connections = min(open_files // 2, 16 * parts.job.concurrency)
        self._parts = parts
        self._now = parts.lease.now
        self._client: Client[Task] = Client(connections, str(parts.storage.folder.scratch), parts.lease, parts.wakeup)
        login = _login_watch(parts) if parts.job.is_logged_in else None
        self._scheduler = Scheduler(parts, self._client, login.forms if login else None)
        self._pipeline = Pipeline(parts, readers, login, open_files)
        self._committer = Committer(parts)
        self._load = LoadMeter(self._client)
        self._alert_until = 0.0
        self._deepest = 0

    def run(self, should_stop: Callable[[], bool]) -> None:
        is_idle = True
        next_request = 0.0
        while not should_stop() and not self._committer.call_has_ended:
            has_transfers = len(self._client) > 0
            free_until = 0.0 if has_transfers else next_request
            is_behind = self._client.is_behind
            if self._committer.is_due(self._now(), is_idle=is_idle, is_behind=is_behind, free_until=free_until):
                self._commit()
            now = self._now()
            must_wait = self._committer.is_paused or self._pipeline.files.is_full
            next_request = math.inf if must_wait else self._scheduler.start_requests(now)
            has_received = self._receive(self._timeout(next_request - now))
            self._pipeline.poll()
            self._pipeline.take_files()
            is_idle = not has_received and (len(self._client) == 0 or self._now() - now >= _TICK)
        self._leave()

    def _timeout(self, until_next_request: float) -> float:
        pending = self._parts.pending
        awaits_commit = pending.commit_soon or (pending.has_work and len(self._client) == 0)
        awaits_callback = until_next_request == math.inf and self._now() < self._alert_until
        return min(until_next_request, 0.001 if awaits_commit or awaits_callback else _TICK)

    def _receive(self, timeout: float) -> bool:
        finished = self._client.wait(timeout)
        now = self._now()
        for task, exchange in finished:
            self._scheduler.finish(task, exchange, now)
        self._pipeline.take(finished, now)
        if finished and self._parts.job.is_paced:
            self._keep_callback_busy(finished, now)
        return bool(finished)

    def _keep_callback_busy(self, finished: list[tuple[Task, Exchange]], now: float) -> None:
        """The first page of a new depth may be a list's next one. Seen at once, it brings work before ours runs out."""
        self._alert_until = now + _ALERT_TIME
        depths = [task.entry.depth for task, _ in finished if task.entry and task.entry.reason == Reason.FOLLOW]
        if (deepest := max(depths, default=0)) > self._deepest:
            self._deepest = deepest
            self._parts.pending.commit_soon = True

    def _commit(self) -> None:
        load = self._load.since_last_time()
        has_slots = self._scheduler.could_use_more_hosts(is_flat_out=load.is_flat_out)
        self._committer.commit(has_slots=has_slots, has_cpu=load.has_cpu)
        self._parts.notice_login()
        self._pipeline.after_commit()
        for hooks in self._parts.hooks:
            hooks.after_commit()
        self._scheduler.after_commit(self._committer.other_workers_with_hosts())

    def _leave(self) -> None:
        began = time.monotonic()
        while len(self._client) > 0 or self._pipeline.files:
            if time.monotonic() - began > (_GRACE_FOR_POSTS if self._scheduler.unsafe.are_under_way() else _GRACE):
                break
            self._receive(_TICK)
            self._pipeline.take_files()
        self._scheduler.unsafe.before_leaving(self._client.not_yet_sent())
        for task in self._client.abort():
            task.host.clock.finish(self._now(), 0.0)
        self._committer.commit(leaving=True)
        for hooks in self._parts.hooks:
            hooks.close()


def _login_watch(parts: WorkerParts) -> "LoginWatch":
    from rorqual.engine.worker.login.watch import LoginWatch  # noqa: PLC0415

    return LoginWatch(parts)
