"""The way of a response through a worker: it is archived, read and judged, and then awaits the next commit."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from rorqual.engine.capture.capturer import Capturer
from rorqual.engine.capture.decoding import Decoded, Fetched
from rorqual.engine.capture.file_links import needs_file_reader
from rorqual.engine.capture.reading import Captured, ExtraReader
from rorqual.engine.worker.archiver import Archiver
from rorqual.engine.worker.file_queue import FileQueue
from rorqual.engine.worker.hooks import Answer, Hooks
from rorqual.engine.worker.hosts.host import Check, Task
from rorqual.engine.worker.outcomes import Outcomes
from rorqual.engine.worker.parts import WorkerParts
from rorqual.engine.worker.resuming import Resumer
from rorqual.engine.worker.unsafe import with_doubt
from rorqual.model.http import Exchange
from rorqual.model.request_key import captured_as, is_route
from rorqual.model.vocabulary import Reason

if TYPE_CHECKING:
    from rorqual.engine.worker.login.watch import LoginWatch
    from rorqual.engine.worker.route_pages import RoutePages

_GROUP_SIZE = 1 << 18  # Bytes. Each step goes through the bodies again, so they should stay in the cache too.
_FOLLOW = Reason.FOLLOW  # Looked up once, as every response needs it.


class Pipeline:
    def __init__(
        self, parts: WorkerParts, readers: Sequence[ExtraReader], login: "LoginWatch | None", open_files: int
    ) -> None:
        job = parts.job
        self._parts = parts
        self._hooks = parts.hooks
        self._login = login
        self._resumer = Resumer(parts.budgets, str(parts.storage.folder.scratch), min(job.concurrency, open_files // 8))
        self._capturer = Capturer(job.readers, readers, parts.guard, parts.pending.store_links)
        self._archiver = Archiver(job, parts.pending, parts.writer)
        self._outcomes = Outcomes(parts)
        self._judge = self._judge_watched if job.rules else self._outcomes.judge
        self._uncommitted_doms: dict[str, bytes] = {}  # By key. They cannot be read back from the archive yet.
        self.files = FileQueue()

    def take(self, finished: list[tuple[Task, Exchange]], now: float) -> None:
        answers = []
        for task, exchange in finished:
            if self._login and task.check and self._login.takes_step(task, exchange, now):  # It needs the tokens.
                continue
            whole = self._after_failure(task, exchange, now) if exchange.failure or task.part else exchange
            if whole is None:
                continue
            if redactor := self._parts.redactor:
                whole = redactor.redact(whole, task.host.settings.max_decoded_size)
            if task.check:
                if self._login and task.check == Check.LOGIN:
                    self._login.take_check(task, whole, now)
                whole.body.close()
                continue
            if not (self._login and self._login.holds(task, whole, now)):
                answers.append(Answer(task, whole))
        self._process(answers, self._hooks, now)

    def poll(self) -> None:
        """Go on with the responses that the watch on the login and the features give back."""
        for task, exchange in self._login.poll(self._parts.lease.now()) if self._login else ():
            if self._is_still_ours(task):
                self._take_back(Answer(task, exchange), self._hooks)
        for hooks in self._hooks:
            for answer in hooks.poll(self._parts.lease.now()):
                if self._is_still_ours(answer.task):
                    self._take_back(answer, ())

    def take_files(self) -> None:
        """Go on with the files whose links have been read."""
        for task, decoded in self.files.finished():
            if self._is_still_ours(task):
                self._archive_and_judge([(task, decoded)], self._parts.lease.now())

    def after_commit(self) -> None:
        self._resumer.drop_released()
        self._uncommitted_doms.clear()

    @cached_property
    def _routes(self) -> "RoutePages":
        from rorqual.engine.worker.route_pages import RoutePages  # noqa: PLC0415

        return RoutePages(self._parts, self._uncommitted_doms)

    def _after_failure(self, task: Task, exchange: Exchange, now: float) -> Exchange | None:
        spec = task.request.spec
        if spec is None or spec.method == "GET":
            return self._resumer.take(task, exchange, now)
        return with_doubt(exchange) if spec.is_unsafe else exchange

    def _is_still_ours(self, task: Task) -> bool:
        """If its host has moved to another worker, that one fetches the page anew, and the ticket is given back."""
        if task.host.is_released and task.is_paid:
            self._parts.budgets.finish(task.host, counts=False)
        return not task.host.is_released

    def _take_back(self, answer: Answer, keepers: Sequence[Hooks]) -> None:
        if redactor := self._parts.redactor:  # More secrets may have come to light meanwhile.
            exchange = redactor.redact(answer.exchange, answer.task.host.settings.max_decoded_size)
            answer = answer._replace(exchange=exchange)
        self._process([answer], keepers, self._parts.lease.now())

    def _process(self, answers: list[Answer], keepers: Sequence[Hooks], now: float) -> None:
        """Each step for several at a time, which keeps the step's code in the processor's cache."""
        waiting = iter(answers)
        while group := self._decode_some(waiting):
            ours = [(answer.task, decoded) for answer, decoded in group if self._goes_on(answer, decoded, keepers)]
            self._archive_and_judge(ours, now)

    def _decode_some(self, answers: Iterator[Answer]) -> list[tuple[Answer, Decoded]]:
        group = []
        size = 0
        for answer in answers:
            task, exchange, rendering = answer
            key = captured_as(task.entry.url) if task.entry and "#" in task.entry.url else None
            spec = task.request.spec
            is_asked_for = task.entry is not None and task.entry.reason == _FOLLOW
            fetched = Fetched(exchange, task.role, task.host.settings, rendering, spec, key, is_asked_for)
            decoded = self._capturer.decode(fetched, task.known)
            group.append((answer, decoded))
            size += len(decoded.document.body) if decoded.document else 0
            if size > _GROUP_SIZE:
                break
        return group

    def _goes_on(self, answer: Answer, decoded: Decoded, keepers: Sequence[Hooks]) -> bool:
        """False if something else has taken the response over."""
        task = answer.task
        key = decoded.fetched.key
        for hooks in keepers:
            if hooks.keeps(task, decoded):
                return False
        if key and is_route(key) and self._routes.absorbs(answer):
            return False
        if answer.rendering and answer.rendering.dom:
            self._uncommitted_doms[key or task.url] = answer.rendering.dom
        if needs_file_reader(decoded):
            self.files.add(task, decoded)
            return False
        return True

    def _archive_and_judge(self, group: list[tuple[Task, Decoded]], now: float) -> None:
        places = [self._archiver.archive(decoded) for _, decoded in group]
        captures = [self._capturer.read(decoded, place) for (_, decoded), place in zip(group, places, strict=True)]
        for (task, decoded), captured in zip(group, captures, strict=True):
            decoded.fetched.exchange.body.close()
            self._judge(task, captured, now)

    def _judge_watched(self, task: Task, captured: Captured, now: float) -> None:
        """A user's rule that hangs then costs the page's links, and not the crawl."""
        judge = partial(self._outcomes.judge, task, captured, now)
        self._parts.watchdog.run(task.url, task.host.settings.max_read_time, judge)
