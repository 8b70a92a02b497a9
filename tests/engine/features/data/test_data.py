"""Crawling with --data."""

import gzip
import json
import re
import subprocess
import urllib.request
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import NOT_FOUND, redirect
from tests.engine.features.data.virtuoso import virtuoso
from tests.helpers import assert_archive_is_valid, cli, links, text
from tests.support.sparql_endpoint import ALL, DESCRIPTION, endpoint, turtle, values

DCAT = "http://www.w3.org/ns/dcat#"


def asked(site):
    return sorted(target for target in site.asked if target != "/.well-known/void")


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "/ /hash /subject"),
        ({"follow_predicates": True, "follow_classes": True}, "/ /Class /hash /knows /name /subject"),
        ({"only_predicates": "*/knows"}, "/ /hash"),
        ({"only_predicates": "<*/knows>"}, "/ /hash"),
        ({"depth": 0}, "/"),
    ],
)
def test_which_iris_are_followed(serve, crawl, options, expected):
    site = serve(
        {"/": turtle("<#me> a </Class>; </knows> </hash#a>, </hash#b> . </subject> </name> 'x' .")}, turtle("")
    )
    crawl(site.url, data=True, **options)
    assert asked(site) == expected.split()


def test_an_iri_keeps_its_parameters_unless_a_page_names_it(serve, crawl):
    page = '<a rel="rdfs:seeAlso" href="/linked?jsessionid=4"></a>'
    site = serve({"/": turtle("<page> <urn:p> </named?jsessionid=4> ."), "/page": page})
    crawl(site.url, data=True)
    assert asked(site) == ["/", "/linked", "/named?jsessionid=4", "/page"]


def test_a_prefixed_name_is_no_pattern_for_predicates(serve):
    said = cli("crawl", serve().url, "--data", "--only-predicates", "rdfs:seeAlso", expect=2).stderr
    assert "try '*seeAlso'" in said


@pytest.mark.on_both
def test_a_303_a_dump_and_a_context_are_fetched_wherever_hosted_but_iris_are_not(serve, crawl):
    dump = Reply(gzip.compress(b'<urn:s> <urn:p> "dump" .'), content_type="application/octet-stream")
    other = serve(
        {
            "/about": turtle("<x> <urn:p> 'described' ."),
            "/dump": dump,
            "/context": text('{"@context": {"to": {"@id": "urn:to", "@type": "@id"}}}'),
        }
    )
    site = serve(
        {
            "/": turtle(f"<> <urn:q> <thing>, <ld>, <{other / 'iri'}>; <{DCAT}downloadURL> <{other / 'dump'}> ."),
            "/thing": redirect(other / "about", 303),
            "/ld": text(json.dumps({"@context": other / "context", "@id": "", "to": "/behind-context"})),
            "/behind-context": turtle("<> <urn:p> 'found' ."),
        }
    )
    collection = crawl(site.url, data=True, workers=2)
    assert (values(collection), asked(other)) == (["described", "dump", "found"], ["/about", "/context", "/dump"])
    assert site.asked.count("/ld") == 1
    assert {page.url for page in collection.pages(role="data")} >= {site.url, other / "dump"}


def negotiating(request):
    wants_html = request.headers["accept"].startswith("text/html")
    return (
        Reply("<title>Ann</title>", headers={"Vary": "Accept"})
        if wants_html
        else turtle("<> <urn:p> 'rdf' .", Vary="Accept")
    )


@pytest.mark.slow
@pytest.mark.on_both
def test_html_and_rdf_of_one_url_are_both_kept_and_a_plain_page_is_fetched_once(serve, crawl):
    home = (
        links("ann", "plain")
        + '<link rel=alternate href=alt><a rel="rdfs:seeAlso" href=ann></a><a rel="rdfs:seeAlso" href=plain></a>'
    )
    site = serve({"/": home, "/ann": negotiating, "/plain": "<p>Plain</p>", "/alt": turtle("<> <urn:p> 'alt' .")})
    collection = crawl(site.url, data=True)
    assert asked(site) == ["/", "/alt", "/ann", "/ann", "/plain"]
    assert {(page.role, page.title) for page in collection.pages() if page.url == site / "ann"} == {
        ("data", None),
        ("page", "Ann"),
    }
    assert (values(collection), collection.result.refused, collection.page(site.url).role) == (
        ["alt", "rdf"],
        {},
        "page",
    )
    assert '"rdf"' in cli("query", "SELECT ?o { ?s <urn:p> ?o }").stdout
    collection.forget(site / "ann", purge=True)
    assert values(collection) == ["alt"]
    assert_archive_is_valid()


@pytest.mark.on_both
def test_turning_data_on_later_reads_the_stored_pages(serve, crawl):
    site = serve({"/": '<p about="/ann" property="urn:q">x</p>', "/ann": negotiating})
    crawl(site.url)
    assert values(crawl(data=True)) == ["rdf"]
    assert asked(site) == ["/", "/ann"]


def test_void_and_semantic_sitemaps_are_discovered(serve, crawl):
    site = serve(
        {"/": "<p>Home</p>"},
        lambda request: turtle(f"<> <urn:p> '{request.target}' .") if "dump" in request.target else NOT_FOUND,
    )
    site.routes |= {
        "/.well-known/void": redirect("/void.ttl"),
        "/void.ttl": turtle("<#d> <http://rdfs.org/ns/void#dataDump> <dump1> ."),
        "/sitemap.xml": f'<urlset xmlns:sc="urn:sc"><sc:dataset><sc:dataDumpLocation>{site / "dump2"}</sc:dataDumpLocation></sc:dataset></urlset>',
    }
    assert values(crawl(site.url, data=True)) == ["/dump1", "/dump2"]


def test_a_dump_has_a_size_limit_of_its_own(serve, crawl):
    site = serve({"/": text("<urn:s> <urn:p> '1' .\n" * 5000)})
    assert crawl(site.url, "a", data=True, max_response_size="1kB").page(site.url).outcome == "fetched"
    assert crawl(site.url, "b", data=True, max_dump_size="1kB").page(site.url).outcome == "too-large"


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "greeting",
    [
        DESCRIPTION,
        Reply("<h1>SPARQL</h1><form><textarea name=query></textarea>"),
        text("Missing parameter: query", status=400),
        text("Service Description: /data\n", status=404),
    ],
)
def test_an_endpoint_is_known_by_its_answer_and_harvested_past_its_cap_across_calls(serve, crawl, greeting):
    site = serve(default=endpoint(greeting))
    crawl(site / "data", data=True, max_pages=3)
    assert values(collection := crawl()) == ALL
    queries = [target for target in site.asked if "query=" in target]
    assert (collection.result.failed, collection.result.notes, len(queries)) == ({}, [], len(set(queries)))
    assert {quad.graph_name.value for quad in collection.quads(source_graphs=True)} >= {"urn:g1", "urn:g2"}


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("meddle", "is_sure"),
    [
        (
            lambda query, reply: (
                (lambda: reply(rows=5, headers={"X-SQL-State": "S1TAT"})) if "LIMIT 10000" in query else reply
            ),
            True,
        ),
        (
            lambda query, reply: (
                (lambda: text(reply().body[:300] + "\n## Timeout")) if "LIMIT 10000" in query else reply
            ),
            True,
        ),
        (lambda query, reply: (lambda: text("Too slow", status=500)) if "LIMIT 100 " not in query else reply, True),
        (lambda query, reply: (lambda: text("No sorting", status=400)) if "ORDER" in query else reply, False),
    ],
    ids=["partial", "cut", "failing", "unsorted"],
)
def test_partial_results_are_made_up_for(serve, crawl, meddle, is_sure):
    collection = crawl(serve(default=endpoint(DESCRIPTION, meddle)) / "data", data=True)
    assert sorted(set(values(collection))) == ALL
    assert ("incomplete" not in collection.result.failed) == is_sure


def test_a_page_that_only_looks_like_an_endpoint_costs_two_requests(serve, crawl):
    site = serve(default="<h1>Learn SPARQL</h1><input name=query>")
    assert (crawl(site / "guide", data=True, scope="page").result.failed, len(asked(site))) == ({}, 3)


@pytest.mark.slow
def test_a_harvest_that_cannot_be_complete_ends_and_says_so(serve, crawl):
    site = serve(default=endpoint(DESCRIPTION, lambda query, reply: lambda: reply(re.sub(r"OFFSET \d+", "", query))))
    assert crawl(site / "data", data=True).result.failed == {"incomplete": 2}
    assert "may be incomplete" in cli("export", "rdf").stderr


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("offset", "answer", "detail"),
    [
        (70, redirect("/login"), "redirects to"),
        (0, redirect("/login"), "redirects to"),
        (0, Reply("a,b\r\n", content_type="text/csv"), "text/csv"),
        (0, Reply("<html>Log in"), "text/html"),
        (0, Reply("?", content_type="image/png"), "image/png"),
    ],
)
def test_a_page_of_results_that_is_something_else_is_noticed(serve, crawl, offset, answer, detail):
    site = serve(
        default=endpoint(DESCRIPTION, lambda query, reply: (lambda: answer) if f"SET {offset} " in query else reply)
    )
    pages = list(crawl(site / "data", data=True).pages(outcome="incomplete"))
    assert [detail in page.detail for page in pages] == [True, True]


def test_a_harvest_follows_a_redirect_that_keeps_its_query_within_the_scope(serve, crawl):
    def moving(to):
        def answer(request):
            if request.target.startswith("/data?"):
                return redirect(to + request.target.removeprefix("/data"), 301)
            is_asked_well = "?" not in request.target or "sparql-results" in request.headers["accept"]
            return results(request) if is_asked_well else NOT_FOUND

        return serve(default=answer) / "data"

    results = endpoint(DESCRIPTION)
    collection = crawl(moving("/new"), data=True, scope="page")
    assert (values(collection), collection.result.failed) == (ALL, {})
    assert crawl(moving(serve(default=results).url), "b", data=True).result.failed == {"incomplete": 2}


@pytest.mark.on_both
def test_after_an_outage_a_harvest_goes_on_in_one_place(serve, crawl):
    def meddle(query, reply):
        return (lambda: text("Down", status=500)) if is_down and "OFFSET 0 " not in query else reply

    is_down = True
    before = len(values(crawl(serve(default=endpoint(DESCRIPTION, meddle)) / "data", data=True, retries=0)))
    is_down = False
    assert len(values(crawl(retry_failed=True))) - before == 300 - 2 * 70


def test_a_page_that_is_tried_again_starts_no_second_harvest(serve, crawl):
    busy = [text("Busy", status=503)]
    site = serve(default=endpoint(DESCRIPTION, lambda query, reply: busy.pop if busy else reply))
    assert values(crawl(site / "data", data=True, retries=1)) == ALL


def test_forgetting_an_endpoint_tells_how_to_forget_its_results(serve, crawl):
    site = serve(default=endpoint(DESCRIPTION))
    collection = crawl(site / "data", data=True)
    assert f"--prefix '{site / 'data'}?query='" in cli("forget", site / "data").stdout
    cli("forget", "--prefix", site / "data?query=")
    assert (values(collection), "--prefix" in cli("forget", site / "data").stdout) == ([], False)


def test_descriptions_are_asked_for_as_rdf_and_an_image_may_be_rdf(serve, crawl):
    def described(request):
        return (
            Reply("<p>")
            if request.headers["accept"].startswith("text/html")
            else turtle(f"<> <urn:p> '{request.target}' .")
        )

    routes = {
        "/": turtle("<> <urn:q> <image>, <mislabelled> ."),
        "/image": Reply(b"\x89PNG", content_type="image/png", headers={"Link": '</about>; rel="describedby"'}),
        "/mislabelled": Reply("<> <urn:p> 'png' .", content_type="image/png"),
        "/.well-known/void": redirect("/void"),
    }
    site = serve(routes | {"/about": described, "/void": described})
    assert values(crawl(site.url, data=True)) == ["/about", "/void", "png"]


def test_link_headers_name_contexts_and_point_on_to_them(serve, crawl):
    context = text('{"@context": {"n": "urn:p", "to": {"@id": "urn:to", "@type": "@id"}}}')
    page = Reply("<p>Terms", headers={"Link": '<b>; rel="alternate"; type="application/ld+json"'})
    other = serve({"/a": context, "/terms/b": context, "/terms/": page})
    link = {"Link": f'<{other / "a"}>; rel="http://www.w3.org/ns/json-ld#context"'}
    routes = {
        "/": Reply('[{"n": "plain", "to": "/ld"}]', content_type="application/json", headers=link),
        "/ld": text(json.dumps({"@context": other / "terms/", "n": "alternate", "to": "/last"})),
        "/last": turtle("<> <urn:p> 'last' ."),
    }
    assert values(crawl(serve(routes).url, data=True)) == ["alternate", "last", "plain"]


def portal(files, robots=""):
    datasets = [
        {"id": f"d{n}", "title": f"Set {n}", "resources": [{"name": "File", "url": files / f"f{n}"}]} for n in range(5)
    ]

    def answer(request):
        start = int(parse_qs(urlsplit(request.target).query).get("start", [0])[0])
        result = {"count": len(datasets), "results": datasets[start : start + 2]}
        return (
            Reply(json.dumps({"success": True, "result": result}))
            if "/api/3/action/package_search" in request.target
            else NOT_FOUND
        )

    def catalogue(number):
        following = '<> <http://www.w3.org/ns/hydra/core#next> "/catalog.ttl?page=2" .' if number == 1 else ""
        return turtle(f"[] <{DCAT}accessURL> <{files / f'f{number}'}> . {following}")

    routes = {"/": '<html><meta name="generator" content="ckan 2.11">', "/robots.txt": text(robots)}
    if robots:
        routes["/"] += '<link rel=alternate type="text/turtle" href="/catalog.ttl">'
        routes |= {"/catalog.ttl": catalogue(1), "/catalog.ttl?page=2": catalogue(2)}
    return routes, answer


@pytest.mark.on_both
def test_a_ckan_portal_gives_dcat_and_its_resources_are_followed(serve, crawl):
    files = serve(default=lambda request: text(f"<urn:s> <urn:p> '{request.target}' ."))
    collection = crawl(serve(*portal(files)).url, data=True)
    assert values(collection, "http://purl.org/dc/terms/title") == ["File"] * 5 + [f"Set {n}" for n in range(5)]
    assert values(collection) == [f"/f{n}" for n in range(5)]


def test_a_portal_whose_api_is_disallowed_is_read_from_its_catalogue(serve, crawl):
    files = serve(default=lambda request: text(f"<urn:s> <urn:p> '{request.target}' ."))
    site = serve(*portal(files, "User-agent: *\nDisallow: /api/"))
    assert values(crawl(site.url, data=True)) == ["/f1", "/f2"]
    assert asked(site) == ["/", "/catalog.ttl", "/catalog.ttl?page=2"]


def test_a_portal_with_neither_is_read_from_its_pages(serve, crawl):
    files = serve(default=text("<urn:s> <urn:p> 'resource' ."))
    head = '<html><meta name="generator" content="ckan 2.11">'
    item = f'<li class=resource-item data-id=r><a class=heading title=File></a><ul><li><a target=_blank href="{files / "f"}"></a></ul>'
    routes = {
        "/": head + links("dataset/fish"),
        "/dataset/fish": f"{head}<h1>Portal</h1><article><h1> Fish </h1><ul>{item}</ul>",
    }
    collection = crawl(serve(routes | {"/robots.txt": text("User-agent: *\nDisallow: /api/")}).url, data=True)
    assert (values(collection, "http://purl.org/dc/terms/title"), values(collection)) == (
        ["File", "Fish"],
        ["resource"],
    )


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_real_virtuoso_with_its_stock_row_cap_is_harvested_whole_and_serves_as_a_sink(serve, crawl, tmp_path):
    (tmp_path / "data.nq").write_text(
        "".join(f'<urn:s{n // 7}> <urn:p> "{n}" <urn:g{n % 3}> .\n' for n in range(35_000))
    )
    with virtuoso() as (sql, http):
        load = "exec=DB.DBA.TTLP(file_to_string_output('data.nq'), '', 'urn:g', 512);"
        subprocess.run(["isql-vt", f"127.0.0.1:{sql}", "dba", "dba", load], check=True)
        seed = f"http://127.0.0.1:{http}/sparql"
        with urllib.request.urlopen(f"{seed}?format=text/csv&query={quote('SELECT ?o { ?s <urn:p> ?o }')}") as capped:
            assert len(capped.readlines()) == 1 + 10_000
        collection = crawl(seed, data=True, scope="page")
        dump = "".join(f'_:b <urn:sent> "\\"{n}\\" é"@fr .\n' for n in range(1200))
        crawl(serve({"/": text(dump)}).url, "sent")
        cli("export", "rdf", "-d", "sent", "--to", f"{seed}-auth", "--auth", "dba:dba")
        counts = quote("SELECT (COUNT(DISTINCT ?s) AS ?a) (COUNT(*) AS ?b) { GRAPH ?g { ?s <urn:sent> ?o } }")
        with urllib.request.urlopen(f"{seed}?format=text/csv&query={counts}") as loaded:
            assert loaded.read().split()[1] == b"1,1200"
    assert (set(values(collection)), collection.result.failed) == (set(map(str, range(35_000))), {})
