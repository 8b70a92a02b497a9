"""What programs ask of `rorqual serve`."""

import base64
import gzip
import json
import os
import shutil
import signal
from urllib.parse import quote, urlencode

import pytest
from lxml import etree

import rorqual
from tests.helpers import Site, ask, cli, links, serving, start

pytestmark = pytest.mark.lowest_versions

FORM = {"Content_Type": "application/x-www-form-urlencoded"}
ODD = '((" AND'
TITLE = "Whales <b>&]]>\x08"


@pytest.fixture(scope="module")
def site():
    data = '<script type="application/ld+json">{"@id": "urn:a", "urn:name": "Rorqual"}</script>'
    home = f"<title>{TITLE.replace('<', '&lt;')}</title>{data}<p>Blue whales eat krill.{' More.' * 200}" + links("b")
    with Site({"/": home, "/b": "<p>Krill swim."}) as site:
        yield site


@pytest.fixture(scope="module")
def folder(site, tmp_path_factory):
    rorqual.crawl(site.url, folder := tmp_path_factory.mktemp("served"), workers=1)
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serving(folder, query_timeout=30) as url:
        yield url


def test_search_corrects_and_completes(url):
    assert ask(f"{url}api/search?q=kirll").json["corrected"] == "krill"
    assert b'<strong class="text">krill</strong>' in ask(f"{url}search?q=kirll").body
    assert b'role="correction" searchTerms="krill"' in ask(f"{url}api/search?q=kirll&format=atom").body
    assert ask(f"{url}api/complete?q=blue+kri").json == {"completions": ["blue krill"]}
    assert ask(f"{url}api/complete?q={quote(ODD)}").status == 200


def test_search_answers_in_json_and_as_opensearch_describes(url, site):
    found = ask(f"{url}api/search?q=krill&limit=1").json
    assert (found["total"], len(found["hits"])) == (2, 1) and {"url", "title", "score", "snippet"} <= {
        *found["hits"][0]
    }
    assert ask(f"{url}api/search?q={quote(ODD)}").status == 200
    assert ask(f"{url}api/search?q=krill+zzz").json["relaxed"] and not found["relaxed"]
    assert ask(f"{url}api/search?q=a&after=soon").status == 400
    description = etree.fromstring(ask(f"{url}opensearch.xml").body)
    template = description.find("{*}Url[@type='application/atom+xml']").get("template")
    atom = etree.fromstring(ask(template.format_map({"searchTerms": "blue%00", "startIndex?": "", "count?": ""})).body)
    assert atom.findtext("{*}totalResults") == "1" and atom.find("{*}entry/{*}link").get("href") == site.url
    assert atom.findtext("{*}entry/{*}title").startswith(TITLE[:-1])


@pytest.mark.parametrize(
    ("path", "body", "start"),
    [
        ("search?q=a&limit=x", None, "`limit` must be a whole number, not 'x'."),
        ("feed?limit=20000", None, "`limit` must be at most 10,000, not '20000'."),
        ("links?url=a&direction=up", None, "`direction` must be 'in' or 'out', not 'up'."),
        ("page", None, "`url` is missing; give it in the query."),
        ("urls?colour=red", None, "There is no `colour` here"),
        ("audit?url=a", None, "`url` names one finding of a rule"),
        ("nothing", None, "There is nothing at /api/nothing"),
        ("crawl", None, "/api/crawl takes no GET"),
        ("crawl", '{"seeds": [null]}', "Each of `seeds` must be a text, not None."),
        *(("crawl", body, "The body must be a JSON object") for body in ("", "{", "[]", b"\xff", "[" * 5000)),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_error_names_what_is_wrong(url, path, body, start):
    assert ask(f"{url}api/{path}", body, Content_Type="application/json").json["error"].startswith(start)


def test_head_is_answered_as_get_is_and_a_page_of_refusal_keeps_its_headers(url):
    head, whole = (ask(f"{url}opensearch.xml", method=method) for method in ("HEAD", "GET"))
    assert (head.status, head.headers["Content-Length"]) == (200, str(len(whole.body)))
    assert ask(f"{url}crawl", Accept="text/html").headers["Allow"] == "POST"


def test_sparql_follows_the_protocol(url, site):
    select = "SELECT ?name { ?s <urn:name> ?name }"
    assert ask(f"{url}sparql?query={quote(select)}").json["results"]["bindings"][0]["name"]["value"] == "Rorqual"
    as_csv = ask(f"{url}sparql", urlencode({"query": select}), Accept="text/html, */*;q=0.1, text/csv;q=0.5", **FORM)
    assert as_csv.body == b"name\r\nRorqual\r\n"
    graph = ask(f"{url}sparql", "CONSTRUCT WHERE { ?s ?p ?o }", Content_Type="application/sparql-query")
    assert graph.headers["content-type"].startswith("text/turtle") and b'"Rorqual"' in graph.body
    elsewhere = urlencode({"query": "ASK { ?s ?p ?o }", "default-graph-uri": site / "b"})
    assert ask(f"{url}sparql?{elsewhere}").json["boolean"] is False


def test_sparql_reads_only_the_collection_and_only_for_so_long(url, folder, serve):
    other = serve()
    for query in (f"SELECT * {{ SERVICE <{other.url}> {{ ?s ?p ?o }} }}", f"LOAD <{other.url}>", "ASK " + "{" * 10**5):
        assert ask(f"{url}sparql", urlencode({"query": query}), **FORM).status == 400
    assert ask(f"{url}sparql", "CLEAR ALL", Content_Type="application/sparql-update").status == 403
    assert other.log == []
    endless = "SELECT (COUNT(*) AS ?n) {" + "".join(f"VALUES ?v{n} {{ 1 2 3 4 5 6 7 8 9 }}" for n in range(14)) + "}"
    with rorqual.Collection(folder) as collection, pytest.raises(rorqual.TimeLimitError):
        collection.sparql(endless, time_limit=0.2)


def test_the_feed_is_compressed_and_goes_on_from_its_cursor(url, site):
    head, home = map(
        json.loads, gzip.decompress(ask(f"{url}api/feed?limit=1", Accept_Encoding="gzip").body).splitlines()
    )
    assert home["url"] == site.url and home["links"] == [[site / "b", "link", ""]] and "eat krill" in home["text"]
    head, last = map(json.loads, ask(f"{url}api/feed?since={head['cursor']}").body.splitlines())
    assert last["url"] == site / "b" and head["cursor"] == head["last"]


def test_a_ping_is_taken_from_programs_but_not_from_other_sites(url, site):
    outside = "http://elsewhere.example/"
    assert ask(f"{url}api/ping", urlencode({"url": site.url}), **FORM).json == {site.url: "queued"}
    assert ask(f"{url}api/ping", json.dumps({"url": [outside]})).json == {outside: "out-of-scope"}
    assert ask(f"{url}api/ping?url={site.url}", "", Origin=url[:-1]).status == 200
    assert ask(f"{url}api/ping?url={site.url}").status == 405
    for headers in ({"Origin": outside[:-1]}, {"Origin": "null"}, {"Sec_Fetch_Site": "same-site"}):
        assert ask(f"{url}api/ping?url={site.url}", "", **headers).status == 403
    assert ask(f"{url}api/ping", "url=" + "x" * 10**6).status == 413
    assert [ask(f"{url}api/feed", Host=host).status for host in ("rebound.example", "[", "localhost:1")] == [
        403,
        403,
        200,
    ]


def test_the_command_needs_a_token_off_loopback_and_sees_a_collection_replaced(folder):
    assert "needs --token" in cli("serve", "-d", folder, "--host", "0.0.0.0", expect=2).stderr
    shutil.copytree(folder, "crawl")
    with start("serve", "--port", 0, "--json", env=os.environ | {"RORQUAL_TOKEN": "sesame"}) as server:
        try:
            feed = json.loads(server.stdout.readline())["url"] + "api/feed"
            offers = [
                "",
                "Bearer",
                "Bearer sésame",
                "Basic !",
                "Bearer sesame",
                f"Basic {base64.b64encode(b'x:sesame').decode()}",
            ]
            assert [ask(feed, Authorization=each).status for each in offers] == [401] * 4 + [200] * 2
            shutil.rmtree("crawl")
            assert "no collection" in ask(feed, Authorization="Bearer sesame").json["error"]
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait() == 130 and "Traceback" not in server.stderr.read()
