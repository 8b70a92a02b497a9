"""A broad polite crawl, against what politeness and the processor allow. docs/benchmarks.md gives the method."""

import argparse
import bisect
import sys
import tempfile
from pathlib import Path

from benchmarks import wide_web
from benchmarks.confinement import confine
from benchmarks.measure import measure

LATENCY = 0.2
DELAY = 0.5
FEW_HOSTS = 64


def crawl(hosts, latency, delay, seconds, open_files=None):
    """Pages a second in the last two thirds of the time, when every host has been met."""
    with tempfile.TemporaryDirectory() as folder, wide_web.WideWeb(hosts, latency).serving() as web:
        Path(folder, "seeds").write_text("\n".join(map(wide_web.url, range(hosts))))
        command = [sys.executable, "-m", "rorqual", "crawl", "--quiet", "--seeds", "seeds"]
        command += ["--delay", str(delay), "--max-time", str(seconds)]
        limit = ["sh", "-c", f'ulimit -n {open_files} && exec "$@"', "sh"] if open_files else []
        cost = measure([*limit, *command], cwd=folder)
    start = web.times[0]
    span = seconds - 2  # The end is left out too, as --max-time counts from before the first page.
    served = bisect.bisect(web.times, start + span) - bisect.bisect(web.times, start + span / 3)
    rate = served / (span * 2 / 3)
    print(
        f"| {hosts:,} | {latency} | {delay} | {open_files or ''} | {rate:,.0f} | {len(web.times) / cost.seconds:,.0f} "
        f"| {len(web.answered):,} | {web.smallest_gap:.4f} | {cost.peak_mb:.0f} | {cost.exit_code} |",
        flush=True,
    )
    return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=5000)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    confine(wide_web.NETWORK, wide_web.NAME_SERVER)
    print(
        "| hosts | latency | delay | open files | pages/s | from start to exit | hosts met | smallest gap | MB | exit |"
    )
    print("|---" * 10 + "|")
    by_processor = crawl(FEW_HOSTS, 0, 0, arguments.seconds)
    by_politeness = arguments.hosts / (LATENCY + DELAY)
    rate = crawl(arguments.hosts, LATENCY, DELAY, arguments.seconds)
    crawl(arguments.hosts, LATENCY, DELAY, arguments.seconds // 3, open_files=256)
    print(f"\nPoliteness allows {by_politeness:,.0f} pages/s and the processor {by_processor:,.0f}.")
    print(f"The broad crawl reaches {rate / min(by_politeness, by_processor):.0%} of the lower.")


if __name__ == "__main__":
    main()
