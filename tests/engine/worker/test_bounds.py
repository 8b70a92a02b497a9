import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import links, ok_urls

pytestmark = pytest.mark.on_both_if_asked


def pages_asked(web):
    return [hit.url for hit in web.log if hit.target == "/" or hit.target.startswith(("/page", "/moved", "/missing"))]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("workers", [1, 3])
def test_max_pages_is_exact_and_counts_for_each_call(lab, crawl, workers):
    web = lab(hosts=5, pages=30)
    first = crawl(web.seeds, max_pages=37, workers=workers).result
    assert (first.stop_reason, first.pages, len(pages_asked(web))) == ("max-pages", 37, 37)
    assert first.remaining > 0
    crawl(max_pages=20, workers=workers)
    assert len(pages_asked(web)) == 57
    collection = crawl(workers=workers)
    assert (collection.result.stop_reason, collection.result.remaining) == ("finished", 0)
    assert ok_urls(collection) == set(web.pages())
    assert len(pages_asked(web)) == len(set(pages_asked(web)))


def test_one_page_means_a_page_and_its_assets(serve, crawl):
    cdn = serve(default="image")
    site = serve({"/": redirect("/home"), "/home": links("a") + f'<img src="{cdn / "i"}"><img src=j>'}, "page")
    crawl(site.url, max_pages=1, workers=2)
    assert ([hit.target for hit in site.log], cdn.asked) == (["/robots.txt", "/", "/home", "/j"], ["/i"])


@pytest.mark.on_both
def test_max_bytes(serve, crawl):
    site = serve({"/": links(*range(50))}, default="x" * 10_000)
    assert crawl(site.url, max_bytes="35kB").result.stop_reason == "max-bytes"
    assert len(site.asked) == 5


@pytest.mark.slow
def test_max_time_cuts_off_a_hanging_request_and_keeps_its_url(serve, crawl):
    site = serve({"/": links("hang"), "/hang": [Reply(fault="stall"), "there"]})
    result = crawl(site.url, max_time=3).result
    assert (result.stop_reason, result.remaining > 0) == ("max-time", True)
    assert crawl().page(site / "hang").status == 200


def test_limits_for_each_host_hold_across_calls(lab, crawl):
    web = lab(hosts=3, pages=30)
    crawl(web.seeds, max_host_pages=7, max_pages=10, workers=2)
    result = crawl(workers=2).result
    assert [sum(url.startswith(seed) for url in pages_asked(web)) for seed in web.seeds] == [7, 7, 7]
    assert result.stop_reason == "finished"
    assert result.refused["host-pages"] > 0


def test_max_host_bytes(serve, crawl):
    site = serve({"/": links(*range(50))}, default="x" * 10_000)
    assert crawl(site.url, max_host_bytes="25kB").result.refused == {"host-bytes": 47}


def subdomain_web(serve):
    site = serve(name="www.shop.localhost")
    hosts = [f"http://{name}.shop.localhost:{site.ports[0]}/" for name in "abcdefgh"]
    site.default = links(*hosts, *"12345")
    return site


@pytest.mark.on_both
def test_max_site_pages_spans_hosts_and_workers(serve, crawl):
    site = subdomain_web(serve)
    result = crawl(site.url, scope="domain", max_site_pages=17, workers=3).result
    assert (len(site.asked), result.stop_reason) == (17, "finished")


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("limit", "rule"), [("max_site_hosts", "site-hosts"), ("max_hosts", "crawl-hosts")])
@pytest.mark.on_both
def test_limits_on_hosts(serve, crawl, limit, rule):
    site = subdomain_web(serve)
    result = crawl(site.url, scope="domain", workers=2, **{limit: 3}).result
    assert (len({hit.host for hit in site.log}), result.refused) == (3, {rule: 6})
    crawl(**{limit: 5})
    assert len({hit.host for hit in site.log}) == 5


def test_a_full_disk_is_noticed_before_it_happens(serve, crawl):
    site = serve({"/": "page"})
    assert crawl(site.url, min_free="4000TB").result.stop_reason == "min-free"
    assert site.log == []
    assert crawl(min_free=0).result.pages == 1


@pytest.mark.slow
def test_a_slow_host_holds_up_no_other(serve, crawl):
    slow = serve({"/": Reply("slow", latency=4)})
    fast = serve({"/": links(*range(30))}, default="page")
    crawl([slow.url, fast.url], soft_404s=False)
    slow_response = next(hit for hit in slow.log if hit.target == "/")
    assert max(hit.ended for hit in fast.log) < slow_response.ended


@pytest.mark.slow
def test_more_hosts_than_a_worker_may_hold(lab, crawl):
    web = lab(hosts=300, pages=3, named=True)
    assert ok_urls(crawl(web.seeds[0], scope="any", concurrency=4, workers=2)) == set(web.pages())


@pytest.mark.slow
def test_bandwidth_is_shared_by_hosts_and_workers(serve, crawl):
    sites = [serve({"/": links(*range(10))}, default="x" * 20_000) for _ in range(3)]
    crawl([site.url for site in sites], bandwidth="200kB", workers=2)
    hits = [hit for site in sites for hit in site.log]
    assert max(hit.ended for hit in hits) - min(hit.started for hit in hits) > 0.75 * 600_000 / 200_000
