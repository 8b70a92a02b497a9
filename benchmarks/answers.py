"""The time to the answer: a crawl, and then the first of each kind of question, beside another checkout of Rorqual."""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import race
from benchmarks.confinement import confine
from benchmarks.measure import measure

OURS = Path(__file__).parent.parent
SEEDS = [f"http://{host}:{race.PORT}/postgresql/index.html" for host in race.ADDRESSES[:4]]
QUESTIONS = {
    "why": ["why", SEEDS[0]],
    "search": ["search", "vacuum"],
    "check": ["check"],
    "export markdown": ["export", "markdown", "-o", "markdown"],
    "query": ["query", "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"],
}


def sequence(checkout, delay):
    steps = {"crawl": ["crawl", "--quiet", "--delay", delay, "--no-dedupe", *SEEDS]} | QUESTIONS
    variables = os.environ | {"PYTHONPATH": str(checkout / "src")}
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in steps.items():
            cost = measure([sys.executable, "-m", "rorqual", *arguments], cwd=folder, env=variables)
            assert cost.exit_code in ((0, 1) if name == "check" else (0,)), name
            seconds[name] = cost.seconds
    return seconds | {"the questions": sum(map(seconds.get, QUESTIONS)), "all": sum(seconds.values())}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="such as one that `git worktree add` has made")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--delay", default="0", help="with 0.11, the crawl has idle time for its indexes")
    arguments = parser.parse_args()
    other = arguments.checkout.resolve()
    if not (other / "src/rorqual").is_dir():  # Or the installed Rorqual would stand in for it.
        parser.error(f"{other} is no checkout of Rorqual")
    confine()
    with tempfile.TemporaryDirectory() as folder, race.serve("postgresql", Path(folder)):
        rounds = [(sequence(OURS, arguments.delay), sequence(other, arguments.delay)) for _ in range(arguments.rounds)]
    print("| step | this, s | the other, s | times as fast |\n|---|---|---|---|")
    for step in rounds[0][0]:
        ours, theirs = (statistics.median(each[side][step] for each in rounds) for side in (0, 1))
        ratio = statistics.median(theirs[step] / ours[step] for ours, theirs in rounds)
        print(f"| {step} | {ours:.1f} | {theirs:.1f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
