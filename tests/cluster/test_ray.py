import sys
from pathlib import Path

import pytest

from tests.helpers import in_namespace

pytestmark = pytest.mark.lowest_versions

SCRIPT = """
import os, signal, subprocess, sys, tempfile
import psutil, rorqual
from benchmarks.servers import CREDENTIALS, PostgresServer
from rorqual.lab import Lab, Spec, conduct_of

head = "start --head --block --port 6400 --num-cpus 2 --include-dashboard no --disable-usage-stats --object-store-memory 80000000"
os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=os.urandom(16).hex())
os.environ.update(RAY_worker_niceness="0")  # At Ray's 15, other tests can starve the workers until their leases run out.
with PostgresServer(fsync="off") as postgres, Lab(Spec(hosts=6, pages=300, crawl_delay=0.05)) as web:
    ray = subprocess.Popen(["ray", *head.split(), "--temp-dir", tempfile.mkdtemp()], stdout=subprocess.PIPE, text=True)
    next(line for line in ray.stdout if "Ray runtime started" in line)
    os.environ.update(CREDENTIALS)  # Which Ray's own processes do not have.
    victims, parents = [], set()

    def kill_one(progress):
        busy = [worker for worker in progress.workers if worker.state == "working" and worker.pages]
        if len(busy) == 2 and not victims:
            victims.append(psutil.Process(busy[0].pid))
            parents.update(psutil.Process(worker.pid).parent().cmdline()[0][:5] for worker in busy)
            victims[0].parent().kill()

    def rule(offer):
        return False if offer.url.endswith("/page/199") else None

    options = {"catalog": postgres.url("ray"), "workers": 2, "lease": 5, "rules": [rule], "on_progress": kill_one}
    result = rorqual.crawl(web.seeds, ray="127.0.0.1:6400", **options)
    collection = rorqual.Collection()
    assert (result.stop_reason, parents) == ("finished", {"ray::"}), (result, parents)
    assert {page.url for page in collection.pages(ok=True)} == {url for url in web.pages() if not url.endswith("/199")}
    assert len(collection.status().workers) >= 3, "Ray did not replace the one that was killed"
    assert conduct_of(web.log).smallest_gap >= 0.05 and collection.verify().ok
    print("crawled")
"""


@pytest.mark.timeout(500)
def test_ray_places_the_workers_and_replaces_one_that_dies(postgres):
    """In namespaces: Ray listens on every address and looks for a cloud's services, and its processes end with ours."""
    Path("on_ray.py").write_text(SCRIPT)
    script = f"ip link set lo up; {sys.executable} on_ray.py"
    assert (
        "crawled"
        in in_namespace(script, "--net", "--pid", "--fork", "--kill-child", "--mount-proc", timeout=450).stdout
    )
