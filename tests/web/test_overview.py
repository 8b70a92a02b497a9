"""Statistics, the URLs behind counts, the graph and the SPARQL form."""

import json
import shutil
from collections import Counter
from urllib.parse import parse_qs, urlencode

import lxml.html
import pytest

import rorqual
from rorqual.lab.messages import Reply
from rorqual.views.indexes.overview.grouping import grouped_edges, stop_of
from rorqual.web.pages.graph_drawing import drawing_of
from tests.helpers import Site, ask, first_places, links, serving

HOSTILE = "</textarea></title><img src=x onerror=alert(1)><script>alert(1)</script>\"'=1+1"
ODD = "%3Cimg%20src=x%20onerror=alert(1)%3E'&amp"
OPTIONS = {"workers": 1, "retries": 0, "exclude": ["*/private"]}


def page(*targets):
    return links(*(target.replace("&", "&amp;") for target in targets))


def first_edition(site):
    data = json.dumps({"@id": "javascript:alert(1)", "http://schema.org/name": HOSTILE}).replace("<", "\\u003c")
    head = (
        f'<html lang=en><title>{HOSTILE.replace("<", "&lt;")}</title><script type="application/ld+json">{data}</script>'
    )
    site.routes = {
        "/": head + "<img src=/i.png>" + page("/a/1", "/a/2", "/b/1", f"/{ODD}/", f"/{ODD}", "/lost", "/private"),
        "/a/1": page("/a/2", "/b/1", "/b/2", "/"),
        "/a/2": page("/b/1", "/a/deep/1", "/moved"),
        "/a/deep/1": page("/a/1", "/b/2"),
        "/b/1": page("/a/1"),
        "/b/2": page("/"),
        f"/{ODD}/": page("/"),
        f"/{ODD}": page("/a/1"),
        "/moved": Reply(status=301, headers={"Location": "/b/1"}),
        "/i.png": Reply(b"png", content_type="image/png"),
    }


def two_runs(site, folder):
    """The view follows both runs as they come. Gives the graph after the first."""
    first_edition(site)
    rorqual.crawl(site.url, folder, **OPTIONS, **first_places(folder))
    with rorqual.Collection(folder) as collection:
        before = collection.overview().link_map()
    site.routes |= {"/a/1": page("/c/1", "/"), "/c/1": page("/b/1"), "/b/2": Reply(status=404)}
    site.routes["/b/1"] = Reply(fault="reset")
    rorqual.recrawl(folder, all=True, workers=1)
    return before


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    with Site() as site:
        before = two_runs(site, folder := tmp_path_factory.mktemp("overview"))
    with rorqual.Collection(folder) as collection, serving(folder) as url:
        collection.site = site
        collection.before = before
        collection.url = url
        collection.folder = folder
        yield collection


def edges(found):
    return {(edge.source.split("/", 1)[1], edge.target.split("/", 1)[1]): edge.links for edge in found.edges}


def assert_lists_agree_with_status(collection):
    status = collection.status()
    urls = collection.overview().urls
    assert status.failed and status.refused and len(status.statuses) == 3
    assert (urls(role="page").total, urls(role="asset").total) == (status.pages, status.assets)
    assert {code: urls(status=code, limit=1).total for code in status.statuses} == status.statuses
    assert {word: urls(outcome=word).total for word in status.failed | status.refused} == status.failed | status.refused
    assert urls(outcome="queued").total == status.remaining


def test_lists_agree_with_status_and_page_through(crawled):
    assert_lists_agree_with_status(crawled)
    urls = crawled.overview().urls
    host = crawled.site.host
    whole = urls(role="page", site=host).urls
    assert [row for start in range(0, 15, 3) for row in urls(role="page", offset=start, limit=3).urls] == whole
    assert (urls(role="page", offset=99).total, urls(role="page", site="elsewhere.example").total) == (len(whole), 0)
    assert [(row.url, row.via) for row in urls(outcome="excluded").urls] == [
        (crawled.site / "private", crawled.site.url)
    ]


@pytest.mark.on_both
def test_a_queue_is_listed_and_so_are_the_counts_of_either_catalog(serve, crawl):
    first_edition(site := serve())
    collection = crawl(site.url, max_pages=1, **OPTIONS)
    queued = collection.overview().urls(outcome="queued", site=site.host)
    assert queued.total == collection.status().remaining and site / "a/1" in [row.url for row in queued.urls]
    two_runs(site, "crawl")
    assert_lists_agree_with_status(collection)
    assert edges(collection.overview().link_map())["a/", "c/"] == 1


def test_tallies_agree_with_stats_and_the_runs(crawled):
    tallies = crawled.overview().tallies()
    stats = crawled.stats(marks=False)
    names = {"result": "statuses", "type": "types", "depth": "depths", "language": "languages", "site": "hosts"}
    assert {name: tallies.facets[name] for name in names} == {name: getattr(stats, names[name]) for name in names}
    assert (tallies.urls, tallies.bytes, sum(tallies.facets["size"].values())) == (stats.urls, stats.bytes, stats.pages)
    assert tallies.runs[1].changes == {"new": 1, "changed": 1, "unchanged": 7, "gone": 1, "none": 2}


def test_the_whole_list_holds_the_urls_of_every_bar(crawled):
    overview = crawled.overview()
    behind_bars = {
        row.url for result in overview.tallies().facets["result"] for row in overview.urls(result=result).urls
    }
    assert crawled.site / "sitemap.xml" not in behind_bars
    assert {row.url for row in overview.urls().urls} == behind_bars | {crawled.site / "private"}


def test_a_change_is_listed_with_or_without_its_run(crawled):
    urls = crawled.overview().urls
    assert urls(change="gone").urls == urls(run=2, change="gone", role="page", result="404").urls != []


def test_the_graph_groups_links_and_goes_back_in_time(crawled):
    link_map = crawled.overview().link_map
    site = crawled.site
    now = link_map()
    then = link_map(step=now.runs[1])
    assert now.within == f"{site.host}/" and link_map("").nodes[0].kind == "host"
    assert (edges(then)["a/", "b/"], edges(now)["a/", "b/"], edges(now)["a/", "c/"]) == (4, 2, 1)
    assert then.edges == crawled.before.edges == link_map(at=then.at).edges and not link_map(step=0).edges
    pages = [{node.name.removeprefix(now.within): node.pages for node in each.nodes} for each in (then, now)]
    assert [(each["a/"], each["b/"], each["c/"]) for each in pages] == [(3, 2, 0), (3, 1, 1)]
    assert {(edge.source, edge.target) for edge in link_map(site / "a").edges} == {
        (site / "a/2", f"{site.host}/a/deep/"),
        (f"{site.host}/a/deep/", site / "a/1"),
    }
    assert [dot[1:5] for dot in drawing_of(now).dots] == [dot[1:5] for dot in drawing_of(then).dots]


def test_a_view_built_at_once_is_the_same_and_forgets(crawled, monkeypatch):
    shutil.copytree(crawled.folder, "copy", ignore=shutil.ignore_patterns("indexes"))
    with rorqual.Collection("copy") as copy:
        fresh = copy.overview()
        followed = crawled.overview()
        assert (fresh.tallies(), fresh.link_map().edges) == (followed.tallies(), followed.link_map().edges)
        names = sorted(node.name for node in fresh.link_map().nodes)
        monkeypatch.setattr("rorqual.views.indexes.overview.link_map.MAX_NODES", 3)
        assert sorted(node.name for start in (0, 3, 6) for node in fresh.link_map(offset=start).nodes) == names
        monkeypatch.undo()
        copy.forget(crawled.site / "c/1", crawled.site / "b/2")
        assert edges(fresh.link_map())["a/", "b/"] == 1
        assert "/c/" not in repr([fresh.link_map(), fresh.urls(kind="page"), fresh.urls(), fresh.urls(run=2)])
        copy.unforget(crawled.site / "b/2")
        assert edges(fresh.link_map())["a/", "b/"] == 2


def test_a_depth_that_changed_without_a_capture_is_corrected(serve, crawl):
    site = serve({"/": links("a"), "/a": links("b"), "/b": "", "/new": ""})
    assert crawl(site.url).overview().tallies().facets["depth"] == {"0": 1, "1": 1, "2": 1}
    assert crawl([site / "a", site / "new"]).overview().tallies().facets["depth"] == {"0": 3, "1": 1}


def test_a_page_does_not_wait_for_a_crawl_that_is_far_ahead(crawled, monkeypatch):
    monkeypatch.setattr(rorqual.Overview, "lag", lambda _: 5000)
    assert b"5,000 captures ahead" in ask(f"{crawled.url}stats").body


def test_links_count_at_one_level_and_a_long_run_has_few_stops():
    targets = ["http://a/x/y/2", "https://a/x/y/3", "http://a/x/z/1", "http://a/x/1?to=/y/", "http://b/x/y/1"]
    assert grouped_edges("http://a/x/y/1", targets) == Counter(
        [("a/x/y/", "a/x/z/"), ("a/x/y/", "http://a/x/1?to=/y/"), ("a/", "b/")]
    )
    stops = [stop_of(1e9 + second, 1e9) for second in range(-86400, 86400, 7)]
    assert stops == sorted(stops) and 50 < len(set(stops)) < 300


@pytest.mark.parametrize(
    "asked",
    ["urls?outcome=x", "urls?staus=404", f"urls?status={10**30}", "urls?limit=0", "urls?site=%00", "graph?within=x"],
)
def test_a_wrong_request_is_refused_in_words(crawled, asked):
    for prefix in ("", "api/"):
        answer = ask(crawled.url + prefix + asked)
        assert answer.status == 400 and answer.json["error"].endswith(".")


def test_each_form_of_query_makes_a_table(crawled):
    def table(query):
        return ask(f"{crawled.url}api/query?{urlencode({'query': query})}").json

    assert table("select * {?s ?p ?o}")["columns"] == ["s", "p", "o"]

    assert table("ASK { ?s ?p ?o }")["rows"][0][0]["value"] == "true"
    assert table("CONSTRUCT WHERE { ?s ?p ?o }")["rows"][0][2] == {"kind": "literal", "value": HOSTILE, "note": None}
    many = table("SELECT ?a ?none { " + " ".join(f"VALUES ?{name} {{ 1 2 3 4 5 6 7 8 }}" for name in "abc") + " }")
    assert (many["is_cut"], len(many["rows"]), many["rows"][0][1]) == (True, 500, None)
    assert "error" in table("DROP ALL")


def test_the_examples_are_sound_queries(crawled):
    tree = lxml.html.fromstring(ask(f"{crawled.url}query?query=SELECT+*+%7B?s+?p+?o%7D").body)
    found = []
    for href in tree.xpath("//main//a[starts-with(@href, '/query?')]/@href"):
        with crawled.query(parse_qs(href)["/query?query"][0]) as rows:
            found.append(len(list(rows)))
    assert found == [1, 0, 1, 1, 1]  # It has no classes.


@pytest.mark.slow
def test_the_pages_in_a_browser(crawled, browser):
    tab = browser.new_page(base_url=crawled.url, viewport={"width": 390, "height": 800})
    troubles = []
    tab.on("dialog", troubles.append)
    tab.on("pageerror", troubles.append)
    tab.on("console", lambda message: "Content Security Policy" in message.text and troubles.append(message.text))

    def assert_shows(text):
        tab.get_by_role("main").get_by_text(text).locator("visible=true").first.wait_for()
        assert not tab.locator("main img, main script").count() and not troubles
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

    tab.goto("/stats")
    assert_shows("Response times")
    tab.locator(".bar", has_text="text/html").press("Enter")
    assert_shows(HOSTILE)
    assert tab.locator("tbody a").first.get_attribute("href") == "/page?" + urlencode({"url": crawled.site.url})

    tab.goto("/graph")
    assert_shows("<img src=x onerror=alert(1)>'&amp/")
    assert tab.locator(".edge").count() > 5
    tab.get_by_label("Time").press("Home")
    assert_shows("Before the first page")
    assert not tab.locator(".edge").count() and tab.evaluate("document.activeElement.name") == "step"
    tab.locator("#members a", has_text="&amp/").press("Enter")
    tab.wait_for_url("**/graph?within=*img*step=0")

    tab.goto("/query")
    tab.locator("textarea").press("Control+Enter")
    assert_shows(HOSTILE)
    assert tab.locator("tbody a").first.get_attribute("href").startswith("/triples?")
    tab.locator("textarea").fill(HOSTILE)
    tab.get_by_role("button", name="Run").click()
    tab.get_by_role("alert").wait_for()
    assert tab.locator("textarea").input_value() == HOSTILE and not troubles
