"""Real applications, crawled with default flags and judged by their own logs and databases."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.applications import changed_by_recrawl, html_count, pages_held, private_pages_missed
from benchmarks.sites import URL, Application, not_fetched, what_is_missing

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

# What each application calls its histories, diffs, forms and other views of a page. Rorqual is told none of this.
MACHINERY = {
    "mediawiki": r"[?&](action|diff|oldid|printable|returnto)=|Special:(WhatLinksHere|RecentChangesLinked)/",
    "wordpress": r"[?&](replytocom|redirect_to)=",
    "dokuwiki": r"[?&](do|rev)=",
}
LOGIN_PAGES = {
    "mediawiki": "index.php?title=Special:UserLogin",
    "wordpress": "wp-login.php",
    "dokuwiki": "doku.php?do=login",
}


@pytest.fixture(params=MACHINERY)
def site(request):
    if reason := what_is_missing(request.param):
        pytest.skip(reason)
    with Application(request.param) as application:
        yield application


def machinery_among(site, urls):
    return [url for url in urls if re.search(MACHINERY[site.name], url)]


def test_an_administrator_and_then_a_visitor(site, subtests):
    """In one test, since another might run in another process, and so build the site again."""
    with subtests.test("an administrator gets the private pages, and changes nothing"):
        crawl_as_administrator(site)
    site.forget_requests()
    crawl_as_visitor(site, subtests)


def crawl_as_visitor(site, subtests):
    folder = Path("crawl")
    site.rorqual("crawl", URL)
    requests = site.requests()
    page_count = pages_held(site, folder)

    with subtests.test("every real page is fetched"):
        assert not_fetched(site.pages, requests) == []

    with subtests.test("few requests are wasted"):
        assert html_count(requests) <= 2 * len(site.pages) + 90

    with subtests.test("search finds the article, and no machinery"):
        lines = site.rorqual("search", "puffin OR gannet OR limpet", "--limit", 500, "--json").splitlines()
        hits = [json.loads(line)["url"] for line in lines]
        assert any(re.search(r"\bpuffin/?$", url, re.IGNORECASE) for url in set(hits) & set(site.pages))
        assert machinery_among(site, hits) == []

    with subtests.test("Markdown has the real pages, and no machinery"):
        site.rorqual("export", "markdown", "-o", "markdown")
        texts = [path.read_text() for path in Path("markdown").rglob("*.md")]
        exported = [json.loads(url) for text in texts for url in re.findall(r"\A---\nurl: (.*)", text)]
        assert set(site.pages) - set(exported) == set()
        assert machinery_among(site, exported) == []

    with subtests.test("a recrawl with no edit finds next to no change"):
        changed = changed_by_recrawl(site, folder)
        assert len(changed) <= 0.02 * page_count, changed
        assert set(changed) & set(site.pages) == set()

    with subtests.test("a recrawl finds an edit"):
        edited = site.edit()
        assert edited in changed_by_recrawl(site, folder)


def crawl_as_administrator(site):
    before = site.state()
    assert before[-1] == "logged in"
    login = ["-d", "private", "--login", URL + LOGIN_PAGES[site.name], "--auth"]
    with pytest.raises(RuntimeError, match=r'was refused.* \(".*password.*"\)'):
        site.rorqual("crawl", URL, *login, "keeper:wrong")
    site.rorqual("crawl", URL, *login, "keeper:puffin-test-password")
    assert site.state() == before
    assert private_pages_missed(site, Path("private")) == []
    assert not_fetched(site.pages, site.requests()) == []
