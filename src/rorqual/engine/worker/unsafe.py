"""Sending a POST, or any other unsafe request, at most once.

Its mark in the catalog is committed before it starts, and whatever queues it again, a marked request is not sent. The
mark goes only if the request surely never left, or with --retry-failed. A request is marked when its host is ready
for it and no sooner, so a kill leaves in doubt only those that were under way. That takes a commit for each, which
also saves the answer before it, and which hosts share.

A server may keep the result in the session and redirect to it. So such a request has its host to itself, and so has
each step of its redirects.
"""

from rorqual.engine.worker.hosts.host import Host, Task
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.http import Exchange
from rorqual.model.outcomes import MAYBE_SENT
from rorqual.model.records import Entry, Verdict
from rorqual.model.request_key import is_unsafe, url_of

_CUT_OFF = Verdict(MAYBE_SENT, "it was about to be sent or had been, and no answer is stored")


class UnsafeRequests:
    def __init__(self, parts: WorkerParts) -> None:
        self._parts = parts
        self._pending = parts.pending
        self._marked: dict[Host, list[Task]] = {}  # They wait for the commit.

    def objection(self, entry: Entry) -> Verdict | None:
        """The scope is asked again, as the settings may have changed while the offer was in the mail."""
        return _CUT_OFF if self._pending.is_sent(entry.url) else self._parts.frontier.scope.refusal(entry.as_offer())

    def may_start(self, host: Host, entry: Entry) -> bool:
        """If not, the host is looked at again when a request of its own ends, or after the commit."""
        ahead = host.clock.active + len(self._marked.get(host, ()))
        if self._needs_host_alone(host, entry):
            return not ahead
        return not ahead or (ahead < host.settings.host_connections and not host.clock.delay)

    def keep_host_for(self, host: Host, entry: Entry) -> None:
        if self._needs_host_alone(host, entry):
            host.kept_for = entry.url

    def mark(self, task: Task) -> None:
        assert task.entry is not None
        self._marked.setdefault(task.host, []).append(task)
        self._pending.sent[task.entry.url] = True
        self._pending.hosts[task.host] = None
        self._pending.commit_soon = True

    def after_commit(self) -> None:
        """The marks are safe, so their requests go before anything else."""
        for host, tasks in self._marked.items():
            if host.is_released:
                for _ in filter(lambda task: task.is_paid, tasks):
                    self._parts.budgets.finish(host, counts=False)
            else:
                host.unfinished += tasks
                self._parts.frontier.check([host])
        self._marked = {}

    def are_under_way(self) -> bool:
        busy = (host for host in self._parts.frontier.hosts.values() if host.clock.active)
        return any(is_unsafe(key) for host in busy for key in host.active)

    def before_leaving(self, never_sent: list[Task]) -> None:
        """Those that have not left stay queued. The others will get no answer."""
        for host in self._parts.frontier.hosts.values():
            waiting = [*self._marked.get(host, ()), *host.unfinished, *never_sent]
            unsent = {task.entry.url for task in waiting if task.entry}
            for entry in [entry for entry in host.active.values() if is_unsafe(entry.url)]:
                if entry.url in unsent:
                    self._pending.sent[entry.url] = False
                    self._pending.hosts[host] = None
                else:
                    host.end_fetch(entry)
                    self._parts.frontier.settle(host, entry, _CUT_OFF)
                    self._parts.budgets.count(entry.role, MAYBE_SENT, None)

    def _needs_host_alone(self, host: Host, entry: Entry) -> bool:
        """Unless there is no session, and its URL has been seen to answer without a redirect."""
        return url_of(entry.url) != host.answers_directly or bool(self._parts.cookies.jar(host).lines())


def with_doubt(exchange: Exchange) -> Exchange:
    """An unsafe request's exchange. A refused handshake counts as not sent, though in TLS 1.3 it shows only later."""
    failure = exchange.failure
    if exchange.head or not (failure and exchange.was_sent) or failure.outcome == "tls-error":
        return exchange
    return exchange._replace(failure=Verdict(MAYBE_SENT, f"{failure.outcome}: {failure.detail}"))
