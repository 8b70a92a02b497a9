"""Name resolution off the loop. We resolve, so that the guard sees each address before libcurl does."""

import queue
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

from rorqual.policy.addresses import literal_address, loopback_only
from rorqual.policy.patterns import glob

T = TypeVar("T")

_MAX_THREADS = 128  # A name whose servers are silent holds one for many seconds.


class DnsAnswer(NamedTuple):
    addresses: tuple[str, ...] = ()
    error: str | None = None
    is_passing: bool = False
    canonical: str | None = None  # The name at the end of its CNAME records.


def known_answer(name: str, overrides: tuple[str, ...], server: str | None = None) -> DnsAnswer | None:
    """The answer, if it takes no look-up."""
    pairs = (override.partition(":") for override in overrides)
    if addresses := tuple(address for pattern, _, address in pairs if glob(pattern)(name)):
        return DnsAnswer(addresses)
    if address := literal_address(name):
        return DnsAnswer((address,) if address == name else (address, "::1"))
    return (
        DnsAnswer(error=f"{name}: RORQUAL_LOOPBACK_ONLY forbids look-ups") if loopback_only() and not server else None
    )


def look_up(name: str, server: str | None = None) -> DnsAnswer:
    if server:
        return _ask(server, name)
    try:
        # As bytes, since Python's IDNA codec refuses names that browsers accept.
        found = socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM, flags=socket.AI_CANONNAME)
    except OSError as error:
        is_passing = error.errno == socket.EAI_AGAIN or not isinstance(error, socket.gaierror)
        return DnsAnswer(error=f"{name}: {error.strerror}", is_passing=is_passing)
    except UnicodeDecodeError:
        return DnsAnswer(error=f"{name}: its CNAME record is not text")
    return DnsAnswer(tuple(dict.fromkeys(str(info[4][0]) for info in found)), canonical=found[0][3].lower())


def _ask(server: str, name: str) -> DnsAnswer:
    from rorqual.fetch import name_server  # noqa: PLC0415

    try:
        addresses, canonical = name_server.ask(server, name)
    except name_server.NoAnswer as error:
        return DnsAnswer(error=f"{name}: {error}", is_passing=True)
    return (
        DnsAnswer(addresses, canonical=canonical) if addresses else DnsAnswer(error=f"{name}: no such name or address")
    )


class Resolver(Generic[T]):
    def __init__(self, slots: int) -> None:
        """A look-up takes a file, so their number goes by the `slots` for requests, which heeds the limit on files."""
        self._threads = ThreadPoolExecutor(max(4, min(slots // 2, _MAX_THREADS)), "resolver")
        self._answers: queue.SimpleQueue[tuple[T, DnsAnswer]] = queue.SimpleQueue()
        self.pending = 0

    def start(self, name: str, tag: T, server: str | None = None) -> None:
        self.pending += 1
        self._threads.submit(lambda: self._answers.put((tag, look_up(name, server))))

    def answers(self) -> list[tuple[T, DnsAnswer]]:
        ready = [self._answers.get() for _ in range(self._answers.qsize())]
        self.pending -= len(ready)
        return ready
