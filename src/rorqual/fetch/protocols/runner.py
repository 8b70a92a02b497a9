"""Running downloads off the loop, and keeping their connections for the host's next request."""

import contextlib
import os
import queue
import re
import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from rorqual.fetch.protocols import own
from rorqual.fetch.protocols.download import Connection, Download, ServerRefusal, Unstored
from rorqual.fetch.protocols.ftp import Ftp
from rorqual.fetch.protocols.gopher import Gopher
from rorqual.fetch.protocols.nntp import Nntp
from rorqual.fetch.protocols.wire import Failure, Wire
from rorqual.fetch.transfer import RESEND_STOPPED, Fetch, Permit
from rorqual.model.http import Exchange
from rorqual.model.records import Verdict
from rorqual.policy.schemes import PORTS
from rorqual.policy.urls import origin_of

T = TypeVar("T")

_SESSIONS: dict[str, type[Connection]] = {"ftp": Ftp, "gopher": Gopher, "nntp": Nntp}
_LONGEST_IDLE = 15.0  # These servers admit few clients at a time, so a place is not held for long.
_MOST_IDLE = 64
_LINE_BREAK = re.compile("%0[0AD]")


class _Line(NamedTuple):
    origin: str
    session: Connection
    wire: Wire


class Runner(Generic[T]):
    """Its methods are for the loop's thread. `bell` becomes readable when a download has ended."""

    def __init__(self, spool_folder: str, permit: Permit, throttle: Callable[[int], None]) -> None:
        self._spool_folder = spool_folder
        self._permit = permit
        self._throttle = throttle
        self.active: dict[Download, T] = {}
        self._ended: queue.SimpleQueue[tuple[Download, Exchange | OSError, _Line | None]] = queue.SimpleQueue()
        self._idle: dict[_Line, float] = {}  # Oldest first.
        self.bell, self._ringer = os.pipe()

    def start(self, request: Fetch, tag: T, now: float) -> None:
        download = Download(request, self._spool_folder, self._permit, self._throttle)
        self.active[download] = tag
        line = None if _LINE_BREAK.search(request.url) else self._idle_line(request)
        threading.Thread(target=self._run, args=(download, line, now), daemon=True).start()

    def ended(self) -> list[tuple[T, Exchange]]:
        found = []
        now = time.monotonic()
        for _ in range(self._ended.qsize()):
            download, result, line = self._ended.get()
            if isinstance(result, OSError):
                raise result
            if line:
                self._idle[line] = now
            found.append((self.active.pop(download), result))
        while self._idle:
            oldest, since = next(iter(self._idle.items()))
            if len(self._idle) <= _MOST_IDLE and now - since < _LONGEST_IDLE:
                break
            self._hang_up(oldest)
        return found

    def hush(self) -> None:
        os.read(self.bell, 1 << 12)

    def abort(self) -> list[T]:
        for download in self.active:
            download.is_cancelled = True
            for wire in list(download.wires):
                wire.interrupt()
        for line in list(self._idle):
            self._hang_up(line)
        tags = list(self.active.values())
        self.active = {}
        return tags

    def _idle_line(self, request: Fetch) -> _Line | None:
        origin = origin_of(request.url)
        for line in [line for line in self._idle if line.origin == origin]:
            if line.wire.address in request.route.addresses and line.wire.is_quiet():
                del self._idle[line]
                return line
            self._hang_up(line)
        return None

    def _hang_up(self, line: _Line) -> None:
        del self._idle[line]
        line.wire.close(line.session.farewell)

    def _run(self, download: Download, line: _Line | None, started: float) -> None:
        began = time.monotonic()
        is_reused = line is not None
        failure: Verdict | None = None
        unstored = None
        kept = None
        try:
            if line:
                line.wire.pace = download.pace
                download.wires.append(line.wire)
            kept = _do(download, line)
        except Unstored as error:
            unstored = error.cause
        except Exception as error:  # Whatever a server says, the loop must hear of the download's end.
            failure = _verdict(error, download, is_reused=is_reused)
        for wire in download.wires:
            if not kept or wire is not kept.wire:
                wire.close()
        address = download.wires[-1].address if download.head and download.wires else None
        elapsed = time.monotonic() - began
        exchange = Exchange(download.url, started, elapsed, b"", download.head, download.body, failure, address)
        self._ended.put((download, unstored or exchange, kept))
        with contextlib.suppress(OSError):
            os.write(self._ringer, b".")


def _do(download: Download, line: _Line | None) -> _Line | None:
    """Returns the connection, if it is fit for another download."""
    url = download.url
    route = download.request.route
    is_greeted = line is not None
    if _LINE_BREAK.search(url):
        raise Failure("bad-url", "it has a line break or NUL, which would end the command")
    scheme = download.scheme
    if route.proxy:
        raise Failure("proxy-error", f'{scheme} cannot go through a proxy; set proxy = "direct" for this site')
    if scheme not in _SESSIONS:
        own.fetch(download)
        return None
    if line is None:
        wire = download.connect_to_host(PORTS[scheme])
        line = _Line(origin_of(url), _SESSIONS[scheme](wire), wire)
    try:
        if not is_greeted:
            line.session.greet(download)
            is_greeted = True
        line.session.fetch(download)
    except ServerRefusal as refusal:
        download.refuse(refusal.status, refusal.reply + b"\r\n")
        is_greeted = is_greeted and refusal.status < 500
    if is_greeted and line.session.farewell and download.request.keep_alive:
        return line
    line.wire.close(line.session.farewell)
    return None


def _verdict(error: Exception, download: Download, *, is_reused: bool) -> Verdict:
    if isinstance(error, Failure):
        return error.verdict
    if isinstance(error, TimeoutError):
        return download.progress.verdict
    if not isinstance(error, OSError):
        return Verdict("protocol-error", ascii(error)[:200])
    if is_reused and not download.has_heard:
        return RESEND_STOPPED
    return Verdict("truncated" if download.head else "disconnected", error.strerror or str(error))
