"""URLs, scope and rules of FTP, gopher and news."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rorqual.model.records import Seed
from rorqual.policy.robots import Robots
from rorqual.policy.scope import Roots
from rorqual.policy.urls import host_of, origin_of, resolve, target_of


def test_each_name_has_one_spelling():
    spellings = {
        "FTP://me:pw@EX.org:21/a%2fb/%2e%2e%2F%41;type=i#x": "ftp://ex.org/a/A",
        "gopher://EX.org:70": "gopher://ex.org/",
        "gopher://me@ex.org:80/1/": "gopher://ex.org:80/",
        "gopher://[::1]/0/a b?c": "gopher://[::1]/0/a%20b%3Fc",
        "gopher://0x7f.1/1x": "gopher://127.0.0.1/1x",
        "news://ex.org:119/<a/b@c>": "nntp://ex.org/a%2Fb@c",
        "nntp://ex.org/comp.misc/": "nntp://ex.org/comp.misc",
        "nntp://ex.org/comp.misc/007": "nntp://ex.org/comp.misc/7",
        "news://ex.org/*": "nntp://ex.org/",
        **dict.fromkeys(["gopher://ex.org/7/find", "gopher://ex.org/8", "news:comp.misc", "nntp:///a", "file:///a"]),
    }
    assert {text: resolve(text) for text in spellings} == spellings


@given(
    st.sampled_from(["ftp", "gopher", "news"]), st.lists(st.sampled_from([*"/.@?#1a<>é ", "%2F", "%2e", "%0A", "%"]))
)
def test_a_url_is_stable_and_comes_apart(scheme, parts):
    if url := resolve(f"{scheme}://h/{''.join(parts)}"):
        assert resolve(url) == url
        assert (host_of(url), origin_of(url) + target_of(url)) == ("h", url)
        assert Roots([Seed(url)]).contain(url, "h", "prefix")


@pytest.mark.parametrize(
    ("seed", "inside", "outside"),
    [
        (
            "ftp://h/pub/a.txt",
            ["ftp://h/pub", "ftp://h/pub/b/c"],
            ["ftp://h/public", "http://h/pub/", "ftp://h:2/pub/"],
        ),
        ("http://h/", ["https://h/a"], ["ftp://h/", "gopher://h/", "nntp://h/a@b"]),
        ("gopher://h/1/docs", ["gopher://h/0/docs/a", "gopher://h/9docs/b"], ["gopher://h/", "gopher://h/1/docs2"]),
        ("nntp://h/a.b", ["nntp://h/a.b?page=2", "nntp://h/x@y"], ["nntp://h/", "nntp://h/a.b.c"]),
        ("nntp://h/", ["nntp://h/a.b"], ["ftp://h/"]),
    ],
)
def test_a_seed_stands_for_its_folder_menu_or_group(seed, inside, outside):
    roots = Roots([Seed(seed)])
    assert [url for url in inside + outside if roots.contain(url, host_of(url), "prefix")] == inside


def test_gopher_rules_name_selectors():
    rules = Robots(b"User-agent: *\nDisallow: /a\nAllow: /a/open\nDisallow: /1/b\nDisallow: c", "x")
    shut = ["0/a/x", "1a", "1/b", "0c/x"]
    assert [item for item in [*shut, "0/a/open", "0/d", ""] if rules.rule_against(f"gopher://h/{item}")] == shut
