"""Real pages from a real server, judged by wget, gzip, warcio and pywb."""

import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from benchmarks import manuals
from tests.helpers import assert_archive_is_valid, in_namespace

pytestmark = [
    pytest.mark.skipif(
        not (manuals.is_installed() and shutil.which("wget")), reason=f"needs Debian's {manuals.PACKAGES} wget"
    ),
    pytest.mark.slow,
]
PYWB_PYTHON = os.environ.get("PYWB_PYTHON")


@pytest.mark.parametrize("manual", manuals.MANUALS)
def test_every_page_that_wget_reaches_is_captured_once(crawl, tmp_path, manual):
    host = f"127.0.0.1:{manuals.free_port()}"
    seed = f"http://{host}/{manual}/index.html"
    with manuals.nginx(tmp_path / "nginx", [host]) as log:
        collection = crawl(seed, workers=2)
        ours = manuals.take_log(log)
    # A peer runs where it cannot leave the machine, so it gets a server of its own in there.
    peer = f"""
from pathlib import Path
import subprocess
from benchmarks import manuals
with manuals.nginx(Path.cwd() / "peer", ["{host}"]):
    subprocess.run("wget -q -r -l inf -np -p --delete-after {seed}".split())
"""
    Path("peer.py").write_text(peer)
    in_namespace(f"ip link set lo up; {sys.executable} peer.py", "--net")
    reached = {target for status, _, target, *_ in manuals.take_log(Path("peer/access.log")) if status == "200"}
    captured = Counter(page.url.removeprefix(f"http://{host}") for page in collection.pages(status=200))
    assert len(reached) > 500
    assert reached <= set(captured)
    assert set(captured.values()) == set(Counter(line[2] for line in ours).values()) == {1}
    for page in collection.pages(ok=True):
        path = page.url.split("/", 4)[4].partition("?")[0]
        assert page.body == (manuals.MANUALS[manual] / (path or "index.html")).read_bytes()
    assert_archive_is_valid()


@pytest.mark.skipif(not PYWB_PYTHON, reason="set PYWB_PYTHON to a Python that has pywb")
def test_the_archive_replays_in_pywb(crawl, tmp_path):
    hosts = [f"127.0.0.1:{manuals.free_port()}" for _ in range(2)]
    with manuals.nginx(tmp_path / "nginx", hosts, "gzip on;"):  # Chunked and compressed; the second host is revisits.
        collection = crawl([f"http://{host}/postgresql/index.html" for host in hosts], max_host_pages=25)
    urls = [page.url for page in collection.pages(status=200)]
    script = Path(__file__).with_name("replay.py")
    in_namespace(f"ip link set lo up; {PYWB_PYTHON} {script} {' '.join(urls)}", "--net")
    assert len(urls) > 48
    for number, url in enumerate(urls):
        assert (
            Path(f"replayed-{number}").read_bytes()
            == (manuals.MANUALS["postgresql"] / url.rpartition("/")[2]).read_bytes()
        )
