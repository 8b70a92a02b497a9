"""A million pages on 100,000 hosts: memory, rate, resuming and size. docs/benchmarks.md gives the method."""

import argparse
import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import wide_web
from benchmarks.confinement import confine
from benchmarks.measure import measure

CRAWL = [sys.executable, "-m", "rorqual", "crawl", "--quiet"]
# The first takes pages from the most hosts, and the second leaves the longest queue.
SHAPES = {"wide": ["--max-host-pages", "10"], "deep": []}


def seconds_to_resume(web, folder):
    """Until the first request. The crawl is then left to run for a moment, and killed."""
    before = web.requests
    started = time.monotonic()
    process = subprocess.Popen([*CRAWL, "--max-time", "120"], cwd=folder, process_group=0, stdout=subprocess.DEVNULL)
    while web.requests == before and process.poll() is None:
        time.sleep(0.01)
    seconds = time.monotonic() - started
    time.sleep(5)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    time.sleep(1)  # For the server to answer what was under way.
    return seconds


def show_catalog(path, pages):
    with contextlib.closing(sqlite3.connect(path)) as catalog:
        urls, known, hosts, queued = catalog.execute(
            "SELECT (SELECT COUNT(*) FROM urls), COUNT(*), SUM(pages > 0), SUM(queued) FROM hosts"
        ).fetchone()
        sql = "SELECT tbl_name, SUM(pgsize) FROM dbstat('main', 1) JOIN sqlite_master USING (name) GROUP BY tbl_name"
        sizes = dict(catalog.execute(sql))
    links = pages * (wide_web.MENU + wide_web.OWN + wide_web.FOREIGN)
    print(f"known: {urls:,} URLs, {queued:,} of them queued; {known:,} hosts, with pages from {hosts:,}")
    print(f"catalog: {path.stat().st_size / 1e6:,.0f} MB; {sizes['urls'] / urls:.0f} bytes a URL, ", end="")
    print(f"{sizes['link_sets'] / links:.1f} a link, {sizes['captures'] / pages:.0f} a page's captures")


def crawl(pages, flags):
    """The web has a fifth more hosts than ten pages from each would need, so that work is left for the resumes."""
    with tempfile.TemporaryDirectory() as folder, wide_web.WideWeb(pages * 12 // 100).serving() as web:
        flags = [*flags, "--scope", "any", "--allow-private", "--delay", "0", "--max-pages", str(pages)]
        cost = measure([*CRAWL, wide_web.url(0), *flags], cwd=folder, timeout=3600)
        pages = len(web.times)
        tenth = len(web.times) // 10
        rates = [tenth / (web.times[at + tenth - 1] - web.times[at]) for at in range(0, 10 * tenth, tenth)]
        print(f"{pages:,} pages and {web.requests - pages:,} other requests in {cost.seconds:.0f} s", end=", ")
        print(f"of which {time.monotonic() - web.times[-1]:.0f} s after the last page")
        print(f"all processes together: at most {cost.peak_mb:.0f} MB")
        print("pages/s in each tenth:", *(f"{rate:,.0f}" for rate in rates))
        print(f"the last tenth runs at {rates[-1] / rates[0]:.0%} of the first", flush=True)
        show_catalog(Path(folder, "crawl", "catalog.sqlite"), pages)
        for after in ("a clean stop", "a kill"):
            print(f"first request of a resume after {after}: {seconds_to_resume(web, folder):.1f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    confine(wide_web.NETWORK, wide_web.NAME_SERVER)
    for shape in arguments.shapes:
        print(f"\n{shape}", flush=True)
        crawl(arguments.pages, SHAPES[shape])


if __name__ == "__main__":
    main()
