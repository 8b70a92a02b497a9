import pytest

from rorqual.policy.outage_redirects import Target, signs


@pytest.mark.parametrize(
    ("url", "target", "sources", "count"),
    [
        ("https://example.org/", "https://status.example.org/", 1, 2),
        ("https://example.org/a", "https://example.statuspage.io/?from=a", 3, 3),
        ("https://example.org/a", "https://status.example.org/incidents/7", 3, 2),
        ("https://example.org/report", "https://status.example.org/incidents/7", 1, 1),
        ("https://example.org/status", "https://status.example.org/", 1, 0),
        ("https://example.org/a", "https://status.org/", 50, 0),
    ],
)
def test_the_signs_of_a_target_with_much_text(url, target, sources, count):
    assert signs(url, Target(target, 200, is_article=True), sources) == count
