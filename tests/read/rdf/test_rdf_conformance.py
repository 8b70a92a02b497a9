"""The public suites for RDF. docs/reference/standards.md explains each difference."""

import json
import re

import pytest
from pyoxigraph import CanonicalizationAlgorithm, Dataset, Quad, RdfFormat, Store, parse

from rorqual.read.rdf.microformat_items import items_in
from rorqual.read.rdf.terms import DCAT, TYPE, iri_or_none
from tests.helpers import ROOT, suite
from tests.read.rdf.reading import URL, read

pytestmark = pytest.mark.every_python

SHARED = ROOT.parent / "shared" / "conformance"

JSON_LD_DIFFERENCES = {
    *("tr002", "tr003", "tr011"),  # They choose one script; we read all.
    "tr004",  # It joins all scripts into one document, which turns a `@graph` into a named graph.
    *("tr014", "tr016"),  # A script wrapped in comment marks is read, not refused.
}
MICROFORMATS_DIFFERENCES = {
    "white space": "implied-name geo urlincontent implied-title aggregate all justahyperlink simpleproperties vcard",
    "dates": "ampm dates",
    "value classes": "value-dt value-p value-u",
    "nesting and repeats": "nested-microformat-mistyped tentative-nested-microformat tentative-names-properties-multi",
}


def canonical(quads):
    dataset = Dataset(quads)
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def test_rdfa():
    """By the suite's own criterion: the answer to its ASK query."""

    def passes(case):
        media_type = "application/xhtml+xml" if case["host"].startswith("xhtml") else "text/html"
        store = Store()
        store.extend(Quad(*quad.triple) for quad in read(case["input"], media_type, case["base"])[0])
        return bool(store.query(case["ask"], base_iri=case["base"])) == case["ask_result"]

    assert {case["id"] for case in suite("rdfa") if not passes(case)} == set()


def test_json_ld_in_html():
    def passes(case):
        quads = read(case["input"], "text/html", case["options"].get("base") or case["url"].partition("#")[0])[0]
        if case["expected_error"]:
            return not quads
        return canonical(quads) == canonical(parse(case["expected_nquads"], RdfFormat.N_QUADS))

    assert {case["id"] for case in suite("jsonld-html") if not passes(case)} == JSON_LD_DIFFERENCES


def shape(item):
    """The types and the property names of an item and of those inside it, one for each value."""
    types = item.get("type", [])
    yield from (("type", kind) for kind in (types if isinstance(types, list) else [types]))
    for name, values in item.get("properties", {}).items():
        for value in values if isinstance(values, list) else [values]:
            yield "property", local(name)
            yield from shape(value) if isinstance(value, dict) else ()


def local(name):
    return name.replace("#", "/").rpartition("/")[2]


def test_microdata():
    """Cases in Turtle are compared whole. Those in extruct's JSON give no triples, so their shape is compared."""

    def passes(case):
        base = case["base"] or "http://site.test/"
        quads = read(case["input"].replace("ld+json", "plain"), "text/html", base)[0]
        if case["expected_ttl"]:
            return canonical(quads) == canonical(parse(case["expected_ttl"], RdfFormat.TURTLE, base_iri=base))
        ours = {
            ("type", q.object.value)
            if q.predicate.value.endswith("ns#type")
            else ("property", local(q.predicate.value))
            for q in quads
        }
        return ours == {part for item in case["expected_items"] for part in shape(item)}

    assert {case["id"] for case in suite("microdata") if not passes(case)} == set()


def without_html(items):
    """Only a property's text becomes a triple."""
    return json.loads(json.dumps(items), object_hook=lambda found: found | {"html": None})


@pytest.mark.lowest_versions
def test_microformats():
    cases = suite("microformats")
    differing = {
        case["id"]
        for case in cases
        if without_html(items_in(case["input"], case["base"])) != without_html(case["expected"]["items"])
    }
    assert sorted(map(local, differing)) == sorted(" ".join(MICROFORMATS_DIFFERENCES.values()).split())
    for case in cases:
        assert bool(read(case["input"], "text/html", case["base"])[0]) or not case["expected"]["items"], case["id"]


def test_hdt():
    for case in suite("hdt"):
        content = (SHARED / "hdt" / case["file"]).read_bytes()
        quads, report = read(content)
        if case["file"] == "hdt-node/literals.hdt":  # Its literals are in a full-text index.
            assert "dictionaryLiteral" in report.first_error
            continue
        assert (len(quads), report.errors) == (case["triples"], 0), case["file"]
        if case["expected_ttl_file"]:
            assert canonical(quads) == canonical(parse(path=SHARED / "hdt" / case["expected_ttl_file"], base_iri=URL))
        assert read(content[:-20])[1].truncated


def objects(quads, predicate):
    return [quad.object.value for quad in quads if quad.predicate.value == predicate]


def test_ckan_replies():
    for case in suite("ckan", "replies"):
        quads, report = read(case["body"], "application/json", case["url"] or "http://portal.test/api/3/action/x")
        is_refusal = bool(re.search(r'"success":\s*false', case["body"]))
        assert objects(quads, TYPE.value).count(f"{DCAT}Dataset") == case["datasets"], case["id"]
        assert report.errors == is_refusal, case["id"]
        if case["datasets"]:  # A resource on its own is no dataset, and the crawl never asks for one.
            expected = [node.value for url in case["resource_urls"] if (node := iri_or_none(url.strip()))]
            assert objects(quads, f"{DCAT}accessURL") == expected, case["id"]


def test_dcat_catalogues():
    for case in suite("ckan", "dcat"):
        quads, report = read((SHARED / "ckan" / case["file"]).read_bytes(), url="http://example.org/")
        assert (len(set(quads)), report.errors) == (case["triples"], 0), case["file"]
        for name in ("download", "access"):
            assert set(objects(quads, f"{DCAT}{name}URL")) == set(case[f"{name}_urls"]), case["file"]
