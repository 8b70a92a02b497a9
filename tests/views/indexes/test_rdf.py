import gzip
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pyoxigraph import BlankNode, RdfFormat, parse

from rorqual.jobs.maintenance.forget import remove_pages
from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from rorqual.store.archive.reader import ArchiveReader
from tests.helpers import cli, links, rows, text

pytestmark = pytest.mark.on_both_if_asked

INT = '"01"^^<http://www.w3.org/2001/XMLSchema#int>'
COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
SAME = f"_:x <urn:number> {INT} .\n<urn:s> <urn:in> _:x <urn:own> .\nbad line\n"


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": '<meta property="og:title" content="=Home \x1b">' + links("a", "b", "dump", "ld"),
            "/a": text(SAME),
            "/b": text(SAME),
            "/dump": Reply(gzip.compress(b"<urn:s> <urn:from> <urn:dump> ."), content_type="application/gzip"),
            "/ld": text('{"@context": "/moved", "@id": "urn:s", "name": "Ann"}'),
            "/moved": redirect("/context"),
            "/context": text('{"@context": {"name": "urn:name"}}'),
        }
    )


def exported(*flags):
    return list(parse(cli("export", "rdf", *flags).stdout, RdfFormat.N_QUADS))


def count():
    return int(rows(cli("query", COUNT, "--json"))[0]["results"]["bindings"][0]["n"]["value"])


@pytest.mark.on_both
def test_export_keeps_lexical_forms_and_blank_nodes_apart_and_reports_errors(site, crawl):
    crawl(site.url)
    quads = exported("--report", "report")
    assert [quad.graph_name.value for quad in quads] == [site / name for name in ("", "a", "a", "b", "b", "dump")]
    assert (str(quads[1].object), type(quads[1].subject)) == (INT, BlankNode)
    assert quads[1].subject == quads[2].object != quads[3].subject == quads[4].object
    reports = {each["url"]: each for each in map(json.loads, Path("report").read_text().splitlines())}
    assert (reports[site / "a"]["triples"], reports[site / "a"]["errors"]) == (2, 1)
    assert reports[site / "ld"]["missing_contexts"] == [site / "moved"]
    assert "/moved" not in site.asked


def test_the_store_is_built_with_one_read_of_each_record(site, crawl, monkeypatch):
    collection = crawl(site / "a")
    opened = []
    record_at = ArchiveReader.record_at
    monkeypatch.setattr(ArchiveReader, "record_at", lambda self, place: opened.append(place) or record_at(self, place))
    with collection.query(COUNT) as answer:
        assert ([row["n"].value for row in answer], len(opened)) == (["2"], 1)


@pytest.mark.slow
@pytest.mark.lowest_versions
def test_source_graphs_provenance_and_other_formats(site, crawl):
    page = crawl(site / "a").page(site / "a")
    quads = exported("--source-graphs", "--provenance")
    assert [str(quad.graph_name) for quad in quads if "urn:in" in str(quad)] == ["<urn:own>"]
    assert [quad.object.value for quad in quads if "generatedAtTime" in str(quad)] == [page.time]
    assert f"<urn:own> <http://www.w3.org/ns/prov#wasDerivedFrom> <{page.url}>" in map(str, quads)
    for ending in ("nt", "ttl", "trig", "rdf", "jsonld"):
        cli("export", "rdf", "-o", f"out.{ending}")
        assert INT in [str(quad.object) for quad in parse(path=f"out.{ending}")]
    assert "formats are" in cli("export", "rdf", "--format", "csv", expect=2).stderr


@pytest.mark.on_both
def test_the_query_view_catches_up_forgets_and_can_be_deleted(site, crawl):
    crawl(site.url, max_pages=2)
    assert count() == 3
    crawl()
    assert count() == 6
    collection = crawl(site / "moved")
    assert count() == 7
    shutil.rmtree("crawl/indexes")
    assert count() == 7
    next(collection._folder.indexes.glob("rdf*/index.sqlite")).write_text("")
    with collection.query(COUNT) as answer:
        assert [row["n"].value for row in answer] == ["7"]
    collection.forget(site / "a")
    with collection.query(COUNT) as answer:
        assert [row["n"].value for row in answer] == ["5"]


def test_a_triple_counts_once_for_as_long_as_any_document_states_it(serve, crawl):
    shared = "<urn:ann> a <urn:Person>; <urn:age> 01 ."
    site = serve({"/a": text(shared + "<urn:a> <urn:p> 1 ."), "/b": text(shared), "/c": text(shared)})
    collection = crawl([site / "a", site / "b", site / "c"])

    def found(query):
        with collection.query(query) as answer:
            return len(list(answer))

    join = "{ ?who a <urn:Person>; <urn:age> ?age }"
    assert (count(), found(f"SELECT * {join}"), found(f"SELECT * {{ GRAPH ?g {join} }}")) == (3, 1, 3)
    merge = f"PREFIX s: <{site.url}> SELECT * FROM s:a # FROM s:no\n FROM <{site / 'b'}> FROM NAMED s:c"
    assert (found(f"{merge} {join}"), found(f"{merge} {{ GRAPH ?g {{ ?s ?p ?o }} }}")) == (1, 2)
    for name, left in [("a", 2), ("b", 2), ("c", 0)]:
        # Without `Collection.forget`, which would drop the view, so that it has to catch up.
        remove_pages(collection._storage, [site / name])
        assert count() == left


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * { ?s ?p ?o FILTER(<urn:from:service>(?o)) }", "<urn:from:service> is not supported"),
        ("SELECT (<urn:f>(1) AS ?x) {}", "<urn:f> is not supported"),
        ("SELECT * { ?s <urn:p> 'a:b'; rdfs:label ?o }", "PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>"),
        ("PREFIX a: <urn:a#> INSERT DATA { a:s a:p 1 }", "it is an update"),
        ("SELECT *\n{ ?s\xa0?p ?o }", "line 2 has a no-break space"),
    ],
)
def test_a_query_that_cannot_be_answered_is_told_why(site, crawl, query, message):
    crawl(site / "a")
    assert message in cli("query", query, expect=2).stderr


@pytest.mark.lowest_versions
def test_kinds_of_query_and_of_output(site, crawl):
    crawl(site.url)
    title = "SELECT ?t ?none { ?page <http://ogp.me/ns#title> ?t }"
    assert cli("query", title).stdout == '?t\t?none\n"=Home \\u001B"\t\n'
    assert cli("query", "-", "--format", "csv", stdin=title).stdout == "t,none\n'=Home \\x1b,\n"
    assert cli("query", f"ASK FROM <{site / 'a'}> {{ ?s <urn:from> ?o }}").stdout == "false\n"
    assert cli("query", "CONSTRUCT WHERE { ?s <urn:from> ?o }").stdout == "<urn:s> <urn:from> <urn:dump> .\n"
    assert "read only" in cli("query", "DELETE WHERE { ?s ?p ?o }", expect=2).stderr
    cli("query", 'PREFIX service: <urn:service#> ASK { ?service service:service "SERVICE" } # SERVICE')


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "form", ["SERVICE <{}>", "?s ?p 1.service<{}>", "SERVICE SILENT x:", "SERVICEx:", "FILTER(1<2)SERVICE#>\n<{}>"]
)
def test_a_query_cannot_reach_the_network(site, crawl, form):
    crawl(site / "a")
    query = f"PREFIX x: <{site / 'sparql'}> SELECT * {{ {form.format(site / 'sparql')} {{ ?a ?b ?c }} }}"
    assert "SERVICE" in cli("query", query, expect=2).stderr
    assert site.asked == ["/a"]


def test_provenance_takes_an_imported_record_whose_id_is_no_iri(tmp_path):
    block = b"HTTP/1.1 200 OK\r\n\r\n<urn:s> <urn:p> <urn:o> ."
    (tmp_path / "old.warc").write_bytes(
        b"WARC/1.0\r\nWARC-Type: response\r\nWARC-Record-ID: <17>\r\nWARC-Date: 2020-01-01T00:00:00Z\r\n"
        b"WARC-Target-URI: http://old.test/\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n" % (len(block), block)
    )
    cli("import", tmp_path / "old.warc")
    assert [type(quad.subject) for quad in exported("--provenance") if "generatedAtTime" in str(quad)] == [BlankNode]


RULES = """
[[scrape]]
url = "*/product/*"
select = "h1"
field = "name"
predicate = "urn:name"

[[scrape]]
url = "*/product/*"
select = "img"
attribute = "src"
field = "photos"
predicate = "urn:photo"
all = true
"""


@pytest.mark.slow
@pytest.mark.embedded  # It writes a settings file from nothing.
def test_scraping_rules_give_records_and_triples_without_a_new_crawl(serve, crawl):
    site = serve(
        {
            "/": "<h1>Shop</h1>" + links("product/1", "product/2"),
            "/product/1": "<h1>Cod</h1><h1>No</h1><img src=a><img src=/b>",
        },
        "",
    )
    crawl(site.url)
    assert (count(), "[[scrape]]" in cli("export", "records", expect=2).stderr) == (0, True)
    settings = Path("crawl/rorqual.toml")
    settings.write_text(settings.read_text() + RULES)
    crawl(retries=1)
    assert rows(cli("export", "records")) == [
        {"url": site / "product/1", "name": "Cod", "photos": [site / "product/a", site / "b"]}
    ]
    assert [str(quad.object) for quad in exported()] == ['"Cod"', f"<{site / 'product/a'}>", f"<{site / 'b'}>"]
    assert count() == 3
    for mistake, message in [
        ('select = "p["\nfield = "x"', "not a CSS selector"),
        ('select = "p"', "number 1: it needs"),
    ]:
        settings.write_text(f"[[scrape]]\n{mistake}")
        assert message in cli("export", "records", expect=2).stderr


def test_a_store_that_refuses_the_load_is_named(site, crawl):
    crawl(site.url)
    assert (
        "took 0 triples and then failed: status 404" in cli("export", "rdf", "--to", site / "update", expect=3).stderr
    )


def test_a_web_page_passes_for_a_store_only_if_it_refuses_what_is_no_update(site, serve, crawl):
    crawl(site / "a")
    login = serve(default="<html>Log in")
    replies = iter([Reply("<html>Done"), text("Bad", status=400)])
    assert "login form" in cli("export", "rdf", "--to", login.url, expect=3).stderr
    assert "Wrote 2" in cli("export", "rdf", "--to", serve(default=lambda request: next(replies)).url).stderr


def test_what_a_format_cannot_hold_is_left_out_and_counted(serve, crawl):
    sayable = r"""<urn:s> a <http://a.test/1>; <urn:p> " <a>\r&", "a"@ar--rtl, "", 01, [] ."""
    others = r"""<urn:s> <http://a.test/1> 1; <urn:p> "\u0000", "\u000B", <<( <urn:s> <urn:p> "x"@en )>> ."""
    crawl(serve({"/": Reply(f"{sayable}\n{others}", content_type="text/turtle")}).url)
    whole = {quad.triple for quad in exported() if not isinstance(quad.object, BlankNode)}
    for name, left_out, message in [("o.rdf", 3, "2 triples with a character"), ("o.jsonld", 1, "a triple term")]:
        said = cli("export", "rdf", "-o", name).stderr
        assert (message in said, f"Wrote {10 - left_out} triples" in said) == (True, True)
        assert len(whole - {quad.triple for quad in parse(path=name)}) == left_out
    assert " <a>\r&" in ElementTree.parse("o.rdf").getroot().itertext()


@pytest.mark.slow
@pytest.mark.feature("data")
def test_the_ending_decides_format_and_compression(site, crawl):
    crawl(site / "a", data=True)
    for name, format in [("o.owl", RdfFormat.RDF_XML), ("o.json", RdfFormat.JSON_LD), ("o.n3", RdfFormat.TURTLE)]:
        cli("export", "rdf", "-o", name)
        assert len(list(parse(path=name, format=format))) == 2
    cli("export", "rdf", "--ok", "-o", "o.nq.gz")
    assert list(parse(gzip.decompress(Path("o.nq.gz").read_bytes()), RdfFormat.N_QUADS)) == exported() != []
    assert "names no RDF format" in cli("export", "rdf", "-o", "o.csv", expect=2).stderr
    assert "Cannot pack" in cli("export", "rdf", "-o", "o.zip", "--format", "nquads", expect=2).stderr
