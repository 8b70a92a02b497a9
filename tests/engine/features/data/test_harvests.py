"""Harvests that meet large pages and servers with ways of their own."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import NOT_FOUND, redirect
from tests.helpers import cli, text
from tests.support.sparql_endpoint import ALL, DESCRIPTION, endpoint, values

IDENTIFIER = "http://purl.org/dc/terms/identifier"
TRIPLES_MODE = (
    "SPARQL-QUERY: queryStr=...\njava.util.concurrent.ExecutionException: "
    "com.bigdata.rdf.sparql.ast.QuadsOperationInTriplesModeException: "
    "Use of WITH and GRAPH constructs in query body is not supported in triples mode."
)


def portal(count, meddle=lambda rows, start: None, padding=lambda number: 0):
    def answer(request):
        if "package_search" not in request.target:
            return NOT_FOUND
        query = parse_qs(urlsplit(request.target).query)
        rows = int(query["rows"][0])
        start = int(query["start"][0])
        if reply := meddle(rows, start):
            return reply
        numbers = range(start, min(start + rows, count))
        datasets = [{"id": str(n), "resources": [], "extras": "x" * padding(n)} for n in numbers]
        return as_json({"success": True, "result": {"count": count, "results": datasets}})

    return {"/": '<html><meta name="generator" content="ckan 2.11">'}, answer


def as_json(value):
    return Reply(json.dumps(value), content_type="application/json")


def datasets(collection):
    return sorted(map(int, values(collection, IDENTIFIER)))


@pytest.mark.slow
def test_a_page_of_datasets_too_large_to_read_is_asked_for_in_parts(serve, crawl):
    site = serve(*portal(1500, padding=lambda number: 54_000 if number < 1000 else 0))
    reports = []
    collection = crawl(site.url, data=True)
    found = [quad for quad in collection.quads(on_report=reports.append) if quad.predicate.value == IDENTIFIER]
    assert sorted(int(quad.object.value) for quad in found) == list(range(1500))
    assert (collection.result.failed, any(report.truncated for report in reports)) == ({}, False)


@pytest.mark.slow
def test_a_page_past_the_size_limit_is_asked_for_in_parts(serve, crawl):
    collection = crawl(serve(*portal(250, padding=lambda number: 100)).url, data=True, max_dump_size="20kB")
    assert (datasets(collection), "partial" in cli("export", "rdf").stderr) == (list(range(250)), False)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "answer",
    [
        as_json({"success": True, "result": {"count": 1500, "results": []}}),
        as_json({"success": False, "error": {"message": "Access denied"}}),
        text("Forbidden", status=403),
        text("Broken", status=500),
        Reply("<html>Log in"),
        redirect("/user/login"),
    ],
    ids=["empty", "refused", "forbidden", "broken", "page", "redirect"],
)
def test_a_short_harvest_of_a_portal_is_incomplete(serve, crawl, answer):
    site = serve(*portal(1500, lambda rows, start: answer if start else None))
    collection = crawl(site.url, data=True, retries=0)
    assert (len(datasets(collection)), collection.result.failed) == (1000, {"incomplete": 1})
    assert "The export is partial" in cli("export", "rdf").stderr


def test_a_closed_api_is_no_short_harvest(serve, crawl):
    site = serve(*portal(5, lambda rows, start: text("Forbidden", status=403)))
    assert crawl(site.url, data=True).result.failed == {}


def test_a_store_without_named_graphs_is_harvested_whole(serve, crawl):
    refusal = text(TRIPLES_MODE, status=400)
    site = serve(default=endpoint(DESCRIPTION, lambda query, reply: (lambda: refusal) if "GRAPH" in query else reply))
    collection = crawl(site / "data", data=True)
    assert (len(values(collection)), collection.result.failed) == (100, {})
    assert sum("GRAPH" in target for target in site.asked) == 1
    assert "partial" not in cli("export", "rdf").stderr


def busy_endpoint(serve, refusals):
    def meddle(query, reply):
        return refusals.pop if refusals and "GRAPH" in query and "OFFSET 70 " in query else reply

    return serve(default=endpoint(DESCRIPTION, meddle))


@pytest.mark.slow_after_first
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_endpoint_is_asked_again_where_the_harvest_was(serve, crawl, status):
    site = busy_endpoint(serve, [text("Slow down", status=status, headers={"Retry-After": "0"})] * 3)
    collection = crawl(site / "data", data=True, retries=1)
    assert (values(collection), collection.result.failed) == (ALL, {})
    assert sum("OFFSET%200%20" in target for target in site.asked) == 2


@pytest.mark.slow
def test_an_endpoint_that_stays_busy_is_left_and_taken_up_there_later(serve, crawl):
    refusals = [text("Slow down", status=429, headers={"Retry-After": "0"})] * 100
    site = busy_endpoint(serve, refusals)
    assert crawl(site / "data", data=True, retries=0).result.failed == {"incomplete": 1}
    refusals.clear()
    assert values(crawl(retry_failed=True)) == ALL
    assert "partial" not in cli("export", "rdf").stderr


@pytest.mark.slow
def test_a_page_of_datasets_that_is_tried_again_starts_no_second_harvest(serve, crawl):
    failures = [text("Bad gateway", status=502)]
    site = serve(*portal(1200, lambda rows, start: failures.pop() if start and failures else None))
    assert datasets(crawl(site.url, data=True, retries=1)) == list(range(1200))
