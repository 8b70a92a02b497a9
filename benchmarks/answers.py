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
STEPS = {
    "crawl": ["crawl", "--quiet", "--delay", "0", "--no-dedupe", *SEEDS],
    "why": ["why", SEEDS[0]],
    "search": ["search", "vacuum"],
    "check": ["check"],
    "export markdown": ["export", "markdown", "-o", "markdown"],
    "query": ["query", "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"],
}


def sequence(checkout):
    variables = os.environ | {"PYTHONPATH": str(checkout / "src")}
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in STEPS.items():
            cost = measure([sys.executable, "-m", "rorqual", *arguments], cwd=folder, env=variables)
            assert cost.exit_code in ((0, 1) if name == "check" else (0,)), name
            seconds[name] = cost.seconds
    return seconds | {"all": sum(seconds.values())}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="such as one that `git worktree add` has made")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    other = arguments.checkout.resolve()
    confine()
    with tempfile.TemporaryDirectory() as folder, race.serve("postgresql", Path(folder)):
        rounds = [(sequence(OURS), sequence(other)) for _ in range(arguments.rounds)]
    print("| step | this, s | the other, s | times as fast |\n|---|---|---|---|")
    for step in rounds[0][0]:
        ours, theirs = (statistics.median(each[side][step] for each in rounds) for side in (0, 1))
        ratio = statistics.median(theirs[step] / ours[step] for ours, theirs in rounds)
        print(f"| {step} | {ours:.1f} | {theirs:.1f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
