"""Requests with a callback and a context of their own."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import everything_stored, links
from tests.support import shop
from tests.support.shop import ITEMS, ROUTES, item_page, items_of, listing, row


def echo(page):
    return {"url": page.url, **page.context}


@pytest.mark.on_both
@pytest.mark.parametrize("scope", ["page", "prefix"])
def test_two_rows_for_one_page_give_two_items_from_one_fetch(serve, crawl, scope):
    site = serve(ROUTES, default=item_page)
    collection = crawl(site.url, on_page=shop.parse, scope=scope)
    assert (items_of(collection), collection.result.items) == (ITEMS, 4)
    assert sorted(site.asked) == ["/", "/2", "/item/cod", "/item/hake", "/item/ling"]


def test_a_context_goes_along_redirects_and_to_a_page_that_is_stored_already(serve, crawl):
    site = serve({"/": "home", "/old": redirect("/older"), "/older": redirect("/new"), "/home": redirect("/")}, "page")

    def parse(page):
        for path in ("old", "home", "/"):
            yield page.follow(path, echo, context={"name": path})

    items = items_of(crawl(site.url, on_page=parse, scope="page"))
    assert [(item["name"], item["url"]) for item in items] == [
        ("/", site.url),
        ("home", site.url),
        ("old", site / "new"),
    ]
    assert sorted(site.asked) == ["/", "/home", "/new", "/old", "/older"]


def test_a_callback_gets_what_the_crawl_fetches_as_an_asset_or_a_sitemap(serve, crawl):
    sitemap = Reply("<urlset></urlset>", content_type="application/xml")
    site = serve(
        {"/": "<img src=a.png>", "/a.png": Reply(b"\x89PNG", content_type="image/png"), "/sitemap.xml": sitemap}
    )

    def parse(page):
        page.follow(page.css_first("img"), echo, context={"name": "picture"})
        page.follow("/sitemap.xml", echo, context={"name": "sitemap"})

    collection = crawl(site.url, on_page=parse)
    expected = [{"url": site / "a.png", "name": "picture"}, {"url": site / "sitemap.xml", "name": "sitemap"}]
    assert items_of(collection) == expected
    collection.scrape(parse)
    assert items_of(collection) == expected


def test_a_page_that_is_wanted_both_ways_gets_both_calls(serve, crawl):
    site = serve({"/": "home"}, default="page")

    def parse(page):
        if page.url == site.url:
            page.follow("a", echo, context={"name": "a"})
            page.follow("b")
        if page.url == site / "b":
            page.follow("a")
            page.follow("b", echo, context={"name": "b"})
        return {"name": page.url}

    names = [item["name"] for item in items_of(crawl(site.url, on_page=parse, scope="page"))]
    assert names == ["a", "b", site.url, site / "a", site / "b"]


@pytest.mark.on_both
def test_a_context_that_counts_its_steps_ends_on_pages_that_link_to_each_other(serve, crawl):
    site = serve({"/": links("1"), "/1": links("2"), "/2": links("1", "2", "3"), "/3": links("2")})

    def parse(page):
        steps = page.context.get("steps", 0)
        for link in page.css("a"):
            page.follow(link, context={"steps": steps + 1})
        return {"steps": steps}

    assert list(crawl(site.url, on_page=parse, scope="page").items()) == [{"steps": steps} for steps in range(4)]


@pytest.mark.on_both
def test_a_recrawl_replaces_the_items_of_rows_that_have_changed_or_gone(serve, crawl):
    site = serve(ROUTES, default=item_page)
    collection = crawl(site.url, on_page=shop.parse, scope="page")
    site.routes["/"] = listing(row("cod", 9), row("ling", 6), following="/2")
    site.routes["/2"] = listing(row("codling", 2, target="cod"))
    for _ in range(2):  # The second time, nothing wants the page of hake, and it must not go to on_page.
        rorqual.recrawl(all=True, on_page=shop.parse)
        assert items_of(collection) == [ITEMS[0] | {"price": 9}, ITEMS[1], ITEMS[3]]
    site.routes |= ROUTES
    rorqual.recrawl(all=True, on_page=shop.parse)
    assert items_of(collection) == ITEMS


@pytest.mark.parametrize("scope", ["page", "prefix"])
def test_a_page_that_has_gone_loses_its_items(serve, crawl, scope):
    site = serve(ROUTES, default=item_page)

    def parse(page):
        shop.parse(page)
        return {"name": page.url}

    collection = crawl(site.url, on_page=parse, scope=scope)
    site.routes |= {"/item/hake": Reply(status=410), "/2": Reply(status=404)}
    rorqual.recrawl(all=True, on_page=parse)
    assert items_of(collection) == [ITEMS[0], {"name": site.url}]
    collection.scrape(parse)
    assert items_of(collection) == [ITEMS[0], {"name": site.url}]


def test_forgetting_a_page_takes_the_items_and_contexts_that_came_from_it(serve, crawl):
    site = serve(ROUTES, default=item_page)
    collection = crawl(site.url, on_page=shop.parse, scope="page")
    collection.forget(site / "2", site / "item/hake", purge=True)
    assert items_of(collection) == ITEMS[:1]
    assert b"codling" not in everything_stored()
    collection.unforget(site / "2", site / "item/hake")
    assert items_of(crawl(on_page=shop.parse)) == ITEMS


class Scraper:
    def parse(self, page):
        shop.follow_rows(page, self.detail)

    def detail(self, page):
        return {**page.context, "title": page.css_first("h1").text}

    def parse_privately(self, page):
        page.follow("/", self.__echo, context={"name": "private"})
        page.follow("/", bound_echo, context={"name": "partial"})

    def __echo(self, page):
        return page.context


bound_echo = partial(echo)


def test_a_private_method_and_a_partial_with_a_name_can_be_callbacks(one_page):
    one_page.scrape(Scraper().parse_privately)
    assert [item["name"] for item in one_page.items()] == ["private", "partial"]
    with pytest.raises(rorqual.UsageError, match="on_page takes a function"):
        one_page.scrape(Scraper())


def test_a_method_is_found_again_on_the_next_calls_object(serve, crawl):
    site = serve(ROUTES, default=item_page)
    assert not list(crawl(site.url, on_page=Scraper().parse, scope="page", max_pages=1).items())
    asked = list(site.asked)
    with pytest.raises(rorqual.UsageError, match=r"self\.detail.*scrape"):
        crawl(on_page=shop.parse)
    assert site.asked == asked
    assert items_of(crawl(on_page=Scraper().parse)) == ITEMS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"callback": lambda page: None}, "top of a module.*context="),
        ({"callback": partial(echo)}, "top of a module"),
        ({"callback": Scraper().detail}, "method of the object"),
        ({"callback": "echo"}, "function itself"),
        ({"context": {"when": object()}}, "context cannot be stored as JSON"),
        ({"context": ["a"]}, "must be a dict"),
        ({"context": {"text": "x" * 2**20}}, "1,048,576"),
        ({"form": {}, "json": {}}, "one body"),
        ({"form": "a=1"}, "body="),
        ({"form": {"a": {"b": 1}}}, "json="),
        ({"json": {1, 2}}, "cannot be sent"),
        ({"json": {}, "method": "get"}, "no body"),
        ({"method": "GET / HTTP/1.1"}, "not one of"),
        ({"headers": {"X": "a\r\nHost: b"}}, "line break"),
        ({"headers": {"Host": "b"}}, "connection"),
    ],
)
def test_a_request_that_cannot_be_kept_or_sent_is_refused_at_once(one_page, arguments, message):
    with pytest.raises(rorqual.UsageError, match=message):
        one_page.scrape(lambda page: page.follow("a", **arguments))


@pytest.fixture(scope="module")
def one_page(tmp_path_factory):
    from tests.helpers import Site

    folder = tmp_path_factory.mktemp("one-page") / "crawl"
    with Site({"/": Reply("page")}) as site:
        rorqual.crawl(site.url, folder, workers=1)
    with rorqual.Collection(folder) as collection:
        yield collection


@pytest.mark.on_both
@pytest.mark.slow
def test_every_item_is_kept_once_across_kills(serve, crawl):
    routes = {
        f"/{n or ''}": listing(*(row(f"{n}-{m}", m, target=(7 * n + m) % 40) for m in range(10)), following=f"/{n + 1}")
        for n in range(8)
    }
    site = serve(routes | {"/8": listing()}, default=item_page)
    crawl(site.url, scope="page", max_pages=1)
    Path("scraper.py").write_text("""
import os, sys, time, rorqual
calls = []
def count():
    calls.append(time.sleep(0.01))
    if len(calls) == int(sys.argv[1]):
        os.killpg(0, 9)
def parse(page):
    for row in page.css("li.row a"):
        page.follow(row, callback=detail, context={"name": row.text})
    page.follow(page.css_first("a.next"))
    count()
def detail(page):
    yield page.context
    count()
rorqual.crawl(on_page=parse)
""")
    for calls in (1, 7, 25, 30, 0):
        done = subprocess.run([sys.executable, "scraper.py", str(calls)], start_new_session=True)
        assert done.returncode == (-9 if calls else 0)
    with rorqual.Collection() as collection:
        assert items_of(collection) == [{"name": f"{n}-{m}"} for n in range(8) for m in range(10)]
