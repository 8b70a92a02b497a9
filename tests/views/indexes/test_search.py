import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rorqual
from rorqual.cli import run
from rorqual.lab import Reply
from rorqual.views.indexes.search import replacements
from rorqual.views.pages import readers
from tests.helpers import Site, cli, links, rows, text

pytestmark = pytest.mark.every_python

ESSAY = "<p>The minke is the smallest of the rorquals, and it feeds close to the shore.</p>"


def page(body, title="", head="", lang=None):
    return f"<html{f' lang={lang}' if lang else ''}><title>{title}</title>{head}<body><main>{body}</main>"


PAGES = {
    "/blue": page("<h2>Diet</h2><p>The blue whale is feeding on krill in cold water.</p>", "Blue whale"),
    "/fin": page("<p>A fin whale is not blue, and eats herring.</p>", "Fin", '<meta name="keywords" content="razorback">'),
    "/docs/tools": page("<p>Use pg_dump or foo::bar from C++ today.</p>", head='<meta name="description" content="Handy utilities">'),
    "/docs/c": page("<p>In C a dump of pg is plain. See https://sea.test/a?b=1 now.</p>"),
    "/docsets": page("<p>A dump elsewhere.</p>"),
    "/de": page("<p>Die Häuser an der Straße sind groß.</p>", lang="de-AT"),
    "/fr": page("<p>Les chevaux et les éléphants sont dans le Café avec nous.</p>"),
    "/es": page("<p>Toda la información.</p>", lang="es"),
    "/ru": page("<p>Красный кит плавает в океане.</p>"),
    "/zh": page(f"<p>{'这是别的话。' * 80}北京大学的图书馆很大。</p>"),
    "/ja": page("<p>東京でクジラをPythonと見ました。</p>"),
    "/ko": page("<p>고래는 바다에서 삽니다.</p>"),
    "/long": page(f"<p>{'Filler words go on. ' * 200}A narwhal swims.</p><p>{'More of it. ' * 200}Narwhals have tusks.</p>"),
    "/notes.txt": text("Plain notes on plankton \x1b[2J here."),
    "/minke": page(ESSAY, "Minke"),
    "/minke-copy": page(ESSAY, "Minke"),
    "/minke-framed": f"<title>Minke</title><nav><a href='/'>Home</a></nav><main>{ESSAY}</main>",
    "/m": page(f"{ESSAY}<p>Print</p>", "Minke, to print", '<link rel="canonical" href="/minke">'),
    "/meta": page("hidden", head='<meta name="robots" content="NOINDEX">'),
    "/none": page("hidden", head='<meta name="robots" content="none">'),
    "/header": text("hidden", headers={"X-Robots-Tag": "noindex"}),
    "/gone": Reply("hidden", 410),
    "/moved": Reply("hidden", 301, {"Location": "/fin"}),
    **{f"/list/{n}": page(f"<p>Sighting number {n // 2} of the season, as the log has it.</p>") for n in range(24)},
}  # fmt: skip
HOME = '<a href="/moved">greyhound</a><a href="/docsets" rel="nofollow">unendorsed</a><img src="/asset.txt">'


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search") / "crawl"
    others = {
        "/": HOME + links(*PAGES.keys() - {"/docsets"}),
        "/asset.txt": text("hidden"),
        "/robots.txt": text("# hidden"),
    }
    with Site(PAGES | others) as site:
        rorqual.crawl(site.url, folder, workers=1)
    with rorqual.Collection(folder) as collection:
        collection.index()
        collection.folder = folder
        collection.host = site.host
        yield collection


@pytest.fixture
def copy(crawled, closing):
    shutil.copytree(crawled.folder, "crawl")
    return closing(rorqual.Collection("crawl"))


def found(collection, query, **options):
    return ["/" + hit.url.split("/", 3)[3] for hit in collection.search(query, **options)]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def view():
    (folder,) = Path("crawl/indexes").glob("search-*")
    return folder


ANSWERS = {
    "blue whale": "/blue /fin", "WHALES feeds": "/blue", '"blue whale"': "/blue", "\u201cblue whale": "/blue",
    "whale -krill": "/fin", "whale NOT (krill OR herring)": "", 'whale -"fin whale"': "/blue",
    "whale krill OR herring": "/blue /fin", "((whale) krill))": "/blue", "krill AND herring": "",
    "title:blue": "/blue", "title:(blue OR herring)": "/blue", 'Title:"blue whale"': "/blue", "whale -title:fin": "/blue",
    "diet": "/blue", "razorback": "/fin", "utility": "/docs/tools", "greyhound AND herring": "/fin",
    "unendorsed AND dump": "", "hidden": "", "pg_dump": "/docs/tools", "foo::bar": "/docs/tools", "c++": "/docs/tools",
    "c": "/docs/c", "https://sea.test/a?b=1": "/docs/c", "http://HOST/de": "/de",
    "dump site:HOST/docs": "/docs/c /docs/tools", "dump site:http://HOST/docs/": "/docs/c /docs/tools",
    "dump site:127.0.0.1 -site:HOST/docs": "/docsets", "dump site:127.0.0.1:1": "", "krill site:a.test site:HOST": "/blue",
    "filetype:txt": "/notes.txt", "plankton type:text/plain": "/notes.txt", "plankton type:html": "",
    "NOT type:html": "/notes.txt", "lang:de": "/de", "lang:DE_at": "/de", "lang:fr OR lang:ja": "/fr /ja",
    "krill after:2001 before:2999-01-01": "/blue", "krill before:2001": "", "krill after:2999": "",
    "haus": "/de", "STRASSEN": "/de", "cheval elephant cafe": "/fr", "informaciones": "/es", "красная киты": "/ru",
    "图书馆": "/zh", "京": "/ja /zh", "京北": "", "北京图书馆": "/zh", "クジラ python": "/ja", "고래": "/ko",
    "": "", "* ::": "", "krill\x00\x1b": "/blue",
}  # fmt: skip


def test_queries_find_their_pages(crawled):
    answers = {query: " ".join(sorted(found(crawled, query.replace("HOST", crawled.host)))) for query in ANSWERS}
    assert answers == ANSWERS


def test_the_title_counts_and_missing_words_are_forgiven(crawled):
    assert found(crawled, "blue") == ["/blue", "/fin"]
    assert not crawled.search("blue whale").relaxed
    assert crawled.search("krill unicorn").relaxed and found(crawled, "krill herring unicorn -fin") == ["/blue"]


def test_filters_as_arguments(crawled):
    assert found(crawled, "plankton OR krill", type="txt", site=crawled.host, after="2001") == ["/notes.txt"]
    assert found(crawled, "", language="fr") == ["/fr"]
    assert found(crawled, "krill", before="2001") == found(crawled, "krill", after="2999", before="2001") == []
    for wrong in ({"after": "soon"}, {"limit": -1}, {"offset": -1}):
        with pytest.raises(rorqual.UsageError):
            crawled.search("krill", **wrong)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("narwhal tusk", ["Narwhals", "tusks"]),
        ("haus strasse gross", ["Häuser", "Straße", "groß"]),
        ("cheval cafe", ["chevaux", "Café"]),
        ("图书馆", ["图书馆"]),
        ("クジラ python", ["クジラ", "Python"]),
        ("pg_dump c++", ["pg_dump", "C++"]),
        ("utility", ["utilities"]),
        ("красная", ["Красный"]),
    ],
)
def test_snippets(crawled, query, words):
    (hit,) = crawled.search(query)
    assert marked(hit) == words and len(hit.snippet) < 250


def test_duplicates_are_folded_and_pages_of_hits_join_up(crawled, monkeypatch):
    (hit,) = hits = crawled.search("minke")
    assert (hit.url.rpartition("/")[2], hit.duplicates, hits.total) == ("minke", 3, 1)
    assert crawled.search("minke", fold=False).total == 4 and found(crawled, "minke print") == ["/m"]
    whole = found(crawled, "sighting", limit=10**30)
    monkeypatch.setattr("rorqual.views.indexes.search.finder._FIRST_LOOK", 1)
    for counted_exactly in (0, 100):
        monkeypatch.setattr("rorqual.views.indexes.search.finder._COUNTED_EXACTLY", counted_exactly)
        assert crawled.search("sighting", limit=2).total == crawled.search("sighting", limit=0).total == 12
    assert [path for offset in range(0, 15, 3) for path in found(crawled, "sighting", limit=3, offset=offset)] == whole


PIECES = [
    "(",
    ")",
    '"',
    "-",
    " ",
    "NOT ",
    " OR ",
    " AND ",
    "site:",
    "title:",
    "after:",
    "lang:",
    "whale",
    "京",
    "://",
    ".",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=3), max_size=12).map("".join))
def test_anything_typed_is_a_query(crawled, query):
    hits = crawled.search(query, limit=2)
    assert len(hits) == min(2, hits.total) and crawled.search("", site=query or "x").total >= 0


def test_huge_queries(crawled):
    for query in (
        "(" * 3000 + "krill",
        "-(" * 1000 + "krill",
        "NOT " * 900 + "krill",
        "krill " * 10**6,
        "krill \ud800",
    ):
        assert found(crawled, query) == ["/blue"]
    assert found(crawled, "京" * 10**6) == []


def test_the_command(crawled, capsys, monkeypatch):
    (hit,) = rows(cli("search", "whale", "-diet", "-d", crawled.folder, "--json"))
    assert hit == crawled.search("whale -diet")[0].as_dict() and hit["title"] == "Fin"
    nothing = cli("search", "unheardof", "-d", crawled.folder, "--json")
    assert nothing.stdout == "" and "No hits" in nothing.stderr
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    run(["search", "plankton", "-d", str(crawled.folder)])
    shown = capsys.readouterr().out
    assert "\x1b[1mplankton\x1b[0m" in shown and shown.count("\x1b") == 2


@pytest.mark.on_both
def test_the_index_follows_changes_and_forgetting(serve, crawl, monkeypatch):
    site = serve({path: f"<p>cetacean {path} " for path in ("/a", "/b", "/c", "/d", "/e")})
    site.routes["/"] = '<a href="/a">orca</a> ' + links("/b", "/c", "/d", "/e")
    site.routes["/b"] += '<a href="/a">beluga</a>'
    collection = crawl(site.url)
    monkeypatch.setattr(readers, "PARALLEL_FROM", 0)
    monkeypatch.setattr(replacements, "_PARALLEL_FROM", 0)
    assert sorted(found(collection, "orca OR beluga")) == ["/", "/a", "/b"]
    monkeypatch.setattr(readers, "PARALLEL_FROM", 1000)
    site.routes |= {"/": '<a href="/a">porpoise</a>', "/b": Reply("cetacean", 404), "/d": Reply("", 503)}
    site.routes["/c"] = '<meta name="robots" content="noindex">cetacean'
    rorqual.recrawl("crawl", all=True, retries=0, workers=1)
    assert found(collection, "orca OR beluga") == [] and sorted(found(collection, "porpoise")) == ["/", "/a"]
    assert sorted(found(collection, "cetacean")) == ["/a", "/d", "/e"]
    with rorqual.Collection("crawl") as other:
        other.forget(site / "e")
    assert not list(Path("crawl/indexes").rglob("index.sqlite"))
    assert sorted(found(collection, "cetacean")) == ["/a", "/d"]


def test_only_what_agrees_in_title_text_and_pictures_is_folded(serve, crawl):
    home = '<link rel="canonical" href="/">'
    red = '<link rel="canonical" href="/red">'
    mug = "<p>A stoneware mug, glazed by hand, that is safe in the dishwasher.</p>"
    pages = {
        "/red": page(f'{mug}<img src="/red.jpg">', "Red mug"),
        "/red?from=menu": page(f'{mug}<img src="red.jpg">', "Red mug"),
        "/red/print": page(mug, "Print: Red mug", red),
        "/blue": page(f'{mug}<img src="/blue.jpg">', "Blue mug", red),
        "/dark-red": page(f'{mug}<img src="/dark.jpg">', "Red mug", red),
        "/plain": page(mug, "Plain mug"),
        "/care": page("<p>How to wash a mug.</p>", "Shop", home),
        "/history": page("<p>Who made the first mug?</p>", "Shop", home),
    }
    site = serve(pages | {"/": page(links(*pages), "Shop")})
    collection = crawl(site.url, assets=False)

    def folded():
        return {hit.url.removeprefix(site.origin): hit.duplicates for hit in collection.search("mug")}

    apart = dict.fromkeys(("/blue", "/dark-red", "/plain", "/care", "/history"), 0)
    assert folded() == apart | {"/red": 2}
    assert "2 duplicates too, which --no-fold lists" in cli("search", "mug").stderr
    site.routes["/red"] = page("<p>This mug is sold out.</p>", "Red mug")
    rorqual.recrawl(all=True)
    assert folded() == apart | {"/red": 0, "/red?from=menu": 0, "/red/print": 0}


def test_pagerank_decides_between_equals(serve, crawl):
    fans = {f"/fan{n}": '<a href="/z"><img alt=""></a>' for n in range(8)}
    home = "".join(f'<a href="{path}"></a>' for path in ["/a", "/z", "/b", *fans])
    hits = crawl(serve({"/": home, "/a": "dolphin one", "/z": "dolphin two", "/b": "dolphin six"} | fans).url).search(
        "dolphin"
    )
    assert hits[0].url.endswith("/z") and hits[0].score > hits[1].score == hits[2].score


def scores(collection, query):
    return {hit.url: pytest.approx(hit.score) for hit in collection.search(query, limit=99)}


def test_a_rank_does_not_depend_on_what_it_was_before(serve, crawl):
    def routes(fans_of_one, fans_of_two):
        targets = ["/one"] * fans_of_one + ["/two"] * fans_of_two
        fans = {f"/fan{n}": f'<a href="{(targets[n:] or ["/"])[0]}"></a>Fan {n}' for n in range(16)}
        return fans | {"/": links("/one", "/two", *fans), "/one": "dolphin one", "/two": "dolphin two"}

    site = serve(routes(4, 0))
    collection = crawl(site.url)
    collection.index()
    site.routes = routes(2, 2)  # Just under halfway to the step that the first page had.
    rorqual.recrawl(all=True, workers=1)
    one, two = collection.search("dolphin")
    assert one.score == two.score


def test_an_index_made_on_all_cores_is_the_same(copy, crawled, monkeypatch):
    monkeypatch.setattr(replacements, "_PARALLEL_FROM", 0)
    monkeypatch.setattr(readers, "PAGES_PER_TASK", 7)
    shutil.rmtree(view())
    for query in ("whale", "link", "krill"):
        assert {hit.url: hit.score for hit in copy.search(query, limit=99)} == scores(crawled, query) != {}


@pytest.mark.parametrize("pattern", ["meta.json", "*.idx", "*.store", "index.sqlite"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"junk" * 100)])
def test_a_damaged_view_is_rebuilt(copy, pattern, damage):
    for path in view().glob(pattern):
        damage(path)
    assert found(copy, "krill") == ["/blue"]


def test_damage_that_only_a_query_meets_is_told_from_other_errors(copy, monkeypatch):
    def fail(*arguments):
        raise ValueError("of the caller")

    for path in view().glob("*.store"):
        path.write_bytes(b"\xff" * 50 + path.read_bytes()[50:])
    damaged = view()
    assert len(copy.search("-nothing", limit=99)) > 20 and view() != damaged
    sound = view()
    copy._catalog.facts.take_numbers("captures")  # So that there is progress to report.
    with pytest.raises(ValueError, match="of the caller"):
        copy.index(fail)
    monkeypatch.setattr("rorqual.views.indexes.search.finder.Finder.find", fail)
    with pytest.raises(rorqual.RorqualError, match="cannot be answered"):
        copy.search("krill")
    assert view() == sound


def test_an_outdated_view_and_one_of_another_log_are_replaced(copy):
    view().rename("crawl/indexes/search-0-old")
    assert found(copy, "krill") == ["/blue"] and view().name != "search-0-old"
    copy._catalog.database.query("UPDATE captures SET time = time + 1, title = 'restored' ")
    assert found(copy, "krill title:restored") == ["/blue"]


def test_pages_of_a_missing_file_are_read_once_it_is_back(copy, caplog):
    shutil.rmtree("crawl/indexes")
    Path("crawl/archive").rename("away")
    assert copy.index() == 0 and "is missing" in caplog.text
    Path("away").rename("crawl/archive")
    assert copy.index() and found(copy, "krill") == ["/blue"]


@pytest.mark.parametrize("has_view", [True, False])
def test_a_read_only_collection_answers(copy, monkeypatch, has_view):
    if not has_view:
        shutil.rmtree(view())
    before = sorted(Path("crawl/indexes").rglob("*"))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # Permissions do not bind root.
    assert found(copy, "krill") == ["/blue"] and sorted(Path("crawl/indexes").rglob("*")) == before


def test_threads_search_while_the_view_is_dropped(copy, closing):
    collections = [copy, copy, closing(rorqual.Collection("crawl"))]
    with ThreadPoolExecutor(3) as threads:
        searches = [threads.submit(found, each, "krill") for each in collections * 30]
        for each in searches[5::45]:
            each.result()
            copy._storage.index_folder.drop_all()
            time.sleep(0.01)
        assert [each.result() for each in searches] == [["/blue"]] * 90


KILLED = """
import os, sys, rorqual
from rorqual.views.indexes.search import tables, update
update.SearchIndex.entries_per_commit = 10
update._KEYS_PER_COMMIT = 20
real, calls = getattr(tables.SearchTables, sys.argv[1]), iter(range(int(sys.argv[2]), -1, -1))
setattr(tables.SearchTables, sys.argv[1], lambda *arguments: real(*arguments) if next(calls) else os.kill(os.getpid(), 9))
rorqual.Collection("crawl").index()
"""


def test_kills_lose_nothing(copy, crawled):
    shutil.rmtree(view())
    for step, calls in ("record", "23"), ("mark_indexed", "1"):
        assert subprocess.run([sys.executable, "-c", KILLED, step, calls]).returncode == -signal.SIGKILL
    unfinished = view()
    assert copy.index() == crawled.index() and view() == unfinished
    assert sorted(found(copy, "link", limit=99)) == sorted(found(crawled, "link", limit=99))
