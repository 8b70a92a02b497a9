"""Run the race against another checkout of Rorqual, to see what a change has cost."""

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks import race
from benchmarks.confinement import confine

OURS = Path(__file__).parent.parent


def compare(course, other, rounds):
    """For each round, this checkout's figures and the other's. They take turns to go first."""
    with tempfile.TemporaryDirectory() as folder, race.serve(course, scratch := Path(folder)) as log:

        def run(checkout):
            return race.run_once("rorqual", course, log, scratch, source=checkout / "src")

        for checkout in (OURS, other):  # Each compiles its modules once.
            run(checkout)
        orders = ([OURS, other] if number % 2 else [other, OURS] for number in range(rounds))
        return [{checkout: run(checkout) for checkout in order} for order in orders]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="such as one that `git worktree add` has made")
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--courses", nargs="+", choices=race.COURSES, default=race.COURSES)
    arguments = parser.parse_args()
    other = arguments.checkout.resolve()
    confine()
    print("| course | pages | pages/s | CPU a page |\n|---|---|---|---|")
    for course in arguments.courses:
        rounds = compare(course, other, arguments.rounds)
        cells = []
        for figure in ("pages", "pages_per_s", "cpu_ms_per_page"):
            ratios = sorted(each[OURS][figure] / each[other][figure] for each in rounds)
            cells.append(f"{statistics.median(ratios):.3f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")
        print(f"| {course} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
