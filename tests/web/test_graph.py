"""What the graph answers, against a graph worked out by hand and against `rorqual graph`."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import lxml.html
import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from rorqual.store.storage import Storage
from tests.helpers import Site, ask, in_process, links, serving

AWAY = "http://127.0.0.1:9/"  # Out of scope, so it is never asked for.


def routes(site):
    listed = "".join(f"<url><loc>{site / name}</loc></url>" for name in ("lonely", "island", "was-lonely"))
    return {
        "/start": redirect("/"),
        "/": links("docs/a", "docs/b", "old", "loop", "missing", AWAY),
        "/docs/a": links("a", "b", "c", "/older"),
        "/docs/b": links("/old", "/older"),
        "/docs/c": links("/target", "/old", "/far"),
        "/old": redirect("/older"),
        "/older": redirect("/target"),
        "/target": "<title>Tea &lt;b&gt;</title>" + links("far"),
        "/far": "Far",
        "/loop": redirect("/loop-back"),
        "/loop-back": redirect("/loop"),
        "/lonely": links("lonely"),
        "/island": links("beyond"),
        "/beyond": "Beyond",
        "/was-lonely": redirect("/moved"),
        "/moved": "Moved",
        "/sitemap.xml": Reply(
            f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</urlset>', content_type="text/xml"
        ),
    }


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site() as site:
        site.routes = routes(site)
        site.folder = tmp_path_factory.mktemp("graph")
        rorqual.crawl(site / "start", site.folder, workers=1, scope="host")
        with serving(site.folder) as site.server:
            yield site


def api(site, name, **query):
    """With the site's origin left out of its URLs."""
    return json.loads(ask(f"{site.server}api/{name}?{urlencode(query)}").body.decode().replace(site.origin, ""))


def tree(address, **query):
    answer = ask(f"{address}?{urlencode(query)}")
    assert answer.status == 200
    return lxml.html.fromstring(answer.body.decode())


def test_links_lead_through_redirects_and_a_seed_is_no_orphan(site):
    pages = api(site, "graph/linked")["pages"]
    linked = {"/target": 4, "/docs/b": 2, "/far": 2, "/docs/a": 1, "/docs/c": 1, "/beyond": 1}
    assert {page["url"]: page["linked_from"] for page in pages if page["linked_from"]} == linked
    assert [page["linked_from"] for page in pages] == [4, 2, 2, 1, 1, 1, 0, 0, 0, 0]
    assert [page["url"] for page in api(site, "graph/orphans")["pages"]] == ["/island", "/lonely", "/moved"]


def test_a_path_has_the_fewest_clicks_and_a_redirect_is_none(site):
    path = api(site, "graph/path", url=site / "far")
    assert [step["url"] for step in path["steps"]] == ["/", "/old", "/older", "/target", "/far"]
    assert (path["clicks"], [step["is_redirect"] for step in path["steps"]]) == (2, [False, True, True, False, False])
    assert tree(f"{site.server}graph/path", url=site / "far").xpath("//ol//a/text()")[-1] == site / "far"
    beyond = api(site, "graph/path", url=site / "beyond")
    assert (beyond["is_known"], beyond["clicks"], beyond["steps"]) == (True, None, [])
    assert api(site, "graph/path", url="tea <B>")["similar"] == ["/target"]
    assert sorted(api(site, "graph/path", url="/docs/")["similar"]) == ["/docs/a", "/docs/b", "/docs/c"]
    for typed in ("", "\0", "http://[", "x" * 9000, AWAY, site / "loop"):
        assert tree(f"{site.server}graph/path", url=typed).xpath("//main//h2")


def test_the_answers_are_those_of_the_command(site):
    whole = json.loads(in_process("graph", "-d", site.folder, "--json", "--top", 99).replace(site.origin, ""))
    stats = json.loads(in_process("stats", "-d", site.folder, "--json", "--no-marks"))
    assert api(site, "graph/counts") == {"nodes": whole["nodes"], "edges": whole["edges"], "pages": 10, "orphans": 3}
    drawn = sum(node["pages"] for node in api(site, "graph")["nodes"])
    assert whole["pages"] == stats["pages"] == drawn == api(site, "graph", within="/")["nodes"][0]["pages"] == 10
    wanted = {node["node"]: node for node in whole["top"] if node["pages"]}
    pages = api(site, "graph/pagerank")["pages"]
    assert [page["pagerank"] for page in pages] == pytest.approx([node["pagerank"] for node in wanted.values()])
    for page in pages:
        names = ("pagerank", "in_degree", "out_degree")
        assert [page[name] for name in names] == pytest.approx([wanted[page["url"]][name] for name in names])


@pytest.mark.parametrize("name", ["linked", "pagerank", "orphans"])
def test_a_list_is_paged_and_downloaded_whole(site, name):
    found = api(site, f"graph/{name}")
    wanted = [site.origin + page["url"] for page in found["pages"]]
    pages = [tree(f"{site.server}graph/{name}", limit=2, offset=start) for start in range(0, found["total"], 2)]
    assert [url for page in pages for url in page.xpath("//td[1]/a/text()")] == wanted
    (download,) = pages[1].xpath("//a[. = 'Download CSV']/@href")
    assert [row["url"] for row in csv.DictReader(io.StringIO(ask(site.server + download[1:]).body.decode()))] == wanted


def test_the_graph_downloads_as_the_command_writes_it(site):
    addresses = tree(f"{site.server}graph").xpath("//main//button/@formaction")
    assert len(addresses) == 5
    for address in addresses:
        for query, flags in {"": [], "nodes=1&hosts=1&at=now": ["--nodes", "--hosts", "--at", "now"]}.items():
            file = Path(Path(address).name)
            in_process("graph", "-d", site.folder, "-o", file, *flags)
            with urlopen(f"{site.server}{address[1:]}?{query}") as download:
                assert download.read() == file.read_bytes()


def test_counts_are_of_the_whole_graph_whatever_is_drawn(site, monkeypatch):
    monkeypatch.setattr("rorqual.views.indexes.overview.link_map.MAX_NODES", 2)
    page = tree(f"{site.server}graph")
    assert "the drawing has 2 of the 14" in page.text_content()
    assert page.xpath("//a[contains(@class, 'tile')]/b/text()") == ["10", "24", "3"]
    assert [cell.text_content().strip() for cell in page.xpath("//tbody/tr[1]/td")][1:4] == ["3", "2", "6"]
    counts = page.xpath("//main//a[starts-with(@href, '/urls')]")
    assert [ask(f"{site.server}api{each.get('href')}").json["total"] for each in counts] == [10, 3]


@pytest.mark.parametrize("asked", ["other", "linked?limit=0", f"orphans?offset={10**30}", "pagerank?top=3"])
def test_a_wrong_request_is_refused_in_words(site, asked):
    for prefix in ("", "api/"):
        answer = ask(f"{site.server}{prefix}graph/{asked}")
        assert answer.status == 400 and answer.json["error"].endswith(".")


def test_the_answers_follow_the_log_and_the_last_serve_beside_a_crawl(site, monkeypatch):
    folder = Path(shutil.copytree(site.folder, "crawl")).resolve()
    with serving(folder) as server, rorqual.Collection(folder) as collection:
        last = collection.ranks(catch_up=False)
        assert last.counts().orphans == 3
        rorqual.crawl(site / "lonely", workers=1)
        with monkeypatch.context() as busy:
            busy.setattr(Storage, "is_being_written", lambda _: True)
            busy.setattr("rorqual.web.served.Served.is_caught_up", lambda *_: False)
            shown = tree(f"{server}graph/orphans").text_content()
        assert "3 orphans" in shown and "The crawl has gone on" in shown
        shown = tree(f"{server}graph/orphans").text_content()
        assert "2 orphans" in shown and "The crawl has gone on" not in shown
        collection.forget(site / "island")
        assert [page.url for page in last.pages("orphans")] == [site / "beyond", site / "moved"]


def test_the_answer_to_a_post_is_a_page_in_every_count(serve, crawl):
    site = serve({"/": "Home", "/find/it": "Found"})
    collection = crawl(site.url, on_page=_post)
    drawn = collection.overview().link_map("").nodes[0].pages
    assert collection.graph().summary().pages == collection.ranks().counts().pages == drawn == 2
    assert (collection.stats(marks=False).pages, collection.ranks().counts().orphans) == (2, 0)


def _post(page):
    if page.text == "Home":
        page.follow("/find/it", form={"q": "tea"})


def test_an_import_starts_at_its_home_page(site):
    in_process("export", "warc", "-d", site.folder, "-o", "all.warc.gz")
    in_process("import", "all.warc.gz", "--workers", 1)
    with rorqual.Collection() as collection:
        assert (collection.ranks().path(site / "far").clicks, collection.ranks().counts().orphans) == (2, 3)


def test_the_answers_need_no_extra(site):
    shutil.copytree(site.folder, "crawl", ignore=shutil.ignore_patterns("indexes"))
    script = "import sys, rorqual; sys.modules['numpy'] = None; print(rorqual.Collection().ranks().counts().orphans)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3\n"
