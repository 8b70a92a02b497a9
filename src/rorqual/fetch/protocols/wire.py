"""A connection on which every wait ends by the deadline, and no line grows without bound."""

import contextlib
import re
import socket
import time
from collections.abc import Callable, Iterator

from rorqual.model.records import Verdict
from rorqual.policy.addresses import loopback_only, network_of

_BLOCK = 1 << 16
_LONGEST_LINE = 1 << 14
_NOT_IN_A_COMMAND = re.compile(rb"[\0\r\n]")


class Failure(Exception):
    def __init__(self, outcome: str, detail: str) -> None:
        self.verdict = Verdict(outcome, detail)


class Wire:
    """`pace` is told of the bytes received, may wait, and returns the deadline."""

    def __init__(self, address: str, pace: Callable[[int], float]) -> None:
        if loopback_only() and network_of(address) != "loopback":
            raise Failure("connect-error", f"RORQUAL_LOOPBACK_ONLY forbids a connection to {address}")
        self.address = address
        self.pace = pace
        self.socket = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unread = b""

    def connect(self, port: int, longest: float) -> None:
        self.socket.settimeout(min(longest, self._time_left()))
        self.socket.connect((self.address, port))

    def as_socket(self) -> socket.socket:
        """For a user's fetcher, which does its own reading."""
        self.socket.settimeout(self._time_left())
        return self.socket

    def send(self, line: bytes) -> None:
        if _NOT_IN_A_COMMAND.search(line):
            raise Failure("bad-url", "a line break or NUL cannot be sent in a command")
        self.socket.settimeout(self._time_left())
        self.socket.sendall(line + b"\r\n")

    def line(self) -> bytes:
        while (end := self._unread.find(b"\n")) < 0:
            if len(self._unread) > _LONGEST_LINE:
                raise Failure("headers-too-large", f"a reply's line has more than {_LONGEST_LINE:,} bytes")
            self._unread += self._more()
        line = self._unread[:end]
        self._unread = self._unread[end + 1 :]
        return line.removesuffix(b"\r")

    def until_closed(self) -> Iterator[bytes]:
        return iter(self._receive, b"")

    def until_dot(self) -> Iterator[bytes]:
        """The lines up to one that is only a dot, without the dots that were doubled (RFC 3977, 3.1.1)."""
        data = b"\n" + self._unread
        self._unread = b""
        skipped = 1
        while not (end := re.search(rb"\n\.\r?\n", data)):
            # A line's start may be cut by the block's end, and is then kept for the next.
            cut = start if (start := data.rfind(b"\n", -3)) >= 0 else len(data)
            if cut:
                yield data[:cut].replace(b"\n.", b"\n")[skipped:]
                skipped = 0
            data = data[cut:] + self._more()
        self._unread = data[end.end() :]
        yield data[: end.start() + 1].replace(b"\n.", b"\n")[skipped:]

    def is_quiet(self) -> bool:
        """Whether the server has neither spoken nor hung up since its last answer."""
        self.socket.setblocking(False)
        try:
            self.socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, BlockingIOError) and not self._unread
        return False

    def interrupt(self) -> None:
        """Ends another thread's wait."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def close(self, quit_command: bytes = b"") -> None:
        with self.socket, contextlib.suppress(OSError):
            if quit_command:
                self.socket.setblocking(False)
                self.socket.send(quit_command + b"\r\n")

    def _more(self) -> bytes:
        if data := self._receive():
            return data
        raise ConnectionError("the server closed the connection")

    def _receive(self) -> bytes:
        self.socket.settimeout(self._time_left())
        data = self.socket.recv(_BLOCK)
        self.pace(len(data))
        return data

    def _time_left(self) -> float:
        if (left := self.pace(0) - time.monotonic()) <= 0:
            raise TimeoutError
        return left
