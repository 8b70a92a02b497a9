"""Race Rorqual, Scrapy, wget and wget2 over two manuals. docs/benchmarks.md gives the method."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import manuals
from benchmarks.measure import measure

PORT = 8080
HOSTS = [f"127.0.0.{number}:{PORT}" for number in range(1, 17)]
SCRAPY_HOSTS = {"postgresql": 4, "python": 2}  # It would take many minutes on all 16.
WGET = ["--recursive", "--level=inf", "--no-parent", "--page-requisites", "--quiet", "--delete-after"]

COMMANDS = {
    # Every host serves the same files, so without --no-dedupe 15 in 16 bodies would not be written at all.
    "rorqual": [sys.executable, "-m", "rorqual", "crawl", "--quiet", "--delay", "0", "--no-dedupe"],
    "scrapy": [sys.executable, str(Path(__file__).with_name("spider.py"))],
    "wget": ["wget", *WGET, "--warc-file=crawl", "--no-warc-keep-log", "--warc-tempdir=."],
    "wget2": ["wget2", *WGET, "--max-threads=16"],
}


def run_once(name, manual, log, folder):
    hosts = HOSTS[: SCRAPY_HOSTS[manual]] if name == "scrapy" else HOSTS
    folder.mkdir()
    os.sync()  # Or one crawler would pay for the files of the one before.
    cost = measure([*COMMANDS[name], *(f"http://{host}/{manual}/index.html" for host in hosts)], cwd=folder)
    shutil.rmtree(folder)
    pages = set(manuals.pages_in(manuals.take_log(log)))
    return {
        "hosts": len(hosts),
        "pages": len(pages),
        "pages_per_s": len(pages) / cost.seconds,
        "cpu_ms_per_page": 1000 * cost.cpu_seconds / max(1, len(pages)),
        "peak_mb": cost.peak_mb,
    }


def race(manual, crawlers, rounds):
    with tempfile.TemporaryDirectory() as scratch, manuals.nginx(Path(scratch, "nginx"), HOSTS) as log:
        runs = [{name: run_once(name, manual, log, Path(scratch, name)) for name in crawlers} for _ in range(rounds)]
    table = {}
    for name in crawlers:
        table[name] = {key: statistics.median(run[name][key] for run in runs) for key in runs[0][name]}
        ratios = sorted(run["rorqual"]["pages_per_s"] / run[name]["pages_per_s"] for run in runs)
        table[name] |= {"ratio": statistics.median(ratios), "ratios": ratios}
    return table


def show(manual, table):
    print(f"\n{manual} manual\n")
    print(
        "| crawler | hosts | pages a host | pages/s | CPU ms a page | peak MB | Rorqual is (range) |\n"
        + "|---" * 7
        + "|"
    )
    for name, row in table.items():
        ratio = f"{row['ratio']:.2f}x ({row['ratios'][0]:.2f} to {row['ratios'][-1]:.2f})" if name != "rorqual" else ""
        print(
            f"| {name} | {row['hosts']:.0f} | {row['pages'] / row['hosts']:,.0f} | {row['pages_per_s']:,.0f} "
            f"| {row['cpu_ms_per_page']:.2f} | {row['peak_mb']:.0f} | {ratio} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--manuals", nargs="+", choices=manuals.MANUALS, default=list(manuals.MANUALS))
    parser.add_argument("--against", nargs="*", choices=list(COMMANDS)[1:], default=list(COMMANDS)[1:])
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    parser.add_argument("--confined", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not manuals.is_installed() or not all(shutil.which(COMMANDS[name][0]) for name in arguments.against):
        sys.exit(f"The race needs Debian's packages: apt-get install {manuals.PACKAGES} wget wget2 iproute2")
    if not arguments.confined:
        # The manuals link to the real Web. In a network namespace of its own, no crawler can follow.
        unshare = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        sys.exit(subprocess.call([*unshare, sys.executable, "-m", "benchmarks.race", "--confined", *sys.argv[1:]]))
    subprocess.run([shutil.which("ip") or "/usr/sbin/ip", "link", "set", "lo", "up"], check=True)
    results = {}
    for manual in arguments.manuals:
        results[manual] = race(manual, ["rorqual", *arguments.against], arguments.rounds)
        show(manual, results[manual])
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
