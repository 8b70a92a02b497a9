import json
from pathlib import Path

import pytest

from tests.helpers import cli


@pytest.mark.slow
def test_each_optimal_policy_wins_on_its_own_measure_and_comes_near_one_that_knows_the_rates():
    found = json.loads(cli("lab", "experiment", "freshness", "--pages", 100, "--json", "--report", "plots.html").stdout)
    freshness, age = ({tuple(row[:2]): row[column] for row in found["tables"][0]["rows"]} for column in (2, 3))
    for simple in ("uniform", "proportional"):
        assert freshness["freshness", "learnt"] > freshness[simple, "learnt"]
        assert age["age", "learnt"] < age[simple, "learnt"]
    assert freshness["freshness", "learnt"] > 0.95 * freshness["freshness", "true"]
    assert age["age", "learnt"] < 1.05 * age["age", "true"]
    assert Path("plots.html").read_text().count("<polyline") == 14
