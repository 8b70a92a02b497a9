"""Race Rorqual, Scrapy, Crawlee, wget and wget2 over two manuals. docs/benchmarks.md gives the method."""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import trustme

from benchmarks import manuals
from benchmarks.confinement import confine
from benchmarks.measure import measure

ADDRESSES = [f"127.0.0.{number}" for number in range(1, 17)]
PORT = 8080
COURSES = ("postgresql", "python", "postgresql-h2")  # The last is over TLS, with HTTP/2 for those who speak it.
FEWER_HOSTS = {"postgresql": 4, "python": 2}  # For Scrapy and Crawlee, which would take many minutes on all 16.

# Every host serves the same files, so without --no-dedupe 15 in 16 bodies would not be written at all.
RORQUAL = [sys.executable, "-m", "rorqual", "crawl", "--quiet", "--delay", "0", "--no-dedupe"]
WGET = ["--recursive", "--level=inf", "--no-parent", "--page-requisites", "--quiet", "--delete-after"]
WGET += ["--ca-certificate=../authority.pem"]
OURS = ("rorqual", "rorqual[fast]")
COMMANDS = {
    **dict.fromkeys(OURS, RORQUAL),
    "scrapy": [sys.executable, str(Path(__file__).with_name("with_scrapy.py"))],
    "crawlee": [sys.executable, str(Path(__file__).with_name("with_crawlee.py"))],
    "wget": ["wget", *WGET, "--warc-file=crawl", "--no-warc-keep-log", "--warc-tempdir=."],
    "wget2": ["wget2", *WGET, "--max-threads=16"],
    "bare loop": [sys.executable, str(Path(__file__).with_name("bare_loop.py"))],
}


def run_once(name, course, log, scratch, source=None):
    manual, _, is_secure = course.partition("-")
    hosts = ADDRESSES[: FEWER_HOSTS[manual]] if name in ("scrapy", "crawlee") else ADDRESSES
    seeds = [f"{'https' if is_secure else 'http'}://{host}:{PORT}/{manual}/index.html" for host in hosts]
    variables = {"SSL_CERT_FILE": str(scratch / "authority.pem")}
    if name == "rorqual":
        variables["PYTHONPATH"] = os.pathsep.join(map(str, filter(None, [scratch / "base-install", source])))
    folder = scratch / "work"
    folder.mkdir()
    os.sync()  # Or one crawler would pay for the files of the one before.
    cost = measure([*COMMANDS[name], *seeds], cwd=folder, env=os.environ | variables)
    shutil.rmtree(folder)
    lines = manuals.take_log(log)
    pages = set(manuals.pages_in(lines))
    return {
        "hosts": len(hosts),
        "pages": len(pages),
        "pages_per_s": len(pages) / cost.seconds,
        "cpu_ms_per_page": 1000 * cost.cpu_seconds / max(1, len(pages)),
        "peak_mb": cost.peak_mb,
        "by_http2": sum(line[3] == "HTTP/2.0" for line in lines) / max(1, len(lines)),
    }


def serve(course, scratch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(scratch / "authority.pem")
    key = scratch / "key.pem"
    authority.issue_cert(*ADDRESSES).private_key_and_cert_chain_pem.write_to_path(key)
    listen = [f"{address}:{PORT}{' ssl http2' if '-' in course else ''}" for address in ADDRESSES]
    return manuals.nginx(scratch / "nginx", listen, f"ssl_certificate {key}; ssl_certificate_key {key};")


def hide_the_extra(scratch):
    (scratch / "base-install").mkdir()
    (scratch / "base-install" / "pcre2.py").write_text("raise ImportError")


def race(course, crawlers, rounds):
    with tempfile.TemporaryDirectory() as folder, serve(course, scratch := Path(folder)) as log:
        hide_the_extra(scratch)
        runs = [{name: run_once(name, course, log, scratch) for name in crawlers} for _ in range(rounds)]
    table = {}
    for name in crawlers:
        table[name] = {key: statistics.median(run[name][key] for run in runs) for key in runs[0][name]}
        table[name]["ratios"] = {
            ours: sorted(run[ours]["pages_per_s"] / run[name]["pages_per_s"] for run in runs) for ours in OURS
        }
    return table


def show(course, table):
    print(f"\n{course}\n")
    print(
        "| crawler | hosts | pages a host | by HTTP/2 | pages/s | CPU ms a page | peak MB | Rorqual is | with `fast` |"
    )
    print("|---" * 9 + "|")
    for name, row in table.items():
        ratios = [
            f"{statistics.median(each):.2f}x ({each[0]:.2f} to {each[-1]:.2f})" for each in row["ratios"].values()
        ]
        print(
            f"| {name} | {row['hosts']:.0f} | {row['pages'] / row['hosts']:,.0f} | {row['by_http2']:.0%} "
            f"| {row['pages_per_s']:,.0f} | {row['cpu_ms_per_page']:.2f} | {row['peak_mb']:.0f} "
            f"| {' | '.join(['', ''] if name in OURS else ratios)} |",
            flush=True,
        )


def main():
    others = [name for name in COMMANDS if name not in OURS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--courses", nargs="+", choices=COURSES, default=COURSES)
    parser.add_argument("--against", nargs="*", choices=others, default=others)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    arguments = parser.parse_args()
    if not manuals.is_installed() or not all(shutil.which(COMMANDS[name][0]) for name in arguments.against):
        sys.exit(f"The race needs Debian's packages: apt-get install {manuals.PACKAGES} wget wget2 iproute2")
    confine()
    results = {}
    for course in arguments.courses:
        results[course] = race(course, [*OURS, *arguments.against], arguments.rounds)
        show(course, results[course])
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
