"""The live view, search and a page's own view, in Chromium."""

import html
import json
from urllib.parse import quote

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import ask, first_places, links, ok_urls, wait_until

HOSTILE = '</title></a><img src=x onerror="window.hacked=1"><script>window.hacked=1</script>{{7*7}}=cmd|'


def post(url, **orders):
    return ask(url, json.dumps(orders), Content_Type="application/json")


@pytest.mark.slow
def test_the_search_box_completes_words_and_a_hit_links_to_its_section(browser, serve, crawl, served):
    site = serve({"/": "<h1>Whales</h1><h2 id=diet>Diet</h2><p>Krill, and more krill."})
    crawl(site.url).index()
    tab = browser.new_page()
    tab.goto(f"{served()}search")
    tab.locator("main [name=q]").press_sequentially("more kr")
    tab.locator("main option[value='more krill']").wait_for(state="attached")
    assert tab.evaluate("document.querySelector('main [name=q]').list.options.length") == 1
    tab.keyboard.type("lil\n")
    assert "more krill" in tab.inner_text("#corrected")
    assert tab.get_attribute(".hits h2 a", "href").endswith(f"/{site.url}#diet") and "§ Diet" in tab.inner_text(".hits")
    tab.close()


@pytest.mark.slow
@pytest.mark.lowest_versions
def test_from_an_empty_folder_to_a_search_and_a_pages_history(browser, serve, served):
    text = html.escape(HOSTILE)
    odd = "/a?x='><script>window.hacked=1</script>"
    data = json.dumps({"@id": "urn:a", "urn:name": HOSTILE}).replace("<", "\\u003c")
    about = f"<title>{text}</title><script type=application/ld+json>{data}</script><p>Krill {text} "
    site = serve(
        {"/": links(html.escape(odd), "gone"), "/gone": Reply(status=404)},
        default=[about + "swim", about + "drift"],
    )
    url = served()
    tab = browser.new_page(viewport={"width": 360, "height": 700})
    asked = []
    tab.set_default_timeout(60_000)
    tab.on("request", lambda request: asked.append(request.url))

    def assert_is_text_and_fits():
        assert tab.evaluate("window.hacked") is None and tab.locator("main img, main script").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360

    tab.goto(url)
    tab.keyboard.type("not a url")
    tab.click("text=Start the crawl")
    assert "is not" in tab.inner_text("[role=alert]") and tab.input_value("[name=seeds]") == "not a url"
    tab.fill("[name=seeds]", f"\n{site.url}\n")
    tab.click("text=Start the crawl")
    tab.wait_for_selector("#state:text-is('finished')")
    tab.wait_for_selector("#outcomes :text('Not Found')")
    assert_is_text_and_fits()
    tab.click("text=Visit every page again")
    tab.wait_for_selector("#heading:has-text('Run 2') #state:text-is('finished')")
    assert tab.inner_text("#errors").count(site / "gone") == 1

    tab.keyboard.press("/")
    tab.keyboard.type("krill\n")
    assert tab.inner_text(".hits mark") == "Krill" and tab.inner_text(".hits h2") == HOSTILE
    assert tab.get_attribute(".hits h2 a", "href").startswith("/replay/20")
    assert_is_text_and_fits()
    tab.click("text=About this page")
    assert tab.inner_text("h1") == HOSTILE and "<script>" in tab.inner_text("#triples")
    tab.click("text=What changed")
    assert "swim" in tab.inner_text("main") and "drift" in tab.inner_text("main")
    tab.go_back()
    assert tab.locator("#captures .badge").count() == 2 and site.url in tab.inner_text("#why")
    assert_is_text_and_fits()
    wait_until(lambda: tab.reload() and site.url in tab.inner_text("#links_in"))

    tab.click("text=Archived copy")
    assert "Krill" in tab.frame_locator("iframe").locator("p").inner_text()
    assert [frame.evaluate("window.hacked") for frame in tab.frames] == [None, None]
    tab.goto(url + "audit")
    tab.click("main a:has-text('broken')")
    tab.wait_for_selector(f"main :text('{site / 'gone'}')")
    assert_is_text_and_fits()

    for path in (
        f"search?q={quote(HOSTILE)}&after={quote(HOSTILE)}",
        f"page?url={quote(HOSTILE)}",
        "page?url=x.example",
    ):
        assert tab.goto(url + path).status in (400, 404)
        assert_is_text_and_fits()
    assert all(each.startswith(url) for each in asked)


def test_the_json_api_tells_of_one_url(crawl, serve, served):
    site = serve({"/": ["<title>One</title>" + links("a"), "<title>Two</title>" + links("a")]}, default="page")
    crawl(site.url)
    rorqual.recrawl(all=True, workers=1)
    api = served() + "api/"
    assert ask(f"{api}page?url={site.url}").json["title"] == "Two" and ask(f"{api}page?url={site / 'b'}").status == 404
    assert [step["reason"] for step in ask(f"{api}why?url={site / 'a'}").json["path"]] == ["seed", "link"]
    assert [visit["change"] for visit in ask(f"{api}history?url={site.url}").json["visits"]] == ["new", "changed"]
    assert {"-One", "+Two"} <= set(ask(f"{api}diff?url={site.url}").json)
    assert [link["source"] for link in ask(f"{api}links?url={site / 'a'}&direction=in").json] == [site.url]
    activity = ask(f"{api}activity").json
    with rorqual.Collection() as collection:
        assert sum(activity["rate"]["values"]) * activity["rate"]["step"] == len(list(collection.pages(run=2)))
    assert ask(f"{api}status").json["pages"] == 2
    assert {"/api/crawl", "/api/search", "/api/page"} <= set(ask(f"{api}openapi.json").json["paths"])
    assert "cookies" in post(f"{api}crawl", seeds=[site.url], cookies="/etc/passwd").json["error"]
    assert post(f"{api}crawl/pause").status == 400


@pytest.mark.on_both
def test_a_crawl_from_elsewhere_is_paused_steered_stopped_and_resumed(serve, served):
    site = serve({"/": links(*range(3000), "last")}, default="page")
    other = serve({"/": "other"})
    elsewhere = rorqual.BackgroundCrawl(
        site.url, "crawl", delay=0.05, workers=1, max_pages=5000, **first_places("crawl")
    )
    try:
        api = (url := served()) + "api/crawl"
        wait_until(lambda: len(site.asked) > 2)
        assert post(f"{api}/pause").json["state"] == "paused"
        assert post(api, seeds=[other.url], exclude=["re:/\\d+$"]).json["state"] == "paused"
        assert post(api, delay=0).status == 400
        assert b"stops after 5,000 pages<" in ask(url).body
        # The worker has heard of all this once it has settled its queue.
        with rorqual.Collection() as collection:
            wait_until(lambda: collection.status().refused.get("excluded", 0) > 2500)
            asked = list(site.asked)
            assert other.log == [] and "/last" not in asked
            post(f"{api}/stop")
            assert elsewhere.outcome.result(60).stop_reason == "stopped"
            assert post(f"{api}/resume").status == 200
            wait_until(lambda: collection.status().state == "finished")
            assert site.asked == [*asked, "/last"] and other.url in ok_urls(collection)
    finally:
        elsewhere.cancel()
