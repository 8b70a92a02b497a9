"""Politeness is owed to the server, whatever its hosts are called. Judged from the server's log."""

import itertools
import threading

import pytest

from rorqual.lab import Reply
from tests.helpers import links, text

pytestmark = pytest.mark.on_both_if_asked

HERE = {"resolve": "*.test:127.0.0.1", "sitemaps": False, "soft_404s": False}


def gaps(*sites):
    hits = sorted((hit for site in sites for hit in site.log), key=lambda hit: hit.started)
    return [later.started - hit.ended for hit, later in itertools.pairwise(hits)]


def names(site, *labels):
    return [f"http://{label}:{site.ports[0]}/" for label in labels]


@pytest.mark.on_both
def test_names_and_ports_of_one_site_share_the_delay_across_workers(serve, crawl):
    one, two = (serve(default=Reply("page", latency=0.03)) for _ in range(2))
    seeds = names(one, "shop.test", "www.shop.test", "a.shop.test", "b.a.shop.test") + names(two, "shop.test")
    assert crawl(seeds, delay=0.02, workers=2, **HERE).result.pages == 5
    assert min(gaps(one, two)) >= 0.02


@pytest.mark.on_both
def test_the_crawl_delay_of_one_name_binds_the_others_in_a_later_call_too(serve, crawl):
    def robots(request):
        return text("User-agent: *\nCrawl-delay: 0.25" if request.host.startswith("www.") else "")

    site = serve({"/robots.txt": robots, "/": links("a")}, default="page")
    crawl(names(site, "www.shop.test"), **HERE)
    crawl(names(site, "shop.test"))
    assert len(site.log) == 6
    assert min(gaps(site)) >= 0.25


@pytest.mark.slow
def test_a_pause_binds_a_name_that_is_first_met_in_a_later_call(serve, crawl):
    site = serve({"/busy": Reply(status=429, headers={"Retry-After": "2"})}, default="page")
    crawl(names(site, "www.shop.test")[0] + "busy", retries=0, **HERE)
    crawl(names(site, "shop.test"))
    assert [hit.status for hit in site.log] == [404, 429, 404, 200]
    assert gaps(site)[1] >= 2


def test_behind_a_proxy_the_name_decides(serve, crawl):
    proxy = serve(default=Reply("page", latency=0.03))
    seeds = ["http://shop.test/", "http://www.shop.test/", "http://shop.test:81/"]
    options = {"delay": 0.02, "workers": 2, "sitemaps": False, "soft_404s": False}
    assert crawl(seeds, proxy=proxy.origin, **options).result.pages == 3
    assert min(gaps(proxy)) >= 0.02


@pytest.mark.parametrize(
    ("hosts", "delay"),
    [
        (("shop.test", "other.test"), 0.01),
        (("127.0.0.1", "127.0.0.1"), 0.01),
        (("localhost", "localhost"), 0.01),
        (("shop.test", "www.shop.test"), 0),
    ],
    ids=["two sites", "ports of loopback", "ports of localhost", "no delay to share"],
)
def test_what_is_still_asked_side_by_side(serve, crawl, hosts, delay):
    """Each answers only once the other has been asked."""
    both = threading.Barrier(2, timeout=30)
    sites = [serve({"/": lambda _: f"page {both.wait()}"}, name=host) for host in hosts]
    assert crawl([site.url for site in sites], delay=delay, retries=0, **HERE).result.statuses == {200: 2}
