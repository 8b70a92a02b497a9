"""Rorqual itself on small versions of ORCA's presets."""

import json
from pathlib import Path

import pytest

from benchmarks.orca import CRAWLER
from tests.helpers import cli

EVERY_TYPE = "weights = {dump = 6, sparql = 2, dereferencing = 2, ckan = 1, rdfa = 1, jsonld = 1, microdata = 1}"


def score(preset, settings, seed=1, crawler=CRAWLER):
    Path("small.toml").write_text(settings)
    done = cli("lab", "run", preset, "--settings", "small.toml", "--seed", seed, "--json", "--", "sh", "-c", crawler)
    return json.loads(done.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_everything_is_found_and_nothing_is_made_up(seed):
    settings = f"nodes = 30\ntriples = 150\ncompressed = 0.7\nliterals = 0.3\nportal_rows = 3\n{EVERY_TYPE}"
    completeness = score("data-web", settings, seed)["completeness"]
    assert (completeness["micro_recall"], completeness["precision"], len(completeness["recall_by_type"])) == (1, 1, 7)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "destination"), [(1, "-o {output}"), (2, "--to {sink}")])
def test_the_extended_web_is_read_whole_into_a_file_or_the_sink(seed, destination):
    crawler = CRAWLER.replace("-o {output}", destination)
    result = score("extended", "nodes = 40\ntriples = 100\noffered = 1\nfaults = 0.05", seed, crawler)
    completeness = result["completeness"]
    assert (completeness["micro_recall"], completeness["precision"], len(completeness["recall_by_type"])) == (1, 1, 8)
    moments, recalls = map(list, zip(*result["recall_over_time"], strict=True))
    assert moments == sorted(moments) and recalls == sorted(recalls) and recalls[-1] == 1


@pytest.mark.slow
def test_hdt_dumps_are_read():
    settings = "nodes = 6\ntriples = 200\nweights = {dump = 1}\ndump_formats = ['hdt']\nfaults = 0"
    completeness = score("extended", settings)["completeness"]
    assert (completeness["micro_recall"], completeness["precision"]) == (1, 1)


@pytest.mark.slow
def test_it_is_polite():
    result = score("politeness", "nodes = 5\ntriples = 100\ncrawl_delay = 0.25")
    assert (result["completeness"]["micro_recall"], result["politeness"]["rdr"]) == (1, 0)
    assert result["politeness"]["smallest_gap"] >= 0.25
