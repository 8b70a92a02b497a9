import os
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
import trustme

from benchmarks.manuals import free_port
from tests.helpers import assert_archive_is_valid, cli, links, ok_urls, tls_context, wait_until, warc_records

SQUID = shutil.which("squid", path=os.environ["PATH"] + ":/usr/sbin")


@pytest.fixture
def squid():
    """A real Squid that asks for a password and goes nowhere but 127.0.0.1. Yields its address and its log."""
    if not SQUID:
        pytest.skip("needs Debian's squid")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        port = free_port()
        folder.chmod(0o777)  # Started as root, Squid becomes another user.
        (folder / "check").write_text('while read user word; do [ "$word" = s3cret ] && echo OK || echo ERR; done')
        (folder / "hosts").write_text("127.0.0.1 behind.test\n")
        (folder / "conf").write_text(f"""
            http_port 127.0.0.1:{port}
            auth_param basic program /bin/sh {folder}/check
            acl known proxy_auth REQUIRED
            acl here dstdomain -n behind.test 127.0.0.1
            http_access allow here known
            http_access deny all
            hosts_file {folder}/hosts
            dns_nameservers 127.0.0.1
            access_log stdio:{folder}/access.log
            cache_log {folder}/cache.log
            pid_filename none
            pinger_enable off
            visible_hostname localhost
            cache deny all
            shutdown_lifetime 0 seconds
        """)
        process = subprocess.Popen([SQUID, "-N", "-n", f"test{port}", "-f", folder / "conf"])
        try:
            wait_until(lambda: is_listening(port))
            yield f"127.0.0.1:{port}", folder / "access.log"
        finally:
            process.terminate()
            process.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_http_and_https_through_squid(serve, squid):
    address, log = squid
    authority = trustme.CA()
    context = tls_context("behind.test", authority)
    authority.cert_pem.write_to_path("root.pem")
    plain, secure = (serve({"/": links("a%2fb")}, "page", tls, "behind.test") for tls in (None, context))
    done = cli(
        "crawl", plain.url, secure.url, "--proxy", f"http://ann:s3cret@{address}", "--ca-file", "root.pem", "--delay", 0
    )
    assert plain.asked == secure.asked == ["/", "/a%2fb"]
    assert "squid" in plain.request_for("/").headers["via"]
    wait_until(lambda: f"CONNECT {secure.host}" in log.read_text())
    assert b"Connection established" not in warc_records(type="response", url=secure.url)[0].block
    assert "s3cret" not in Path("crawl/rorqual.toml").read_text() + done.stderr + str(warc_records())
    assert_archive_is_valid()


@pytest.mark.slow
def test_the_usual_variables(serve, squid):
    relayed = serve({"/": "page"})
    direct = serve({"/": "page"}, name="localhost")
    variables = {"http_proxy": f"http://ann:s3cret@{squid[0]}", "NO_PROXY": "example.org, localhost"}
    cli("crawl", relayed.url, direct.url, env=variables)
    assert ["via" in site.request_for("/").headers for site in (relayed, direct)] == [True, False]
    cli("crawl", relayed.url, "-d", "other", "--proxy", "direct", env=variables)
    assert "via" not in relayed.request_for("/").headers


@pytest.mark.slow
def test_a_proxy_that_refuses_or_is_absent_is_named(serve, squid):
    site = serve({"/": "page"})
    for number, proxy in enumerate([f"http://ann:wrong@{squid[0]}", f"127.0.0.1:{free_port()}"]):
        assert "prox" in cli("crawl", site.url, "-d", number, "--proxy", proxy, "--retries", 0, expect=3).stderr
    assert site.log == []


class Socks5(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        client.recv(100)
        client.sendall(b"\5\0")
        request = client.recv(300)
        self.server.names.append(request[5:-2].decode() if request[3] == 3 else socket.inet_ntoa(request[4:8]))
        with socket.create_connection(("127.0.0.1", int.from_bytes(request[-2:]))) as server:
            client.sendall(b"\5\0\0\1" + bytes(6))
            while data := client.recv(65536):
                server.sendall(data)
                client.sendall(server.recv(65536))


@pytest.mark.parametrize(
    ("scheme", "name", "seen"), [("socks5", "127.0.0.1", "127.0.0.1"), ("socks5h", "behind.test", "behind.test")]
)
def test_socks(serve, crawl, closing, scheme, name, seen):
    proxy = closing(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks5))
    proxy.names = []
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    site = serve({"/": links("a")}, default="page", name=name)
    collection = crawl(site.url, proxy=f"{scheme}://127.0.0.1:{proxy.server_address[1]}", delay=0)
    proxy.shutdown()
    assert (ok_urls(collection), set(proxy.names)) == ({site.url, site / "a"}, {seen})
