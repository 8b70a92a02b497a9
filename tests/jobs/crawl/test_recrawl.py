"""Visiting pages again."""

import json
import os
import signal
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.words import prose
from rorqual.store.storage import Storage
from tests.helpers import assert_archive_is_valid, cli, links, rows, start, text, wait_until, warc_files, warc_records

pytestmark = pytest.mark.on_both_if_asked

MONDAY = "Mon, 05 Jan 2026 10:00:00 GMT"


def recrawl(**options):
    return rorqual.recrawl("crawl", **options)


def versioned(body, tag):
    headers = {"ETag": f'"{tag}"', "Last-Modified": MONDAY}
    return lambda request: (
        Reply(status=304, content_type=None)
        if request.headers.get("if-none-match") == f'"{tag}"'
        else Reply(body, headers=headers)
    )


def changes(collection, **select):
    return {"/" + page.url.split("/", 3)[3]: page.change for page in collection.pages(role="page", **select)}


def now():
    time.sleep(0.005)
    return datetime.now(UTC)


@pytest.mark.on_both
def test_a_recrawl_finds_what_is_new_changed_and_gone_and_reads_nothing_else(serve, crawl):
    home = "<title>Home</title>" + links("same", "edited", "removed", "failing")
    site = serve(
        {"/": versioned(home, 1), "/same": "tiny", "/edited": versioned("old", 1), "/removed": "r", "/failing": "good"}
    )
    collection = crawl(site.url)
    between = now()
    cursor = max(page.cursor for page in collection.pages())
    site.routes |= {
        "/edited": versioned(links("added"), 2),
        "/added": "a",
        "/removed": Reply(status=410),
        "/failing": Reply(status=503),
    }

    def reader(document):
        with Path("read").open("a") as file:
            print(document.url, file=file)

    result = recrawl(all=True, retries=0, readers=[reader])
    assert (result.run, result.changes) == (2, {"new": 1, "changed": 1, "unchanged": 2, "gone": 1})
    assert site.request_for("/").headers["if-modified-since"] == MONDAY
    assert "if-none-match" not in site.request_for("/added").headers
    assert not {site.url, site / "same"} & set(Path("read").read_text().split())
    found = {"/": "unchanged", "/same": "unchanged", "/edited": "changed", "/added": "new", "/removed": "gone"}
    assert changes(collection) == found | {"/failing": "new"}
    assert changes(collection, run=2) == found | {"/failing": None}
    assert changes(collection, since=cursor) == {name: found[name] for name in ("/edited", "/added", "/removed")}
    page = collection.page(site.url)
    assert (page.status, page.run, page.title, page.text, len(page.links)) == (200, 2, "Home", home, 4)
    assert (page.warc, page.offset) == ((first := collection.page(site.url, at=between)).warc, first.offset)
    assert (collection.body(site / "failing"), changes(collection, status=503)) == (b"good", {"/failing": None})
    assert collection.page(site / "edited", at=between).text == "old"
    assert len(rows(cli("export", "links", "--at", between.isoformat()))) == len(rows(cli("export", "links"))) - 1 == 4
    profiles = {each.url: each.fields["WARC-Profile"].rpartition("/")[2] for each in warc_records(type="revisit")}
    assert (profiles[site.url], profiles[site / "same"]) == ("server-not-modified", "identical-payload-digest")
    assert b'If-None-Match: "1"\r\n' in warc_records(type="request", url=site.url)[-1].block
    assert_archive_is_valid()
    recrawl(all=True, retries=0)
    collection.forget(site / "same", purge=True)
    assert (collection.body(site.url), collection.verify().ok) == (home.encode(), True)


@pytest.mark.slow
def test_only_what_is_due_is_visited_and_a_clock_is_no_change(serve, crawl):
    def clock(request):
        return f"{prose('steady')}<footer>Served at {datetime.now():%Y-%m-%d %H:%M:%S.%f} in the usual way</footer>"

    site = serve({"/": links("clock", "news"), "/clock": clock, "/news": lambda request: prose(request.attempt)})
    crawl(site.url)
    assert "0 of 3 known URLs are due" in cli("recrawl").stderr
    assert site.asked == ["/", "/clock", "/news"]
    for policy in ("proportional", "freshness", "age"):
        recrawl(all=True)
        with Storage.find("crawl") as storage:  # An hour passes.
            storage.catalog.database.query("UPDATE captures SET time = time - 3600")
        recrawl(budget=1, policy=policy)
        assert site.asked[-1] == "/news"
    assert len(site.asked) == 15
    recrawl(revisit_after=0.001, budget=2, policy="uniform")
    assert sorted(site.asked[-2:]) == ["/", "/clock"]


@pytest.mark.on_both
def test_sitemaps_feeds_and_pings_bring_a_visit_forward(serve, crawl):
    def listings(moment):
        entries = f"<url><loc>{site / 'a'}</loc><lastmod>{moment:%Y-%m-%dT%H:%M:%S.%fZ}</lastmod></url>"
        entries += f"<url><lastmod>2020-01-01</lastmod><loc>{site / 'b'}</loc></url>"
        item = f"<item><pubDate>{moment:%a, %d %b %Y %H:%M:59} +0000</pubDate><link>{site / 'c'}</link></item>"
        feed = Reply(f"<rss><channel>{item}</channel></rss>", content_type="application/rss+xml")
        return {"/sitemap.xml": Reply(f"<urlset>{entries}</urlset>", content_type="text/xml"), "/feed": feed}

    site = serve({"/": links("feed", "d")}, default="page")
    site.routes |= listings(datetime(2020, 1, 1))
    crawl(site.url)
    site.routes |= listings(datetime(2999, 1, 1))
    outcomes = json.loads(cli("ping", site / "d", site / "e", "http://other.test/", "--json", expect=1).stdout)
    assert list(outcomes.values()) == ["queued", "queued", "out-of-scope"]
    before = len(site.asked)
    recrawl()
    assert sorted(site.asked[before:]) == ["/a", "/c", "/d", "/e", "/feed"]


def test_robots_txt_is_asked_for_again_and_the_last_copy_stays(serve, crawl):
    site = serve({"/": links("a"), "/a": "page"})
    collection = crawl(site.url)
    site.routes["/robots.txt"] = text("User-agent: *\nDisallow: /a")
    recrawl(all=True)
    assert collection.status().pages == 2
    assert (site.asked, collection.why(site / "a").outcome, collection.body(site / "a")) == (
        ["/", "/a", "/"],
        "disallowed",
        b"page",
    )


@pytest.mark.slow
def test_a_recrawl_that_is_killed_or_bounded_resumes_as_the_same_run(lab, crawl):
    web = lab(hosts=2, pages=100, latency=0.01)
    collection = crawl(web.seeds)
    first = len(web.log)
    bounded = recrawl(all=True, max_pages=20)
    assert (bounded.stop_reason, bounded.total_pages) == ("max-pages", collection.result.total_pages)
    process = start("recrawl", "--all", "--lease", 2)
    wait_until(lambda: len(web.log) > first + 100)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    result = recrawl()
    assert (result.run, result.stop_reason, result.changes["new"], result.changes["changed"]) == (2, "finished", 0, 0)
    assert {page.url for page in collection.pages(ok=True, run=2)} == set(web.pages())
    assert not any(page.outcome.startswith("trap") for page in collection.pages())
    assert_archive_is_valid()


def test_a_watch_goes_on_and_wakes_for_a_ping(serve, crawl):
    site = serve({"/": links("a"), "/a": "page"})
    crawl(site.url)
    process = start("recrawl", "--watch", "--hours", "0-24")
    while "The next pass" not in (line := process.stderr.readline()):
        assert line
    cli("ping", site / "a")
    wait_until(lambda: site.asked.count("/a") == 2)
    process.terminate()
    assert ("Traceback" in process.communicate()[1], process.returncode, site.asked.count("/")) == (False, 130, 1)
    passes = []
    recrawl(watch=True, revisit_after=0.01, all=True, on_pass=passes.append, stop=lambda _: len(passes) == 2)
    assert [each.stop_reason for each in passes] == ["finished", "finished", "stop-condition"]


@pytest.mark.embedded
def test_a_page_whose_304_leans_on_a_lost_response_is_fetched_again_and_its_history_stays(serve, crawl):
    site = serve({"/": versioned("one", 1)})
    collection = crawl(site.url)
    between = now()
    site.routes["/"] = versioned("two", 2)
    for _ in range(2):
        recrawl(all=True)
    lost = next(path for path in warc_files() if path.name == collection.page(site.url).warc)
    backup = lost.read_bytes()
    os.truncate(lost, 0)
    assert "will be fetched again" in cli("crawl").stderr
    assert (collection.body(site.url), collection.page(site.url, at=between).body) == (b"two", b"one")
    assert not collection.verify().ok
    lost.write_bytes(backup)
    assert [page.body for page in collection.mementos(site.url)] == [b"one", b"two", b"two", b"two"]
    assert collection.verify().ok
