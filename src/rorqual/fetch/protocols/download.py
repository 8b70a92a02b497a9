"""One fetch as a protocol sees it: where to connect, and where the answer goes."""

import socket
import time
from collections.abc import Callable, Iterable
from typing import Protocol

from rorqual.fetch.protocols.wire import Failure, Wire
from rorqual.fetch.request import Fetch
from rorqual.fetch.transfer import CONNECT_TIMEOUT, NEVER_DUMPS, Permit
from rorqual.model.http import Head, Spool, stand_in_head
from rorqual.policy.patterns import takes_media_type
from rorqual.policy.progress import TransferWatch
from rorqual.policy.schemes import is_index
from rorqual.policy.urls import host_of


class ServerRefusal(Exception):
    """The server said no. `status` is the HTTP status that means the same."""

    def __init__(self, status: int, reply: bytes) -> None:
        self.status = status
        self.reply = reply


class Download:
    def __init__(self, request: Fetch, spool_folder: str, permit: Permit, throttle: Callable[[int], None]) -> None:
        self.request = request
        self.url = request.url
        self.scheme = request.url.partition(":")[0]
        self.head: Head | None = None
        self.body = Spool(spool_folder)
        self.wires: list[Wire] = []
        self.has_received = False
        self.is_cancelled = False
        self._permit = permit
        self._throttle = throttle
        self._limit = request.max_size
        self._received = 0
        self.progress = TransferWatch(request.route.settings, time.monotonic(), may_be_dump=request.may_be_dump)

    def pace(self, received: int) -> float:
        """Count the bytes received, wait if they exceed the bandwidth, and return the deadline."""
        if self.is_cancelled or not self._permit.is_valid():
            raise Failure("disconnected", "the worker has given up the host")
        if received:
            self.has_received = True
            self._received += received
            before = time.monotonic()
            self._throttle(received)
            now = time.monotonic()
            self.progress.advance(self._received, now, excused=now - before)
        return self.progress.deadline

    def connect(self, addresses: tuple[str, ...], port: int) -> Wire:
        """To the first that answers. They are the route's, which the guard has seen."""
        problem = "it has no address"
        longest = min(self.request.route.settings.longest_wait, CONNECT_TIMEOUT)
        for address in addresses:
            try:
                wire = Wire(address, self.pace)
                self.wires.append(wire)
                if self._permit.longest_sending and hasattr(socket, "TCP_USER_TIMEOUT"):
                    milliseconds = int(1000 * self._permit.longest_sending)
                    wire.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
                wire.connect(port, longest / len(addresses))
            except OSError as error:
                problem = f"{address} port {port}: {error.strerror or 'no answer in time'}"
            else:
                return wire
        raise Failure("connect-error", problem)

    def connect_to_host(self, default_port: int) -> Wire:
        port = host_of(self.url).rpartition("]")[2].partition(":")[2]
        return self.connect(self.request.route.addresses, int(port or default_port))

    def has_copy(self, etag: str) -> bool:
        """If the archive has this version, that is the answer."""
        if is_known := f"If-None-Match: {etag}".encode() in self.request.conditions:
            self.head = stand_in_head(304, {"ETag": etag})
        return is_known

    def redirect(self, url: str) -> None:
        self.head = stand_in_head(301, {"Location": url})

    def refuse(self, status: int, reply: bytes) -> None:
        self.head = stand_in_head(status, {"Content-Type": "text/plain"})
        self.body = Spool()
        self.body.write(reply)

    def begin(self, media_type: str, fields: dict[str, str] | None = None, size: int = 0) -> None:
        """The document is coming. `size` is what the server announces."""
        request = self.request
        settings = self.request.route.settings
        self.head = stand_in_head(200, {"Content-Type": media_type, **(fields or {})})
        self.progress.expect(self.head, time.monotonic(), has_length=size > 0)
        if request.any_media_type or is_index(self.url):
            return
        if (settings.accept or settings.reject) and not takes_media_type(media_type, settings.accept, settings.reject):
            raise Failure("media-type", media_type)
        if request.may_be_dump and not media_type.startswith(NEVER_DUMPS):
            self._limit = settings.max_dump_size
        if size > self._limit:
            raise Failure("too-large", f"{size} bytes announced; the limit is {self._limit:,}")

    def take(self, blocks: Iterable[bytes]) -> None:
        for data in blocks:
            room = self._limit - self.body.size
            try:
                self.body.write(data[:room])
            except OSError as error:
                raise SpoolError(error) from None
            if len(data) > room:
                raise Failure("too-large", f"more than {self._limit:,} bytes")


class SpoolError(Exception):
    """Writing the body to disk failed. As an OSError, that would be taken for a lost connection."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


class Connection(Protocol):
    """A connection to one server, on which one download after another is done."""

    quit_command: bytes  # Empty if the connection serves one download only.

    def __init__(self, wire: Wire) -> None: ...

    def greet(self, download: Download) -> None: ...

    def fetch(self, download: Download) -> None: ...


def beginning(blocks: Iterable[bytes], size: int) -> bytes:
    """Whole blocks from an iterator, until they make at least `size` bytes."""
    start = b""
    for data in blocks:
        start += data
        if len(start) >= size:
            break
    return start


def not_understood(protocol: str, line: bytes) -> Failure:
    return Failure("protocol-error", f"not an answer in {protocol}: {ascii(line[:80])[1:]}")
