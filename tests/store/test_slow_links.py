"""S3 through a proxy that is slow, or falls silent."""

import contextlib
import io
import os
import socket
import socketserver
import threading
import time

import pytest

import rorqual
from benchmarks import servers
from rorqual.store.archive import bucket as buckets
from rorqual.store.archive.bucket import Bucket

pytestmark = pytest.mark.lowest_versions

CONTENT = os.urandom(600_000)


class SlowLink(socketserver.ThreadingTCPServer):
    """Passes on `speed` bytes a second on each connection, and none once `left` bytes have passed."""

    daemon_threads = True

    def __init__(self, port, speed):
        super().__init__(("127.0.0.1", 0), None)
        self.port = port
        self.speed = speed
        self.left = float("inf")
        self.url = f"s3://warcs/t{os.urandom(6).hex()}?endpoint=http://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, client, address):
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            threading.Thread(target=self._pass_on, args=(server, client), daemon=True).start()
            self._pass_on(client, server)

    def _pass_on(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(8192):
                self.left -= len(data)
                if self.left > 0:
                    target.sendall(data)
                    time.sleep(len(data) / self.speed)
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def link(s3, monkeypatch):
    for name, value in servers.CREDENTIALS.items():
        monkeypatch.setenv(name, value)
    with SlowLink(s3.port, 200_000) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        yield proxy
        proxy.shutdown()


def test_a_transfer_may_take_far_longer_than_the_server_may_be_silent(link):
    bucket = Bucket(link.url, None, longest_silence=1)
    bucket.put("a", io.BytesIO(CONTENT))
    assert bucket.get("a", 0, len(CONTENT)) == CONTENT


def test_a_server_that_falls_silent_is_noticed(link):
    Bucket(link.url, None).put("a", CONTENT[:100_000])
    bucket = Bucket(link.url, None, longest_silence=0.3)
    for transfer in (lambda: bucket.put("b", CONTENT), lambda: bucket.get("a", 0, 100_000)):
        link.left = 30_000
        with pytest.raises(rorqual.UnavailableError, match="does not answer"):
            transfer()


def test_an_upload_that_hangs_ends_though_the_server_answers_all_else(link, monkeypatch):
    monkeypatch.setattr(buckets, "_LEAST_UPLOAD_SPEED", 10**7)
    with pytest.raises(rorqual.UnavailableError, match="does not answer"):
        Bucket(link.url, None, longest_silence=0.5).put("a", CONTENT)
