"""An HTTP/1.1 server for many hosts on loopback, which can also break every rule.

It sends no Date, so that a reply is the same each time. A handler gets every method, and no request's body.
"""

import asyncio
import contextlib
import dataclasses
import itertools
import re
import socket
import ssl
import struct
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Self

from rorqual.lab.log import Hit
from rorqual.lab.messages import CLOSE, RESET, Reply, Request, Script

Handler = Callable[[Request], Reply]

_MAX_UNREAD = 1 << 20
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_REQUEST_LINE = re.compile(r"(\S+) (?:(?i:https?)://([^/? ]*))?([^ ]*) HTTP/1\.(\d)")
_BAD_REQUEST = Reply("That is no HTTP/1 request, or it names no Host.", 400, content_type="text/plain")


class Server:
    """Listens on 127.0.0.1 unless it is given `addresses`, one port for each host, in a thread of its own."""

    def __init__(
        self,
        handler: Handler,
        listeners: int = 1,
        *,
        first_port: int = 0,
        addresses: Sequence[str] = (),
        tls: ssl.SSLContext | None = None,
        on_hit: Callable[[Hit], None] | None = None,
    ) -> None:
        """With `on_hit`, each request goes there when it has ended, and `log` stays empty."""
        self._handler = handler
        self._tls = tls
        self._on_hit = on_hit
        self.addresses = [*addresses, *["127.0.0.1"] * (listeners - len(addresses))]
        with contextlib.ExitStack() as opened:
            self._sockets = [
                opened.enter_context(
                    socket.create_server((self.addresses[index], first_port and first_port + index), backlog=1024)
                )
                for index in range(listeners)
            ]
            opened.pop_all()
        self.ports: list[int] = [each.getsockname()[1] for each in self._sockets]
        self.log: list[Hit] = []
        self._attempts: Counter[tuple[str, str]] = Counter()
        self._connections = itertools.count(1)
        self._is_up = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        self._is_up.wait()
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._stop = asyncio.Event()
        self._open: set[_Connection] = set()
        servers = [
            await self._loop.create_server(self._accepter(index), sock=each, ssl=self._tls, backlog=1024)
            for index, each in enumerate(self._sockets)
        ]
        self._is_up.set()
        await self._stop.wait()
        for server in servers:
            server.close()
        for connection in list(self._open):
            connection.transport.abort()
        await asyncio.sleep(0)

    def _accepter(self, listener: int) -> Callable[[], "_Connection"]:
        return lambda: _Connection(self, listener)


class _Connection(asyncio.Protocol):
    def __init__(self, server: Server, listener: int) -> None:
        self._server = server
        self._listener = listener
        self._number = next(server._connections)
        self._unread = b""
        self._task: asyncio.Task[None] | None = None  # The reply under way. Further requests wait for it.
        self._is_closing = False
        self._writable = asyncio.Event()
        self._writable.set()

    def connection_made(self, transport: Any) -> None:
        self.transport: asyncio.Transport = transport
        self._server._open.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._server._open.discard(self)
        if self._task:
            self._task.cancel()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def data_received(self, data: bytes) -> None:
        if self._is_closing:
            return
        self._unread = (self._unread + data).lstrip(b"\r\n")
        # A request starts with a letter. Anything else, such as a TLS handshake, would wait for ever for an answer.
        if len(self._unread) > _MAX_UNREAD or (self._unread and not self._unread[:1].isalpha()):
            self.transport.abort()
        elif not self._task and (end := _END_OF_HEAD.search(self._unread)):
            head = self._unread[: end.end()]
            self._unread = self._unread[end.end() :]
            self._answer(head)

    def _answer(self, head: bytes) -> None:
        server = self._server
        now = time.time()
        first, *lines = head.decode("latin-1").rstrip("\r\n").split("\n")
        headers = _fields(lines)
        parts = _REQUEST_LINE.fullmatch(first.rstrip("\r"))
        method, authority, target, minor = parts.groups() if parts else ("", None, "", "0")
        host = authority or headers.get("host", "")
        if authority and not target.startswith("/"):
            target = f"/{target}"
        hit = Hit(host, target, now, now, None, headers.get("user-agent"), self._number)
        if server._on_hit is None:
            server.log.append(hit)
        is_valid = parts is not None and (minor == "0" or "host" in headers)
        server._attempts[host, target] += 1
        request = Request(self._listener, host, target, headers, server._attempts[host, target], head)
        reply = self._reply_to(request) if is_valid else _BAD_REQUEST
        self._is_closing = (
            not is_valid or minor == "0" or _is_last(headers) or reply.headers.get("Connection") == "close"
        )
        if self._is_closing:
            reply = dataclasses.replace(reply, headers={**reply.headers, "Connection": "close"})
        script = _head_of(reply.script()) if method == "HEAD" else reply.script()
        self._task = asyncio.ensure_future(self._play(script, hit))

    def _reply_to(self, request: Request) -> Reply:
        try:
            return self._server._handler(request)
        except Exception as error:
            self._server._loop.call_exception_handler(
                {"message": f"Cannot answer {request.target[:200]!r}", "exception": error}
            )
            return Reply(status=500)

    async def _play(self, script: Script, hit: Hit) -> None:
        try:
            for step in script:
                if isinstance(step, bytes):
                    if hit.status is None and step[9:12].isdigit():
                        hit.status = int(step[9:12])
                    await self._writable.wait()
                    hit.ended = time.time()
                    self.transport.write(step)
                    if self.transport.is_closing():
                        break
                elif step in (CLOSE, RESET):
                    hit.ended = time.time()
                    self._hang_up(reset=step == RESET)
                else:
                    await asyncio.sleep(float(step))
        except asyncio.CancelledError:
            hit.ended = time.time()
        finally:
            if self._server._on_hit:
                self._server._on_hit(hit)
        self._task = None
        if not self.transport.is_closing():
            self._after_reply()

    def _after_reply(self) -> None:
        if not self._is_closing:
            self.data_received(b"")
        elif self.transport.can_write_eof():
            # Closed at once, with a body unread, it would be reset and the reply lost (RFC 9112, 9.6).
            with contextlib.suppress(OSError):
                self.transport.write_eof()
        else:
            self.transport.close()

    def _hang_up(self, *, reset: bool) -> None:
        if reset:
            self.transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            )
            self.transport.abort()
        else:
            self.transport.close()


def _fields(lines: list[str]) -> dict[str, str]:
    """By lower-case name. A field that is repeated is one list."""
    fields: dict[str, str] = {}
    for line in lines:
        name, _, value = line.partition(":")
        name = name.lower()
        value = value.strip(" \t\r")
        fields[name] = f"{fields[name]}, {value}" if name in fields else value
    return fields


def _is_last(headers: dict[str, str]) -> bool:
    """Whether to close after this request. Its body is never read, and would be taken for the next request."""
    has_body = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"
    return has_body or "close" in headers.get("connection", "").lower()


def _head_of(script: Script) -> Script:
    for step in script:
        if isinstance(step, bytes) and (end := _END_OF_HEAD.search(step)):
            yield step[: end.end()]
            return
        yield step
