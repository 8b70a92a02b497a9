import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rorqual.policy.robots import MAX_SIZE, Robots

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


@pytest.mark.lowest_versions
@pytest.mark.parametrize(
    ("body", "delay"),
    [
        ("User-agent: *\nCrawl-delay: 2.5", 2.5),
        ("User-agent: *\nCrawl-delay: 9\nDisallow:\nUser-agent: Rorqual/2\nCRAWL-DELAY : 0,5 # slow", 0.5),
        ("User-agent: other\nCrawl-delay: 9\nDisallow: /\nUser-agent: *\nCrawl-delay: inf", 0),
        ("User-agent: slowbot\nCrawl-delay: 60\n\nUser-agent: *\nCrawl-delay: 1\nDisallow: /x", 1),
        ("User-agent: *\nCrawl-delay: 1\n\nUser-agent: slowbot\nCrawl-delay: 60", 1),
    ],
)
def test_crawl_delay(body, delay):
    assert Robots(body.encode(), "Rorqual/1").crawl_delay == delay


@pytest.mark.lowest_versions
def test_a_huge_robots_txt_is_read_up_to_a_whole_line():
    start = b"User-agent: *\nDisallow: /\n#"
    rules = Robots(start.ljust(MAX_SIZE - 9) + b"\nAllow: /only-this", "Rorqual")
    assert rules.forbidding_rule("/x") == "Disallow: /"


@pytest.mark.lowest_versions
@given(st.text("ab/*", max_size=8), st.booleans(), st.text("ab/", max_size=8))
def test_a_rule_matches_as_a_glob_does(pattern, anchored, path):
    rules = Robots(f"User-agent: *\nDisallow: /{pattern}{'$' * anchored}".encode(), "Rorqual")
    assert bool(rules.forbidding_rule(f"/{path}")) == fnmatch.fnmatchcase(path, pattern + "*" * (not anchored))
