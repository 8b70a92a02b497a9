"""The public suites, through the product's own code. docs/reference/standards.md explains each difference."""

import base64

import pytest

from rorqual.policy import urls
from rorqual.policy.robots import Robots
from tests.helpers import suite

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]

ROBOTS_DIFFERENCES = {
    # RFC 9309, 2.2.2: both sides are percent-encoded, and unreserved octets decoded, before they are compared.
    *("correctness/non-ascii-paths/2/1", "correctness/non-ascii-paths/3/0"),
    # RFC 9309, 2.2.2: /robots.txt itself is always allowed.
    *("stress/327748/0/5", "stress/369883/0/5", "stress/369883/0/9", "stress/860237/0/9"),
    # RFC 9309, 2.2.1: a product token has no digits. A crawler named AB42bot still obeys the group for that name.
    *("stress/369883/0/6", "stress/369883/0/7"),
}


def test_url():
    cases = suite("url")
    assert [urls.parse(case["input"], case["base"]) for case in cases] == [case.get("href") for case in cases]
    crawled = [case for case in cases if case.get("protocol") in ("http:", "https:")]
    assert len(crawled) > 190
    for case in crawled:
        url = urls.resolve(case["input"], case["base"])
        query = "?" if not case["search"] and case["href"].partition("#")[0].endswith("?") else case["search"]
        assert (urls.host_of(url), urls.target_of(url)) == (case["host"], case["pathname"] + query), case
    others = [case for case in cases if case not in crawled and case.get("protocol") not in ("ftp:", "gopher:")]
    assert not any(urls.resolve(case["input"], case["base"]) for case in others)


def test_robots():
    def is_allowed(case):
        rules = Robots(base64.b64decode(case["robots_b64"]), case["user_agent"])
        return rules.forbidding_rule(urls.target_of(urls.resolve(case["url"]))) is None

    standard = [case for case in suite("robots") if case["type"] == "standard"]
    assert {case["id"] for case in standard if is_allowed(case) != case["allowed"]} == ROBOTS_DIFFERENCES
