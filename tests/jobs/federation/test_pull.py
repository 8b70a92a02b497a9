"""Gatherers and brokers."""

import json
import random
import shutil
from pathlib import Path

import pytest

import rorqual
from rorqual.jobs.destination import Destination
from rorqual.jobs.federation.merge import Merge
from rorqual.lab import Reply
from rorqual.lab.changing import ChangingWeb
from rorqual.model.summary import Summary
from rorqual.store.catalog.sources import Upstream
from tests import helpers
from tests.helpers import cli, links, ok_urls, rows

ONE = "http://one.example/"


def pull(urls, directory, **options):
    results = rorqual.pull(urls, directory, **helpers.first_places(directory), **options)
    assert [each.error for each in results] == [None] * len(results)
    return results[0]


def held(directory):
    """All that a broker must agree on with a crawl."""
    with rorqual.Collection(directory) as collection:
        pages = [
            (
                page.url,
                page.status,
                page.location,
                page.digest,
                page.title,
                page.content.text if page.status == 200 else None,
            )
            for page in collection.pages(role="page")
        ]
        urls = {page[0] for page in pages}
        return sorted(pages), sorted(link for link in collection.links(role="page") if link.target in urls)


def feed(*summaries, collection="elsewhere"):
    """What a source answers whose log has these lines."""

    def answer(request):
        head = {"feed": 1, "collection": collection, "cursor": len(summaries), "last": len(summaries)}
        lines = [head, *summaries[int(request.target.rpartition("=")[2]) :]]
        return Reply("\n".join(each if isinstance(each, str) else json.dumps(each) for each in lines))

    return answer


def summary(url=ONE, day=1, text="words", **more):
    return {"url": url, "time": f"2020-01-{day:02}T00:00:00Z", "status": 200, "title": text, "text": text, **more}


def titles(directory="broker"):
    with rorqual.Collection(directory) as collection:
        return {page.url: page.title for page in collection.pages(ok=True)}


def test_a_pulled_page_keeps_its_author_dates_and_image(serve, crawl, served):
    tags = {"author": "Harbour Office", "article:published_time": "2024-03-05", "og:image": "/quay.jpg"}
    site = serve({"/": "".join(f'<meta name="{name}" content="{value}">' for name, value in tags.items()) + "<p>Tides"})
    crawl(site.url, "gatherer", assets=False)
    pull(served("gatherer"), "broker")
    with rorqual.Collection("broker") as broker:
        page = broker.page(site.url)
        assert (page.author, page.published, page.image) == ("Harbour Office", "2024-03-05", site / "quay.jpg")


@pytest.mark.on_both
def test_two_levels_of_brokers_hold_what_one_crawl_would_as_the_web_changes(crawl, served, closing):
    web = closing(ChangingWeb(pages=120, hosts=1, change=0.1))
    gatherer = crawl(web.seeds, "gatherer")
    source = served("gatherer")
    first = pull(source, "middle")
    middle = served("middle")
    assert first.added == pull(middle, "top").added == 120
    assert held("top") == held("gatherer")
    web.advance()
    rorqual.recrawl("gatherer", all=True, workers=1)
    gatherer.forget(web.seeds[0] + "page/7")
    change = pull((), "middle")
    assert change.removed and change.updated and change.added and change.bytes < first.bytes / 3
    pull((), "top")
    assert held("top") == held("gatherer")
    with rorqual.Collection("top") as top:
        page = top.page(web.seeds[0])
        assert (page.source, page.gatherer, page.warc) == (middle, source, None)
        assert top.why(page.url).notes == [f"its summary was pulled from {middle}, gathered by {source}"]
        assert top.verify().ok and top.stats().pages and list(top.links_in(web.seeds[0] + "page/1"))
        assert list(top.pages(marks=True)) and top.history(page.url) and top.diff() and not list(top.quads())
        assert page.markdown and top.export_markdown("notes").written
        hits = top.search(page.title)
        assert (hits[0].url, hits[0].source, hits[0].gatherer) == (page.url, middle, source)
        assert top.index() == len(ok_urls(top)) and not top.search(f"site:{web.seeds[0]}page/7")
        runs = top.status().run
        again = pull((), "top")
        assert (again.added, again.updated, again.removed, top.status().run) == (0, 0, 0, runs)
    rorqual.drop_source(source, "middle")
    pull((), "top")
    with rorqual.Collection("top") as top:
        assert held("middle") == held("top") == ([], []) and top.index() == 0


def test_the_newest_capture_wins_and_the_next_takes_over_when_it_goes(serve, crawl):
    site = serve({"/": "<title>ours</title>"})
    crawl(site.url, "broker")
    now = {"time": "2999-01-01T00:00:00Z"}
    old = serve(default=feed(summary(day=1, text="old"), summary(site.url, text="older than ours")))
    new = serve(default=feed(summary(day=2, text="new"), summary(site.url, text="newer than ours") | now))
    pull([new.url, old.url], "broker")
    assert titles() == {ONE: "new", site.url: "newer than ours"}
    with rorqual.Collection("broker") as broker:
        assert broker.page(site.url).time < "2999"
        cursor = max(page.cursor for page in broker.pages())
        assert rorqual.drop_source(new.url, "broker").updated == 2
        assert titles() == {ONE: "old", site.url: "ours"}
        assert {page.title for page in broker.pages(since=cursor)} == {"old", "ours"}
        assert broker.body(site.url) == b"<title>ours</title>" and broker.page(ONE).content.text == "old"
        with pytest.raises(rorqual.StorageError, match="was pulled from"):
            _ = broker.page(ONE).body


@pytest.mark.slow_after_first
@pytest.mark.parametrize("seed", range(3))
def test_any_mesh_settles_on_the_newest_and_keeps_no_ghost(seed, closing):
    """Without HTTP. Two gatherers speak at random to brokers that pull from each other in cycles."""
    draw = random.Random(seed)
    names = "abcd"
    urls = [f"{ONE}{n}" for n in range(5)]
    storages = {name: closing(Destination(name, None, None).writing())[0] for name in names}
    readers = {name: closing(rorqual.Collection(name)) for name in names}
    edges = [(one, other) for one in names for other in names if one != other]
    edges = list({*zip(names, "bcda", strict=True), *draw.sample(edges, 5)})
    feeders = {edge: Upstream(edge[0]) for edge in [*edges, ("g", "a"), ("h", "c")]}
    said = {}

    def relay(source, target):
        feeder = feeders[source, target]
        head, *lines = readers[source].feed(feeder.cursor, limit=draw.choice([1, 1000])).splitlines()
        feeder.cursor = json.loads(head)["cursor"]
        Merge(storages[target]).take(feeder, map(Summary.model_validate_json, lines))
        return bool(lines) or feeder.cursor < json.loads(head)["last"]

    for step in range(1, 60):
        (gatherer, broker) = draw.choice([("g", "a"), ("h", "c")])
        url = draw.choice(urls)
        word = Summary(url=url, time=step, path=[gatherer], status=200, title=str(step), deleted=draw.random() < 0.4)
        said[url, gatherer] = 0 if word.deleted else step
        Merge(storages[broker]).take(feeders[gatherer, broker], [word])
        for edge in draw.sample(sorted(edges), 3):
            relay(*edge)
    assert any(not sum(relay(*edge) for edge in sorted(edges)) for _ in range(100))
    newest = {url: max(said.get((url, gatherer), 0) for gatherer in "gh") for url in urls}
    for name in names:
        assert titles(name) == {url: str(step) for url, step in newest.items() if step}


def test_a_pull_that_is_cut_off_resumes_and_a_replaced_source_is_read_anew(serve):
    def parts(request):
        since = int(request.target.rpartition("=")[2])
        if since == 1 and request.attempt == 1:
            return Reply(status=500)
        head = {"feed": 1, "collection": "first", "cursor": min(since + 1, 2), "last": 2}
        return Reply(f"{json.dumps(head)}\n{json.dumps(summary(f'{ONE}{since}')) if since < 2 else ''}")

    source = serve(default=parts)
    [cut_off] = rorqual.pull(source.url, "broker")
    assert (cut_off.added, cut_off.error) == (1, "it answered with status 500")
    with rorqual.Collection("broker") as broker:
        assert (broker.status().kind, broker.status().pages) == ("pull", 1)
    assert pull((), "broker").added == 1 and source.asked.count("/api/feed?since=0") == 1
    source.default = feed(summary(f"{ONE}1"), summary(f"{ONE}2"), summary(f"{ONE}3"), collection="second")
    anew = pull((), "broker")
    assert (anew.added, anew.updated, anew.removed) == (2, 0, 1) and f"{ONE}0" not in titles()


def test_a_source_is_held_to_its_sites_and_to_what_is_not_forgotten(serve):
    urls = [ONE, "https://www.one.example:8443/", "http://notone.example/", "http://two.example/"]
    source = serve(default=feed(*map(summary, urls)))
    assert pull(source.url + "api/feed", "broker", sites="*.One.example").refused == 2
    assert set(titles()) == set(urls[:2])
    pull(source.url, "broker", sites=["https://two.example/", "one.example"])
    with rorqual.Collection("broker") as broker:
        broker.forget(ONE, purge=True)
        assert b"one.example/" not in b"".join(each.line for each in broker._catalog.claims.about([ONE]))
        pull(source.url, "broker", sites="none")
        assert set(titles()) == set(urls[1:])
        broker.unforget(ONE)
    pull((), "broker")
    assert set(titles()) == set(urls)


@pytest.mark.on_both
def test_bad_lines_cost_only_themselves(serve):
    odd = summary(f"{ONE}odd#part", text="a\0b", links=[["javascript:1", "link", ""], [ONE, "link", "a\tb\nc"]])
    bad = ["{", "[]", summary("file:///etc/passwd"), summary(status=999), summary(status=None), summary(size=2**70)]
    result = pull(serve(default=feed(*bad, odd, '{"url": "\\ud800"}')).url, "broker")
    assert (result.added, result.invalid) == (1, 7)
    with rorqual.Collection("broker") as broker:
        assert [link[:4] for link in broker.links()] == [(f"{ONE}odd", ONE, "link", "a b c")]


def test_a_delegated_site_is_left_out_until_its_source_is_dropped(serve, crawl):
    theirs = serve({"/": "theirs"})
    ours = serve({"/": links(theirs.url, theirs / "other")})
    source = serve(default=feed(summary(theirs.url)))
    pull(source.url, "crawl", delegate=True)
    collection = crawl(ours.url, allow=theirs.url + "*")
    assert theirs.log == [] and ok_urls(collection) == {ours.url, theirs.url}
    for url in (theirs.url, theirs / "other", theirs / "unlinked"):
        assert (collection.why(url).outcome, collection.why(url).detail) == (
            "delegated",
            f"{theirs.host}, by {source.url}",
        )
    pull(source.url, "crawl", delegate=False)
    assert [collection.why(url).outcome for url in (theirs.url, theirs / "other")] == ["pulled", "unknown"]
    assert crawl(delegate=theirs.host).why(theirs.url).outcome == "delegated" and theirs.log == []
    assert crawl(delegate="none").body(theirs.url) == b"theirs"


def test_the_command_tells_of_each_source_and_one_that_fails_stops_no_other(serve, crawl, served):
    crawl(serve({"/": "<title>Home</title><meta name=robots content=noindex>private words"}).url, "gatherer")
    source = served("gatherer", token="sesame")
    no_feed = serve(default="<html>").url
    assert "wants its token" in cli("pull", source, "-d", "broker", expect=3).stderr and not Path("broker").exists()
    done = cli("pull", no_feed, source, "-d", "broker", "--token", "env:KEY", "--json", env={"KEY": "sesame"}, expect=3)
    assert [(row["added"], bool(row["error"])) for row in rows(done)] == [(0, True), (1, False)]
    stored = b"".join(path.read_bytes() for path in Path("broker").glob("*.*"))
    with rorqual.Collection("broker") as broker:
        assert b"sesame" not in stored and b"private words" not in broker.feed()
    assert rorqual.pull(source, "broker", token="typo")[0].error == "it refused the token"
    assert "the variable KEY" in rorqual.pull((), "broker")[0].error
    assert [row["name"] for row in rows(cli("pull", "--list", "--json", "-d", "broker"))] == [source]
    assert rorqual.pull(source, "gatherer", token="sesame")[0].error == "it is this very collection"
    shutil.copytree("gatherer", "twin")
    assert rorqual.pull(source, "twin", token="sesame")[0].error is None
