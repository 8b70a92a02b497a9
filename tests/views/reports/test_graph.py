"""The graph over time: links, history, diff, graph and stats."""

import contextlib
import csv
import io
import json
import signal
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from pyarrow import parquet

import rorqual
from rorqual.cli import main
from rorqual.lab import Reply
from rorqual.lab.messages import NOT_FOUND, redirect
from rorqual.lab.words import prose
from rorqual.policy.pagerank import least_rank, pageranks
from rorqual.policy.sparse_pagerank import pagerank
from rorqual.views.pages.periods import LinkPeriod
from rorqual.views.reports.text_diff import text_diff
from tests.helpers import links

AWAY = "http://127.0.0.1:9/?a=1&b='2'"  # Out of scope, so it is never asked for.


def run(*arguments, expect=0):
    """The command line in this process, which saves a start for each call."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as errors:
        code = main(list(map(str, arguments)))
    for number, handler in handlers.items():
        signal.signal(number, handler)
    assert code == expect, errors.getvalue()
    return (errors if code else out).getvalue()


def rows(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").splitlines()]


def now():
    return datetime.now(UTC).isoformat()


@pytest.fixture
def story(serve, crawl):
    """Three runs. In the second, pages come, go, change and fail; in the third, a link and a page are back."""
    site = serve(
        {
            "/": "<h1>Home</h1><p>Old news</p>" + links("a", "gone", "clock", "flaky"),
            "/a": '<html lang="de">' + links("/", AWAY),
            "/gone": links("a"),
            "/clock": '<p>Posted 5 min ago</p><img src="i.png?v=1">',
            "/flaky": links("/", "a"),
        },
        default=Reply(b"image", content_type="image/png"),
    )
    first = dict(site.routes)
    site.collection = crawl(site.url, retries=0)
    site.times = [now()]
    site.routes |= {
        "/": "<h1>Home</h1><p>New \x1b[2Jnews</p>" + links("new", "gone", "clock", "flaky"),
        "/new": redirect("/a"),
        "/gone": Reply(links("a"), 410),
        "/clock": '<p>Posted 6 min ago</p><img src="i.png?v=2">',
        "/flaky": Reply("Sorry", 500),
    }
    rorqual.recrawl(all=True)
    site.times.append(now())
    site.routes |= {name: first[name] for name in ("/", "/flaky")}
    rorqual.recrawl(all=True)
    return site


@pytest.mark.lowest_versions
@pytest.mark.on_both
def test_every_command_tells_the_story(story):
    for check in (check_links, check_history, check_diff, check_graph, check_exports, check_stats, check_refusals):
        check(story)
    story.collection.forget(story / "gone")
    for command in (
        ["links", story.url],
        ["links", story / "a", "--at", story.times[0]],
        ["links", story / "gone"],
        ["history", story.url, story / "gone"],
        ["diff", 0, 1],
        ["diff", 1, 2],
        ["graph", "--format", "graphml"],
    ):
        assert "/gone" not in run(*command)


def check_links(site):
    def sources(*at):
        return {row["source"].removeprefix(site.origin) for row in rows("links", site / "a", "--in", *at)}

    assert sources("--at", site.times[0]) == {"/", "/gone", "/flaky"}
    assert sources("--at", site.times[1]) == {"/new", "/flaky"}
    assert sources() == {"/", "/new", "/flaky"}
    assert sources("--at", "2001") == set()
    assert rows("links", site / "gone", "--out") == []
    assert [row["source"] for row in rows("links", AWAY)] == [site / "a"]
    assert "2 links out.\n" in run("links", site / "a")


def check_history(site):
    earlier, later = rows("history", site.url, site / "a")
    (home,) = rows("history", site.url)
    assert [earlier["since"], earlier["until"], later["since"]] == [visit["time"] for visit in home["visits"]]
    assert later["until"] is None
    assert [(each["links_gained"], each["links_lost"]) for each in home["visits"]] == [(4, 0), (1, 1), (1, 1)]
    assert len(rows("history", site / "flaky", site / "a")) == 1
    for path, changes in {
        "": ["new", "changed", "changed"],
        "clock": ["new", "noise", "unchanged"],
        "flaky": ["new", None, "unchanged"],
        "gone": ["new", "gone", None],
    }.items():
        assert [visit.change for visit in site.collection.history(site / path).visits] == changes
    assert home["changes_a_day"] > site.collection.history(site / "clock").changes_a_day
    assert "3 visits, 2 changes." in run("history", site.url)


def check_diff(site):
    def found(*arguments):
        words = ((row["change"], row["url"], row["target"] or "") for row in rows("diff", *arguments))
        return {" ".join(each).replace(site.origin, "").strip() for each in words}

    second = {"changed /", "gained / /new", "lost / /a", "added /new", "gained /new /a", "gone /gone", "lost /gone /a"}
    assert found(1, 2) == found(*site.times) == second
    assert found(1, 2, "--exact") - second == {"changed /clock", "gained /clock /i.png?v=2", "lost /clock /i.png?v=1"}
    assert found() == found(site.times[1]) == {"changed /", "gained / /a", "lost / /new"}
    assert found(2, 1, "--only", "gone", "--only", "added") == {"gone /new", "added /gone"}
    assert found(1, 2, "--assets", "--only", "added") == {"added /new", "added /i.png?v=2"}
    assert found(2, 2) == set()
    counts = {"added": 1, "changed": 1, "gone": 1, "gained": 2, "lost": 2, "site": 0, "noise": 1}
    assert rows("diff", 1, 2, "--summary") == [{"before": "run 1", "after": "run 2", **counts}]
    assert "@@ -1,3 +1,3 @@\n Home\n-Old news\n+New \\x1b[2Jnews\n" in run("diff", 1, 2, "--url", site.url)
    assert "6 min" not in run("diff", 1, 2, "--url", site / "clock")
    assert "+<p>Posted 6 min" in run("diff", 1, 2, "--url", site / "clock", "--exact")


def check_graph(site):
    (graph,) = rows("graph", "--at", site.times[0])
    names = ("nodes", "edges", "pages", "components", "strong_components", "largest_strong_component")
    assert [graph[name] for name in names] == [6, 9, 5, 1, 3, 4]
    assert [graph["top"][0][name] for name in ("node", "in_degree", "out_degree")] == [site / "a", 3, 2]
    assert sum(node["pagerank"] for node in graph["top"]) == pytest.approx(1)
    (hosts,) = rows("graph", "--hosts")
    assert [(node["node"], node["pages"]) for node in hosts["top"]] == [("127.0.0.1:9", 0), (site.host, 4)]
    assert rows("graph", "--at", "2001")[0]["nodes"] == 0
    assert "(only linked to)" in run("graph")


def check_exports(site):
    for ending in ("csv", "parquet", "graphml", "jsonl"):
        run("graph", "-o", f"g.{ending}")
    edges = [json.loads(line) for line in Path("g.jsonl").read_text().splitlines()]
    assert (len(edges), sum(edge["until"] is not None for edge in edges)) == (12, 3)
    with Path("g.csv").open(newline="") as file:
        assert [row | {"until": row["until"] or None} for row in csv.DictReader(file)] == edges
    times = [{name: edge[name] and datetime.fromisoformat(edge[name]) for name in ("since", "until")} for edge in edges]
    assert parquet.read_table("g.parquet").to_pylist() == [edge | time for edge, time in zip(edges, times, strict=True)]
    tree = etree.parse("g.graphml")
    assert [
        {"until": None, **edge.attrib, **{data.get("key"): data.text for data in edge}} for edge in tree.iter("{*}edge")
    ] == edges
    assert {node.get("id") for node in tree.iter("{*}node")} == {e[end] for e in edges for end in ("source", "target")}
    run("graph", "--nodes", "-o", "n.parquet")
    assert parquet.read_table("n.parquet").to_pylist() == rows("graph")[0]["top"]
    assert len(rows("graph", "-o", "-", "--at", site.times[0])) == 9


def check_stats(site):
    (stats,) = rows("stats")
    (first,) = rows("stats", "--at", site.times[0])
    names = ("pages", "assets", "redirects", "gone", "revisited", "changed", "duplicates")
    assert [stats[name] for name in names] == [4, 2, 1, 1, 4, 1, 0]
    assert [first[name] for name in names] == [5, 1, 0, 0, 0, 0, 0]
    assert (stats["depths"], stats["languages"]) == ({"0": 1, "1": 3}, {"unknown": 3, "de": 1})
    assert (stats["statuses"]["410"], stats["types"]["text/html"], stats["hosts"]) == (1, 4, {site.host: 4})
    assert stats["bytes"] == sum(len(site.routes[path]) for path in ("/", "/a", "/clock", "/flaky")) + 2 * len("image")
    born, died, _ = (datetime.fromisoformat(each.time) for each in site.collection.history(site / "gone").visits)
    assert stats["lifespans"]["max"] == pytest.approx((died - born).total_seconds(), abs=0.002)
    assert (first["lifespans"], first["changes_a_day"]) == (None, None)
    assert stats["ages"]["max"] > stats["since_visit"]["max"]
    assert "4 pages and 2 assets" in run("stats")


def check_refusals(site):
    for arguments, words in [
        (["diff", 7], "the last is 3"),
        (["diff", "--url", site / "never"], "no visit"),
        (["history", site / "never"], "no visit"),
        (["links", site.url, "--at", "soon"], "not a moment"),
        (["graph", "-o", "g.xlsx"], "--format"),
        (["graph", "--top", -1], "a count"),
    ]:
        assert words in run(*arguments, expect=2)


def test_incoming_links_follow_the_log_even_out_of_time_order(serve, crawl):
    site = serve({"/": links("a"), "/a": "A", "/b": links("a")})
    collection = crawl(site.url)
    assert "two runs" in run("diff", expect=2)
    assert [link.source for link in collection.links_in(site / "a")] == [site.url]
    crawl(site / "b")
    assert [link.source for link in collection.links_in(site / "a")] == [site.url, site / "b"]
    # As an import does: an older capture, late in the log, in which /a linked to itself.
    catalog = collection._catalog
    home, page = (catalog.captures.one(catalog.urls.get(url).capture) for url in (site.url, site / "a"))
    (older,) = catalog.captures.append(1, [page.capture._replace(time=1e9, link_set=home.capture.link_set)], {})
    catalog.captures.replace([page._replace(capture=page.capture._replace(previous=older))])
    period = LinkPeriod(site / "a", site / "a", "link", 1e9, page.capture.time)
    assert list(collection.links_in(site / "a", at="2005")) == [period]
    assert period not in list(collection.links_in(site / "a"))


@pytest.mark.feature("data")
def test_incoming_links_include_those_found_by_reading_stored_pages_again(serve, crawl):
    data = json.dumps({"@id": "/", "http://127.0.0.1:9/knows": {"@id": "/friend"}})
    site = serve({"/": f'<script type="application/ld+json">{data}</script>' + links("a")})
    collection = crawl(site.url)
    assert list(collection.links_in(site / "friend")) == []
    crawl(data=True, scope="host")
    assert [link.kind for link in collection.links_in(site / "friend")] == ["data"]


def test_a_host_links_to_another_while_any_of_its_pages_does(serve, crawl):
    site = serve({"/": links("a", AWAY), "/a": "A"})
    collection = crawl(site.url)
    for routes in ({"/a": links(AWAY)}, {"/": links("a")}, {"/a": NOT_FOUND}, {"/": links(AWAY)}):
        site.routes |= routes
        rorqual.recrawl(all=True)
    (first, last), (between,) = (collection.link_history(url, AWAY) for url in (site.url, site / "a"))
    periods = [edge[3:] for edge in collection.graph(hosts=True).edges()]
    assert periods == [(first.since, between.until), (last.since, None)]


def test_duplicates_are_counted_after_a_recrawl_too(serve, crawl):
    words = prose(1, 400)
    site = serve({"/": links("a", "b", "c"), "/a": f"<p>{words}", "/b": f"<p>{words}", "/c": f"<p>{words} more"})
    collection = crawl(site.url)
    rorqual.recrawl(all=True)
    stats = collection.stats()
    assert (stats.duplicates, stats.duplicate_bytes, stats.near_duplicates) == (1, len(words) + 3, 1)
    assert collection.stats(marks=False).near_duplicates is None


@pytest.mark.lowest_versions
def test_pagerank_solves_its_equation():
    # Node 1 has no links, so r0 = 0.15 / 2 + 0.85 * r1 / 2, and r0 + r1 = 1.
    assert pagerank(2, [0], [1]).tolist() == pytest.approx([20 / 57, 37 / 57])
    assert pagerank(3, [0, 0, 0], [1, 1, 2]).argmax() == 1
    assert pagerank(0, [], []).size == 0
    assert pageranks([[], [0]], [1, 0]) == pytest.approx([20 / 57, 37 / 57])
    assert least_rank([20 / 57, 37 / 57], [1, 0]) == pytest.approx(20 / 57)


@given(*[st.lists(st.sampled_from("abcd"), max_size=25)] * 2)
def test_a_text_diff_turns_the_old_text_into_the_new(old, new):
    made = []
    place = 0
    for line in text_diff(old, new):
        if line[0] == "@":
            first, length = map(int, line.split()[1][1:].split(","))
            made = made + old[place : first - bool(length)]
            place = first - bool(length)
            continue
        if line[0] != "+":
            assert old[place] == line[1:]
            place += 1
        made += [line[1:]] * (line[0] != "-")
    assert made + old[place:] == new
