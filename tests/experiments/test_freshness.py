import json
from pathlib import Path

import pytest

from rorqual.lab.poisson import PoissonWeb
from tests.helpers import cli


def test_the_scoring_agrees_with_the_formulas_for_even_visits():
    web = PoissonWeb(1, 200, 1000, 0.5, 0.5)
    score = web.score([range(0, 1000, 2)] * 200, 0, 1000)
    assert (score, web.best_possible(100)) == (pytest.approx((0.632, 0.264), rel=0.03),) * 2


def test_each_optimal_policy_wins_on_its_own_measure_and_comes_near_one_that_knows_the_rates():
    found = json.loads(cli("lab", "experiment", "freshness", "--pages", 100, "--json", "--report", "plots.html").stdout)
    freshness, age = ({tuple(row[:2]): row[column] for row in found["tables"][0]["rows"]} for column in (2, 3))
    for simple in ("uniform", "proportional"):
        assert freshness["freshness", "learnt"] > freshness[simple, "learnt"]
        assert age["age", "learnt"] < age[simple, "learnt"]
    assert freshness["freshness", "learnt"] > 0.95 * freshness["freshness", "true"]
    assert age["age", "learnt"] < 1.05 * age["age", "true"]
    assert Path("plots.html").read_text().count("<polyline") == 14
