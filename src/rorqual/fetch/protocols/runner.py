"""Running downloads off the loop, and keeping their connections for the host's next request."""

import queue
import re
import threading
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from rorqual.fetch.protocols import own
from rorqual.fetch.protocols.download import Connection, Download, ServerRefusal, SpoolError
from rorqual.fetch.protocols.ftp import Ftp
from rorqual.fetch.protocols.gopher import Gopher
from rorqual.fetch.protocols.nntp import Nntp
from rorqual.fetch.protocols.wire import Failure, Wire
from rorqual.fetch.request import Fetch
from rorqual.fetch.transfer import RESEND_STOPPED, Permit
from rorqual.fetch.wakeup import Wakeup
from rorqual.model.http import Exchange
from rorqual.model.records import Verdict
from rorqual.policy.schemes import PORTS
from rorqual.policy.urls import origin_of

T = TypeVar("T")

_PROTOCOLS: dict[str, type[Connection]] = {"ftp": Ftp, "gopher": Gopher, "nntp": Nntp}
_LONGEST_IDLE = 15.0  # These servers admit few clients at a time, so a place is not held for long.
_MAX_IDLE = 64
_LINE_BREAK = re.compile("%0[0AD]")


class _OpenConnection(NamedTuple):
    origin: str
    protocol: Connection
    wire: Wire


class Runner(Generic[T]):
    """Its methods are for the loop's thread. It sets `wakeup` when a download has ended."""

    def __init__(self, spool_folder: str, permit: Permit, throttle: Callable[[int], None], wakeup: Wakeup) -> None:
        self._spool_folder = spool_folder
        self._permit = permit
        self._throttle = throttle
        self.active: dict[Download, T] = {}
        self._ended: queue.SimpleQueue[tuple[Download, Exchange | OSError, _OpenConnection | None]] = (
            queue.SimpleQueue()
        )
        self._idle: dict[_OpenConnection, float] = {}  # Oldest first.
        self._wakeup = wakeup

    def start(self, request: Fetch, tag: T, now: float) -> None:
        download = Download(request, self._spool_folder, self._permit, self._throttle)
        self.active[download] = tag
        connection = None if _LINE_BREAK.search(request.url) else self._idle_connection(request)
        threading.Thread(target=self._run, args=(download, connection, now), daemon=True).start()

    def ended(self) -> list[tuple[T, Exchange]]:
        found = []
        now = time.monotonic()
        for _ in range(self._ended.qsize()):
            download, result, connection = self._ended.get()
            if isinstance(result, OSError):
                raise result
            if connection:
                self._idle[connection] = now
            found.append((self.active.pop(download), result))
        while self._idle:
            oldest, since = next(iter(self._idle.items()))
            if len(self._idle) <= _MAX_IDLE and now - since < _LONGEST_IDLE:
                break
            self._hang_up(oldest)
        return found

    def abort(self) -> list[T]:
        for download in self.active:
            download.is_cancelled = True
            for wire in list(download.wires):
                wire.interrupt()
        for connection in list(self._idle):
            self._hang_up(connection)
        tags = list(self.active.values())
        self.active = {}
        return tags

    def _idle_connection(self, request: Fetch) -> _OpenConnection | None:
        origin = origin_of(request.url)
        for connection in [connection for connection in self._idle if connection.origin == origin]:
            if connection.wire.address in request.route.addresses and connection.wire.is_quiet():
                del self._idle[connection]
                return connection
            self._hang_up(connection)
        return None

    def _hang_up(self, connection: _OpenConnection) -> None:
        del self._idle[connection]
        connection.wire.close(connection.protocol.quit_command)

    def _run(self, download: Download, connection: _OpenConnection | None, started: float) -> None:
        began = time.monotonic()
        is_reused = connection is not None
        failure: Verdict | None = None
        spool_error = None
        kept = None
        try:
            if connection:
                connection.wire.pace = download.pace
                download.wires.append(connection.wire)
            kept = _fetch(download, connection)
        except SpoolError as error:
            spool_error = error.cause
        except Exception as error:  # Whatever a server says, the loop must hear of the download's end.
            failure = _verdict(error, download, is_reused=is_reused)
        for wire in download.wires:
            if not kept or wire is not kept.wire:
                wire.close()
        address = download.wires[-1].address if download.head and download.wires else None
        elapsed = time.monotonic() - began
        exchange = Exchange(download.url, started, elapsed, b"", download.head, download.body, failure, address)
        self._ended.put((download, spool_error or exchange, kept))
        self._wakeup.set()


def _fetch(download: Download, connection: _OpenConnection | None) -> _OpenConnection | None:
    """Returns the connection, if it is fit for another download."""
    url = download.url
    route = download.request.route
    is_greeted = connection is not None
    if _LINE_BREAK.search(url):
        raise Failure("bad-url", "it has a line break or NUL, which would end the command")
    scheme = download.scheme
    if route.proxy:
        raise Failure("proxy-error", f'{scheme} cannot go through a proxy; set proxy = "direct" for this site')
    if scheme not in _PROTOCOLS:
        own.fetch(download)
        return None
    if connection is None:
        wire = download.connect_to_host(PORTS[scheme])
        connection = _OpenConnection(origin_of(url), _PROTOCOLS[scheme](wire), wire)
    try:
        if not is_greeted:
            connection.protocol.greet(download)
            is_greeted = True
        connection.protocol.fetch(download)
    except ServerRefusal as refusal:
        download.refuse(refusal.status, refusal.reply + b"\r\n")
        is_greeted = is_greeted and refusal.status < 500
    if is_greeted and connection.protocol.quit_command and download.request.keep_alive:
        return connection
    connection.wire.close(connection.protocol.quit_command)
    return None


def _verdict(error: Exception, download: Download, *, is_reused: bool) -> Verdict:
    if isinstance(error, Failure):
        return error.verdict
    if isinstance(error, TimeoutError):
        return download.progress.verdict
    if not isinstance(error, OSError):
        return Verdict("protocol-error", ascii(error)[:200])
    if is_reused and not download.has_received:
        return RESEND_STOPPED
    return Verdict("truncated" if download.head else "disconnected", error.strerror or str(error))
