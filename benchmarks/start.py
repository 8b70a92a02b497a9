"""A crawl of one page, from start to exit, beside an interpreter that does nothing."""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import manuals
from benchmarks.confinement import confine
from benchmarks.measure import measure

HOST = "127.0.0.1:8080"
RUNS = 21


def main():
    confine()
    crawl = [sys.executable, "-m", "rorqual", "crawl", "--depth", "0", f"http://{HOST}/python/index.html", "-d"]
    with tempfile.TemporaryDirectory() as folder, manuals.nginx(Path(folder, "nginx"), [HOST]) as log:
        with Path(folder, "messages").open("w") as messages:
            runs = [
                (measure([*crawl, str(run)], cwd=folder, stderr=messages), measure([sys.executable, "-c", ""]))
                for run in range(RUNS)
            ]
        lines = manuals.take_log(log)
    assert len(manuals.pages_in(lines)) == RUNS
    print(f"Each crawl makes {len(lines) // RUNS} requests: the page, its assets and robots.txt.")
    for name, costs in zip(("one page", "python -c ''"), zip(*runs, strict=True), strict=True):
        seconds = sorted(cost.seconds for cost in costs)
        print(f"{name}: {statistics.median(seconds):.3f} s ({seconds[0]:.3f} to {seconds[-1]:.3f})")


if __name__ == "__main__":
    main()
