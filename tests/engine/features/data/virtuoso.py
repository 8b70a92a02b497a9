"""Other people's servers, started on loopback for a test."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks.manuals import free_port
from tests.helpers import wait_until


@contextmanager
def virtuoso():
    """With the stock row cap, in the working folder. Yields its SQL and HTTP ports."""
    if not shutil.which("virtuoso-t"):
        pytest.skip("needs Debian's virtuoso-opensource-7-bin")
    # Version 7.2.5 now and then aborts while it starts, so it gets three tries. Its log tells when it is
    # ready, as a client that knocks earlier seems to bring the abort on.
    for attempt in range(3):
        sql = free_port()
        http = free_port()
        log = Path(f"virtuoso-{attempt}.out")
        Path("v.ini").write_text(
            f"[Database]\nDatabaseFile=v{attempt}.db\n[Parameters]\nServerPort=127.0.0.1:{sql}\nDisableUnixSocket=1\n"
            f"DirsAllowed=.\nNumberOfBuffers=10000\n[HTTPServer]\nServerPort=127.0.0.1:{http}\nServerThreads=4\n"
            "[SPARQL]\nResultSetMaxRows=10000\n"
        )
        with log.open("w") as output:
            server = subprocess.Popen(["virtuoso-t", "-f", "-c", "v.ini"], stderr=output)
        try:
            wait_until(lambda: server.poll() is not None or " Server online" in log.read_text())  # noqa: B023
            if server.poll() is None:
                yield sql, http
                return
        finally:
            server.kill()
            server.wait()
    pytest.fail(f"Virtuoso does not start:\n{log.read_text()}")
