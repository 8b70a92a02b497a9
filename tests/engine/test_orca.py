"""Rorqual itself on small versions of ORCA's presets."""

import json
from pathlib import Path

import pytest

from benchmarks.orca import CRAWLER
from tests.helpers import cli

EVERY_TYPE = "weights = {dump = 6, sparql = 2, dereferencing = 2, ckan = 1, rdfa = 1, jsonld = 1, microdata = 1}"


def score(preset, settings, seed=1):
    Path("small.toml").write_text(settings)
    done = cli("lab", "run", preset, "--settings", "small.toml", "--seed", seed, "--json", "--", "sh", "-c", CRAWLER)
    return json.loads(done.stdout)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_everything_is_found_and_nothing_is_made_up(seed):
    settings = f"nodes = 30\ntriples = 150\ncompressed = 0.7\nliterals = 0.3\nportal_rows = 3\n{EVERY_TYPE}"
    completeness = score("data-web", settings, seed)["completeness"]
    assert (completeness["micro_recall"], completeness["precision"], len(completeness["recall_by_type"])) == (1, 1, 7)


def test_it_is_polite():
    result = score("politeness", "nodes = 5\ntriples = 100\ncrawl_delay = 0.25")
    assert (result["completeness"]["micro_recall"], result["politeness"]["rdr"]) == (1, 0)
    assert result["politeness"]["smallest_gap"] >= 0.25
