"""An endless web of many hosts with its name server, cheap enough to share two cores with the crawler."""

import array
import asyncio
import contextlib
import ipaddress
import resource
import struct
import threading
import time
import zlib

PORT = 8080
NAME_SERVER = "127.0.0.1"
NETWORK = ipaddress.ip_network("198.18.0.0/15")  # Set aside for benchmarks. Each host has an address of its own.
NAME_LATENCY = 0.02
MENU = 20  # A page's links to its host's first pages.
OWN = 10  # Its links to new pages of its host.
FOREIGN = 2  # Its links to other hosts.

_MENU = "".join(f'<li><a href="/articles/{number}">Section {number}</a></li>' for number in range(MENU))
_PROSE = "<p>Rorquals are the largest group of baleen whales, and feed by lunging at their prey.</p>" * 20
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"


def url(host, page=0):
    return f"http://site{host}.test:{PORT}/articles/{page}"


class WideWeb:
    """What it has served is the measure: `times` has the moment of each page, and `requests` counts all."""

    def __init__(self, hosts, latency=0.0, foreign=FOREIGN):
        self.hosts = hosts
        self.latency = latency
        self.foreign = foreign
        self.times = array.array("d")
        self.requests = 0
        self.smallest_gap = float("inf")
        self.answered = {}  # When each host last answered.

    def page(self, host, page):
        chances = [zlib.crc32(b"%d %d %d" % (host, page, each)) for each in range(self.foreign)]
        targets = [f"/articles/{OWN * page + each}" for each in range(1, OWN + 1)]
        targets += [url(chance % self.hosts, chance // self.hosts) for chance in chances]
        links = "".join(f'<li><a href="{target}">More</a></li>' for target in targets)
        body = f"<!doctype html><title>Page {page} of {host}</title><ul>{_MENU}</ul>{_PROSE}<ul>{links}</ul>".encode()
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n" % len(body)
        return head + body

    def answer(self, transport, host, name):
        self.requests += 1
        now = time.monotonic()
        self.answered[host] = now
        if name.isdigit():
            self.times.append(now)
        transport.write(self.page(host, int(name)) if name.isdigit() else _NOT_FOUND)

    @contextlib.contextmanager
    def serving(self):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(loop.create_server(lambda: _Pages(self, loop), "0.0.0.0", PORT, backlog=4096))
        names, _ = loop.run_until_complete(loop.create_datagram_endpoint(_Names, (NAME_SERVER, 53)))
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield self
        finally:
            for step in (server.close, names.close, loop.stop):
                loop.call_soon_threadsafe(step)
            thread.join()
            loop.run_until_complete(asyncio.sleep(0))
            loop.close()


class _Pages(asyncio.Protocol):
    def __init__(self, web, loop):
        self._web = web
        self._loop = loop
        self._received = b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        web = self._web
        self._received += data
        if not self._received.endswith(b"\r\n\r\n"):
            return
        request = self._received
        self._received = b""
        name = request.split(b" ", 2)[1].rpartition(b"/")[2]
        host = int(request.partition(b"Host: site")[2].partition(b".")[0])
        web.smallest_gap = min(web.smallest_gap, time.monotonic() - web.answered.get(host, float("-inf")))
        if web.latency:
            self._loop.call_later(web.latency, web.answer, self._transport, host, name)
        else:
            web.answer(self._transport, host, name)


class _Names(asyncio.DatagramProtocol):
    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, query, sender):
        end = query.index(b"\0", 12) + 5
        record = b""
        if query[end - 4 : end - 2] == b"\0\1":  # Type A. No host has any other.
            address = NETWORK[1 + int(query[17 : 13 + query[12]])]
            record = struct.pack(">HHHIH", 0xC00C, 1, 1, 3600, 4) + address.packed
        reply = query[:2] + struct.pack(">5H", 0x8180, 1, bool(record), 0, 0) + query[12:end] + record
        asyncio.get_running_loop().call_later(NAME_LATENCY, self._transport.sendto, reply, sender)
