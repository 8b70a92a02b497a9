"""Search by meaning on two manuals: plain questions, the entries of a manual's own index, and what it costs.

python -m benchmarks.semantic [--model NAME|DIR]

The model must be on this machine already, as after any `rorqual search --semantic`.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import rorqual
from benchmarks import known_item, manuals, questions
from benchmarks.confinement import confine


def by_meaning(collection):
    """It stands in for the collection in the benchmarks of search by words."""
    return SimpleNamespace(search=partial(collection.search, semantic=True))


def report_cost(collection, folder, model):
    pages = collection.index()
    start = time.process_time()
    collection.index(semantic=True, model=model)
    seconds = time.process_time() - start
    size = sum(path.stat().st_size for path in folder.glob("indexes/semantic-*/*"))
    print(f"{pages:,} pages, {1000 * seconds / pages:.0f} ms of processor time each, {size / 1e6:.0f} MB")


def report_questions(collection, manual):
    for half, asked in questions.questions(manual).items():
        words = questions.answered(collection, asked)
        start = time.process_time()
        meaning = questions.answered(by_meaning(collection), asked)
        each = 1000 * (time.process_time() - start) / len(asked)
        print(f"{half}, of {len(asked)}: {words} by words, {meaning} by meaning at {each:.0f} ms a query", flush=True)


def report_entries(collection):
    """The index page itself is no hit."""

    def search(source, query):
        urls = known_item.ours(source, query, depth=11)
        return [url for url in urls if not url.endswith(known_item.INDEX_PAGE)][:10]

    for name, source in ("words", collection), ("meaning", by_meaning(collection)):
        mrr, recall = known_item.score(partial(search, source), known_item.entries()["test"])
        print(f"held-out index entries by {name}: MRR@10 {mrr:.3f}, recall@10 {recall:.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--model")
    model = parser.parse_args().model
    confine()
    for manual in manuals.MANUALS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = questions.crawl_manual(manual, Path(scratch))
            with rorqual.Collection(folder) as collection:
                print(manual)
                report_cost(collection, folder, model)
                report_questions(collection, manual)
                if manual == "postgresql":
                    report_entries(collection)


if __name__ == "__main__":
    main()
