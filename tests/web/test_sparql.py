"""The SPARQL 1.1 Protocol, and what a query that is wrong is told."""

from urllib.parse import urlencode

import pytest
from pyoxigraph import RdfFormat, parse

import rorqual
from rorqual.views.indexes.rdf import query_text
from rorqual.web.routes.sparql import accepted
from tests.helpers import Site, ask, serving, text

FORM = {"Content_Type": "application/x-www-form-urlencoded"}
DIRECT = {"Content_Type": "application/sparql-query"}


@pytest.fixture(scope="module")
def site():
    shared = '<urn:s> a <urn:kind:1>; <urn:p> "a\\rb" .'
    with Site({"/a": text(shared), "/b": text(shared), "/c": text("<urn:c> <urn:p:1> 1 .")}) as site:
        yield site


@pytest.fixture(scope="module")
def endpoint(site, tmp_path_factory):
    rorqual.crawl([site / name for name in "abc"], folder := tmp_path_factory.mktemp("served"), workers=1)
    with serving(folder, query_timeout=30) as url:
        yield f"{url}sparql"


def test_the_protocols_graphs_are_merged_and_replace_the_querys(endpoint, site):
    query = f"SELECT ?g FROM <{site / 'c'}> {{ {{ ?s a ?kind }} UNION {{ GRAPH ?g {{ ?s ?p ?o }} }} }} ORDER BY ?g"
    in_url = urlencode({"default-graph-uri": site / "a"})
    form = urlencode({"query": query, "default-graph-uri": site / "b", "named-graph-uri": site / "c"})
    rows = ask(f"{endpoint}?{in_url}", form, **FORM).json["results"]["bindings"]
    assert rows == [{}, {"g": {"type": "uri", "value": site / "c"}}]


def test_bad_requests(endpoint):
    assert ask(f"{endpoint}?query=ASK%7B%7D&query=ASK%7B%7D").status == 400
    assert ask(f"{endpoint}?query=ASK%7B%7D", "ASK {}", **DIRECT).status == 400
    assert ask(endpoint, "ASK {}", Content_Type="text/plain").status == 415
    assert ask(f"{endpoint}?query=ASK%7B%7D", method="PUT").status == 405
    assert "UTF-8" in ask(endpoint, "ASK {}".encode("utf-16"), **DIRECT).json["error"]
    assert "UTF-8" in ask(f"{endpoint}?query=ASK%7B%7D%23%E9").json["error"]
    assert "whole IRI" in ask(f"{endpoint}?default-graph-uri=a", "ASK {}", **DIRECT).json["error"]


def test_rdf_xml_is_exact_or_refused(endpoint):
    def described(name):
        return ask(endpoint, f"DESCRIBE <urn:{name}>", Accept="application/rdf+xml", **DIRECT)

    assert {quad.object.value for quad in parse(described("s").body, RdfFormat.RDF_XML)} == {"urn:kind:1", "a\rb"}
    assert "ask for text/turtle" in described("c").json["error"]


@pytest.mark.parametrize("media_type", ["text/turtle", "application/rdf+xml"])
def test_a_bare_request_gets_a_service_description(endpoint, media_type):
    quads = parse(ask(endpoint, Accept=media_type).body, RdfFormat.from_media_type(media_type))
    assert [quad.object.value for quad in quads if quad.predicate.value.endswith("#endpoint")] == [endpoint]


def test_a_range_counts_unless_a_type_is_named():
    assert accepted("text/csv;q=0.5, */*")[0] == "application/sparql-results+json"
    assert accepted("text/*, text/tab-separated-values;q=0") == ["text/csv", "text/turtle"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * { ?s ?p }", "in line 1, `}` cannot follow `SELECT * { ?s ?p`"),
        ("SELECT * # all\n{ ?s ?p '''a\nb''' foo }\nLIMIT 5", "in line 3, `foo` cannot follow"),
        ("SELECT ?a, ?b {}", "`,` cannot follow `SELECT ?a`"),
        ("SELECT COUNT(*) { ?s ?p ?o }", "`COUNT` cannot follow `SELECT`"),
        ("SELECT * { ?s ?p ?o FILTER(?o == 1) }", "`==` cannot follow"),
        ("SELECT * { ?s ?p ?o", "ends too soon"),
        ("SELEC * {}", "starts with `SELEC`"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", "GROUP BY"),
        ("SELECT * { ?s <urn:p> <page> }", "<page> is not a whole IRI"),
        (" # nothing", "empty"),
        ("ASK " + "{" * 10**4, "nest more than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_syntax_error_is_placed(query, message):
    with pytest.raises(rorqual.UsageError) as raised:
        query_text.check(query)
    assert message in str(raised.value)
