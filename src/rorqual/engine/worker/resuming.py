"""Going on with a body that broke off, by asking for the rest.

The URL stays among its host's active ones, and the host with its worker, until the body is whole or given up. Only
then does the rest of the worker see an exchange, so the archive gets one record.
"""

from rorqual.engine.worker.budgets import Budgets
from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.hosts.partial_body import PartialBody, payload_size
from rorqual.model.http import Exchange, Head
from rorqual.model.records import Verdict
from rorqual.policy import ranges, retries
from rorqual.policy.progress import ENDLESS, TOO_SLOW
from rorqual.policy.schemes import is_web


class Resumer:
    def __init__(self, budgets: Budgets, spool_folder: str, most_waiting: int) -> None:
        self._budgets = budgets
        self._spool_folder = spool_folder
        self._most_waiting = most_waiting  # Each part may hold a file open.
        self._hosts: set[Host] = set()

    def take(self, task: Task, exchange: Exchange, now: float) -> Exchange | None:
        """For a request that failed or asked for a range: what to archive, or None if the download goes on."""
        part = task.part
        head = exchange.head
        if part is None:
            return self._begin(task, exchange)
        if head is None or head.status in retries.PASSING_STATUSES:
            exchange.body.close()
            return self._after_poor_round(task, part, now)
        if not (ranges.is_range(head) or head.status == 416 or part.is_belied_by(head)):
            # The file has changed, or the server knows no ranges.
            part.body.close()
            assert task.entry is not None
            task.entry.attempts += 1
            return self._begin(task, exchange)
        size_before = part.body.size
        is_malformed = exchange.failure and exchange.failure.outcome == "protocol-error"
        if is_malformed or not part.extend(exchange, head):
            exchange.body.close()
            return part.exchange()
        if part.is_whole or not _may_go_on(task, part.failure):
            return part.exchange()
        if part.body.size - size_before < part.least_progress:
            return self._after_poor_round(task, part, now)
        part.poor_rounds = 0
        self._queue(task, part)
        return None

    def drop_released(self) -> None:
        """A host that moved to another worker's address leaves its parts behind, and that worker starts anew."""
        for host in self._hosts:
            while host.is_released and host.unfinished:
                if host.unfinished.pop().is_paid:
                    self._budgets.finish(host, counts=False)
        self._hosts = {host for host in self._hosts if host.unfinished}

    def _begin(self, task: Task, exchange: Exchange) -> Exchange | None:
        head = exchange.head
        span = ranges.span_of(head) if head and is_web(task.url) and _may_go_on(task, exchange.failure) else None
        if head is None or span is None or span.start or not exchange.body.size:
            return exchange
        size = payload_size(exchange, head)
        if size > (span.size or size):
            return exchange
        if size != span.total and not self._may_ask(task, head):
            return exchange
        part = PartialBody(exchange, head, span.total, task.request, self._spool_folder)
        if part.is_whole:
            return part.exchange()
        self._queue(task, part)
        return None

    def _may_ask(self, task: Task, head: Head) -> bool:
        if task.entry is None or not ranges.strong_validator(head) or head.tokens("accept-ranges") == ["none"]:
            return False
        request = task.request._replace(conditions=())
        if any(line.lower().startswith(b"range:") for line in request.header_lines()):
            return False  # The user wants just that part.
        if sum(len(host.unfinished) for host in self._hosts) >= self._most_waiting:
            return False
        # The answer may be the whole body again, which counts as a try.
        offers_ranges = head.status == 206 or "bytes" in head.tokens("accept-ranges")
        return task.entry.attempts < task.host.settings.retries or (offers_ranges and task.part is None)

    def _after_poor_round(self, task: Task, part: PartialBody, now: float) -> Exchange | None:
        """Such rounds use up the URL's tries, but for one from the start: it may be the ranges that fail."""
        assert task.entry is not None
        part.poor_rounds += 1
        if task.entry.attempts + part.poor_rounds >= task.host.settings.retries:
            task.entry.attempts += part.poor_rounds - 1
            return part.exchange()
        task.host.clock.hold_until(now + retries.back_off(part.poor_rounds))
        self._queue(task, part)
        return None

    def _queue(self, task: Task, part: PartialBody) -> None:
        task.host.unfinished.append(task._replace(request=part.request_for_the_rest(), part=part))
        self._hosts.add(task.host)


def _may_go_on(task: Task, failure: Verdict | None) -> bool:
    """After a break or a stall, but not past a limit."""
    if failure is None or failure in (ENDLESS, TOO_SLOW):
        return False
    return failure.outcome == "truncated" or (failure.outcome == "timeout" and not task.host.settings.timeout)
