import socket
import subprocess
import sys

import pytest

from benchmarks.manuals import free_port
from tests.helpers import ROOT


def test_a_port_is_given_once_though_no_server_listens_on_it_yet():
    port = free_port()
    with pytest.raises(OSError, match="no free port"):
        free_port([port])
    program = f"from benchmarks.manuals import free_port; free_port([{port}])"
    other = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert "no free port" in other.stderr
    for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):  # A name server takes both.
        with socket.socket(type=kind) as server:
            server.bind(("127.0.0.1", port))
