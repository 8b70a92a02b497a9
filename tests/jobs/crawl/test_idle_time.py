"""A slow crawl keeps its indexes current, and what it learns later reaches them."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

import rorqual
from rorqual.jobs.crawl import idle_time, indexer
from rorqual.lab.messages import html_page
from rorqual.lab.words import prose
from rorqual.read.html.tree import Tree
from rorqual.views.indexes.follow.follower import Follower
from tests.helpers import links


def idle_seconds(rates):
    pace = idle_time.Pace()
    seconds = [pace.has_idle_time(second, 7000 + sum(rates[:second])) for second in range(len(rates) + 1)]
    return "".join("#" if each else "." for each in seconds)


def test_only_a_crawl_that_is_slow_and_long_enough_has_idle_time():
    assert idle_seconds([2000] * 8) == "........."
    assert idle_seconds([2000] * 2 + [0] * 6) == "........."
    assert idle_seconds([700] + [0] * 9) == ".........##"
    assert idle_seconds([30] * 8) == ".....####"
    assert idle_seconds([15] * 8) == ".......##"
    assert idle_seconds([60] * 8) == "........."
    assert idle_seconds([30] * 5 + [60] * 6 + [500]) == ".....#######."


def documents_in_search():
    for file in Path("crawl/indexes").glob("search-*/index.sqlite"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as db:
            return db.execute("SELECT COUNT(*) FROM documents WHERE indexed_as IS NOT NULL").fetchone()[0]
    return 0


@pytest.mark.slow
def test_the_first_search_has_only_the_last_pages_left_to_read(serve, crawl, monkeypatch):
    site = serve(default=lambda request: html_page("Page", prose(request.target), [f"/{len(site.log)}"]))
    monkeypatch.setattr(idle_time, "_WINDOW", 0.3)
    monkeypatch.setattr(idle_time, "_FEWEST", 5)
    options = {"delay": 0.05, "avoid_traps": False, "max_time": 60}
    crawl(site.url, "without", index=False, max_pages=25, **options)
    assert not Path("without/indexes").exists()
    collection = crawl(site.url, stop=lambda progress: documents_in_search(), **options)
    ahead = documents_in_search()
    steps = []
    assert collection.index(steps.append) == collection.result.pages >= ahead >= 3
    assert all(step.total <= collection.result.pages - ahead + 3 for step in steps if step.stage == "reading")


def test_search_and_the_audit_share_one_parse(serve, crawl, monkeypatch):
    routes = {f"/{number}": html_page("Page", prose(number)) for number in range(20)}
    storage = crawl(serve({"/": links(*routes), **routes}).url)._storage
    indexes = [index for index in indexer._text_indexes(storage) if index.name.startswith(("search", "audit"))]
    parsed = []
    parse = Tree.__init__
    monkeypatch.setattr(Tree, "__init__", lambda tree, document: parsed.append(document.url) or parse(tree, document))
    assert [Follower(storage).advance(indexes, 15), Follower(storage).advance(indexes, 15)] == [True, False]
    assert len(parsed) == len(set(parsed)) == 21


def answers(collection):
    with collection.audit() as audit:
        findings = [(each.rule, each.url, each.pages) for each in audit.findings()]
        return collection.index(), sorted(hit.url for hit in collection.search("printed", limit=99)), findings


def test_scores_do_not_depend_on_how_often_the_index_caught_up(serve, crawl):
    routes = {f"/{n}": f'<p>whale {prose(n)} <a href="/{n + 1}">on</a> <a href="/0">song {n}</a>' for n in range(6)}
    site = serve(routes)
    for _ in routes:
        collection = crawl(site / "0", max_pages=1)
        collection.index()
    crawl(site / "0")
    followed = {hit.url: hit.score for hit in collection.search("whale OR song")}
    shutil.rmtree("crawl/indexes")
    assert followed == pytest.approx({hit.url: hit.score for hit in collection.search("whale OR song")})
    assert len(followed) == 6


def test_a_page_that_is_indexed_and_then_found_to_be_a_view_leaves_the_results(serve, crawl):
    routes = {"/": html_page("Home", prose("home"), [f"/wiki/{name}" for name in "abcdefghijklmnop"])}
    for name in "abcdefghijklmnop":
        routes[f"/wiki/{name}"] = html_page(name, prose(name, 80), ["/", f"/wiki/{name}?format=print"])
        routes[f"/wiki/{name}?format=print"] = f"<title>{name}</title><p>{prose(name, 80)}<p>Printed for you."
    site = serve(routes)
    collection = crawl(site.url, max_pages=19)
    early = answers(collection)[1]
    rorqual.crawl([], "crawl", workers=1)
    assert early and all(collection.page(url).view_of for url in early)
    followed = answers(collection)
    shutil.rmtree("crawl/indexes")
    assert followed == answers(collection) and followed[:2] == (17, [])
