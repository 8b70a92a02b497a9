"""A suffix such as ac.uk as the scope. Every name leads to one server on loopback."""

from collections import Counter

import pytest

import rorqual
from rorqual.jobs.crawl import suffixes
from rorqual.jobs.crawl.seed_lists import parse_seeds
from rorqual.model.records import Seed
from rorqual.policy.scope import Roots
from tests.helpers import links, ok_urls

DOMAIN = {"scope": "domain"}


@pytest.mark.parametrize(
    ("word", "suffix"),
    [("ac.uk", "ac.uk"), (".AC.uk.", "ac.uk"), ("*.ac.uk", "ac.uk"), ("edu", "edu"), ("*.рф", "xn--p1ai")],
)
def test_suffixes_as_people_type_them(word, suffix):
    seeds = ["ox.ac.uk", "localhost", "https://gov.uk/", "gov.uk:81"]
    assert suffixes.split([word, *seeds], DOMAIN, {}) == suffixes.split([word, *seeds], {}, DOMAIN) == (seeds, [suffix])


def test_a_suffix_needs_its_scope_and_somewhere_to_start():
    assert suffixes.split(parse_seeds("*.edu\n.ac.uk\ngov.uk", "seeds"), {}, {}) == (["gov.uk"], ["edu", "ac.uk"])
    with pytest.raises(rorqual.UsageError, match="goes with --scope domain"):
        rorqual.crawl("*.ac.uk", scope="host")
    with pytest.raises(rorqual.UsageError, match="add a URL to start from"):
        rorqual.crawl("edu", scope="domain")


def test_a_redirect_to_a_public_suffix_does_not_widen_the_scope():
    roots = Roots([Seed("http://a.test/"), Seed("http://github.io/", "http://a.test/"), Seed("http://ac.uk/page")])
    assert not any(roots.contain(f"http://{host}/", host, "domain") for host in ("bob.github.io", "ox.ac.uk"))


@pytest.mark.on_both
def test_sites_under_a_suffix_join_each_under_its_own_limits(serve, crawl):
    def front(request):
        others = {
            "www.ox.ac.uk": ["www.cam.ac.uk", "notac.uk", "mit.edu"],
            "www.cam.ac.uk": ["ed.ac.uk", "a.cam.ac.uk"],
        }
        return links(*map(url, others.get(request.host.partition(":")[0], [])), "/1", "/2", "/3", "/4")

    def url(name):
        return site.url.replace("127.0.0.1", name)

    def pages_by_site(collection):
        return Counter(each.split("/")[2].partition(":")[0].removeprefix("www.") for each in ok_urls(collection))

    site = serve({"/": front}, default="page")
    plans = []
    options = {"resolve": "*:127.0.0.1", "max_site_pages": 3, "max_site_hosts": 1, **DOMAIN}
    assert pages_by_site(crawl(url("www.ox.ac.uk"), **options)) == {"ox.ac.uk": 3}
    crawl(["ac.uk", url("www.ox.ac.uk")], max_pages=1)
    collection = crawl(on_start=plans.append)
    assert pages_by_site(collection) == {"ox.ac.uk": 3, "cam.ac.uk": 3, "ed.ac.uk": 3}
    assert plans[0].scope.startswith("domain: every site under ac.uk;")
    assert "suffix: the scope takes every site under ac.uk" in collection.why(url("ed.ac.uk"), marks=False).notes
    assert collection.why(url("notac.uk"), marks=False).notes == ["suffix: it is not under ac.uk"]
    assert collection.why(url("a.cam.ac.uk"), marks=False).outcome == "site-hosts"
    assert pages_by_site(crawl(".edu", on_start=plans.append))["mit.edu"] == 3
    assert "every site under ac.uk, every site under edu" in plans[1].scope
