"""From a typed URL or a hit to a page, what that page tells, and the triples behind a term."""

import contextlib
import csv
import io
import json
from http.client import IncompleteRead
from types import SimpleNamespace
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

import lxml.html
import pytest
from pyoxigraph import RdfFormat, parse

import rorqual
from rorqual.lab import Reply
from rorqual.views.indexes import incoming
from rorqual.web.pages import page as page_module
from tests.helpers import Site, ask, links, outcome_in_process, serving, text

PAGES = 230
DATA = (
    "@prefix s: <http://schema.org/> . <urn:shop> a s:Store; s:address [ s:geo [ s:latitude 48 ] ]; "
    "<https://vocabulary.test/ns#open> true; s:name '=Krill'; s:sameAs <urn:shop> . "
    "<urn:other> <https://schema.org/name> 'Other' . "
    + "".join(f"<urn:item:{n}> s:seller <urn:shop> . " for n in range(600))
)


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finding") / "crawl"
    pages = {f"/p/{n}": f"<title>={n}</title><p>Krill of kind k{n}x" + links("/") for n in range(PAGES)}
    others = ("docs", "shop/a", "cut", "data.ttl", "a b", "http://socket.io/", "http://os.path/")
    routes = {
        "/": "<title>Home</title>" + links(*pages, *others),
        "/docs": Reply(status=301, headers={"Location": "/docs/"}),
        "/docs/": "<h1>Docs</h1><h2 id=paths>Paths</h2><p>Use os.path or node.js over TCP/IP." + links("deep"),
        "/cut": Reply(raw=[b"nonsense\r\n\r\n"]),
        "/data.ttl": text(DATA),
    }
    with Site(pages | routes, name="www.whales.test") as site:
        options = {"exclude": ["*/shop/*"], "depth": 1, "retries": 0, "avoid_traps": False, "delay": 0}
        rorqual.crawl(site.url, folder, workers=1, resolve=["www.whales.test:127.0.0.1"], **options)
    with serving(folder) as url:
        yield SimpleNamespace(url=url, site=site, folder=folder)


def get(web, path, **query):
    return ask(urljoin(web.url, path) + (f"?{urlencode(query)}" if query else ""), Accept="text/html")


def tree(web, path, **query):
    return lxml.html.fromstring(get(web, path.partition("#")[0], **query).body.decode())


def words(element, selector):
    return " ".join(" ".join(each.text_content() for each in element.cssselect(selector)).split())


def href(element, label):
    return element.xpath("//main//a[starts-with(normalize-space(), $label)]/@href", label=label)[0]


def rows_of_all_pages(web, page, within):
    rows = page.cssselect(f"{within} tbody tr")
    for link in page.cssselect(f"{within} a[rel=next]"):
        rows += rows_of_all_pages(web, tree(web, link.get("href")), within)
    return rows


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("http://www.whales.test:PORT/p/1", "p/1"),
        ("  WWW.Whales.TEST:PORT/p/1#top\t", "p/1"),
        ("https://whales.test:PORT/p/1/", "p/1"),
        ("<http://whales.test:PORT/p/1?utm_source=mail>", "p/1"),
        ("whales.test:PORT", ""),
        ("whales.test:PORT/docs", "docs/"),
        ("http://www.whales.test:PORT/docs", "docs"),
        ("whales.test:PORT/shop/a", "shop/a"),
        ("whales.test:PORT/a b", "a%20b"),
        ("whales.test:PORT/nothing", "nothing"),
        ("http://www.whales.test:PORT/nothing", "nothing"),
    ],
)
def test_a_typed_url_opens_its_page(web, typed, path):
    answer = get(web, "search", q=typed.replace("PORT", str(web.site.ports[0])))
    assert (answer.status, answer.headers["Location"]) == (303, "/page?" + urlencode({"url": web.site / path}))


@pytest.mark.parametrize(
    "typed",
    ["os.path", "node.js", "socket.io", "TCP/IP", "3.14", "site:a.test", '"http://a.test/"', "http://a.test/ krill"],
)
def test_words_that_look_like_a_url_are_searched_for(web, typed):
    assert get(web, "search", q=typed).status == 200


def test_hits_are_numbered_lead_to_the_copy_and_download_whole(web):
    page = tree(web, "search", q="krill of kind", offset=100)
    assert words(page, ".pager > *") == "← Previous 1 … 9 10 11 12 13 … 23 Next →"
    assert words(page, ".pager [aria-current]") == "11"
    table = list(csv.DictReader(io.StringIO(get(web, href(page, "All hits as CSV")).body.decode())))
    lines = [json.loads(line) for line in get(web, href(page, "As JSON Lines")).body.splitlines()]
    assert len({row["url"] for row in table}) == len(lines) == PAGES
    assert all(row["title"].startswith("'=") for row in table)
    assert lines[100]["title"] == words(page, ".hits li:first-child h2")
    copy = tree(web, "search", q="node.js").cssselect(".hits h2 a")[0].get("href")
    assert copy.startswith("/replay/2") and copy.endswith("/docs/#paths")


@pytest.mark.parametrize(
    ("path", "told"),
    [
        ("p/1", "Why it was fetched The crawl reached it by the steps below."),
        ("shop/a", "Why it was not fetched Matches an exclusion (*/shop/*)."),
        ("docs/deep", "Why it was not fetched Deeper than the depth limit"),
        ("cut", "Why it could not be fetched The response was not valid"),
        ("shop/b", "Why it is not here No page fetched so far links to it. A link to it would be refused"),
    ],
)
def test_a_page_tells_truly_what_became_of_its_url(web, path, told):
    page = tree(web, "page", url=web.site / path)
    assert words(page, "#why > *").startswith(told) and "--" not in words(page, "main")
    assert ("Archived copy" in words(page, "main")) == (path == "p/1")


def test_a_url_that_waits_or_is_excluded_after_its_fetch_is_told_so(serve, crawl, served):
    site = serve({"/": links("a", "b")}, default="page")
    crawl(site.url, max_pages=2)
    web = SimpleNamespace(url=served())
    assert words(tree(web, "page", url=site / "b"), "#why h2") == "Why it has not been fetched yet"
    crawl(exclude=["*/a"])
    rorqual.recrawl(all=True, workers=1)
    page = tree(web, "page", url=site / "a")
    assert words(page, "#why h2") == "Why it is left out" and href(page, "Archived copy")


def test_each_list_of_a_page_is_paged_to_its_end(web, monkeypatch):
    home = tree(web, "page", url=web.site.url)
    assert words(home, "#links_in .total") == f"{PAGES} links."
    assert len(rows_of_all_pages(web, home, "#links_out")) == PAGES + 7
    monkeypatch.setattr(incoming, "_COUNTED_EXACTLY", 10)
    home = tree(web, "page", url=web.site.url)
    assert words(home, "#links_in .total").startswith(f"About {PAGES} pages")
    assert len({words(row, "a") for row in rows_of_all_pages(web, home, "#links_in")}) == PAGES

    data = tree(web, "page", url=web.site / "data.ttl")
    assert words(data, "#triples .total").startswith("608 triples")
    assert len(rows_of_all_pages(web, data, "#triples")) == 608
    assert len(get(web, href(data, "Download all")).body.splitlines()) == 608
    assert words(tree(web, href(data, "_:b")), "#triples .total").startswith("2 triples")
    monkeypatch.setattr(page_module, "_TRIPLES_COUNTED", 50)
    data = tree(web, "page", url=web.site / "data.ttl")
    assert words(data, "#triples .total").startswith("At least 150")
    assert words(tree(web, href(data, "Count them all")), "#total") == "608 triples"


def test_a_term_has_all_its_triples_and_a_blank_node_opens(web):
    page = tree(web, href(tree(web, "query", query="SELECT ?s { ?s a ?class }"), "urn:shop"))
    assert words(page, "#total") == "605 triples"
    assert len({words(row, "td") for row in rows_of_all_pages(web, page, "main")}) == 605
    assert len(list(parse(get(web, href(page, "Download all")).body, RdfFormat.N_TRIPLES))) == 605
    address = tree(web, href(page, "_:"))
    [place] = {link.get("href") for link in address.cssselect("tbody tr:first-child td:last-child a")}
    assert "latitude 48" in words(tree(web, place), "td")
    assert words(tree(web, "triples", about="http://schema.org/seller"), "#total") == "600 triples"
    assert [get(web, "triples", about=each).status for each in ("_:", "no iri", "urn:a> ?p ?o", "_:gone")] == [
        400
    ] * 3 + [200]


def test_an_answer_that_is_cut_says_so_and_downloads_whole(web):
    page = tree(web, "query", query="SELECT * { ?s ?p ?o }")
    assert words(page, "h2") == "The first 500 rows"
    table = list(csv.reader(io.StringIO(get(web, href(page, "Download all as CSV")).body.decode())))
    assert table[0] == ["s", "p", "o"] and len(table) == 609 and "'=Krill" in {row[2] for row in table}
    assert len(get(web, href(page, "Download all as JSON")).json["results"]["bindings"]) == 608
    page = tree(web, "query", query="CONSTRUCT WHERE { ?s ?p ?o }")
    assert len(get(web, href(page, "Download all as N-Triples")).body.splitlines()) == 608
    assert get(web, "download/answer.csv", query="ASK { ?s ?p ?o }").body == b"answer\r\ntrue\r\n"
    assert get(web, "download/answer.nt", query="ASK {}").status == 400


def test_the_first_rows_of_an_endless_answer_are_shown(web):
    endless = "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
    assert words(tree(web, "query", query=endless), "h2") == "The first 500 rows"


def test_a_query_that_stalls_after_its_first_rows_is_never_taken_for_whole(web, served):
    slow = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
    first = f"SELECT ('{'x' * 2000}' AS ?text) {{ ?s ?p ?o }} LIMIT 200"
    stalled = f"SELECT * {{ {{ {first} }} UNION {{ {slow} }} }}"
    web = SimpleNamespace(url=served(web.folder, query_timeout=1))
    assert "time limit" in words(tree(web, "query", query=stalled), "#error")
    with contextlib.suppress(IncompleteRead):  # On a busy machine, the time may be up before the first rows.
        assert get(web, "download/answer.csv", query=stalled).status == 503


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "The query is empty"),
        (" # SELECT * { ?s ?p ?o }", "is empty but for comments"),
        ("PREFIX a: <urn:a>", "only declarations"),
        (
            "ASK { ?s dct:title ?o; mine:x ?y }",
            "dct: and mine: are not declared; start the query with PREFIX dct: <http",
        ),
        ("ASK { ?s ?p ?o.schema:a ?q ?r }", "PREFIX schema: <http://schema.org/>"),
        ("# tidy\nINSERT DATA { ex:a ex:b 1 }", "the collection is read only"),
        ("ASK {\n ?s http://schema.org/name ?o }", "in line 2, `http://schema.org/name` needs < and >"),
    ],
)
def test_a_wrong_query_is_told_its_cause_everywhere(web, query, cause, capsys):
    assert cause in words(tree(web, "query", query=query), "#error")
    assert cause in get(web, "sparql", query=query).json["error"]
    assert outcome_in_process("query", query, "-d", web.folder) == (2, "") and cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("query", "mended"),
    [
        ("PREFIX s: <https://schema.org/> SELECT ?n { ?x a s:Store; s:name ?n }", ("https:", "http:")),
        ("SELECT (COUNT(*) AS ?n) { ?x <https://schema.org/seller> ?y }", ("https:", "http:")),
        ("ASK { ?x <http://vocabulary.test/ns#open> ?y; a <http://schema.org/Store> }", ("http://v", "https://v")),
        ("ASK { ?x <https://schema.org/name> '=Krill' }", ("https:", "http:")),
        ("ASK { ?x <https://schema.org/name> 'Nobody' }", None),
        ("SELECT * { ?x <https://schema.org/unused> ?y }", None),
    ],
)
def test_a_query_that_finds_nothing_is_led_to_the_other_scheme(web, query, mended):
    found = tree(web, "query", query=query).xpath("//*[@id='mended']//a/@href")
    assert [parse_qs(urlsplit(each).query)["query"][0] for each in found] == (
        [query.replace(*mended)] if mended else []
    )
