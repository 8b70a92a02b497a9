"""Fetchers of the user's own: what they are given, what they return, and how they are held to the limits."""

import contextlib
import re
import socket
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from rorqual.fetch.protocols.download import Download
from rorqual.fetch.protocols.wire import Failure
from rorqual.model.http import stand_in_head
from rorqual.model.media import UNKNOWN
from rorqual.policy.schemes import admit_schemes
from rorqual.policy.urls import parse

_FIELD_VALUE = re.compile("[ -~]{1,1000}")
_END = object()


class Request:
    """One URL to fetch. Its host's turn has come, and the guard has allowed `addresses`."""

    def __init__(self, download: Download) -> None:
        route = download.request.route
        conditions = (line.decode("latin-1") for line in download.request.conditions)
        self._download = download
        self.url: str = download.url
        self.addresses: tuple[str, ...] = route.addresses
        self.user_agent: str = route.settings.user_agent
        self.timeout: float = route.settings.longest_wait
        self.login: str | None = route.login  # USER:PASSWORD, if --auth is meant for this host.
        # That of the stored copy. If it is still good, the status 304 says so.
        self.etag: str | None = dict(line.split(": ", 1) for line in conditions).get("If-None-Match")

    def connect(self, default_port: int) -> socket.socket:
        """A TCP connection to the URL's host and port, which is closed when the fetch ends."""
        return self._download.connect_to_host(default_port).as_socket()


class Response(NamedTuple):
    """`status` is the HTTP status that means the same. A large `body` is best given in blocks."""

    body: bytes | Iterable[bytes] = b""
    media_type: str = UNKNOWN
    status: int = 200
    location: str | None = None  # With a status such as 301. It may be relative.
    etag: str | None = None


Fetcher = Callable[[Request], Response]

_fetchers: dict[str, Fetcher] = {}


def install(fetchers: Mapping[str, Fetcher]) -> None:
    """For a worker's process, which serves one job."""
    _fetchers.update(fetchers)
    admit_schemes(fetchers)


def fetch(download: Download) -> None:
    if download.scheme not in _fetchers:
        raise Failure("fetcher-error", f"this crawl has no fetcher for {download.scheme}; name one with --fetcher")
    with contextlib.closing(_in_time(download, _answer(_fetchers[download.scheme], Request(download)))) as answer:
        status, fields = next(answer)
        if status == 200:
            download.begin(fields.pop("Content-Type"), fields)
        else:
            download.head = stand_in_head(status, fields)
        download.take(_counted(download, answer))


def _answer(fetcher: Fetcher, request: Request) -> Generator[Any, None, None]:
    """The status and the head's fields, and then each block of the body."""
    response = fetcher(request)
    if not isinstance(response, Response):
        raise _fault(f"returned a {type(response).__name__}, not a rorqual.Response")
    if not isinstance(response.status, int) or not 200 <= response.status < 600:
        raise _fault(f"gave the status {response.status!a:.50}, not one from 200 to 599")
    fields = {"Content-Type": response.media_type or UNKNOWN} | ({"ETag": response.etag} if response.etag else {})
    for name, value in fields.items():  # They may be a server's words, and go into a record's header.
        if not (isinstance(value, str) and _FIELD_VALUE.fullmatch(value)):
            raise _fault(f"gave the {name} {value!a:.100}, not one short line of ASCII")
    if location := response.location and parse(response.location, request.url):
        fields["Location"] = location
    yield int(response.status), fields
    body = response.body
    for block in [body] if isinstance(body, bytes | bytearray | memoryview) else body:
        if not isinstance(block, bytes | bytearray | memoryview):
            raise _fault(f"gave a body with a {type(block).__name__} in place of bytes")
        yield bytes(block)


def _fault(problem: str) -> Failure:
    return Failure("fetcher-error", f"your fetcher {problem}")


def _counted(download: Download, blocks: Iterator[bytes]) -> Iterator[bytes]:
    for block in blocks:
        download.pace(len(block))
        yield block


def _in_time(download: Download, steps: Generator[Any, None, None]) -> Generator[Any, None, None]:
    """Takes each step on a thread of its own, which is left behind if it does not keep the deadline."""
    wanted = SimpleQueue[bool]()
    ready = SimpleQueue[object]()

    def serve() -> None:
        with contextlib.suppress(Exception), contextlib.closing(steps):
            while wanted.get():
                try:
                    ready.put(next(steps, _END))
                except BaseException as error:
                    ready.put(error)

    threading.Thread(target=serve, daemon=True).start()
    try:
        while (left := download.pace(0) - time.monotonic()) > 0:
            wanted.put(True)
            step = ready.get(timeout=left)
            if step is _END:
                return
            if isinstance(step, ConnectionError | TimeoutError):
                raise step
            if isinstance(step, BaseException):
                download.head = None  # What came so far cannot be trusted.
                raise step if isinstance(step, Failure) else _fault(f"raised {step!a:.300}")
            yield step
        raise TimeoutError
    except Empty:
        raise TimeoutError from None
    finally:
        wanted.put(False)
