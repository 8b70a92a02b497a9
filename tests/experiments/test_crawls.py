import pytest

from rorqual.experiments import Variation, epochs, focus, freshness, orders
from rorqual.model.errors import UsageError


@pytest.mark.parametrize("experiment", [epochs, focus, freshness, orders])
def test_too_many_pages_are_refused_before_any_is_made(experiment):
    with pytest.raises(UsageError, match="takes from"):
        experiment.run(Variation(pages=10**9))


@pytest.mark.slow
@pytest.mark.feature("focus")
def test_a_focused_crawl_harvests_three_times_as_much(monkeypatch):
    monkeypatch.setattr(focus, "_SYNTHETIC_TOPICS", 1)
    findings = focus.run(Variation(pages=500))
    *_, focused, plain, _ = findings.tables[0].rows[0]
    assert focused >= 3 * max(1, plain)
    assert findings.html().count("<polyline") == 6


def test_opic_lies_between_random_and_omniscient(monkeypatch):
    monkeypatch.setattr(orders, "_ORDERS", ("opic",))
    gathered, times = orders.run(Variation(pages=200)).tables
    means = {row[0]: row[-1] for row in gathered.rows}
    assert means["random"] < means["opic"] < means["omniscient"]
    assert [row[0] for row in times.rows] == ["opic"]
