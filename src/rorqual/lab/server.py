"""An HTTP/1.1 server for many hosts on loopback, which can also break every rule."""

import asyncio
import contextlib
import itertools
import socket
import ssl
import struct
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Self

from rorqual.lab.log import Hit
from rorqual.lab.messages import CLOSE, RESET, Reply, Request

Handler = Callable[[Request], Reply]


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
        self._handler, self._tls, self._on_hit = handler, tls, on_hit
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
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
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
        self._server, self._listener, self._number = server, listener, next(server._connections)
        self._buffer = b""
        self._task: asyncio.Task[None] | None = None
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
        raw, gap, self._buffer = (self._buffer + data).partition(b"\r\n\r\n")
        if not gap:
            self._buffer = raw
            if len(raw) > 1 << 20 or not raw[:1].isalpha():
                self.transport.abort()
            return
        server, now = self._server, time.time()
        first, *lines = raw.decode("latin-1").split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        host, target = headers.get("host", ""), [*first.split(" "), ""][1]
        server._attempts[host, target] += 1
        request = Request(self._listener, host, target, headers, server._attempts[host, target], raw + gap)
        hit = Hit(host, target, now, now, None, headers.get("user-agent"), self._number)
        if server._on_hit is None:
            server.log.append(hit)
        self._task = asyncio.ensure_future(self._play(server._handler(request), hit, first.startswith("HEAD ")))

    async def _play(self, reply: Reply, hit: Hit, is_head: bool) -> None:
        try:
            for step in reply.script():
                if isinstance(step, bytes):
                    if hit.status is None and step[9:12].isdigit():
                        hit.status = int(step[9:12])
                    await self._writable.wait()
                    hit.ended = time.time()
                    self.transport.write(b"".join(step.partition(b"\r\n\r\n")[:2]) if is_head else step)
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

    def _hang_up(self, *, reset: bool) -> None:
        if reset:
            self.transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            )
            self.transport.abort()
        else:
            self.transport.close()
