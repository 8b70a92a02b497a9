"""Orders, judged by the sequence of requests in the server's log."""

import os
import signal
from collections import Counter
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from rorqual.policy.order import Order
from rorqual.store.catalog import Catalog
from tests.helpers import links, ok_urls, start, wait_until

# After /a, /b and /c, /popular has the most links, and /rich the most cash.
WEB = {
    "/": links("/a", "/b", "/c"),
    "/a": links("/rich"),
    "/b": links("/x", "/y", "/z", "/popular"),
    "/c": links("/u", "/v", "/w", "/popular"),
}
QUIET = {"soft_404s": False, "sitemaps": False}


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("order", "first"), [("backlinks", "/popular"), ("opic", "/rich")])
def test_a_new_order_scores_the_queue_from_the_stored_links(serve, crawl, order, first):
    site = serve(WEB, default="leaf")
    crawl(site.url, max_pages=4)
    crawl(order=order, max_pages=1)
    assert site.asked == ["/", "/a", "/b", "/c", first]


def test_backlinks_count_each_page_once_and_survive_a_resume(serve, crawl):
    site = serve(WEB | {"/a": links("/rich", "/rich", "/a") + '<link rel="next" href="/rich">'}, default="leaf")
    crawl(site.url, order="backlinks", max_pages=3)
    crawl(depth=5)  # A new scope offers all stored links again.
    assert site.asked[:6] == ["/", "/a", "/b", "/c", "/popular", "/rich"]


def test_opic_divides_cash_and_a_redirect_passes_it_on(serve, crawl):
    routes = {"/": links("/many", "/moved"), "/many": links("/1", "/2", "/3"), "/moved": redirect("/there")}
    site = serve(routes | {"/there": links("/heir")}, default="leaf")
    crawl(site.url, order="opic")
    assert site.asked == ["/", "/many", "/moved", "/there", "/heir", "/1", "/2", "/3"]


@pytest.mark.on_both
def test_links_that_come_by_mail_count(serve, crawl):
    target = serve(default="leaf")
    others = [serve({"/": links(target / "plain" if n == 0 else "/", target / "cited")}) for n in range(3)]
    crawl([site.url for site in others], order="backlinks", allow=target.url + "*", max_pages=3, **QUIET)
    crawl(max_pages=1)
    assert target.asked[0] == "/cited"


def test_links_count_once_a_wider_scope_lets_their_targets_in(serve, crawl):
    site = serve(WEB, default="leaf")
    crawl(site.url, order="backlinks", depth=1)
    crawl(depth=2, max_pages=1)
    assert site.asked[4:] == ["/popular"]


def test_partial_pagerank_is_worked_out_again_as_the_graph_grows(serve, crawl):
    """/hub is fetched before the pages that link to it, so only a new ranking can tell what its link is worth."""
    fans = [f"/fan{number}" for number in range(40)]
    routes = {"/": links("/hub", *fans), "/hub": links("/heir", "/heir2")}
    site = serve(routes, default=Reply(links("/hub"), latency=0.04))
    crawl(site.url, order="pagerank", **QUIET)
    assert site.asked.index("/heir") < site.asked.index(fans[-1])


@pytest.mark.on_both
def test_a_historical_recrawl_begins_with_the_highest_pagerank(serve, crawl):
    site = serve({"/": links("/a", "/b", "/c"), "/c": links("/top"), "/top": "top"}, default=links("/top"))
    crawl(site.url, **QUIET)
    site.log.clear()
    rorqual.recrawl("crawl", all=True, order="historical", max_pages=2)
    assert site.asked == ["/", "/top"]


def test_larger_sites_go_first_when_slots_are_scarce(serve, crawl):
    small, large = (serve({"/": links(*map(str, range(size)))}, default="leaf") for size in (3, 12))
    crawl([small.url, large.url], max_pages=2, **QUIET)
    crawl(order="larger-sites", concurrency=1, max_pages=None)
    assert small.log[-3].started > large.log[-6].started


def test_the_last_pages_are_kept_for_the_best_host_even_if_it_is_slow(serve, crawl):
    poor = serve({"/": links("/1", "/2", "/3", "/4", "/5", "/6")}, default="leaf")
    rich = serve({"/": links("/1", "/2")}, default=Reply("leaf", latency=0.1))
    crawl([poor.url, rich.url], order="opic", max_pages=2, **QUIET)
    crawl(max_pages=2)
    assert (poor.asked, rich.asked) == (["/"], ["/", "/1", "/2"])


@pytest.mark.slow_after_first
@pytest.mark.on_both
@pytest.mark.parametrize("options", [{"order": "pagerank"}, {"topic": "kipen", "tunnel": 100}], ids=["rank", "topic"])
def test_several_workers_fetch_every_page_once(lab, crawl, options):
    web = lab(hosts=80, pages=3)  # More hosts than a worker with one slot may hold.
    crawl(web.seeds, workers=2, concurrency=2, max_pages=60, assets=False, **QUIET, **options)
    assert crawl(workers=1, concurrency=1).result.stop_reason == "finished"
    pages = set(web.pages())
    assert sorted(hit.url for hit in web.log if hit.url in pages) == sorted(pages)


@pytest.mark.slow
def test_a_kill_neither_loses_a_link_nor_counts_it_twice(lab, crawl):
    web = lab(hosts=3, pages=400, latency=0.01)
    process = start("crawl", *web.seeds, "--order", "backlinks", "--workers", 2)
    wait_until(lambda: len(web.log) >= 200)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    fetched = ok_urls(crawl(max_pages=5))
    truth = Counter(target for source, target in web.links() if source in fetched)
    with Catalog.open(Path("crawl/catalog.sqlite")) as catalog:
        scores = {entry.url: entry.score for entry in catalog.urls.with_outcomes(["queued"]) if "/page/" in entry.url}
    # A redirect passes its count on, which the truth leaves out.
    moved = {url.replace("/moved/", "/page/") for url in truth if "/moved/" in url}
    assert len(scores.keys() - moved) > 100
    assert all(scores[url] == truth[url] for url in scores.keys() - moved)


def test_an_order_of_ones_own(serve, crawl):
    site = serve({"/": links("/1", "/bad", "/3", "/2", "/4")}, default="leaf")
    crawl(site.url, order=lambda entry: -int(entry.url.rpartition("/")[2] or 0), max_pages=3)
    assert site.asked == ["/", "/4", "/3"]

    class Alphabetical(Order):
        def rank(self, entry):
            return ord(entry.url[-1])

    crawl(order=Alphabetical())
    assert site.asked[3:] == ["/1", "/2", "/bad"]
    with pytest.raises(rorqual.UsageError, match="instance"):
        crawl(order=Alphabetical)
