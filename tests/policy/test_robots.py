import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rorqual.policy import retries
from rorqual.policy.robots import Robots

pytestmark = pytest.mark.every_python

STARTS = ("/", "/a", "/b", "/aa", "/ab", "/aab", "/aba")
RULES = [start + end for start in STARTS for end in ("", "", "$", "*b", "*ab$", "*")]


def robots(*lines):
    return Robots("\n".join(["User-agent: *", *lines]).encode(), "Rorqual")


@given(st.lists(st.tuples(st.booleans(), st.sampled_from(RULES)), max_size=12), st.text("ab", max_size=5))
def test_the_longest_match_decides_and_allow_wins_a_tie(rules, path):
    def matches(rule):
        return fnmatch.fnmatchcase(f"/{path}", rule[:-1] if rule.endswith("$") else rule + "*")

    _, is_allowed = max(((len(rule), allows) for allows, rule in rules if matches(rule)), default=(0, True))
    lines = [f"{'Allow' if allows else 'Disallow'}: {rule}" for allows, rule in rules]
    line = robots(*lines).forbidding_rule(f"/{path}")
    assert line is None if is_allowed else line in lines and matches(line.split()[1])


@pytest.mark.parametrize(
    ("rule", "target", "is_match"),
    [
        ("/bar?baz=https://foo.bar", "/bar?baz=https%3A%2F%2Ffoo.bar", True),
        ("/bar?baz=https%3a%2f%2ffoo.bar", "/bar?baz=https://foo.bar", True),
        ("/*?to=/cart", "/in?to=%2fcart", True),
        ("/a/b", "/a%2Fb", False),
        ("/\u30c4", "/%e3%83%84", True),
        ("/%62%61%7A", "/baz", True),
        ("/file-%2A.html", "/file-*.html", True),
        ("/foo-%24", "/foo-$", True),
    ],
)
def test_spellings_match_and_the_rule_is_quoted_as_written(rule, target, is_match):
    assert robots(f"Disallow: {rule}").forbidding_rule(target) == (f"Disallow: {rule}" if is_match else None)


def test_the_wait_between_tries_has_a_ceiling():
    assert [retries.back_off(attempts) for attempts in (1, 2, 7, 1000)] == [0.5, 1.5, 300, 300]
