"""A sample of benchmarks/known_item.py's test half, and of benchmarks/questions.py's."""

import contextlib

import pytest

import rorqual
from benchmarks import known_item, manuals, questions

pytestmark = [
    pytest.mark.skipif(not manuals.is_installed(), reason=f"needs Debian's {manuals.PACKAGES}"),
    pytest.mark.slow,
]


def test_search_beats_plain_bm25(tmp_path, closing):
    collection = closing(rorqual.Collection(known_item.crawl_manual(tmp_path)))
    baseline = closing(contextlib.closing(known_item.Baseline(collection)))
    queries = dict(sorted(known_item.entries()["test"].items())[::4])
    ours = known_item.score(lambda query: known_item.ours(collection, query, depth=10), queries)
    theirs = known_item.score(lambda query: baseline.search(query, depth=10), queries)
    assert ours[0] > theirs[0] > 0.5 and ours[1] > theirs[1]
    asked = questions.questions("postgresql")["test"]
    assert questions.answered(collection, asked) >= 0.65 * len(asked)
