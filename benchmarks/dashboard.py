"""How long each kind of page of the dashboard takes, on a small collection and on one of 100,000 pages, side by side.

The kinds are found by following links, so a new page or filter is timed without being named here.
"""

import argparse
import html
import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

import rorqual
from rorqual.lab import Lab, Spec

HOSTS = 20
ROUNDS = 3
TARGET = 0.3
# What only a form leads to.
TYPED = ["/search?q=page", "/urls?q=7", "/query?query=" + quote("SELECT * { ?s ?p ?o } LIMIT 50")]
# These parameters choose another query, and not only other rows.
DECIDING = {"sort", "order", "kind", "failed", "view", "rule", "change"}


def build(folder, pages):
    """Two runs. The first is stopped early and leaves some pages to the second, so that they differ."""
    with Lab(Spec(hosts=HOSTS, pages=pages // HOSTS)) as lab:
        rorqual.crawl(lab.seeds, folder, render="never", max_pages=pages * 11 // 10)
        rorqual.recrawl(folder, all=True)


@contextmanager
def serving(folder):
    command = [sys.executable, "-m", "rorqual", "serve", "-d", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            host = urlsplit(json.loads(server.stdout.readline())["url"]).netloc
            yield host
        finally:
            server.terminate()


def fetch(host, address):
    with closing(http.client.HTTPConnection(host, timeout=3600)) as connection:
        started = time.perf_counter()
        connection.request("GET", address, headers={"Accept": "text/html"})
        answer = connection.getresponse()
        page = answer.read().decode(errors="replace")
    assert answer.status < 400, (address, answer.status)
    return page, time.perf_counter() - started


def when_current(host, address):
    while "data-catching-up" in (page := fetch(host, address)[0]):
        time.sleep(1)
    return page


def kind_of(address):
    parts = urlsplit(address)
    names = sorted(f"{name}={value}" if name in DECIDING else name for name, value in parse_qsl(parts.query))
    return re.sub("(?<=/replay/).*", "", parts.path) + ("?" + "&".join(names) if names else "")


def times_of(host, depth):
    """For each kind within so many clicks of the menu, the median. Of a list's pages, the last is taken."""
    times = {}
    level = {kind_of(address): address for address in ["/", *TYPED]}
    for _ in range(depth + 2):
        pages = {kind: when_current(host, address) for kind, address in level.items()}
        for kind, address in level.items():
            times[kind] = statistics.median(fetch(host, address)[1] for _ in range(ROUNDS))
        linked = map(html.unescape, re.findall(r'<a [^>]*?href="(/[^"#]*)', "".join(pages.values())))
        level = {kind_of(each): each for each in linked if not each.startswith(("/download/", "/api/", "/sparql"))}
        level = {kind: address for kind, address in level.items() if kind not in times}
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--depth", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the collections here, or use those that are")
    arguments = parser.parse_args()
    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        for pages in (arguments.pages // 100, arguments.pages):
            folder = Path(arguments.keep or scratch, str(pages))
            if not folder.exists():
                build(folder, pages)
            with serving(folder) as host:
                columns.append(times_of(host, arguments.depth))
                print(f"{json.loads(fetch(host, '/api/status')[0])['pages']:,} pages")
    small, large = columns
    print("| page | kinds | slowest on the small, ms | on the large | which is |\n|---|---|---|---|---|")
    for path in sorted({kind.partition("?")[0] for kind in large}):
        kinds = [kind for kind in large if kind.partition("?")[0] == path]
        slowest = max(kinds, key=large.get)
        base = max((small[kind] for kind in kinds if kind in small), default=float("nan"))
        print(f"| `{path}` | {len(kinds)} | {1000 * base:.0f} | {1000 * large[slowest]:.0f} | `{slowest}` |")
    print("Over the target:", {kind: round(1000 * took) for kind, took in large.items() if took > TARGET})


if __name__ == "__main__":
    main()
