import shutil

import pytest

import rorqual
from rorqual.lab.messages import html_page, redirect
from rorqual.lab.words import prose
from rorqual.views.indexes import similar
from tests.helpers import cli, links, rows

pytestmark = pytest.mark.on_both_if_asked


def marks():
    names = ("duplicate_of", "near_duplicate_of", "soft_404")
    return {
        (row["url"].split("/", 3)[3], name)
        for row in rows(cli("export", "pages", "--role", "page"))
        for name in names
        if row[name]
    }


def test_duplicates_near_duplicates_and_soft_404s_are_marked_and_nothing_else(lab, crawl):
    web = lab(hosts=2, pages=100, traps=("look-alikes",))
    crawl(web.seeds, max_pages=30)
    marks()
    crawl()
    expected = {
        ("copy/b", "duplicate_of"),
        ("near/b", "near_duplicate_of"),
        ("gone/1", "soft_404"),
        ("gone/for-good", "soft_404"),
    }
    assert marks() == expected
    shutil.rmtree("crawl/indexes")
    assert marks() == expected
    for path, rule in [("/copy/b", "duplicate: "), ("/near/b", "near-duplicate: "), ("/gone/1", "soft-404: ")]:
        assert rule in cli("why", web.trap_origin("look-alikes") + path).stdout


def test_short_real_pages_in_a_large_template_are_neither(serve, crawl):
    def page(text):
        return f"<title>Shop</title><nav>{prose('menu', 400)}</nav><p>{text}</p><footer>{prose('foot')}</footer>"

    routes = {f"/{name}": page(prose(name, 15)) for name in "abc"}
    site = serve(
        routes | {"/": links(*routes, "gone")},
        lambda request: page(f"No {request.target} here, request {id(request)}."),
    )
    crawl(site.url)
    assert marks() == {("gone", "soft_404")}


def test_a_site_that_sends_missing_pages_home(serve, crawl):
    site = serve({"/": html_page("Home", "", ["gone", "old"]), "/old": redirect("/new"), "/new": "page"}, redirect("/"))
    crawl(site.url)
    assert marks() == {("gone", "soft_404")}


def test_the_probe_is_asked_once_and_obeys_robots_txt(serve, crawl):
    open_site = serve({"/": links(*"abcd")}, default="page")
    closed = serve({"/robots.txt": "User-agent: *\nDisallow: /r", "/": links("a")}, default="page")
    crawl([open_site.url, closed.url], max_pages=4)
    crawl()
    assert [sum("no-such-page" in hit.target for hit in site.log) for site in (open_site, closed)] == [1, 0]


@pytest.mark.on_both
def test_marks_follow_the_pages_through_recrawls(serve, crawl):
    story = prose("story", 300)
    site = serve({"/": links("a", "b", "c"), "/a": story, "/b": story, "/c": story + " More."})
    collection = crawl(site.url)

    def marks():
        found = [collection.page(site / name, marks=True) for name in "abc"]
        return [(page.duplicate_of, page.near_duplicate_of) for page in found]

    expected = [(None, None), (site / "a", None), (None, site / "a")]
    assert marks() == expected
    rorqual.recrawl(all=True)
    assert marks() == expected
    site.routes["/a"] = prose("another", 300)
    rorqual.recrawl(all=True)
    assert marks() == [(None, None), (None, None), (None, site / "b")]


def test_look_alikes_that_all_change_are_each_read_once(serve, crawl, monkeypatch):
    def edition(word):
        return {f"/{number}": f"{prose('story', 300)} {word} {number}" for number in range(12)}

    def count_marked():
        return sum(bool(page.near_duplicate_of) for page in collection.pages(marks=True))

    site = serve(edition("old") | {"/": links(*range(12))})
    collection = crawl(site.url, workers=1, avoid_traps=False)
    assert count_marked() == 11
    site.routes |= edition("new")
    rorqual.recrawl(all=True, workers=1)
    read = []
    sketch = similar._sketch
    monkeypatch.setattr(similar, "_sketch", lambda page: read.append(page.url) or sketch(page))
    assert (count_marked(), len(read)) == (11, 12)


def test_a_page_with_a_picture_words_or_figures_of_its_own_is_no_soft_404(serve, crawl):
    def page(picture, text=""):
        return f'<title>Gallery</title><h1>Gallery</h1><img src="{picture}"><p>{prose("about", 200)}</p><p>{text}</p>'

    routes = {
        "/photo/7": page("/photos/7.jpg"),
        "/film": page("blank.png") + '<video src="/film.mp4"></video>',
        "/caption": page("blank.png", "Puffins quarrelling"),
        "/figures": page("blank.png", "12 7 1040"),
    }
    site = serve(
        routes | {"/": links(*routes, "photo/long-gone")},
        lambda request: page("blank.png", request.target.rpartition("/")[2].replace("-", " ").title()),
    )
    collection = crawl(site.url, assets=False)
    assert {path for path, mark in marks() if mark == "soft_404"} == {"photo/long-gone"}
    assert collection.stats().soft_404s == 1
