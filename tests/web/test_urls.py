"""The table of URLs, and the counts that open it."""

import csv
import io
import json
import shutil
from urllib.request import urlopen

import lxml.html
import pytest

import rorqual
from rorqual.lab.messages import Reply
from rorqual.views.indexes.overview.filters import SORTS
from tests.helpers import Site, ask, first_places, in_process, links, serving, warc_files

OPTIONS = {"workers": 1, "retries": 0, "exclude": ["*/m-private*"]}
XML = "application/xml"


def moved(to):
    return Reply(status=301, headers={"Location": to})


def untidy(site):
    targets = ["a", "b", "caf%C3%A9", "moved", "lost", "broken", "reset", "soft", "doc.pdf", "m-private", "m-private_2"]
    site.routes = {
        "/robots.txt": Reply(f"Sitemap: {site.url}old.xml\nSitemap: {site.url}map.xml", content_type="text/plain"),
        "/map.xml": Reply(f"<urlset><url><loc>{site.url}orphan</loc></url></urlset>", content_type=XML),
        "/old.xml": moved("/older.xml"),
        "/": "<img src=i.png><img src=no.png>" + links(*targets),
        "/a": "<title>=1+1 ÉTÉ</title>" + links("deep") + "krill " * 500,
        "/b": "<title>B</title>",
        "/caf%C3%A9": "<title>Menu</title>",
        "/deep": "<title>Deep</title>",
        "/orphan": "<title>Orphan</title>",
        "/soft": "<title>Not found</title>",
        "/moved": moved("/a"),
        "/broken": Reply(status=500),
        "/reset": Reply(fault="reset"),
        "/doc.pdf": Reply(b"%PDF-1.4", content_type="application/pdf"),
        "/i.png": Reply(b"png", content_type="image/png"),
    }


def crawl_twice(site, folder):
    """One page goes, one fails for now, and one heals."""
    untidy(site)
    rorqual.crawl(site.url, folder, **OPTIONS, **first_places(folder))
    site.routes |= {"/b": Reply(status=410), "/deep": Reply(status=503), "/broken": "<title>Mended</title>"}
    rorqual.recrawl(folder, all=True, workers=1)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    with Site() as site:
        crawl_twice(site, folder := tmp_path_factory.mktemp("urls"))
    with rorqual.Collection(folder) as collection, serving(folder) as url:
        collection.site = site
        collection.url = url
        collection.folder = folder
        yield collection


def paths(rows):
    return [row.url.split("/", 3)[3] for row in rows]


def tree_of(url):
    answer = ask(url)
    assert answer.status == 200, url
    return lxml.html.fromstring(answer.body.decode())


def assert_one_meaning(collection):
    status = collection.status()
    stats = collection.stats(marks=False)
    overview = collection.overview()
    for kind, name in {"page": "pages", "data": "data", "asset": "assets", "redirect": "redirects"}.items():
        counts = {getattr(status, name), getattr(stats, name), overview.urls(kind=kind).total}
        assert counts == {overview.tallies().facets["kind"].get(kind, 0)}, kind
    drawn = sum(node.pages for node in overview.link_map("").nodes)
    assert status.pages == drawn == collection.ranks().counts().pages == collection.graph().summary().pages
    assert overview.tallies().facets["result"] == stats.statuses
    assert status.errors == overview.urls(failed=True).total == overview.urls(failed=True, sort="size").total
    assert status.errors == sum(row.failed for row in overview.all_urls())
    assert overview.urls(left_out=True).total == sum(status.refused.values())
    return status


def assert_counts_open_their_rows(origin):
    counts = []
    for path in ("", "stats"):
        while "Counting…" in (tree := tree_of(origin + path)).text_content():
            pass
        counts += tree.xpath("//main//a[starts-with(@href, '/urls?')][not(rect)]")
    walked = set()
    for each in counts:
        shown = (each.xpath("b | span[@class='number']") or [each])[0].text
        if shown.isdigit():
            assert len(tree_of(origin + each.get("href")[1:]).xpath("//tbody/tr")) == int(shown), each.get("href")
            walked.add(each.get("href"))
    return walked


def test_every_count_agrees_and_opens_its_rows(crawled):
    status = assert_one_meaning(crawled)
    assert (status.pages, status.assets, status.redirects, status.errors) == (8, 1, 1, 6)
    assert "8 pages, 1 asset, 1 redirect, 6 errors" in in_process("status", "-d", str(crawled.folder))
    assert {"/urls?failed=1", "/urls?kind=page", "/urls?status=404"} < assert_counts_open_their_rows(crawled.url)


def test_statistics_has_the_statuses_of_the_crawl_page(crawled):
    bars = tree_of(f"{crawled.url}stats").xpath("//section[@id='result']//a")
    shown = {bar.get("href").partition("=")[2]: int(bar.findtext("span[@class='number']")) for bar in bars}
    status = crawled.status()
    assert shown == {str(name): count for name, count in (status.statuses | status.failed).items()}
    assert (shown["200"], shown["503"]) == (8, 1)  # The page that fails for now still counts as a page.


def test_only_a_document_for_people_is_a_page(serve, crawl):
    types = {
        "page": {
            "feed.html": "text/html",
            "wp-json.xhtml": "application/xhtml+xml",
            "notes.txt": "text/plain",
            "doc.pdf": "application/pdf",
            "unlabelled.PDF?v=1.zip": "application/octet-stream",
            "sheet": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        },
        "data": {
            "feed/": "application/rss+xml",
            "atom": "application/atom+xml",
            "feed.json": "application/feed+json",
            "wp-json/wp/v2/posts/1": "application/json",
            "oembed?format=xml": "text/xml",
            "events": "text/calendar",
        },
        "asset": {"large.svg": "image/svg+xml", "all.zip": "application/octet-stream", "site.css": "text/css"},
    }
    routes = {f"/{path}": Reply(path, content_type=type) for each in types.values() for path, type in each.items()}
    site = serve({"/": links(*routes), **routes})
    collection = crawl(site.url)
    for _ in ("up", "down"):
        status = assert_one_meaning(collection)
        assert (status.pages, status.data, status.assets) == (7, 6, 3)
        assert set(paths(collection.overview().all_urls(kind="data"))) == set(types["data"])
        assert len(list(collection.pages(ok=True))) == 16
        site.routes = dict.fromkeys(site.routes, Reply(status=403))
        result = rorqual.recrawl(all=True, workers=1)
    assert (result.total_pages, result.total_data, collection.audit().summary().pages) == (7, 6, 7)
    assert "7 pages, 6 data files, 3 assets" in in_process("status")


def test_a_feed_or_a_sitemap_is_data_whatever_it_is_sent_as(serve, crawl):
    rss = "<?xml version='1.0'?><rss><channel><item><link>/about</link></item></channel></rss>"
    data = {
        "rss": rss,
        "atom": "<feed xmlns='http://www.w3.org/2005/Atom'><title>News</title></feed>",
        "map": "<urlset><url><loc>/about</loc></url></urlset>",
        "plain": Reply(rss, content_type="text/plain"),
        "untyped": Reply(rss, content_type=None),
        "commented": f"<!-- {'made-by ' * 200}--><rss><channel></channel></rss>",
        "wide": Reply(rss.encode("utf-16")),
        "rss1": "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns='http://purl.org/rss/1.0/'/>",
    }
    licence = "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'></rdf:RDF>"
    site = serve({"/": links(*data), "/about": licence + "<title>Feeds</title><p>A feed starts with <rss version=2>"})
    site.routes |= {f"/{name}": body for name, body in data.items()}
    collection = crawl(site.url)
    status = assert_one_meaning(collection)
    assert (status.pages, status.data) == (2, len(data))
    feed = collection.page(site / "rss")
    assert (feed.content_type, feed.headers["content-type"]) == ("application/rss+xml", "text/html; charset=utf-8")
    assert feed.markdown is None


def test_errors_are_those_of_the_site_that_have_not_healed(crawled):
    failures = ["b", "deep", "lost", "no.png", "older.xml", "reset"]
    assert paths(crawled.overview().all_urls(failed=True, sort="url")) == failures
    assert sorted(paths(crawled.activity().errors)) == failures


@pytest.mark.parametrize("guessed", [Reply(status=404), Reply(fault="reset"), "<title>Home</title>", moved("/en/")])
def test_a_guessed_sitemap_is_in_no_count(serve, crawl, guessed):
    site = serve({"/": links("a"), "/a": "<title>A</title>", "/sitemap.xml": guessed, "/llms.txt": guessed})
    site.routes["/en/"] = moved("/en/map.xml")
    collection = crawl(site.url, retries=0)
    assert (assert_one_meaning(collection).errors, collection.activity().errors) == (0, [])
    assert paths(collection.overview().all_urls()) == ["", "a"] and collection.page(site / "sitemap.xml")


def test_a_missing_sitemap_that_robots_txt_names_is_an_error(serve, crawl):
    site = serve({"/": "<title>A</title>"})
    site.routes["/robots.txt"] = Reply(f"Sitemap: {site.url}sitemap.xml", content_type="text/plain")
    collection = crawl(site.url)
    assert assert_one_meaning(collection).errors == 1
    assert paths(collection.activity().errors) == ["sitemap.xml"]


@pytest.mark.on_both
def test_the_counts_agree_with_a_queue_and_after_the_site_was_down(crawl):
    with Site() as site:
        untidy(site)
        collection = crawl(site.url, max_pages=5, **OPTIONS)
        assert assert_one_meaning(collection).host_pages == {site.host: 4}
        with serving("crawl") as url:
            assert f"/urls?site={site.host.replace(':', '%3A')}&kind=page" in assert_counts_open_their_rows(url)
        crawl(site.url, **OPTIONS)
        site.routes |= {path: Reply(fault="reset") for path in site.routes if path != "/robots.txt"}
        rorqual.recrawl("crawl", all=True, workers=1)
    status = assert_one_meaning(collection)
    assert status.pages == 8 and status.errors > 8
    assert paths(collection.overview().all_urls(q="PRIVATE_", sort="depth")) == ["m-private_2"]
    with serving("crawl") as url:
        assert_counts_open_their_rows(url)


def test_the_counts_agree_after_an_import(crawled):
    shutil.copytree(crawled.folder, "crawl")
    rorqual.import_archives(warc_files(), "imported", workers=1)
    with rorqual.Collection("imported") as imported:
        status = assert_one_meaning(imported)
        assert (status.pages, status.assets, status.redirects) == (8, 1, 1)
        assert set(paths(imported.overview().all_urls(failed=True))) <= {
            "b",
            "deep",
            "lost",
            "no.png",
            "older.xml",
            "reset",
        }


@pytest.mark.parametrize("sort", [None, *SORTS, *(f"-{name}" for name in SORTS)])
def test_any_order_pages_through_all_rows_once(crawled, sort):
    overview = crawled.overview()
    for filters in ({}, {"failed": True}):
        whole = list(overview.all_urls(sort=sort, **filters))
        starts = range(0, len(whole) + 3, 3)
        assert [row for at in starts for row in overview.urls(sort=sort, offset=at, limit=3, **filters).urls] == whole
        assert sorted(paths(whole)) == paths(overview.all_urls(sort="url", **filters))
        if sort:
            name = sort.removeprefix("-")
            values = [getattr(row, {"type": "content_type", "speed": "elapsed"}.get(name, name)) for row in whole]
            if name == "depth":  # What no link leads to is the deepest.
                values = [99 if value is None else value for value in values]
            known = [value for value in values if value is not None]
            assert values == sorted(known, reverse=sort != name) + [None] * values.count(None)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"q": "été"}, ["a"]),
        ({"q": "Café"}, ["caf%C3%A9"]),
        ({"q": "caf%C3%A9"}, ["caf%C3%A9"]),
        ({"q": "m-private"}, ["m-private", "m-private_2"]),
        ({"q": "%"}, []),
        ({"q": "\0"}, []),
        ({"failed": True, "kind": "page"}, ["deep"]),
        ({"failed": True, "depth": "1", "q": "s"}, ["lost", "reset"]),
        ({"failed": True, "type": "text/html", "q": "lost"}, ["lost"]),
        ({"depth": "unlinked"}, ["orphan"]),
        ({"status": 404, "role": "asset"}, ["no.png"]),
        ({"run": 2, "change": "gone"}, ["b"]),
        ({"type": "application/pdf"}, ["doc.pdf"]),
    ],
)
def test_filters_combine(crawled, filters, expected):
    assert paths(crawled.overview().all_urls(sort="url", **filters)) == expected


def test_the_form_and_the_downloads_keep_the_filters_and_the_order(crawled):
    tree = tree_of(f"{crawled.url}urls?kind=page&speed=&role=page&sort=-size&limit=2")
    sent = {name: value for name, value in tree.xpath("//main//form")[0].form_values() if value}
    assert sent == {"kind": "page", "role": "page", "sort": "-size", "limit": "2"}
    [heading] = tree.xpath("//th[@aria-sort='descending']/a")
    assert "Size" in heading.text and "sort=size" in heading.get("href")
    as_csv, as_json = (
        urlopen(crawled.url + href[1:], timeout=60).read()
        for href in tree.xpath("//a[contains(@href, '/download/')]/@href")
    )
    table = list(csv.DictReader(io.StringIO(as_csv.decode())))
    rows = [json.loads(line) for line in as_json.splitlines()]
    assert [row["url"] for row in table] == [row["url"] for row in rows] and len(rows) == 8
    assert (table[0]["title"], rows[0]["title"]) == ("'=1+1 ÉTÉ", "=1+1 ÉTÉ")


def test_the_table_names_no_flag(crawled):
    assert "--" not in tree_of(f"{crawled.url}urls").xpath("//main")[0].text_content()


@pytest.mark.parametrize("path", ["urls", "api/urls", "download/urls.csv"])
@pytest.mark.parametrize("query", ["sort=url;--", "failed=perhaps", "kind=x", f"q={'x' * 2001}"], ids=range(4))
def test_a_wrong_filter_is_refused(crawled, path, query):
    assert ask(f"{crawled.url}{path}?{query}").status == 400
