"""Plain questions about two manuals: how many have a right page in the top five.

python -m benchmarks.questions

The questions in data/ are model-labelled, and worded as by someone who does not know the manual's terms.
"""

import tempfile
from pathlib import Path

import rorqual
from benchmarks import manuals
from benchmarks.confinement import confine

TOP = 5


def questions(manual):
    """The halves `tuning` and `test`, each a mapping of questions to the paths of their answers."""
    lines = (Path(__file__).parent / "data" / f"questions-{manual}.txt").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if not line.startswith("#")]
    pairs = [(question, {f"{name}.html" for name in names.split()}) for question, names in rows]
    assert all((manuals.MANUALS[manual] / path).exists() for _, paths in pairs for path in paths)
    return {"tuning": dict(pairs[::2]), "test": dict(pairs[1::2])}


def crawl_manual(manual, folder):
    port = manuals.free_port()
    with manuals.nginx(folder / "nginx", [f"127.0.0.1:{port}"]):
        seed = f"http://127.0.0.1:{port}/{manual}/index.html"
        rorqual.crawl(seed, folder / "crawl", exclude=["*/_sources/*"], assets=False, workers=1)
    return folder / "crawl"


def answered(collection, asked):
    return sum(
        any(hit.url.split("/", 4)[4] in answers for hit in collection.search(question, limit=TOP))
        for question, answers in asked.items()
    )


def main():
    confine()
    print("| manual | half | questions | answered in the top five |\n|---|---|---|---|")
    for manual in manuals.MANUALS:
        with (
            tempfile.TemporaryDirectory() as scratch,
            rorqual.Collection(crawl_manual(manual, Path(scratch))) as collection,
        ):
            for half, asked in questions(manual).items():
                print(f"| {manual} | {half} | {len(asked)} | {answered(collection, asked)} |", flush=True)


if __name__ == "__main__":
    main()
