import gzip
import json
import shutil
from pathlib import Path

import pytest
from pyoxigraph import BlankNode, RdfFormat, parse

from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import cli, links, rows, text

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


def test_the_query_view_catches_up_forgets_and_can_be_deleted(site, crawl):
    crawl(site.url, max_pages=2)
    assert count() == 3
    crawl()
    assert count() == 6
    collection = crawl(site / "moved")
    assert count() == 7
    shutil.rmtree("crawl/indexes")
    assert count() == 7
    collection.forget(site / "a")
    with collection.query(COUNT) as answer:
        assert [row["n"].value for row in answer] == ["5"]


def test_kinds_of_query_and_of_output(site, crawl):
    crawl(site.url)
    title = "SELECT ?t ?none { ?page <http://ogp.me/ns#title> ?t }"
    assert cli("query", title).stdout == '?t\t?none\n"=Home \\u001B"\t\n'
    assert cli("query", "-", "--format", "csv", stdin=title).stdout == "t,none\n'=Home \\x1b,\n"
    assert cli("query", f"ASK FROM <{site / 'a'}> {{ ?s <urn:from> ?o }}").stdout == "false\n"
    assert cli("query", "CONSTRUCT WHERE { ?s <urn:from> ?o }").stdout == "<urn:s> <urn:from> <urn:dump> .\n"
    assert "not a SPARQL query" in cli("query", "DELETE WHERE { ?s ?p ?o }", expect=2).stderr
    cli("query", 'PREFIX service: <urn:service#> ASK { ?service service:service "SERVICE" } # SERVICE')


@pytest.mark.parametrize(
    "form", ["SERVICE <{}>", "?s ?p 1.service<{}>", "SERVICE SILENT x:", "SERVICEx:", "FILTER(1<2)SERVICE#>\n<{}>"]
)
def test_a_query_cannot_reach_the_network(site, crawl, form):
    crawl(site / "a")
    query = f"PREFIX x: <{site / 'sparql'}> SELECT * {{ {form.format(site / 'sparql')} {{ ?a ?b ?c }} }}"
    assert "SERVICE" in cli("query", query, expect=2).stderr
    assert site.asked == ["/a"]
