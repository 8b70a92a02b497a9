"""Where HTTP and libcurl ask for something that is easy to miss."""

import contextlib
import socketserver
import threading

import pytest

from rorqual.engine.worker.lease import Lease
from rorqual.fetch.client import Client
from rorqual.fetch.cookies import Jar
from rorqual.fetch.request import Fetch
from rorqual.fetch.route import route_to
from rorqual.fetch.wakeup import Wakeup
from rorqual.model.settings import Settings
from rorqual.policy.urls import origin_of
from tests.helpers import raw, tls_context

HELLO = b"Content-Length: 5\r\n\r\nhello"


def fetch(url, cookies=(), **settings):
    client = Client(1, ".", Lease(), Wakeup())
    route = route_to(origin_of(url), ("127.0.0.1",), Settings(**settings))
    client.start(Fetch(url, route, Jar(cookies), 1000), None, 0)
    while not (ended := client.wait(0.1)):
        pass
    client.abort()
    return ended[0][1]


@pytest.fixture
def listen(closing):
    """Start a server that gives each connection to a function. Returns its address."""

    def start(talk):
        def handle(connection, *_):
            with contextlib.suppress(OSError):
                talk(connection)

        server = closing(socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        closing(contextlib.ExitStack()).callback(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    return start


@pytest.mark.parametrize(
    ("line", "status"), [(b"HTTP/2.0 200 OK", 200), (b"http/1.1 404 Not Found", 404), (b"HTTP/2x", None)]
)
def test_an_odd_status_line_that_libcurl_lets_through(serve, line, status):
    exchange = fetch(serve(default=raw(line + b"\r\n" + HELLO)).url)
    failure = exchange.failure and exchange.failure.outcome
    assert (exchange.head and exchange.head.status, failure) == (status, None if status else "protocol-error")
    assert exchange.protocol == "http/1.1"


@pytest.mark.parametrize("answer", [b"200 Connection established", b"403 Forbidden"])
def test_a_proxys_answer_to_connect_is_not_the_sites(listen, answer):
    def talk(connection):
        for reply in (b"HTTP/1.1 %b\r\nContent-Length: 0\r\n\r\n" % answer, b"this is not TLS"):
            connection.recv(9999)
            connection.sendall(reply)

    exchange = fetch("https://site.localhost/robots.txt", proxy=f"http://{listen(talk)}")
    assert (exchange.head, bool(exchange.failure)) == (None, True)


def test_a_server_that_offers_http2_and_then_demands_http1(listen, crawl):
    context = tls_context()
    context.set_alpn_protocols(["h2", "http/1.1"])
    settings = bytes.fromhex("000000 04 00 00000000")
    http_1_1_required = bytes.fromhex("000004 03 00 00000001 0000000d")

    def talk(plain):
        with context.wrap_socket(plain, server_side=True) as connection, connection.makefile("rb") as stream:
            if connection.selected_alpn_protocol() != "h2":
                connection.recv(9999)
                connection.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n" + HELLO)
                return
            stream.read(24)
            connection.sendall(settings)
            while frame := stream.read(9):
                stream.read(int.from_bytes(frame[:3]))
                if frame[3] == 1:  # HEADERS
                    connection.sendall(http_1_1_required)

    url = f"https://{listen(talk)}/"
    assert crawl(url, insecure=True, retries=0).page(url).outcome == "fetched"


def test_a_length_may_be_repeated_as_a_list(serve):
    assert fetch(serve(default=raw(b"HTTP/1.1 200 OK\r\nContent-Length: 5, 5\r\n" + HELLO)).url).failure is None


def test_a_request_has_one_cookie_field(serve):
    site = serve(default="page")
    fetch(
        site.url, ["127.0.0.1\tFALSE\t/\tFALSE\t0\tset\t1"], header=("Cookie: given=2",), credential_hosts=(site.host,)
    )
    assert [line for line in site.requests[0].raw.splitlines() if b"Cookie" in line] == [b"Cookie: set=1; given=2"]
