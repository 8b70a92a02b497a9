"""Requests with a method, a body or headers, as a server receives them."""

import contextlib
import http.server
import threading

import pytest

from rorqual.engine.worker.lease import Lease
from rorqual.fetch.client import Client
from rorqual.fetch.cookies import Jar
from rorqual.fetch.request import Fetch
from rorqual.fetch.route import route_to
from rorqual.fetch.wakeup import Wakeup
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.headers, body, self.client_address))
        self.close_connection = self.path == "/drop"
        if not self.close_connection:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n" + b"ok" * (self.command != "HEAD"))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = answer


@pytest.fixture
def send(closing):
    """The server takes one connection at a time, so an idle one that is left open would block it."""
    server = closing(http.server.HTTPServer(("127.0.0.1", 0), Handler))
    server.seen = []
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    origin = f"http://127.0.0.1:{server.server_port}"
    route = route_to(origin, ("127.0.0.1",), Settings(timeout=5))
    client = Client(4, ".", Lease(), Wakeup())
    stack = closing(contextlib.ExitStack())
    stack.callback(server.shutdown)
    stack.callback(client.abort)

    def send(*details, path="/"):
        spec = RequestSpec(origin + path, *details) if details else None
        client.start(Fetch(origin + path, route, Jar(), 1000, spec=spec), None, 0)
        while not (ended := client.wait(0.1)):
            pass
        return ended[0][1]

    send.seen = server.seen
    return send


@pytest.mark.parametrize(
    ("method", "body"),
    [("POST", b"a\0b" * 500_000), ("POST", b""), ("PUT", b"x"), ("DELETE", b""), ("HEAD", b""), ("GET", b"")],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_the_exchange_holds_what_the_server_got_and_the_next_get_is_plain(send, method, body):
    send()
    exchange = send(
        method, body, (("accept", "text/x"), ("X-Empty", ""), ("Content-Length", "1"), ("X-A", "1\r\nB: 2"))
    )
    send()
    before, (command, headers, received, _), after = send.seen
    assert (command, received, exchange.failure) == (method, body, None)
    assert headers.get_all("Accept") == ["text/x"]
    assert not {"Expect", "B", "Content-Type"} & set(headers)
    lines = [f"{method} / HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    assert exchange.request == "\r\n".join([*lines, "", ""]).encode() + body
    assert (after[0], after[1].items(), after[2]) == ("GET", before[1].items(), b"")


def test_a_post_never_takes_a_used_connection_and_is_not_resent(send):
    send()
    assert send("POST", b"1").head.status == 200
    send()
    dropped = send("POST", b"2", path="/drop")
    assert (dropped.failure.outcome, dropped.was_sent) == ("disconnected", True)
    assert [body for _, _, body, _ in send.seen] == [b"", b"1", b"", b"2"]
    assert len({address for *_, address in send.seen}) == 4
