"""Race Rorqual, Scrapy, Crawlee, wget and wget2 over manuals and real pages. docs/benchmarks.md gives the method."""

import argparse
import itertools
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import trustme

from benchmarks import manuals, real_pages
from benchmarks.confinement import confine
from benchmarks.measure import measure

ADDRESSES = [f"127.0.0.{number}" for number in range(1, 17)]
PORT = 8080
# `h2` is over TLS, with HTTP/2 for those who speak it. Each host serves all pages, but with `once` only its share.
COURSES = ("postgresql", "python", "postgresql-h2", "real", "real-scripts", "real-once")
FEWER_HOSTS = {"postgresql": 4, "python": 2, "real": 2}  # For Scrapy and Crawlee, which would take many minutes on 16.
REAL_PAGE = r"/real/[0-9]+\.html$"

# Every host serves the same files, so without --no-dedupe 15 in 16 bodies would not be written at all.
RORQUAL = [
    sys.executable,
    "-m",
    "rorqual",
    "crawl",
    "--quiet",
    "--delay",
    "0",
    "--no-dedupe",
    "--seeds",
    "../seeds.txt",
]
WGET = ["--recursive", "--no-parent", "--quiet", "--delete-after", "--ca-certificate=../authority.pem"]
WGET += ["--input-file=../seeds.txt"]
WARC = ["--warc-file=crawl", "--no-warc-keep-log", "--warc-tempdir=."]
OURS = ("rorqual", "pure Python")
PEERS = ("scrapy", "crawlee", "wget", "wget2", "bare loop")


def script(name):
    return [sys.executable, str(Path(__file__).with_name(name))]


def commands_on_a_manual(seeds):
    wget = [*WGET, "--level=inf", "--page-requisites"]
    return {
        **dict.fromkeys(OURS, RORQUAL),
        "scrapy": [*script("with_scrapy.py"), "../seeds.txt"],
        "crawlee": [*script("with_crawlee.py"), *seeds],
        "wget": ["wget", *wget, *WARC],
        "wget2": ["wget2", *wget, "--max-threads=16"],
        "bare loop": [*script("bare_loop.py"), *seeds],
    }


def commands_on_real_pages():
    """Each page is a seed. All crawlers find its links, and follow none."""
    rorqual = [*RORQUAL, "--scope", "page", "--no-assets"]
    wget = [*WGET, "--level=1", f"--accept-regex={REAL_PAGE}"]
    return {
        **dict.fromkeys(OURS, rorqual),
        "scrapy": [*script("with_scrapy.py"), "../seeds.txt", REAL_PAGE],
        "wget": ["wget", *wget, *WARC],
        "wget2": ["wget2", *wget, "--max-threads=16"],
        "bare loop": [*script("from_disk.py"), "../real", "../seeds.txt"],
    }


def seeds_of(course, hosts, scratch):
    site, _, variant = course.partition("-")
    if site != "real":
        return [f"{'https' if variant else 'http'}://{host}:{PORT}/{site}/index.html" for host in hosts]
    names = sorted(path.name for path in (scratch / "real").iterdir())
    pairs = zip(itertools.cycle(hosts), names) if variant == "once" else itertools.product(hosts, names)
    return [f"http://{host}:{PORT}/real/{name}" for host, name in pairs]


def run_once(name, course, log, scratch, source=None):
    site = course.partition("-")[0]
    hosts = ADDRESSES[: FEWER_HOSTS[site]] if name in ("scrapy", "crawlee") else ADDRESSES
    seeds = seeds_of(course, hosts, scratch)
    (scratch / "seeds.txt").write_text("\n".join(seeds))
    command = (commands_on_real_pages() if site == "real" else commands_on_a_manual(seeds))[name]
    variables = {"SSL_CERT_FILE": str(scratch / "authority.pem")}
    if name == "pure Python":
        variables["RORQUAL_PURE_PYTHON"] = "1"
    if source:
        variables["PYTHONPATH"] = str(source)
    folder = scratch / "work"
    folder.mkdir()
    os.sync()  # Or one crawler would pay for the files of the one before.
    cost = measure(command, cwd=folder, env=os.environ | variables)
    shutil.rmtree(folder)
    lines = manuals.take_log(log)
    is_from_disk = site == "real" and name == "bare loop"
    assert not (is_from_disk and cost.exit_code), "no log tells whether it read them all"
    pages = seeds if is_from_disk else set(manuals.pages_in(lines))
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
    listen = [f"{address}:{PORT}{' ssl http2' if course.endswith('h2') else ''}" for address in ADDRESSES]
    directives = f"ssl_certificate {key}; ssl_certificate_key {key};"
    if course.startswith("real"):
        real_pages.write(scratch / "real", with_scripts=course.endswith("scripts"))
        directives += f"location /real/ {{ alias {scratch}/real/; charset utf-8; }}"
    return manuals.nginx(scratch / "nginx", listen, directives)


def race(course, crawlers, rounds):
    crawlers = [name for name in crawlers if name in commands_on_real_pages() or not course.startswith("real")]
    with tempfile.TemporaryDirectory() as folder, serve(course, scratch := Path(folder)) as log:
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
    print("| crawler | hosts | pages a host | by HTTP/2 | pages/s | CPU ms a page | peak MB | Rorqual is | if pure |")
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--courses", nargs="+", choices=COURSES, default=COURSES)
    parser.add_argument("--against", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    arguments = parser.parse_args()
    if not manuals.is_installed() or not all(shutil.which(name) for name in arguments.against if "wget" in name):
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
