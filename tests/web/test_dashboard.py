"""The everyday jobs in Chromium, and every page as axe-core and a phone find it.

With SCREENSHOTS set to a folder, a picture of each page is left there.
"""

import csv
import os
import pprint
import re
import zipfile
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.words import prose
from tests.helpers import Site, links, serving

pytestmark = pytest.mark.slow

AXE_CORE = os.environ.get("AXE_CORE")
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True, "color_scheme": "dark"},
}
LONG = "news/" + "a-very-long-address-with-no-place-to-break".replace("-", "") * 3

SERIOUS = """async () => (await axe.run({iframes: false})).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .map((each) => `${each.id}: ${each.nodes[0].html.slice(0, 150)}`)"""
# The drawn graph has room at its sides for labels, which a phone leaves out with that room.
CUT_OFF = """() => [...document.querySelectorAll("body :not(#drawing, #drawing *, svg *, option, .skip, input, textarea, select)")].filter((each) =>
    each.getBoundingClientRect().right > document.documentElement.clientWidth + 1
    || (each.scrollWidth > each.clientWidth + 1 && getComputedStyle(each).overflowX !== "visible")
).slice(0, 3).map((each) => "cut off: " + each.outerHTML.slice(0, 150))"""
# A link within a sentence may be as high as its line (WCAG 2.5.5).
TOO_SMALL = """() => [...document.querySelectorAll("a:not(svg *, .skip), button, select, summary, input")].filter((each) => {
    const target = each.matches("[type=checkbox], [type=radio]") ? each.closest("label") : each;
    const isInSentence = getComputedStyle(each).display === "inline" && each.parentNode.innerText.trim() !== each.innerText.trim();
    return each.checkVisibility() && !isInSentence && target.getBoundingClientRect().height < 43.5;
}).slice(0, 3).map((each) => "too small: " + each.outerHTML.slice(0, 150))"""


def article(name, more=""):
    about = (
        f'{{"@context": "https://schema.org", "@id": "urn:{name}", "name": "{name}", "author": {{"name": "Staff"}}}}'
    )
    head = f"<html lang=en><title>About {name}</title><script type=application/ld+json>{about}</script>"
    return f"{head}<h1>About {name}</h1><p>Krill. {prose(name, 60)}<p>{more}" + links("/")


def untidy_site():
    stories = {f"/news/{number}": article(f"story{number}") for number in range(120)}
    others = ("shop/", "shop/mug", "moved", "gone", "private/", LONG, "http://127.0.0.1:1/outside")
    return Site(
        stories
        | {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private/", content_type="text/plain"),
            "/": "<title>Home</title><img src=logo.png><h1>Home</h1>" + links(*stories, *others),
            "/news/0": [article("story0", f"The ferry leaves from {place}.") for place in ("Oban", "Mallaig")],
            "/news/1": [article("story1"), Reply(status=404)],
            "/shop/": article("shop"),
            "/shop/mug": article("mug"),
            f"/{LONG}": article("Donaudampfschifffahrtsgesellschaftskapitänswitwenrente"),
            "/moved": Reply(status=301, headers={"Location": "/news/2"}),
        }
    )


def opened(tab, url):
    tab.goto(url)
    tab.locator("[data-catching-up]").first.wait_for(state="detached")


def downloaded(tab, label):
    with tab.expect_download() as download:
        tab.get_by_role("link", name=label, exact=True).click()
    return download.value.path()


@pytest.mark.parametrize("screen", SCREENS)
def test_the_everyday_jobs(browser, served, closing, screen):
    site = closing(untidy_site())
    tab = closing(browser.new_page(**SCREENS[screen]))
    tab.set_default_timeout(60_000)

    def press(name, **options):
        tab.get_by_role("button", name=name, exact=True).click(**options)

    def go(name):
        tab.get_by_role("navigation", name="Pages").first.get_by_role("link", name=name, exact=True).click()

    def wait_for_state(state):
        tab.locator("#state", has_text=state).wait_for()

    tab.goto(served("sites", is_workspace=True))
    tab.get_by_label("Name of a new collection").fill("Harbour news")
    press("Create", click_count=2)
    tab.get_by_label("Seeds:").fill(site.url)
    tab.get_by_label("Stop after pages").fill("10")
    press("Start the crawl", click_count=2)
    wait_for_state("stopped")

    go("Settings")
    tab.get_by_label("to leave out").fill(site / "shop/")
    press("Show what it matches")
    assert "matches 2 of" in tab.inner_text("#preview")
    press("Save the exclusion")
    assert len([target for target in site.asked if target != "/logo.png"]) == 10
    tab.get_by_label("Stop after pages").fill("")
    press("Save and resume the crawl")
    go("Crawl")
    wait_for_state("finished")
    assert not [target for target in site.asked if "shop" in target]

    tab.get_by_role("link", name="2 errors").click()
    assert sorted(tab.locator("tbody td > .url").all_inner_texts()) == [site / "gone", site / "logo.png"]
    go("Crawl")
    tab.get_by_role("link", name="122 pages").click()
    with downloaded(tab, "Download CSV").open(encoding="utf-8-sig", newline="") as table:
        assert len(list(csv.DictReader(table))) == 122
    go("Downloads")
    assert "datapackage.json" in zipfile.ZipFile(downloaded(tab, "Web archive in one package as WACZ")).namelist()

    go("Crawl")
    press("Visit every page again", click_count=2)
    tab.get_by_role("heading", name="Run 2").wait_for()
    wait_for_state("finished")
    go("Changes")
    tab.locator("main a[href*='/changes?'][href*='news%2F0']").first.click()
    assert [tab.inner_text(f"td.{side} mark") for side in ("before", "after")] == ["Oban", "Mallaig"]

    tab.get_by_label("Search", exact=True).fill("mallaig")
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="About story0").first.click()
    tab.frame_locator("iframe").get_by_text("from Mallaig").wait_for()
    tab.get_by_role("link", name="All captures").click()

    tab.get_by_role("link", name="Collections").click()
    tab.get_by_role("link", name="Rename Harbour news").click()
    tab.get_by_label("New name").fill("Port")
    press("Rename")
    tab.get_by_role("link", name="Delete Port").click()
    press("Delete for good", click_count=2)
    tab.get_by_text("Name one to begin").wait_for()
    assert not list(Path("sites").iterdir())


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    """Of each page, in the states that look different, by a name for it."""
    folder = tmp_path_factory.mktemp("sites")
    (folder / "new").mkdir()
    with untidy_site() as site:
        rorqual.crawl(site.url, folder / "news", workers=1, exclude="/shop/")
        rorqual.recrawl(folder / "news", all=True, workers=1)
    home = f"/c/news/page?{urlencode({'url': site.url})}"
    named = {name: f"/c/news/{name}" for name in PAGES}
    named |= {
        "collections": "/",
        "rename": "/rename?name=news",
        "delete": "/delete?name=news",
        "no-collection": "/c/none/",
        "start": "/c/new/",
        "first-settings": "/c/new/settings",
        "too-early": "/c/new/urls",
        "crawl": "/c/news/",
        "failures": "/c/news/urls?failed=1",
        "hits": "/c/news/search?q=krill",
        "page": home,
        "long-page": home + quote(LONG),
        "excluded-page": home + "shop/",
        "side-by-side": f"/c/news/changes?url={quote(site / 'news/0')}",
        "ranks": "/c/news/graph/pagerank",
        "path": f"/c/news/graph/path?url={quote(site / LONG)}",
        "triples": "/c/news/triples?about=urn:story2",
        "findings": "/c/news/audit?rule=broken-link",
        "answer": "/c/news/query?query=" + quote("SELECT * { ?s ?p ?o }"),
        "wrong-query": "/c/news/query?query=" + quote("SELECT * { ?s foaf:name ?o }"),
        "replay": f"/c/news/replay/2999/{site / LONG}",
        "not-archived": f"/c/news/replay/2999/{site / 'none'}",
    }
    with serving(folder, is_workspace=True) as url:
        yield {name: url + path[1:] for name, path in named.items()}


PAGES = ("search", "urls", "changes", "graph", "stats", "audit", "query", "downloads", "settings")


@pytest.mark.skipif(not AXE_CORE, reason="set AXE_CORE to axe.min.js of the npm package axe-core")
@pytest.mark.parametrize("screen", SCREENS)
def test_every_page_is_accessible_fits_and_needs_no_terminal(browser, addresses, closing, screen):
    tab = closing(browser.new_page(**SCREENS[screen]))
    checks = [SERIOUS, CUT_OFF, *[TOO_SMALL] * (screen == "phone")]
    faults = {}
    for name, url in addresses.items():
        opened(tab, url)
        tab.evaluate(Path(AXE_CORE).read_text())
        found = [fault for check in checks for fault in tab.evaluate(check)]
        found += re.findall(
            r"(?<!\S)--[a-z]\S+|\brorqual [a-z]+|(?<![\d,.])\b1 (?:error|page|URL|link)s", tab.inner_text("body")
        )
        if found:
            faults[name] = found
        if folder := os.environ.get("SCREENSHOTS"):
            tab.screenshot(path=Path(folder, f"{screen}-{name}.png"), full_page=True)
    assert not faults, pprint.pformat(faults, width=200)
    opened(tab, addresses["crawl"])
    in_menu = tab.locator("header nav a").evaluate_all("links => links.map((link) => link.href)")
    assert set(in_menu) <= set(addresses.values())
