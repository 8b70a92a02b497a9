"""`rorqual check`: its broken links on the Python manual beside lychee's, and its cost on a large collection.

python -m benchmarks.audit lychee PATH-TO-LYCHEE
python -m benchmarks.audit scale 200000
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote

import rorqual
from benchmarks.confinement import confine
from benchmarks.manuals import MANUALS
from rorqual.lab import Reply, Server

BASE = "https://manual.example/"


def timed(*command):
    before = sum(os.times()[2:4])
    done = subprocess.run(command, capture_output=True, text=True)
    return json.loads(done.stdout), sum(os.times()[2:4]) - before


def beside_lychee(program):
    """Compares the broken links that each finds, as pairs of a page and a target."""
    confine()
    folder = MANUALS["python"].resolve()
    flags = ["--base-url", BASE, "--no-outside-links", "--json", "--workers", "1"]
    report, our_time = timed(sys.executable, "-m", "rorqual", "check", folder, *flags)
    ours = {
        (page.removeprefix(BASE) or "index.html", unquote(found["url"].removeprefix(BASE)))
        for found in report["findings"]
        if found["rule"] in ("broken-link", "broken-anchor")
        for page in found["pages"]
    }
    flags = ["--offline", "--include-fragments", "--no-progress", "--format", "json", "--root-dir", folder]
    theirs_report, their_time = timed(program, *flags, "--index-files", "index.html", f"{folder}/**/*.html")
    theirs = {
        (page.removeprefix(f"{folder}/"), unquote(error["url"].removeprefix(f"file://{folder}/")))
        for page, errors in theirs_report["error_map"].items()
        for error in errors
    }
    # lychee names a missing file once for each fragment.
    theirs = {(page, url if (folder / (file := url.partition("#")[0])).exists() else file) for page, url in theirs}
    print(f"{report['pages']} pages:", {each["rule"]: each["count"] for each in report["rules"] if each["count"]})
    for name, pairs, seconds in (("rorqual", ours, our_time), ("lychee", theirs, their_time)):
        print(f"{name}: {len(pairs)} pairs, {len({target for _, target in pairs})} targets, {seconds:.1f} s of CPU")
    for name, pairs in (("both", ours & theirs), ("only rorqual", ours - theirs), ("only lychee", theirs - ours)):
        print(f"{name}: {len(pairs)}", *sorted(pairs)[:30], sep="\n  ")


def write_collection(folder, pages):
    """Every page has 12 links, of which one is broken, and neither doctype nor description."""

    def answer(request):
        name = request.target[1:] or "0"
        if not name.isdigit() or int(name) >= pages:
            return Reply(status=404)
        number = int(name)
        targets = [*((number * 10 + step) % pages for step in range(1, 11)), "1#main", f"gone-{number % 60}"]
        links = "".join(f'<a href="/{target}">more</a>' for target in targets)
        return Reply(f'<title>Page {number // 2}</title><main id="main">{number}{links}</main>')

    with Server(answer, on_hit=lambda hit: None) as server:
        rorqual.crawl(f"http://127.0.0.1:{server.ports[0]}/", folder, workers=1, host_connections=8, avoid_traps=False)


def at_scale(pages):
    from tests.helpers import ask, serving  # It needs pytest, which the other measure does not.

    with tempfile.TemporaryDirectory() as folder:
        write_collection(folder, pages)
        started = time.process_time()
        with rorqual.Collection(folder) as collection, collection.audit() as audit:
            summary = audit.summary()
        seconds = time.process_time() - started
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        size = next(Path(folder).glob("indexes/audit-*/index.sqlite")).stat().st_size / 1e6
        print(f"{summary.pages} pages: {seconds:.1f} s of CPU, {peak:.0f} MB of memory, {size:.0f} MB on disk")
        with serving(folder) as url:
            for query in (
                "",
                "",
                "rule=error",
                f"rule=warning&offset={max(0, summary.warnings - 50)}",
                "deep=0&heavy=1",
            ):
                started = time.perf_counter()
                cpu = time.process_time()
                assert ask(f"{url}audit?{query}").status == 200
                took = time.perf_counter() - started
                cpu = time.process_time() - cpu
                print(f"/audit?{query}: {took * 1000:.0f} ms ({cpu * 1000:.0f} ms of CPU)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    measures = parser.add_subparsers(dest="measure", required=True)
    measures.add_parser("lychee").add_argument("program")
    measures.add_parser("scale").add_argument("pages", type=int)
    arguments = parser.parse_args()
    if arguments.measure == "lychee":
        beside_lychee(arguments.program)
    else:
        at_scale(arguments.pages)


if __name__ == "__main__":
    main()
