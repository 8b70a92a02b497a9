import pytest

from rorqual.policy.outage_redirects import Target, leads_to_outage


@pytest.mark.parametrize(
    ("url", "target", "is_outage"),
    [
        ("https://example.org/", "https://status.example.org/", True),
        ("https://example.org/a", "https://example.statuspage.io/?from=a", True),
        ("https://example.org/status", "https://status.example.org/", False),
        ("https://example.org/report", "https://status.example.org/incidents/7", False),
        ("https://example.org/", "https://status.org/", False),
    ],
)
def test_a_status_site_needs_no_second_sign(url, target, is_outage):
    assert leads_to_outage(url, Target(target, 200, is_article=True)) == is_outage
