"""The public suites, through the product's own code. docs/reference/standards.md explains each difference."""

import base64

import pytest

from rorqual.policy import urls
from rorqual.read.document import Document
from rorqual.read.response import read_body
from tests.helpers import suite

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]


def test_encoding():
    cases = suite("encoding")
    found = [
        read_body(Document("http://site.test/", base64.b64decode(case["input_b64"]), "text/html")) for case in cases
    ]
    assert [reading.encoding.lower() for reading in found] == [case["encoding"].lower() for case in cases]


def test_sitemaps():
    for case in suite("sitemaps"):
        document = Document(case["url"], base64.b64decode(case["body_b64"]), case["content_type"], role="sitemap")
        links = read_body(document).links
        assert len(links) == case["count"], case["id"]
        assert {link.rel == "sitemap" for link in links} == {case["kind"] == "index"}, case["id"]
        if case["urls"]:
            assert [link.target for link in links] == list(map(urls.resolve, case["urls"])), case["id"]
