"""What history costs: the graph's share of a crawl's time, its space over ten recrawls, and a recrawl's bytes.

docs/benchmarks.md defines each measure.
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import rorqual
from benchmarks import manuals
from benchmarks.confinement import confine

RECRAWLS = 10
CHANGE = 0.05


@contextmanager
def nginx_for(site, scratch, hosts=1, directives=""):
    """Yields the seeds, and a function that empties nginx's log and gives its bytes: sent, and received."""
    listen = [f"127.0.0.1:{manuals.free_port()}" for _ in range(hosts)]
    log = scratch / "bytes.log"
    location = f"location /site/ {{ alias {site}/; }} access_log {log} bytes; {directives}"

    def take_bytes():
        lines = manuals.take_log(log)
        return sum(int(sent) for sent, _ in lines), sum(int(received) for _, received in lines)

    with manuals.nginx(scratch / "nginx", listen, location):
        yield [f"http://{host}/site/index.html" for host in listen], take_bytes


def table_bytes(catalog, measure, names="%"):
    with closing(sqlite3.connect(catalog)) as db:
        return db.execute(f"SELECT SUM({measure}) FROM dbstat WHERE name LIKE ?", (names,)).fetchone()[0]


def time_share(site, scratch, hosts=4):
    """Of one busy worker's time, from the first page that it reads to its last commit."""
    (scratch / "sitecustomize.py").write_text(f"from benchmarks import stopwatch\nstopwatch.install({str(scratch)!r})")
    paths = os.pathsep.join([str(scratch), str(Path(__file__).parent.parent), *sys.path])
    with nginx_for(site, scratch, hosts) as (seeds, _):
        crawl = [sys.executable, "-m", "rorqual", "crawl", "--quiet", "--delay=0", "--workers=1", "--no-dedupe"]
        environment = os.environ | {"PYTHONPATH": paths}
        subprocess.run([*crawl, *seeds], cwd=scratch, env=environment, check=True, stdout=subprocess.DEVNULL)
    (spent,) = (json.loads(path.read_text()) for path in scratch.glob("*.json"))
    catalog = scratch / "crawl/catalog.sqlite"
    written = table_bytes(catalog, "pgsize", "%link_sets%") / table_bytes(catalog, "pgsize")
    return (spent["packing"] + spent["storing"] + written * spent["committing"]) / spent["crawling"]


def graph_bytes(catalog):
    """The link sets' rows and index entries; and each capture's pointers, with the time of each that names a set."""
    with closing(sqlite3.connect(catalog)) as db:
        rows = db.execute("SELECT link_set, previous, stands_for FROM captures").fetchall()
    # As SQLite stores them: a byte of header each, and an integer in as few bytes as it needs.
    ids = sum(1 + (number.bit_length() // 8 + 1 if number else 0) for row in rows for number in row[1:])
    digests_and_times = sum(1 + (len(digest) + 1 + 8 if digest else 0) for digest, *_ in rows)
    return table_bytes(catalog, "payload", "%link_sets%"), ids + digests_and_times


def space(site, scratch):
    """Before each recrawl, 5% of the pages get a new link, so that every change costs a new link set."""
    copy = shutil.copytree(site, scratch / "site", ignore_dangling_symlinks=True)
    folder = scratch / "crawl"
    draw = random.Random(1)
    catalog = folder / "catalog.sqlite"
    pages = sorted(copy.rglob("*.html"))
    with nginx_for(copy, scratch) as (seeds, _):
        rorqual.crawl(seeds, folder, delay=0, workers=1)
        first = graph_bytes(catalog)
        first_catalog = table_bytes(catalog, "pgsize")
        for number in range(RECRAWLS):
            for page in draw.sample(pages, round(CHANGE * len(pages))):
                page.write_bytes(page.read_bytes() + f'<a href="/elsewhere/{number}.html">new</a>'.encode())
            rorqual.recrawl(folder, all=True)
    last = graph_bytes(catalog)
    with rorqual.Collection(folder) as collection:
        list(collection.links_in(seeds[0]))
    return {
        "ratio": sum(last) / (RECRAWLS * sum(first)),
        "sets_alone": last[0] / (RECRAWLS * first[0]),
        "whole_catalog": table_bytes(catalog, "pgsize") / (RECRAWLS * first_catalog),
        "first_bytes": sum(first),
        "set_bytes": last[0],
        "pointer_bytes": last[1],
        "incoming_index_bytes": table_bytes(next(folder.glob("indexes/incoming-*/index.sqlite")), "payload"),
    }


def traffic(site, scratch, directives=""):
    """A recrawl's bytes as a share of the crawl's, headers included."""
    with nginx_for(site, scratch, directives=directives) as (seeds, take_bytes):
        rorqual.crawl(seeds, scratch / "crawl", delay=0, workers=1)
        first = take_bytes()
        result = rorqual.recrawl(scratch / "crawl", all=True)
        second = take_bytes()
    return {"sent": second[0] / first[0], "both_ways": sum(second) / sum(first), **result.changes}


def fresh(measure, site, *arguments):
    with tempfile.TemporaryDirectory() as scratch:
        return measure(site, Path(scratch), *arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--manuals", nargs="+", choices=manuals.MANUALS, default=list(manuals.MANUALS))
    parser.add_argument("--measures", nargs="+", choices=("time", "space", "bytes"), default=["time", "space", "bytes"])
    arguments = parser.parse_args()
    if not manuals.is_installed():
        sys.exit(f"This needs Debian's packages: apt-get install {manuals.PACKAGES} iproute2")
    confine()
    for name in arguments.manuals:
        site = manuals.MANUALS[name]
        if "time" in arguments.measures:
            shares = [fresh(time_share, site) for _ in range(arguments.rounds)]
            show(name, "time", {"median": statistics.median(shares), "least": min(shares), "most": max(shares)})
        if "space" in arguments.measures:
            show(name, "space", fresh(space, site))
        if "bytes" in arguments.measures:
            show(name, "bytes", fresh(traffic, site))
            show(name, "bytes, gzip on", fresh(traffic, site, "gzip on;"))


def show(manual, measure, figures):
    cells = (
        f"{name} {value:.1%}" if isinstance(value, float) else f"{name} {value:,}" for name, value in figures.items()
    )
    print(f"{manual} manual, {measure}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
