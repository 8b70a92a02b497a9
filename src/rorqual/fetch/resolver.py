"""Name resolution off the loop. We resolve, so that the guard sees each address before libcurl does."""

import queue
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

from rorqual.policy.addresses import literal_address, loopback_only
from rorqual.policy.patterns import glob

T = TypeVar("T")

_THREADS = 32


class Answer(NamedTuple):
    addresses: tuple[str, ...] = ()
    error: str | None = None
    is_passing: bool = False


def known_answer(name: str, overrides: tuple[str, ...]) -> Answer | None:
    """The answer, if it takes no look-up."""
    pairs = (override.partition(":") for override in overrides)
    if addresses := tuple(address for pattern, _, address in pairs if glob(pattern)(name)):
        return Answer(addresses)
    if address := literal_address(name):
        return Answer((address,) if address == name else (address, "::1"))
    return Answer(error=f"{name}: RORQUAL_LOOPBACK_ONLY forbids look-ups") if loopback_only() else None


def look_up(name: str) -> Answer:
    try:
        # As bytes, since Python's IDNA codec refuses names that browsers accept.
        found = socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM)
    except OSError as error:
        is_passing = error.errno == socket.EAI_AGAIN or not isinstance(error, socket.gaierror)
        return Answer(error=f"{name}: {error.strerror}", is_passing=is_passing)
    return Answer(tuple(dict.fromkeys(str(info[4][0]) for info in found)))


class Resolver(Generic[T]):
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, "resolver")
        self._answers: queue.SimpleQueue[tuple[T, Answer]] = queue.SimpleQueue()
        self.pending = 0

    def start(self, name: str, tag: T) -> None:
        self.pending += 1
        self._threads.submit(lambda: self._answers.put((tag, look_up(name))))

    def answers(self) -> list[tuple[T, Answer]]:
        ready = [self._answers.get() for _ in range(self._answers.qsize())]
        self.pending -= len(ready)
        return ready
