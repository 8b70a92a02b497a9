"""Many transfers at once, on libcurl's multi interface. Other protocols than HTTP run beside it."""

import math
import select
import threading
import time
from typing import TYPE_CHECKING, Generic, TypeVar

import pycurl

from rorqual.fetch.request import Fetch
from rorqual.fetch.route import Route
from rorqual.fetch.transfer import Permit, Transfer
from rorqual.fetch.wakeup import Wakeup
from rorqual.model.http import BLOCK, Exchange
from rorqual.policy.schemes import WEB

if TYPE_CHECKING:
    from rorqual.fetch.protocols.runner import Runner

T = TypeVar("T")

_POLL_EVENTS = {
    pycurl.POLL_IN: select.POLLIN,
    pycurl.POLL_OUT: select.POLLOUT,
    pycurl.POLL_INOUT: select.POLLIN | select.POLLOUT,
}
_AT_A_TIME = 32  # Exchanges handed over in one go. Between these, new requests keep the network busy.
_MANY = 64  # With more transfers than this, bodies go to disk sooner.
_BURST = 0.1  # Seconds' worth of bandwidth that may be saved up.
_BETWEEN_CHECKS = 0.2  # Seconds between two checks of the transfers' progress.
_LONGEST_TURN = 1.0  # When the loop stays away for longer, that is not held against the servers.


class Client(Generic[T]):
    """Each request carries a tag, which comes back with its exchange."""

    def __init__(self, max_connections: int, spool_folder: str, permit: Permit, wakeup: Wakeup) -> None:
        self._spool_folder = spool_folder
        self._permit = permit
        self._idle: dict[Route, list[Transfer]] = {}  # By the route that each took last. No list is empty.
        self._active: dict[pycurl.Curl, tuple[Transfer, T]] = {}
        # poll(), not epoll: it is portable, and changing what it watches costs no system call.
        self._poll = select.poll()
        self._poll.register(wakeup.descriptor, select.POLLIN)
        self._wakeup = wakeup
        self._timer = math.inf
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_TIMERFUNCTION, self._set_timer)
        self._max_connections = max_connections
        self.keep_connections(0)
        self.waited = 0.0  # Seconds in which the network had nothing for us.
        self.is_behind = False  # More exchanges have ended than `wait` has returned.
        self.bandwidth: float | None = None
        self._paid_until = 0.0  # Until then, what has been received uses up the bandwidth.
        self._received = 0
        self._last_check = time.monotonic()
        self._held_back = 0.0  # Seconds since that check in which the bandwidth was spent.
        self._paying = threading.Lock()
        self._runner: Runner[T] | None = None

    def __len__(self) -> int:
        return len(self._active) + (len(self._runner.active) if self._runner else 0)

    def keep_connections(self, count: int) -> None:
        """Keep about this many open, and no more: an idle one holds a file, and under TLS tens of kilobytes."""
        self._multi.setopt(pycurl.M_MAXCONNECTS, min(self._max_connections, count + count // 4 + 64))

    def start(self, request: Fetch, tag: T, now: float) -> None:
        if not request.url.startswith(WEB):
            (self._runner or self._start_runner()).start(request, tag, now)
            return
        transfer = self._take_idle(request.route) if self._idle else Transfer(self._spool_folder, self._permit)
        transfer.prepare(request, now, BLOCK if len(self._active) < _MANY else BLOCK // 8)
        if self.bandwidth:
            transfer.read_little(self.bandwidth)
        self._active[transfer.handle] = transfer, tag
        self._multi.add_handle(transfer.handle)

    def wait(self, timeout: float) -> list[tuple[T, Exchange]]:
        """Move bytes for at most `timeout` seconds, and return exchanges that have ended."""
        multi = self._multi
        runner = self._runner
        now = time.monotonic()
        if self.bandwidth and (debt := self._paid_until - now) > 0:
            time.sleep(min(debt, timeout))  # Unread data makes TCP slow the servers down.
            self._held_back += time.monotonic() - now
            return runner.ended() if runner else []
        running = len(self._active)
        if self._timer <= now:
            self._timer = math.inf
            running = multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)[1]
        has_ended = self.is_behind or running < len(self._active)
        timeout = 0 if has_ended else max(0, min(timeout, self._timer - now))
        before = time.monotonic()
        ready = self._poll.poll(timeout * 1000)
        if timeout:
            self.waited += time.monotonic() - before
        for descriptor, events in ready:
            if descriptor == self._wakeup.descriptor:
                self._wakeup.clear()
                continue
            readable = pycurl.CSELECT_IN if events & ~select.POLLOUT else 0
            multi.socket_action(descriptor, readable | (pycurl.CSELECT_OUT if events & select.POLLOUT else 0))
        if self.bandwidth:
            self._pay(self.bandwidth)
        left, succeeded, failed = multi.info_read(_AT_A_TIME)
        self.is_behind = left > 0
        ended = [self._finish(handle, 0, "") for handle in succeeded]
        for handle, code, message in failed:
            if self._active[handle][0].met_old_connection:
                self._start_over(handle)
            else:
                ended.append(self._finish(handle, code, message))
        if now - self._last_check > _BETWEEN_CHECKS and not left:
            ended += self._end_the_overdue(now)
        return ended + runner.ended() if runner else ended

    def not_yet_sent(self) -> list[T]:
        """The tags of the HTTP requests that still wait for a connection."""
        return [tag for transfer, tag in self._active.values() if not transfer.was_sent]

    def abort(self) -> list[T]:
        """Drop every connection, and return the tags of the requests that were cut off."""
        tags = [tag for _, tag in self._active.values()]
        self._multi.close()
        self._active.clear()
        return tags + (self._runner.abort() if self._runner else [])

    def _take_idle(self, route: Route) -> Transfer:
        """One that is set up for the route already, if there is any."""
        if route not in self._idle:
            route = next(reversed(self._idle))
        transfers = self._idle[route]
        if len(transfers) == 1:
            del self._idle[route]
        return transfers.pop()

    def _start_over(self, handle: pycurl.Curl) -> None:
        self._multi.remove_handle(handle)
        self._active[handle][0].connect_anew()
        self._multi.add_handle(handle)

    def _end_the_overdue(self, now: float) -> list[tuple[T, Exchange]]:
        excused = max(self._held_back, now - self._last_check - _LONGEST_TURN)
        self._last_check = now
        self._held_back = 0.0
        overdue = [handle for handle, (transfer, _) in self._active.items() if transfer.is_overdue(now, excused)]
        return [self._finish(handle, pycurl.E_OPERATION_TIMEDOUT, "no connection in time") for handle in overdue]

    def _start_runner(self) -> "Runner[T]":
        from rorqual.fetch.protocols.runner import Runner  # noqa: PLC0415

        self._runner = Runner(self._spool_folder, self._permit, self._throttle, self._wakeup)
        return self._runner

    def _throttle(self, received: int) -> None:
        """On the runner's threads, which draw on the same bandwidth."""
        if bandwidth := self.bandwidth:
            self._charge(received / bandwidth)
            time.sleep(max(0.0, self._paid_until - time.monotonic()))

    def _charge(self, seconds: float) -> None:
        with self._paying:
            self._paid_until = max(self._paid_until, time.monotonic() - _BURST) + seconds

    def _finish(self, handle: pycurl.Curl, code: int, message: str) -> tuple[T, Exchange]:
        transfer, tag = self._active.pop(handle)
        if self.bandwidth:
            self._received -= transfer.received
        self._multi.remove_handle(handle)
        self._idle.setdefault(transfer.route, []).append(transfer)
        return tag, transfer.finish(code, message)

    def _pay(self, bandwidth: float) -> None:
        received = sum(transfer.received for transfer, _ in self._active.values())
        self._charge(max(0, received - self._received) / bandwidth)
        self._received = received

    def _watch(self, what: int, descriptor: int, multi: object, data: object) -> None:
        if what == pycurl.POLL_REMOVE:
            self._poll.register(descriptor, 0)  # libcurl may remove what it never added.
            self._poll.unregister(descriptor)
        else:
            self._poll.register(descriptor, _POLL_EVENTS.get(what, 0))

    def _set_timer(self, milliseconds: int) -> None:
        self._timer = math.inf if milliseconds < 0 else time.monotonic() + milliseconds / 1000
