"""What SPARQL endpoints and CKAN portals answer, with no crawl."""

import json

import pytest
from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from rorqual.model.http import Head
from rorqual.read.rdf import ckan
from rorqual.read.rdf.sparql import ResultPage, looks_like_endpoint
from tests.read.rdf.reading import INT, triples

PAGE = ResultPage("http://data.test/sparql", of_named_graphs=False)
OK = Head(b"HTTP/1.1 200 OK\r\n\r\n")
STATEMENTS = [
    '<urn:s> <urn:p> "é\\t\\"\\n"@fr',
    '<urn:s> <urn:q> "1"^^<http://www.w3.org/2001/XMLSchema#integer>',
    "<urn:s> <urn:r> <<( <urn:a> <urn:b> <urn:c> )>>",
]


@pytest.mark.parametrize("format", [QueryResultsFormat.JSON, QueryResultsFormat.XML, QueryResultsFormat.TSV], ids=str)
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_page_of_results_is_read_in_each_exact_format(format, mark):
    store = Store()
    store.load(" .\n".join([*STATEMENTS, ""]), RdfFormat.N_TRIPLES)
    body = mark + store.query("SELECT ?s ?p ?o { ?s ?p ?o }").serialize(format=format)
    following, doubt = PAGE.after(OK, body)
    assert (triples(body, url=PAGE.url)[0], following.offset, doubt) == (STATEMENTS, 3, None)
    assert PAGE.after(OK, body + b"\n## Query cancelled due to timeout")[0].limit < PAGE.limit


def test_in_tsv_a_bad_cell_costs_its_row_and_lexical_forms_are_kept():
    body = f'?s\t?p\t?o\r\n<urn:s>\t<urn:p>\t"open\r\n<urn:a b>\t<urn:p>\t"01"^^<{INT}>\r\n<urn:s>\t<urn:p>\t1, 2\r\n'
    found, report = triples(body)
    assert (found, report.errors) == ([f'<urn:a%20b> <urn:p> "01"^^<{INT}>'], 2)
    assert PAGE.after(OK, b"?s\t?p\t?o\n") == (None, None)


def test_csv_is_read_in_a_harvest_only_and_with_a_doubt():
    body = b's,p,o\r\nurn:s,urn:p,"Note: a,\nb"\r\nurn:s,urn:q,urn:o\r\nurn:s,urn:r,\r\n'
    expected = ['<urn:s> <urn:p> "Note: a,\\nb"', "<urn:s> <urn:q> <urn:o>", '<urn:s> <urn:r> ""']
    following, doubt = PAGE.after(OK, body)
    assert (triples(body, url=PAGE.url)[0], triples(body)[0], following.offset) == (expected, [], 3)
    assert "datatypes" in doubt


def test_rdf_that_uses_the_namespace_of_results_is_no_table():
    statement = "<urn:s> <http://www.w3.org/2005/sparql-results#variable> <urn:o>"
    assert triples(f"{statement} .")[0] == [statement]


def test_fuseki_is_known_by_its_errors():
    assert looks_like_endpoint(404, b"Error 404: Service Description: /ds/query")
    assert looks_like_endpoint(400, b"No endpoint for request")
    assert not looks_like_endpoint(404, b"There is no SPARQL query here")


HELP = "https://portal.test/api/3/action/help_show?name=package_search"


def test_a_ckan_reply_may_tell_its_success_last():
    datasets = [{"id": "d", "notes": "long " * 20_000, "resources": []}]
    found, _ = triples(json.dumps({"help": HELP, "result": {"count": 1, "results": datasets}, "success": True}))
    assert len(found) == 3


def test_a_ckan_failure_is_reported_whatever_its_status():
    _, report = triples(json.dumps({"help": HELP, "success": False, "error": {"message": "Access denied"}}))
    assert report.truncated and "Access denied" in report.first_error
    assert triples('{"success": false, "error": "not CKAN"}')[1].errors == 0


@pytest.mark.parametrize("origin", ["ftp://a", "gopher://portal.test", "https://portal.test:8443"])
def test_a_portals_root_is_found_under_any_scheme(origin):
    assert ckan.first_page(f"{origin}/dataset/x", b"<meta name=generator content=ckan>").startswith(f"{origin}/api/3/")
