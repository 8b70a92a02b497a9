"""Judged from the server's log alone."""

import itertools
import json
import os
import signal
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from rorqual.lab import Reply, conduct_of
from rorqual.lab.messages import redirect
from rorqual.store.storage import Storage
from tests.helpers import cli, in_namespace, links, ok_urls, outcomes, raw, start, text, wait_until

pytestmark = pytest.mark.on_both_if_asked


def robots(rules):
    return {"/robots.txt": text(rules)}


@pytest.mark.slow
@pytest.mark.on_both
def test_no_disallowed_request_overlap_or_short_gap_across_workers_and_kills(lab, crawl):
    web = lab(hosts=6, pages=14, crawl_delay=0.4, latency=0.02)
    for requests in (15, 40, 60):
        process = start("crawl", *web.seeds, "--workers", 3, "--delay", 0)
        wait_until(lambda: len(web.log) >= requests)  # noqa: B023
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    assert ok_urls(crawl(workers=3)) == set(web.pages())
    conduct = conduct_of(web.log)
    assert (web.disallowed_hits(), conduct.overlaps) == ([], 0)
    assert conduct.smallest_gap >= 0.4


@pytest.mark.slow
@pytest.mark.on_both
def test_the_delay_holds_from_one_call_to_the_next(serve, crawl):
    site = serve(robots("User-agent: *\nCrawl-delay: 1.5") | {"/": links("a")}, default="page")
    crawl(site.url, max_pages=1, sitemaps=False, soft_404s=False)
    crawl()
    assert site.asked == ["/", "/a"]
    assert conduct_of(site.log).smallest_gap >= 1.5


@pytest.mark.slow
def test_the_delay_counts_for_the_host_not_for_each_connection(serve, crawl):
    site = serve({"/": links(*range(8))}, default=Reply("page", latency=0.7))
    crawl(site.url, delay=0.2, host_connections=4)
    starts = sorted(hit.started for hit in site.log)
    assert conduct_of(site.log).overlaps > 0
    assert (starts[-1] - starts[0]) / (len(starts) - 1) >= 0.2
    assert min(later - earlier for earlier, later in itertools.pairwise(starts)) > 0.1


def test_a_crawl_delay_beats_more_connections(serve, crawl):
    site = serve(robots("User-agent: *\nCrawl-delay: 0.1") | {"/": links(*range(4))}, Reply("page", latency=0.2))
    crawl(site.url, delay=0, host_connections=4)
    assert conduct_of(site.log).smallest_gap >= 0.1


@pytest.mark.slow
def test_defaults_off_loopback_and_the_cap_on_one_address():
    """In a network namespace, on an address of the documentation range that only exists there."""
    script = f"ip link set lo up; ip addr add 192.0.2.1/32 dev lo; python {Path(__file__).with_name('off_loopback.py')}"
    seen = json.loads(in_namespace(script, "--net").stdout)
    assert seen["gap_after_quick"] >= 0.5
    assert seen["gap_after_slow"] >= 2 * 0.6
    assert (seen["most_at_once"], seen["pages"]) == (2, 16)


def test_a_byte_order_mark_does_not_hide_the_first_group(serve, crawl):
    site = serve(robots(b"\xef\xbb\xbfUser-agent: *\nDisallow: /vault\n") | {"/": links("/vault/1", "/open")})
    assert crawl(site.url).why(site / "vault/1").detail == "Disallow: /vault"
    assert site.asked == ["/", "/open"]


def test_a_rule_ending_in_a_question_mark(serve, crawl):
    site = serve(robots("User-agent: *\nDisallow: /*?\n") | {"/": links("/shoes", "/shoes?size=9", "/shoes?")})
    crawl(site.url)
    assert site.asked == ["/", "/shoes"]


def test_nothing_is_fetched_while_robots_txt_fails(serve, crawl):
    site = serve({"/robots.txt": [Reply("<h1>down</h1>", 503), text("User-agent: *\nDisallow: /x\n")]}, "page")
    crawl([site / "a", site / "x"], sitemaps=False)
    assert [hit.target for hit in site.log] == ["/robots.txt", "/robots.txt", "/a"]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("failure", [Reply(status=500), Reply(status=429), Reply(fault="reset")])
def test_urls_are_kept_for_a_later_call_if_robots_txt_keeps_failing(serve, crawl, failure):
    healthy = serve({"/": "page"})
    site = serve({"/robots.txt": failure, "/": "page"})
    collection = crawl([healthy.url, site.url], retries=0)
    assert (collection.result.stop_reason, collection.result.remaining, site.asked) == ("postponed", 1, [])
    assert collection.page(site.url).outcome == "robots-unavailable"
    del site.routes["/robots.txt"]
    assert crawl().result.stop_reason == "finished"
    assert site.asked == ["/"]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("status", [401, 403, 404, 410])
def test_a_4xx_robots_txt_allows_all(serve, crawl, status):
    site = serve({"/robots.txt": text("User-agent: *\nDisallow: /", status=status), "/": "page"})
    assert outcomes(crawl(site.url)) == {"/": "fetched"}


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.on_both
def test_robots_txt_is_followed_to_another_host(serve, crawl, workers):
    other = serve({"/moved": redirect("/rules"), "/rules": text("User-agent: *\nDisallow: /x")})
    site = serve({"/robots.txt": redirect(other / "moved"), "/": links("x", "y")})
    crawl(site.url, workers=workers)
    assert (site.asked, other.asked) == (["/", "/y"], ["/moved", "/rules"])


def test_robots_txt_that_redirects_for_ever_or_to_the_home_page_counts_as_absent(serve, crawl):
    looping = serve({"/robots.txt": redirect("/robots.txt"), "/": links("a")})
    homing = serve({"/robots.txt": redirect("/"), "/": links("a")})
    collection = crawl([looping.url, homing.url])
    assert (looping.asked, homing.asked) == (["/", "/a"], ["/", "/", "/a"])
    assert [page.role for page in collection.pages() if page.url == homing.url] == ["page"]


def test_robots_txt_is_kept_for_a_day_and_no_longer(serve, crawl):
    site = serve(robots("") | {"/": links("a", "b", "c")}, default="page")
    crawl(site.url, max_pages=1)
    site.routes |= robots("User-agent: *\nDisallow: /")
    crawl(max_pages=1)
    with Storage.find("crawl") as storage:
        storage.catalog.database.query("UPDATE robots SET time = time - 86401")
    assert crawl().result.refused == {"disallowed": 2}
    assert [hit.target for hit in site.log] == ["/robots.txt", "/", "/a", "/robots.txt"]


def test_ignoring_robots_later_picks_up_what_was_forbidden(serve, crawl):
    home = '<meta name=robots content="nofollow">' + links("a")
    site = serve(robots("User-agent: *\nDisallow: /x") | {"/": home})
    crawl([site.url, site / "x"])
    assert site.asked == ["/"]
    crawl(ignore_robots=True)
    assert sorted(site.asked) == ["/", "/a", "/x"]


def test_a_seed_that_says_nofollow_names_the_flag_which_still_obeys_robots(serve, crawl):
    home = '<meta name=robots content="nofollow">' + links("a", "x")
    site = serve(robots("User-agent: *\nDisallow: /x") | {"/": home, "/a": "a"})
    assert crawl(site.url).result.notes == [
        f"{site.url} says nofollow, so its links were not followed; --ignore-nofollow follows them."
    ]
    result = crawl(site.url, ignore_nofollow=True).result
    assert (site.asked, result.refused, result.notes) == (["/", "/a"], {"disallowed": 1}, [])


@pytest.mark.parametrize(
    ("meta", "header", "recorded", "followed"),
    [
        ('<META NAME="ROBOTS" CONTENT="NoIndex, NoFollow">', None, "nofollow noindex", False),
        ('<meta name="rorqual" content="none">', None, "nofollow noindex", False),
        ('<meta name="otherbot" content="nofollow">', "otherbot: nofollow", None, True),
        ("", "rorqual: nofollow", "nofollow", False),
        ('<meta name="robots" content="noarchive">', "nocache, noindex", "noarchive nocache noindex", True),
    ],
)
def test_directives_of_a_page(serve, crawl, meta, header, recorded, followed):
    site = serve({"/": Reply(meta + links("a") + "<img src=i>", headers={"X-Robots-Tag": header})})
    page = crawl(site.url).page(site.url)
    assert (page.robots, "/a" in site.asked, "/i" in site.asked) == (recorded, followed, True)
    assert len(page.links) == 2


@pytest.mark.slow_after_first
@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_whole_host_and_no_other(serve, crawl, status):
    def refuse(request):
        value = "3" if status == 429 else formatdate(time.time() + 4, usegmt=True)
        return [Reply(status=status, headers={"Retry-After": value}), "page"]

    site = serve({"/a": refuse}, "page")
    other = serve({"/": Reply(links("later"), latency=0.5)}, "page")
    collection = crawl([site / "a", site / "b", other.url])
    refusal, following = site.log[1:3]
    assert following.started - refusal.ended >= 3
    assert max(hit.started for hit in other.log) < following.started
    assert collection.page(site / "a").status == 200


@pytest.mark.slow
def test_a_connection_that_closes_instead_of_answering_is_not_resent_at_once(serve, crawl):
    site = serve(robots("User-agent: *\nCrawl-delay: 2\n") | {"/": [raw(), "page"]})
    assert outcomes(crawl(site.url, scope="page", retries=0)) == {"/": "fetched"}
    assert site.log[0].connection == site.log[1].connection
    assert conduct_of(site.log).smallest_gap >= 2


def test_the_user_agent_is_honest_and_robots_txt_can_address_it(serve):
    site = serve(robots("User-agent: RORQUAL\nDisallow: /no\n\nUser-agent: *\nDisallow: /") | {"/": links("no")})
    cli("crawl", site.url, "--contact", "ops@example.org")
    assert site.asked == ["/"]
    assert {hit.user_agent.partition(" ")[2] for hit in site.log} == {"(+ops@example.org)"}
    assert all(hit.user_agent.startswith("Rorqual/") for hit in site.log)
