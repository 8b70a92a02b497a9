"""The page of changes, its JSON and its downloads, against `rorqual diff`."""

import csv
import io
import json
import shutil
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import lxml.html
import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.words import prose
from rorqual.views.pages.noise.lines import Kind, Line
from rorqual.views.reports.side_by_side import side_by_side
from rorqual.views.reports.text_diff import HiddenLines, Sides
from tests.helpers import Site, ask, in_process, links, serving

NAMES = ("price", "clock", "gone", "locked", "one", "two", "three", "caf%C3%A9")
HOSTILE = "&lt;script&gt;alert(1)&lt;/script&gt;"


def edition(notice, minutes, price, names):
    texts = {name: f"<p>{prose(number, 30)}</p>" for number, name in enumerate(names)}
    texts["price"] += "".join(f"<p>Row {row}</p>" for row in "abcdefgh")
    texts["price"] += f"<p>Green tea costs {price} a pot</p><p>Posted {minutes} min ago</p>"
    texts["clock"] += f"<p>Posted {minutes} min ago</p>"
    texts[""] = links(*names)
    return {f"/{name}": f"<main>{text}</main><footer>{notice}</footer>" for name, text in texts.items()}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    with Site() as site:
        site.routes = edition("Open on Sundays", 5, "three pounds", NAMES)
        rorqual.crawl(site.url, folder, workers=1)
        site.folder = folder
        site.first = shutil.copytree(folder, tmp_path_factory.mktemp("changes") / "first")
        site.routes = edition("Closed for the winter", 6, f"four {HOSTILE}", (*NAMES, "new"))
        site.routes |= {"/gone": Reply(status=410), "/locked": Reply(status=403), "/caf%C3%A9": "<p>Moved upstairs"}
        rorqual.recrawl(folder, all=True, workers=1)
        with serving(folder) as site.server:
            yield site


def diff(site, *arguments):
    return [json.loads(line) for line in in_process("diff", "-d", site.folder, "--json", *arguments).splitlines()]


def tree(address, **query):
    answer = ask(f"{address}?{urlencode(query)}")
    assert answer.status == 200
    return lxml.html.fromstring(answer.body.decode())


@pytest.mark.parametrize("runs", [{}, {"before": 2, "after": 1}, {"before": 0, "after": 1}])
def test_every_count_and_list_is_that_of_the_command(site, runs):
    (summary,) = diff(site, *runs.values(), "--summary")
    counts = ask(f"{site.server}api/changes?{urlencode(runs)}").json["counts"]
    assert counts == {name: count for name, count in summary.items() if name not in ("before", "after")}
    assert runs or all(counts[name] for name in ("added", "changed", "gone", "gained", "site", "noise"))
    tiles = tree(f"{site.server}changes", **runs).xpath("//a[contains(@class, 'tile')]")
    assert len(tiles) == len(counts)
    for tile in tiles:
        query = tile.get("href").partition("?")[2]
        wanted = diff(site, *runs.values(), "--only", query.partition("&")[0].removeprefix("change="))
        assert int(tile.findtext("b")) == len(wanted)
        assert ask(f"{site.server}api/changes?{query}").json["differences"] == wanted
        with urlopen(f"{site.server}download/changes.jsonl?{query}") as lines:
            assert list(map(json.loads, lines)) == wanted
        assert ask(f"{site.server}changes?{query}").status == 200


def test_the_list_is_paged_filtered_and_downloaded_whole(site):
    wanted = [
        (row["change"], row["url"]) for row in diff(site, "--only", "added", "--only", "changed", "--only", "gone")
    ]
    pages = [tree(f"{site.server}changes", limit=2, offset=start) for start in range(0, len(wanted), 2)]
    assert [url for page in pages for url in page.xpath("//td/a/text()")] == [url for _, url in wanted]
    (download,) = pages[1].xpath("//a[. = 'Download CSV']/@href")
    rows = csv.DictReader(io.StringIO(ask(site.server + download[1:]).body.decode()))
    assert [(row["change"], row["url"]) for row in rows] == wanted
    assert tree(f"{site.server}changes", contains="CAFé").xpath("//td/a/text()") == [site / "caf%C3%A9"]
    assert tree(f"{site.server}changes", contains="pr_ce").xpath("//td/a") == []
    assert pages[0].xpath("//ins/text()") == ["Closed for the winter"]


def test_a_page_has_its_changed_words_marked_and_no_noise(site):
    page = tree(f"{site.server}changes", url=site / "price")
    assert page.xpath("//td[contains(@class, 'before')]/mark/text()")[0] == "three pounds"
    assert page.xpath("//td[contains(@class, 'after')]/mark/text()")[0] == "four <script>alert(1)</script>"
    assert page.xpath("//td[contains(., 'min ago')][not(mark)]/text()") == ["Posted 5 min ago", "Posted 6 min ago"]
    assert "Row b" not in page.text_content()
    assert "Row b" in tree(f"{site.server}changes", url=site / "price", whole=1).text_content()
    copies = page.xpath("//a[starts-with(., 'Archived copy')]/@href")
    with rorqual.Collection(site.folder) as collection:
        times = ["".join(filter(str.isdigit, each.time))[:14] for each in collection.history(site / "price").visits]
    assert copies == [f"/replay/{time}/{site / 'price'}" for time in times]
    noise = tree(f"{site.server}changes", url=site / "clock")
    assert "does not count as changed" in noise.text_content() and "6" in noise.xpath("//mark/text()")
    for name, side in {"gone": "before", "new": "after"}.items():
        marked = tree(f"{site.server}changes", url=site / name).xpath("//td[mark]/@class")
        assert set(marked) == {f"differs {side}"}


def test_a_page_is_the_same_with_and_without_a_kept_comparison(site):
    shutil.copytree(site.folder, "crawl", ignore=shutil.ignore_patterns("indexes"))
    with rorqual.Collection("crawl") as collection:
        changes = collection.changes()
        judged = [changes.sides(site / name) for name in (*NAMES, "new")]
        changes.catch_up()
        assert [changes.sides(site / name) for name in (*NAMES, "new")] == judged
    assert [each.change for each in judged[:3]] == ["changed", "noise", "gone"]


def test_text_without_spaces_is_marked_by_the_character():
    sides = Sides.of([Line(Kind.TEXT, "今日は晴れです")], [Line(Kind.TEXT, "今日は雨です")], HiddenLines())
    [row] = side_by_side(sides, whole=True)
    assert (row.old.spans, row.new.spans) == ([(3, 5)], [(3, 4)])


@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ("after=3", 400),
        ("before=-1", 400),
        ("change=x", 400),
        ("limit=0", 400),
        (f"offset={10**30}", 400),
        ("url=http://a.example/", 404),
    ],
)
def test_a_wrong_request_is_refused_in_words(site, asked, status):
    answer = ask(f"{site.server}changes?{asked}")
    assert answer.status == status and answer.json["error"].endswith(".")


def test_the_list_follows_the_log(site):
    folder = Path(shutil.copytree(site.first, "crawl")).resolve()
    with serving(folder) as server, rorqual.Collection(folder) as collection:
        assert tree(f"{server}changes").xpath("//main//form[@method='post']/@action") == ["/crawl/recrawl"]
        rorqual.recrawl(all=True, workers=1, max_pages=2)
        partly = collection.changes().listed().total
        rorqual.crawl(workers=1)
        last = collection.changes(1, 2, catch_up=False)
        assert (last.listed().total, last.freshness().is_current) == (partly, False)
        assert list(collection.changes(1, 2).differences("gone")) == [
            each for each in collection.diff(1, 2) if each.change == "gone"
        ]
        assert last.listed().total > partly and last.freshness().is_current
        collection.forget(site / "gone")
        assert site / "gone" not in repr(last.listed()) + tree(f"{server}changes").text_content()


def test_a_page_that_could_not_be_read_is_compared_again(site):
    shutil.copytree(site.folder, "crawl", ignore=shutil.ignore_patterns("indexes"))
    Path("crawl/archive").rename("away")
    with rorqual.Collection("crawl") as collection:
        assert collection.changes().listed("noise").total == 0
    Path("away").rename("crawl/archive")
    with rorqual.Collection("crawl") as collection:
        assert collection.changes().listed("noise").total == len(diff(site, "--only", "noise"))
