"""Patterns, as people type them."""

import pytest

import rorqual
from rorqual.policy.patterns import first_exact_match, first_match
from tests.helpers import links

SITE = "https://www.example.org"


@pytest.mark.parametrize(
    "pattern",
    [
        *(f"{SITE}/shop/", f"{SITE}/shop", "http://example.org/shop/", "HTTPS://WWW.Example.ORG:443/shop"),
        *("*/shop/", "*/shop", "/shop/", "/shop", "shop/", "shop", "Example.org/shop/", "//www.example.org/shop"),
        "https://*.Example.org/shop/",
    ],
)
def test_a_folder_takes_what_is_in_it_and_nothing_that_only_looks_like_it(pattern):
    inside = ["/shop", "/shop/", "/shop?page=2", "/shop/hats/red.html"]
    outside = ["/", "/shopping", "/shopping/", "/workshop/", "/shop.html", "/Shop/"]
    assert [path for path in inside + outside if first_match([pattern], SITE + path)] == inside


@pytest.mark.parametrize(
    ("pattern", "taken", "left"),
    [
        ("/shop/", "http://a.test/shop/a", "http://a.test/en/shop/a"),
        ("shop/", "http://a.test/en/shop/a", "http://a.test/login?next=/shop/"),
        ("a.test/shop/", "http://a.test/shop/a", "http://ba.test/shop/a"),
        ("localhost:8000/shop", "http://localhost:8000/shop/a", "http://localhost:8001/shop/a"),
        ("http://a.test", "http://a.test/b", "http://a.test.example/"),
        ("http://a.test/", "http://a.test/b", "https://a.test/b"),
        ("https://Bücher.test/für uns/", "https://xn--bcher-kva.test/f%C3%BCr%20uns/a", "https://a.test/"),
        ("/shop/*.pdf", "http://a.test/shop/a.pdf", "http://a.test/shop/a"),
        ("shop*", "http://a.test/shopping", "http://a.test/workshop"),
        ("*.pdf", "http://a.test/a.pdf", "http://a.test/a.pdf/notes"),
        ("*/", "http://a.test/a/", "http://a.test/a/b"),
        ("ftp*", "ftp://a.test/", "http://a.test/ftp"),
        ("re:/shop/$", "http://a.test/shop/", "http://a.test/shop/a"),
    ],
)
def test_each_spelling_keeps_to_its_place(pattern, taken, left):
    assert first_match([pattern], taken) and not first_match([pattern], left)


def test_a_folder_is_no_leave_to_follow_the_links_in_it_that_act():
    assert not first_exact_match(["http://a.test/"], "http://a.test/logout")


def test_a_crawl_includes_and_excludes_folders(serve):
    site = serve({"/": links("docs/a", "docs/shop/a", "docs/shopping", "other")}, default="page")
    rorqual.crawl(site.url, include=site / "docs/", exclude=" */shop/\r\n", workers=1)
    assert site.asked == ["/", "/docs/a", "/docs/shopping"]
