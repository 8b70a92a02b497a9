"""dnsmasq on loopback, with no server behind it."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from benchmarks.manuals import free_port
from tests.helpers import wait_until

DNSMASQ = shutil.which("dnsmasq", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def dnsmasq(hosts, aliases=None, domain="test", wildcard=None, elsewhere=None, port=None):
    """Yields its HOST:PORT. Other names in `domain` do not exist, and it refuses to answer for any outside."""
    if not DNSMASQ:
        pytest.skip("needs Debian's dnsmasq-base")
    port = port or free_port()
    command = [
        *(DNSMASQ, "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--bind-interfaces"),
        *("--listen-address=127.0.0.1", f"--port={port}", f"--local=/{domain}/"),
        *(f"--host-record={name},127.0.0.1" for name in hosts),
        *(f"--host-record={name},{address}" for name, address in (elsewhere or {}).items()),
        *([f"--address=/{wildcard}/127.0.0.1"] if wildcard else []),
        *(f"--cname={name},{target}" for name, target in (aliases or {}).items()),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            wait_until(lambda: server.poll() is not None or _is_listening(port))
            assert server.poll() is None, server.stderr.read()
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
