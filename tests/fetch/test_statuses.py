from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import links, ok_urls


@pytest.mark.slow_after_first
@pytest.mark.parametrize("status", [203, 201, 206])
def test_a_success_with_the_whole_body_is_a_page(serve, crawl, status):
    body = "<title>Tides</title><p>Spring tides follow the full moon." + links("next", "empty", "next#nowhere")
    fields = {"Content-Range": f"bytes 0-{len(body) - 1}/{len(body)}"} if status == 206 else {}
    site = serve({"/": Reply(body, status, fields), "/next": "<title>Next</title>", "/empty": Reply(status=204)})
    collection = crawl(site.url)
    assert ok_urls(collection) == {site.url, site / "next"}
    assert [hit.url for hit in collection.search("moon")] == [site.url]
    collection.export_markdown("md")
    collection.export_mirror("mirror")
    assert "full moon" in next(Path("md").glob("*/index.md")).read_text()
    assert "full moon" in next(Path("mirror").glob("*/index.html")).read_text()
    with collection.audit() as audit:
        assert audit.finding("broken-anchor", site / "next#nowhere").pages == [site.url]


def test_an_imported_range_is_a_page_if_it_is_everything():
    def record(name, total):
        block = f"HTTP/1.1 206 \r\nContent-Type: text/html\r\nContent-Range: bytes 0-6/{total}\r\n\r\n<p>Tide"
        fields = f"WARC-Type: response\r\nWARC-Target-URI: http://site.test/{name}\r\nWARC-Date: 2020-01-01T00:00:00Z"
        return f"WARC/1.0\r\n{fields}\r\nContent-Length: {len(block)}\r\n\r\n{block}\r\n\r\n".encode()

    Path("a.warc").write_bytes(record("whole", 7) + record("part", 70))
    rorqual.import_archives("a.warc", workers=1)
    with rorqual.Collection() as collection:
        assert ok_urls(collection) == {"http://site.test/whole"}
