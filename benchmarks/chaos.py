"""Four workers, each in a network namespace of its own, crawl 200 hosts while everything around them fails.

It makes a namespace for itself too, so its addresses exist nowhere else.
"""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import rorqual
from benchmarks.servers import CREDENTIALS, PostgresServer, S3Server
from rorqual.lab import Lab, Spec

LEASE = 4
SERVERS = "10.78.1.1"
RORQUAL = [sys.executable, "-m", "rorqual"]
FIELDS = ("url", "role", "outcome", "status", "location", "digest", "title", "description", "depth")


def ip(words, machine=None):
    subprocess.run([*(machine.enter if machine else ()), "ip", *words.split()], check=True)


class Machine:
    """A network namespace joined to ours by a veth pair, and a `rorqual worker` in it."""

    def __init__(self, number, catalog, stack):
        holder = stack.enter_context(subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE))
        while Path(f"/proc/{holder.pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
            time.sleep(0.01)
        self.enter = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        self.interface = f"veth{number}"
        ip(f"link add {self.interface} type veth peer name eth0 netns {holder.pid}")
        ip(f"address add 10.77.{number}.1/24 dev {self.interface}")
        ip(f"link set {self.interface} up")
        for words in (f"address add 10.77.{number}.2/24 dev eth0", "link set eth0 up"):
            ip(words, self)
        ip(f"route add default via 10.77.{number}.1", self)
        self.process = start([*self.enter, *RORQUAL, "worker", "--catalog", catalog, "-q"], stack)

    def signal(self, number):
        os.killpg(self.process.pid, number)


def start(command, stack):
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True)

    @stack.callback
    def end():
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    return process


def contents(directory):
    """Reads every capture's bytes on the way. The two webs differ in their robots.txt."""
    with rorqual.Collection(directory) as collection:
        pages = [page for page in collection.pages() if page.role != "robots"]
        rows = {tuple(getattr(page, name) for name in FIELDS) for page in pages}
        unread = sum(len(page.body) != page.size for page in pages if page.warc)
        return rows, set(collection.links()), unread + len(collection.verify().problems)


def faults(machines, leader, postgres, s3, add_machine, wakes):
    """Makes one fault at each step."""
    machines[0].signal(signal.SIGKILL)
    add_machine()
    yield
    machines[1].signal(signal.SIGSTOP)
    time.sleep(LEASE + 1.5)
    wakes.append(time.time())
    machines[1].signal(signal.SIGCONT)
    yield
    ip(f"route add blackhole {SERVERS}", machines[2])  # It can still reach the web.
    time.sleep(LEASE + 1.5)
    ip(f"route delete blackhole {SERVERS}", machines[2])
    yield
    ip(f"link set {machines[3].interface} down")
    time.sleep(LEASE + 1.5)
    ip(f"link set {machines[3].interface} up")
    yield
    for server in (postgres, s3):
        server.stop()
        server.start()
        yield
    machines[4].process.terminate()
    add_machine()
    os.killpg(leader.pid, signal.SIGKILL)


def cluster_crawl(web, directory, postgres, s3, stack, *, numbers, with_faults):
    catalog = postgres.url(directory)
    wakes = []
    machines = []
    places = ["--catalog", catalog, "--archive", s3.url(directory), "--lease", str(LEASE if with_faults else 30)]
    leader = start([*RORQUAL, "crawl", *web.seeds, "-d", directory, *places, "--workers", "0", "-q"], stack)
    while not Path(directory, "rorqual.toml").exists():
        assert leader.poll() is None
        time.sleep(0.05)

    def add_machine():
        machines.append(Machine(next(numbers), catalog, stack))

    for _ in range(4):
        add_machine()
    steps = faults(machines, leader, postgres, s3, add_machine, wakes)
    for _ in range(7 if with_faults else 0):
        goal = len(web.log) + 1.5 * web.spec.hosts / web.spec.crawl_delay
        deadline = time.monotonic() + 120
        while len(web.log) < goal:
            assert time.monotonic() < deadline, "the crawl stands still, or ended before all faults were made"
            time.sleep(0.05)
        next(steps, None)
    survivors = machines[1:] if with_faults else machines
    assert [machine.process.wait(600) for machine in survivors] == [0] * len(survivors)
    leader.wait(60)
    return wakes


def judge(web, wakes, directory, expected):
    hits = sorted(web.log, key=lambda hit: (hit.host, hit.started))
    pairs = [(one, next_one) for one, next_one in itertools.pairwise(hits) if one.host == next_one.host]
    gaps = [(next_one.started - one.ended, one, next_one) for one, next_one in pairs]
    # A worker that was paused between its last check and the sending may finish that one request.
    begun = [
        hit
        for gap, *pair in gaps
        for hit in pair
        if gap < web.spec.crawl_delay and any(0 < hit.started - w < 0.2 for w in wakes)
    ]
    gaps = [gap for gap, *pair in gaps if not begun or begun[0] not in pair]
    times = Counter(hit.url for hit in hits)
    pages, links, unreadable = contents(directory)
    with rorqual.Collection(directory) as collection:
        status = collection.status()
    return {
        "state": status.state,
        "pages": status.pages,
        "pages_that_differ": len(pages ^ expected[0]),
        "links_that_differ": len(links ^ expected[1]),
        "unreadable": unreadable,
        "overlaps": sum(gap < 0 for gap in gaps),
        "smallest_gap": round(min(gaps), 4),
        "finished_after_waking": len(begun[:1]),
        "fetched_twice": sum(count > 1 for count in times.values()) / len(times),
        "workers": Counter(worker.state for worker in status.workers),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=200, help="up to 250")
    parser.add_argument("--pages", type=int, default=120, help="on each host")
    parser.add_argument("--crawl-delay", type=float, default=0.5)
    parser.add_argument("--only-faults", action="store_true")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.inside:
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-m", __spec__.name, "--inside", *sys.argv[1:]])
    os.environ.pop("RORQUAL_LOOPBACK_ONLY", None)
    os.environ.update(CREDENTIALS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    ip("link set lo up")
    ip("address add 10.78.0.0/16 dev lo")
    numbers = itertools.count()
    addresses = [f"10.78.0.{number + 1}" for number in range(arguments.hosts)]
    size = {"hosts": arguments.hosts, "pages": arguments.pages}
    with ExitStack() as stack:
        os.environ["TMPDIR"] = stack.enter_context(tempfile.TemporaryDirectory())  # Killed workers leave folders.
        os.chdir(os.environ["TMPDIR"])
        postgres = stack.enter_context(PostgresServer(SERVERS))
        s3 = stack.enter_context(S3Server(SERVERS))
        with Lab(Spec(**size), port=8000, addresses=addresses) as web:
            rorqual.crawl(web.seeds, "single", delay=0)
        expected = contents("single")
        spec = Spec(**size, latency=0.05, crawl_delay=arguments.crawl_delay)
        for name in ["faults"] if arguments.only_faults else ["faults", "calm"]:
            with Lab(spec, port=8000, addresses=addresses) as web:
                wakes = cluster_crawl(web, name, postgres, s3, stack, numbers=numbers, with_faults=name == "faults")
            print(json.dumps({"run": name, **judge(web, wakes, name, expected)}), flush=True)


if __name__ == "__main__":
    main()
