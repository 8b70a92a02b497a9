"""What an export leaves out on purpose."""

import gzip
import json
import zipfile
from pathlib import Path

from rorqual.lab import Reply
from rorqual.store import settings_file
from tests.helpers import in_process, links, raw


def test_a_session_that_was_archived_as_sent_is_not_exported(serve, crawl):
    site = serve({"/": Reply("page", headers={"Set-Cookie": "session=0a1b2c3d4e5f6071; Path=/"})})
    collection = crawl(site.url)
    collection.export_warc("public.warc.gz")
    assert b"0a1b2c3d4e5f6071" in gzip.decompress(Path("public.warc.gz").read_bytes())
    settings_file.save(Path("crawl/rorqual.toml"), {"cookies": "cookies.txt"}, {})  # As an earlier release left it.
    collection.export_warc("private.warc.gz")
    exported = gzip.decompress(Path("private.warc.gz").read_bytes())
    assert b"0a1b2c3d4e5f6071" not in exported
    assert b"Rorqual-Redacted: set-cookie" in exported


def test_a_part_is_neither_offered_for_replay_nor_exported_as_text(serve, crawl):
    cut = raw(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n<p>The start")
    site = serve({"/": links("cut"), "/cut": cut})
    crawl(site.url, retries=0).export_wacz("site.wacz")
    with zipfile.ZipFile("site.wacz") as package:
        lines = package.read("indexes/index.cdx").decode().splitlines()
        assert b"<p>The start" in gzip.decompress(package.read("archive/data.warc.gz"))
        assert b"/cut" not in package.read("pages/pages.jsonl")
    indexed = {json.loads(line.split(" ", 2)[2])["url"] for line in lines}
    assert indexed & {site.url, site / "cut"} == {site.url}
    row = json.loads(in_process("export", "pages", "--text", "--outcome", "truncated"))
    assert (row["url"], row["text"]) == (site / "cut", None)
