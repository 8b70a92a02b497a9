"""The same list-to-detail scraper in Rorqual and in Scrapy; then Rorqual's again, killed and resumed many times.

Every item of every run is compared with the shop's own. It exits 1 if one is missing, wrong or there twice.
"""

import argparse
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from benchmarks import manuals, shop
from benchmarks.confinement import confine
from benchmarks.measure import measure

ADDRESS = "127.0.0.1:8080"
SCRAPERS = ("rorqual", "scrapy")


def command(name, arguments):
    script = Path(__file__).with_name(f"scraper_{name}.py")
    selectors = "xpath" if arguments.xpath else "css"
    return [sys.executable, script, f"http://{ADDRESS}/shop/list/1.html", str(arguments.connections), selectors]


@contextmanager
def working_folder():
    with tempfile.TemporaryDirectory() as folder:
        os.sync()  # Or one scraper would pay for the files of the one before.
        yield Path(folder)


def check(folder, truth):
    """Exits unless the folder's items are the true ones, each once."""

    def counted(items):
        return Counter(json.dumps(item, sort_keys=True) for item in items)

    found = counted(map(json.loads, (folder / "items.jsonl").read_bytes().splitlines()))
    missing = counted(truth) - found
    extra = found - counted(truth)
    if missing or extra:
        example = next(iter(extra or missing))
        sys.exit(f"{missing.total():,} items are missing, and {extra.total():,} are wrong or repeated: {example}")


def run_once(name, arguments, truth, log):
    with working_folder() as folder:
        cost = measure(command(name, arguments), cwd=folder)
        if cost.exit_code:
            sys.exit(f"The scraper in {name} ended with exit code {cost.exit_code}.")
        check(folder, truth)
    return {
        "requests": len(manuals.take_log(log)),
        "items_per_s": len(truth) / cost.seconds,
        "cpu_ms_per_item": 1000 * cost.cpu_seconds / len(truth),
        "peak_mb": cost.peak_mb,
    }


def race(arguments, truth, log):
    runs = [{name: run_once(name, arguments, truth, log) for name in SCRAPERS} for _ in range(arguments.rounds)]
    print("\n| scraper | right items | requests | items/s | CPU ms an item | peak MB |")
    print("|---" * 6 + "|")
    for name in SCRAPERS:
        row = {key: statistics.median(run[name][key] for run in runs) for key in runs[0][name]}
        print(
            f"| {name} | {len(truth):,} | {row['requests']:,.0f} | {row['items_per_s']:,.0f} "
            f"| {row['cpu_ms_per_item']:.2f} | {row['peak_mb']:.0f} |"
        )
    ratios = sorted(run["rorqual"]["items_per_s"] / run["scrapy"]["items_per_s"] for run in runs)
    print(f"\nRorqual is {statistics.median(ratios):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f}).", flush=True)


def kill_at(point, scraper, folder, seen):
    """Run until the callbacks of all runs so far have made `point` different items, which `seen` holds."""
    with subprocess.Popen([*scraper, "--tell"], cwd=folder, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            for sku in process.stdout:
                seen.add(sku)
                if len(seen) >= point:
                    break
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != -signal.SIGKILL:
        sys.exit(f"The scraper ended by itself, with exit code {process.returncode}, before item {point:,}.")


def survive(arguments, truth, log):
    chance = random.Random(arguments.seed)
    stretch = 0.98 * len(truth) / arguments.kills  # A kill at the very end might come too late.
    points = [1 + int((number + chance.random()) * stretch) for number in range(arguments.kills)]
    scraper = command("rorqual", arguments)
    seen = set()
    with working_folder() as folder:
        for point in points:
            kill_at(point, scraper, folder, seen)
        subprocess.run(scraper, cwd=folder, check=True, timeout=1800)
        check(folder, truth)
    pages = manuals.pages_in(manuals.take_log(log))
    print(f"\nKilled at items {', '.join(map(str, points))}.")
    print(f"All {len(truth):,} items are there exactly once; {len(pages) - len(set(pages)):,} requests were repeated.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3, help="0 leaves out the race")
    parser.add_argument("--kills", type=int, default=10, help="0 leaves them out")
    parser.add_argument("--seed", type=int, default=0, help="for the points of the kills")
    parser.add_argument("--connections", type=int, default=16)
    parser.add_argument("--xpath", action="store_true", help="select by XPath, not by CSS")
    arguments = parser.parse_args()
    if not manuals.NGINX:
        sys.exit("This needs Debian's packages: apt-get install nginx-light iproute2")
    confine()
    with tempfile.TemporaryDirectory() as folder:
        pages = Path(folder, "shop")
        truth = shop.build(pages, arguments.items)
        for kind in ("list", "product"):
            sizes = [path.stat().st_size for path in (pages / kind).iterdir()]
            print(f"{len(sizes):,} {kind} pages of {statistics.mean(sizes) / 1000:.0f} kB", flush=True)
        directives = f"charset utf-8; log_not_found off; location /shop/ {{ alias {pages}/; }}"
        with manuals.nginx(Path(folder, "nginx"), [ADDRESS], directives) as log:
            if arguments.rounds:
                race(arguments, truth, log)
            if arguments.kills:
                survive(arguments, truth, log)


if __name__ == "__main__":
    main()
