"""An export that lacks a part of some document says so."""

import gzip
import random
from pathlib import Path

import pytest

from rorqual.lab import Reply
from tests.helpers import cli, raw, text
from tests.support.sparql_endpoint import DESCRIPTION, endpoint

DUMP = b"".join(b'<urn:s%d> <urn:p> "%d" .\n' % (n, n**3) for n in range(5000))
HALF = DUMP[: DUMP.index(b"<urn:s2500>")]


def broken_off(part, length):
    return raw(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n" % length, part)


def truncated(collection):
    reports = []
    list(collection.quads(on_report=reports.append))
    return [report.url for report in reports if report.truncated]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("answer", "options"),
    [
        (broken_off(HALF, len(DUMP)), {}),
        (broken_off(b"", len(DUMP)), {}),
        (broken_off(b"<ur", len(DUMP)), {}),
        (text(DUMP), {"max_response_size": "1kB"}),
        (text(HALF, status=206), {}),
        (text(HALF + b"<urn:s> <urn"), {}),
        (Reply(gzip.compress(DUMP)[:9000], content_type="application/gzip"), {}),
        (text(gzip.compress(DUMP)[:9000], headers={"Content-Encoding": "gzip"}), {}),
    ],
    ids=["broken off", "no byte", "three bytes", "size limit", "a range", "cut at the source", "gzip", "encoding"],
)
def test_a_dump_that_was_cut_short_makes_the_export_and_the_answer_partial(serve, crawl, answer, options):
    site = serve({"/cut": answer, "/whole": text(DUMP + b"bad line\n")})
    assert truncated(crawl([site / "cut", site / "whole"], retries=0, **options))[:1] == [site / "cut"]
    said = cli("export", "rdf").stderr
    assert (site / "cut" in said, "The export is partial" in said) == (True, True)
    assert "partial" in cli("query", "ASK { ?s ?p ?o }").stderr


def test_a_bad_line_or_a_cut_in_what_is_not_rdf_leaves_the_export_whole(serve, crawl):
    site = serve({"/": text(DUMP + b"bad line\n"), "/words": broken_off(b"Some words.\n" * 10_000, 10**6)})
    assert truncated(crawl([site.url, site / "words"], retries=0)) == []


def test_the_stump_of_a_download_is_no_term(serve, crawl):
    site = serve({"/": broken_off(b"@prefix a: <urn:> .\na:s a:p a:o .\na:s a:p 12.", 100)})
    assert [quad.object.value for quad in crawl(site.url, retries=0).quads()] == ["urn:o"]


@pytest.mark.feature("data")
def test_a_harvest_is_partial_if_a_page_got_no_answer_and_not_if_a_cut_one_was_made_up_for(serve, crawl):
    def cutting(query, reply):
        return (lambda: text(reply().body[:300] + "\n## Timeout")) if "LIMIT 10000" in query else reply

    assert truncated(crawl(serve(default=endpoint(DESCRIPTION, cutting)) / "data", "a", data=True)) == []
    silent = serve(default=endpoint(DESCRIPTION, lambda query, reply: raw if "OFFSET 70 " in query else reply))
    assert len(truncated(crawl(silent / "data", "b", data=True, retries=0))) == 2


@pytest.mark.parametrize("lines", [3000, 200_000])
def test_a_damaged_record_is_named_and_gives_nothing_and_the_rest_is_written(serve, crawl, lines):
    numbers = random.Random(1)
    dump = "".join(f'<urn:s> <urn:p> "{numbers.random()}" .\n' for _ in range(lines))
    site = serve({"/dump": text(dump), "/other": text("<urn:s> <urn:p> <urn:o> .")})
    page = crawl([site / "dump", site / "other"]).page(site / "dump")
    file = Path("crawl/archive", page.warc)
    content = bytearray(file.read_bytes())
    content[page.offset + lines * 5] ^= 1
    file.write_bytes(content)
    said = cli("export", "rdf", "-o", "out.nq", expect=1).stderr
    assert (site / "dump" in said, "The export is partial" in said) == (True, True)
    assert Path("out.nq").read_text() == f"<urn:s> <urn:p> <urn:o> <{site / 'other'}> .\n"
