"""Every index against its log: restored, rebuilt, purged, damaged, read-only and private."""

import json
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import tempfile
import threading
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.read.html.tree import Tree
from rorqual.store import settings_file
from rorqual.views.indexes.follow.catch_up import CatchUp
from rorqual.views.indexes.search.update import SearchIndex
from tests import helpers
from tests.helpers import ask, cli, in_namespace, in_process, links, serving, text
from tests.views.indexes.answers import TRIPLES, served_answers

STORY = " ".join(f"word{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(300))
INDEXES = {"audit", "changes", "diffs", "incoming", "overview", "ranks", "rdf", "search", "similar"}


def article(name):
    """It gives each index something: words, a triple, a link, a broken anchor and a likeness."""
    data = json.dumps({"@id": f"urn:{name}", "http://schema.org/name": name})
    script = f'<script type="application/ld+json">{data}</script>'
    return f'<title>{name}</title>{script}<p>whale {name} {STORY}</p><a href="/hub">hub</a><a href="#{name}">here</a>'


@pytest.fixture
def site(serve):
    return serve({"/hub": "<title>hub</title>"}, default=lambda request: article(request.target.strip("/")))


def fetch(site, *names, directory="crawl"):
    places = helpers.first_places(directory)
    rorqual.crawl([site / name for name in names], directory, scope="page", workers=1, avoid_traps=False, **places)


def answers(collection, site):
    with collection.query(TRIPLES) as rows:
        triples = [(row["g"].value, row["o"].value) for row in rows]
    with collection.audit() as audit:
        findings = [(each.rule, each.url, each.pages) for each in audit.findings()]
    stats = collection.stats()
    return {
        "search": sorted(hit.url for hit in collection.search("whale", limit=99, fold=False)),
        "rdf": (triples, collection.partial_documents()),
        "incoming": [each.source for each in collection.links_in(site / "hub")],
        "similar": [(each.url, each.duplicate_of, each.near_duplicate_of) for each in collection.pages(marks=True)],
        "overview": (collection.overview().tallies(), collection.overview().urls(kind="page").total),
        "ranks": (collection.ranks().counts(), [each.url for each in collection.ranks().pages("linked")]),
        "diffs": collection.changes(0).listed(),
        "audit": findings,
        "stats": (stats.pages, stats.near_duplicates, stats.changed),
    }


def answers_now(site):
    with rorqual.Collection("crawl") as collection:
        return answers(collection, site)


def fresh_answers(site):
    shutil.rmtree("crawl/indexes")
    return answers_now(site)


def back_up(directory="crawl"):
    shutil.copytree(directory, "backup", ignore=shutil.ignore_patterns("indexes"))


def restore(directory="crawl"):
    for path in Path(directory).glob("catalog.sqlite*"):
        path.unlink()
    shutil.rmtree(f"{directory}/archive", ignore_errors=True)
    shutil.copytree("backup", directory, dirs_exist_ok=True)


def builds(folder="crawl/indexes"):
    return {path.name.partition("-")[0]: path for path in Path(folder).iterdir()}


def names_in(folder):
    return [path.name for path in Path(folder).iterdir()]


def files_with(word, *folders):
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    return [path for path in files if word.encode() in path.read_bytes()]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("others", [["x"], ["x", "y"], ["x", "y", "z"]])
def test_a_restored_backup_is_right_in_every_view(site, others):
    fetch(site, "a", "b")
    back_up()
    fetch(site, "lost", "future")
    with serving(Path("crawl").resolve()) as url:
        assert site / "future" in answers_now(site)["search"] and "future" in str(served_answers(url))
        restore()
        fetch(site, *others)
        shutil.copytree("crawl/indexes", "stale")
        served = served_answers(url)
    assert "future" not in str(served) and site / "x" in str(served)
    shutil.rmtree("crawl/indexes")
    Path("stale").rename("crawl/indexes")
    found = answers_now(site)
    assert found["incoming"] == [site / name for name in ("a", "b", *others)]
    assert found == fresh_answers(site)


def test_a_catalog_that_is_restored_in_place_is_noticed_by_an_open_collection(site):
    fetch(site, "a")
    back_up()
    fetch(site, "future")
    with rorqual.Collection("crawl") as collection:
        answers(collection, site)
        backup, catalog = (closing(sqlite3.connect(f"{name}/catalog.sqlite")) for name in ("backup", "crawl"))
        with backup as source, catalog as target:
            source.backup(target)
        for path in Path("crawl/archive").iterdir():
            if not Path("backup/archive", path.name).exists():
                path.unlink()
        fetch(site, "x")
        found = answers(collection, site)
    assert found["search"] == [site / "a", site / "x"] and found == fresh_answers(site)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_an_open_collection_follows_a_catalog_that_was_replaced(site, is_rebuilt):
    fetch(site, "a")
    back_up()
    fetch(site, "future")
    with rorqual.Collection("crawl") as collection:
        answers(collection, site)
        restore()
        if is_rebuilt:
            Path("crawl/catalog.sqlite").unlink()
            cli("import", "--rebuild")
        fetch(site, "x")
        found = answers(collection, site)
    assert found["search"] == [site / "a", site / "x"] and found == fresh_answers(site)


@pytest.mark.slow
def test_a_rebuild_is_right_in_every_view(site):
    fetch(site, "a")
    back_up()
    fetch(site, "future")
    answers_now(site)
    shutil.copytree("crawl/indexes", "stale")
    restore()
    fetch(site, "x")
    Path("crawl/catalog.sqlite").unlink()
    cli("import", "--rebuild")
    shutil.copytree("stale", "crawl/indexes", dirs_exist_ok=True)
    found = answers_now(site)
    assert found["search"] == [site / "a", site / "x"] and found == fresh_answers(site)


def test_marks_do_not_depend_on_when_they_were_asked_for(site):
    site.routes |= {"/copy": article("b"), "/other": "<p>" + "nothing alike at all " * 9}
    fetch(site, "other", "b", "copy", "c")
    answers_now(site)
    site.routes |= {"/other": article("other"), "/b": article("changed")}
    rorqual.recrawl(all=True, workers=1)
    found = answers_now(site)
    assert sum(bool(near) for *_, near in found["similar"]) == 3 and found == fresh_answers(site)


def test_what_other_releases_left_is_replaced(site):
    fetch(site, "a")
    old = [
        *("audit-1.sqlite", "audit-1.sqlite-wal", "overview-1.sqlite", "incoming-1.sqlite", "similar-1.sqlite"),
        *("changes-1.sqlite", "search.lock", "rdf-2/cursor.json", "search-1-0123456789ab/ledger.sqlite"),
        *("cluster-abc-0/rdf-2/lock", "dropped-1/x", "words-9-0123456789abcdef-0123456789ab/index.sqlite"),
    ]

    def leave_them():
        for path in (Path("crawl/indexes", name) for name in (*old, "notes.txt")):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("old")

    leave_them()
    assert answers_now(site)["search"] == [site / "a"]
    assert sorted(path.name.partition("-")[0] for path in Path("crawl/indexes").iterdir()) == sorted(
        {*INDEXES, "notes.txt"}
    )
    leave_them()
    in_process("forget", site / "a", "--purge")
    assert names_in("crawl/indexes") == ["notes.txt"]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("kept", [0, 4096, 20_000])
def test_damaged_indexes_are_built_again(site, kept):
    fetch(site, "a", "b")
    expected = answers_now(site)
    for path in Path("crawl/indexes").glob("*/index.sqlite"):
        whole = path.read_bytes()
        path.write_bytes(whole[:kept].ljust(len(whole), b"\xff"))
    assert answers_now(site) == expected


@pytest.mark.slow_after_first
@pytest.mark.parametrize("pattern", ["CURRENT", "MANIFEST-*", "*.sst", "*"])
def test_a_damaged_store_of_triples_is_built_again(site, pattern):
    fetch(site, "a", "b")
    expected = answers_now(site)
    for path in (builds()["rdf"] / "store").glob(pattern):
        path.unlink()
    with rorqual.Collection("crawl") as collection:
        assert len(collection.sparql_table(TRIPLES).rows) == 2
    assert answers_now(site) == expected


def test_damage_inside_the_store_of_triples_costs_at_most_one_command(serve):
    site = serve({"/a.ttl": text("".join(f"<urn:s{n}> <urn:p> 'value number {n} of many' ." for n in range(5000)))})
    fetch(site, "a.ttl")
    everything = "SELECT * { ?s ?p ?o }"
    for is_served in (False, True):
        assert in_process("query", everything).count("\n") == 5001
        for path in (builds()["rdf"] / "store").glob("*.sst"):
            whole = path.read_bytes()
            if len(whole) > 20_000:
                path.write_bytes(whole[:9000] + b"\xff" * 50 + whole[9050:])
        if is_served:
            with rorqual.Collection("crawl") as collection:
                assert collection.sparql_table(everything).is_cut
        else:
            assert "the same command again" in cli("query", everything, expect=3).stderr


def test_a_command_pays_only_for_its_own_indexes_and_parses_a_page_once(site, monkeypatch):
    fetch(site, "a", "b")
    in_process("links", site / "hub", "--in")
    assert set(builds()) == {"incoming"}
    site.routes |= {"/a": article("a2"), "/b": article("b2")}
    rorqual.recrawl(all=True, workers=1)
    parsed = Counter()
    parse = Tree.__init__
    monkeypatch.setattr(
        Tree, "__init__", lambda tree, document: parsed.update([repr(document)]) or parse(tree, document)
    )
    stats = json.loads(in_process("stats", "--json"))
    assert (stats["changed"], stats["near_duplicates"], list(parsed.values())) == (2, 1, [1] * 4)
    assert set(builds()) == {"incoming", "similar", "changes"}


@pytest.mark.on_both
def test_a_purge_defeats_all_who_are_catching_up(site, monkeypatch):
    """Each has read the page, and goes on to write once the purge is over."""
    fetch(site, "a", "classified")
    has_read = threading.Semaphore(0)
    is_purged = threading.Event()
    commit = CatchUp._commit

    def commit_late(self, logged, reached):
        if not is_purged.is_set():
            commit(self, logged, reached - 1)
            has_read.release()
            assert is_purged.wait(60)
        commit(self, logged, reached)

    def asked(question):
        with rorqual.Collection("crawl") as collection:
            return str(question(collection))

    questions = [
        lambda each: list(each.search("whale", fold=False)),
        lambda each: each.sparql_table(TRIPLES),
        lambda each: list(each.links_in(site / "hub")),
        lambda each: each.stats(),
        lambda each: each.overview().urls(kind="page"),
        lambda each: each.audit().close(),
        lambda each: each.ranks().listed("linked"),
        lambda each: each.changes(0).listed(),
    ]
    monkeypatch.setattr(CatchUp, "_commit", commit_late)
    with ThreadPoolExecutor(len(questions)) as threads:
        replies = threads.map(asked, questions)
        try:
            assert all(has_read.acquire(timeout=60) for _ in questions)
            assert files_with("classified", "crawl/indexes")
            cli("forget", site / "classified", "--purge")
            assert not names_in("crawl/indexes")
        finally:
            is_purged.set()
        replies = list(replies)
    assert site / "a" in replies[0] and "classified" not in replies[0] + replies[1]
    assert not files_with("whale classified", "crawl/indexes") and not files_with("urn:classified", "crawl/indexes")
    assert answers_now(site) == fresh_answers(site)


def test_a_purge_reaches_a_running_server_and_the_temporary_copies_of_readers(site, monkeypatch, tmp_path):
    fetch(site, "a", "classified")
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with serving(Path("crawl").resolve()) as url, rorqual.Collection("crawl") as reader:
        assert "classified" in str(served_answers(url))
        with monkeypatch.context() as patch:
            patch.setattr(os, "access", lambda path, mode: mode != os.W_OK and os.path.exists(path))  # noqa: PTH110
            assert len(reader.search("classified")) == 1 and files_with("classified", temporary)
        cli("forget", site / "classified", "--purge", env={"TMPDIR": str(temporary)})
        assert not files_with("classified", "crawl/indexes", temporary)
        assert "classified" not in str(served_answers(url)) and not reader.search("classified")
    assert not files_with("urn:classified", "crawl/indexes") and not names_in(temporary)


@pytest.mark.parametrize("storage", ["cluster"], indirect=True)
def test_a_purge_reaches_the_caches_of_a_cluster(site, storage, monkeypatch, tmp_path):
    fetch(site, "a", "classified")
    catalog = settings_file.places(Path("crawl/rorqual.toml"))["catalog"]
    for machine in ("elsewhere", "cache"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / machine))
        with rorqual.Collection("none", catalog=catalog) as collection:
            answers(collection, site)
        assert files_with("classified", machine)
    cli("forget", site / "classified", "--purge")
    assert not files_with("classified", "cache")
    cli("search", "whale", "-d", "none", "--catalog", catalog, env={"XDG_CACHE_HOME": str(tmp_path / "elsewhere")})
    assert not files_with("classified", "elsewhere")


def spoil(url):
    """Flip a byte in the page's record. Returns a function that puts the file back."""
    with rorqual.Collection("crawl") as collection:
        page = collection.page(url)
    path = Path("crawl/archive", page.warc)
    whole = path.read_bytes()
    stream = zlib.decompressobj(31)
    stream.decompress(whole[page.offset :])
    middle = (page.offset + len(whole) - len(stream.unused_data)) // 2
    path.write_bytes(whole[:middle] + bytes([whole[middle] ^ 0xFF]) + whole[middle + 1 :])
    return lambda: path.write_bytes(whole)


@pytest.mark.parametrize("cure", ["recrawl", "put back"])
def test_a_damaged_record_is_passed_over_until_it_is_mended(site, cure):
    fetch(site, "a", "b", "c")
    site.routes["/a"] = article("a2")
    rorqual.recrawl(all=True, workers=1)
    put_back = spoil(site / "a")
    with rorqual.Collection("crawl") as collection:
        damaged = answers(collection, site)
        assert damaged["search"] == [site / "b", site / "c"] and list(damaged["rdf"][1]) == [site / "a"]
        assert len(list(collection.diff())) == 1 and list(collection.diff().text(site / "b")) == []
        put_back() if cure == "put back" else rorqual.recrawl(all=True, workers=1)
        mended = answers(collection, site)
    assert all(mended[view] != damaged[view] for view in ("search", "rdf", "similar", "audit"))
    assert len(mended["search"]) == 3 and mended == fresh_answers(site)


def test_no_command_is_stopped_by_a_lost_archive(site):
    fetch(site, "a", "b")
    site.routes["/a"] = article("a2")
    rorqual.recrawl(all=True, workers=1)
    for path in Path("crawl/archive").iterdir():
        path.unlink()
    for command in ("stats",), ("diff",), ("history", site / "a"), ("why", site / "a"):
        assert in_process(*command)
    assert site / "b" in cli("export", "pages", expect=1).stdout
    assert "No hits" in cli("search", "whale").stderr and "partial" in cli("query", TRIPLES).stderr
    assert cli("check", "--fail-on", "never").stdout
    assert "cannot be compared" in cli("diff", "--url", site / "a").stderr


READ_ONLY = """
import json, os, pathlib, sys, tempfile
from tests.helpers import ask, outcome_in_process, serving
from tests.views.indexes.answers import TRIPLES, served_answers

found = {}
for name in sys.argv[2:]:
    commands = [["query", TRIPLES], ["search", "whale", "--no-fold"], ["check"], ["stats"], ["diff"], ["export", "pages"],
        ["links", sys.argv[1] + "hub", "--in"], ["history", sys.argv[1] + "a"], ["why", sys.argv[1] + "a"]]
    found[name] = [outcome_in_process(*command, "-d", name) for command in commands]
    with serving(pathlib.Path(name).resolve()) as url:
        served_answers(url)
        assert {ask(url + route).status for route in ("stats", "graph", "audit", "search?q=whale")} <= {200, 202}
print(json.dumps(found))
"""


@pytest.mark.slow
def test_reading_commands_work_on_read_only_media(site):
    fetch(site, "a")
    answers_now(site)
    shutil.copytree("crawl/indexes", "media/behind/indexes")
    fetch(site, "b")
    site.routes["/a"] = article("a2")
    rorqual.recrawl(all=True, workers=1)
    answers_now(site)
    shutil.copytree("crawl", "media/fresh")
    for name in ("behind", "none"):
        shutil.copytree("crawl", f"media/{name}", ignore=shutil.ignore_patterns("indexes"), dirs_exist_ok=True)
    Path("read.py").write_text(READ_ONLY)
    Path("tmp").mkdir()
    script = (
        "mount --bind media media; mount -o remount,bind,ro media; export TMPDIR=$PWD/tmp; "
        f"{sys.executable} read.py {site.url} media/fresh media/behind media/none; "
        f"{sys.executable} -m rorqual search whale -d media/none >&2"
    )
    for outcomes in json.loads(in_namespace(script, "--mount").stdout).values():
        assert {code for code, _ in outcomes} <= {0, 1}
        query, search, check, stats, diff, _, incoming, *_ = (printed for _, printed in outcomes)
        assert all(site / "b" in printed for printed in (query, search, check, incoming))
        assert '"a2"' in query and "1 near-duplicate" in stats and site / "a" in diff
    assert not names_in("tmp")


def test_the_indexes_of_a_private_collection_are_private(site):
    fetch(site, "a")
    Path("crawl").chmod(0o700)
    with rorqual.Collection("crawl") as collection:
        for more in ("b", "c"):
            answers(collection, site)
            fetch(site, more)
        collection.sparql_table(TRIPLES)
        with collection.audit():
            paths = [Path("crawl/indexes"), *Path("crawl/indexes").rglob("*")]
            modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in paths}
    assert set(builds()) == INDEXES and modes == {(True, 0o700), (False, 0o600)}


@pytest.mark.slow
@pytest.mark.feature("data")
def test_each_query_says_that_a_dump_was_cut_short(serve, served):
    dump = "".join(f"<urn:s> <urn:p> {number} .\n" for number in range(20_000))
    packed = zlib.compress(dump.encode(), wbits=31)
    site = serve({"/dump.ttl.gz": Reply(packed[: len(packed) // 2], content_type="application/gzip")})
    site.routes["/whole.ttl"] = text("<urn:a> <urn:b> 1 .")
    rorqual.crawl([site / "dump.ttl.gz", site / "whole.ttl"], data=True, workers=1)
    for _ in range(2):
        said = cli("query", "ASK { ?s ?p ?o }").stderr
        assert "partial" in said and site / "dump.ttl.gz" in said
    url = served()
    query = urlencode({"query": "ASK {}"})
    assert ask(f"{url}sparql?{query}").headers["Rorqual-Partial-Documents"] == "1"
    assert ask(f"{url}api/query?{query}").json["partial_documents"] == 1
    downloads = (f"{url}download/answer.csv?{query}", f"{url}download/triples.nt?about=urn:a")
    names = ["crawl-answer-incomplete.csv", "crawl-triples-incomplete.nt"]
    assert [ask(each).headers.get_filename() for each in downloads] == names
    helpers.wait_until(lambda: b"may be partial" in ask(f"{url}query?{query}").body)
    site.routes["/dump.ttl.gz"] = Reply(packed, content_type="application/gzip")
    rorqual.recrawl(all=True, workers=1)
    assert cli("query", "ASK { ?s ?p ?o }").stderr == ""
    assert "Rorqual-Partial-Documents" not in ask(f"{url}sparql?{query}").headers
    assert [ask(each).headers.get_filename() for each in downloads] == ["crawl-answer.csv", "crawl-triples.nt"]


def pulled(url):
    (result,) = rorqual.pull(url, "broker", **helpers.first_places("broker"))
    assert result.error is None
    with rorqual.Collection("broker") as broker:
        return sorted(hit.url.rpartition("/")[2] for hit in broker.search("whale", fold=False))


@pytest.mark.slow_after_first
@pytest.mark.parametrize("others", [["x"], ["x", "y"], ["x", "y", "z"]])
def test_a_puller_notices_that_its_source_was_restored(site, served, others):
    fetch(site, "a")
    back_up()
    fetch(site, "lost", "future")
    url = served()
    assert pulled(url) == ["a", "future", "lost"]
    restore()
    fetch(site, *others)
    assert pulled(url) == ["a", *others]


@pytest.mark.on_both
def test_a_pull_that_replaces_the_last_entry_rebuilds_no_index(site, served, monkeypatch):
    fetch(site, "a", "b", "c")
    url = served()
    read = []
    apply = SearchIndex.apply
    pulled(url)
    monkeypatch.setattr(SearchIndex, "apply", lambda *given: read.extend(given[2].urls()) or apply(*given))
    for edition in ("second", "third"):
        site.routes["/a"] = article(edition)
        rorqual.recrawl(all=True, workers=1)
        assert pulled(url) == ["a", "b", "c"]
    assert read == [site / "a"] * 2


def test_a_page_that_was_fed_without_its_text_is_fed_again_once_it_is_mended(site, served):
    fetch(site, "a", "b")
    spoil(site / "a")
    url = served()
    assert pulled(url) == ["b"]
    rorqual.recrawl(all=True, workers=1)
    assert pulled(url) == ["a", "b"]


def test_a_clock_that_was_set_back_changes_no_order(site):
    def move_ahead(run, days):
        with closing(sqlite3.connect("crawl/catalog.sqlite")) as catalog, catalog:
            catalog.execute("UPDATE captures SET time = time + ? WHERE run = ?", (days * 86400, run))

    fetch(site, "a", "b", "gone")
    site.routes |= {"/a": article("a2") + links("/new"), "/gone": Reply("", 404)}
    rorqual.recrawl(all=True, workers=1)
    move_ahead(1, days=2)
    move_ahead(2, days=1)
    with rorqual.Collection("crawl") as collection:
        changes = {(each.change, each.url) for each in collection.diff()}
        assert {("changed", site / "a"), ("gained", site / "a"), ("gone", site / "gone")} <= changes
        assert [visit.change for visit in collection.history(site / "a").visits] == ["new", "changed"]
        stats = collection.stats()
    assert stats.lifespans.min >= 0 and stats.changes_a_day.min > 0
    assert "Visiting 3 of 3" in cli("recrawl").stderr


def test_processes_that_catch_up_at_once_agree(site):
    fetch(site, "a", "b")
    command = [*helpers.RORQUAL, "query", TRIPLES]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    printed = {each.communicate(timeout=120)[0] for each in running}
    assert [each.count("\n") for each in printed] == [3] and len(names_in("crawl/indexes")) == 1
