"""A POST's answer is never shown as the page at its URL, and its key never shows."""

import io
import json
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import rorqual
from rorqual.lab import Reply
from tests.helpers import (
    ask,
    assert_archive_is_valid,
    everything_stored,
    in_process,
    links,
    outcome_in_process,
    warc_records,
)
from tests.support.posting import DROP, FormSite, post, queue, redirect


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """The GET of /find comes first, so that whatever goes by the latest capture would show a POST."""
    folder = tmp_path_factory.mktemp("posts") / "crawl"
    routes = {
        "/": links("/find"),
        "/find": "<title>Form</title><p>An ordinary walrus",
        "POST /find": lambda seen: f"<title>Hits</title><p>A posted narwhal {seen.body.decode()} {links('/hit')}",
        "/hit": "<title>Hit</title>",
        "POST /only": redirect(303, "/thanks"),
        "/thanks": "<title>Thanks</title>",
        "/dropped": DROP,
    }
    with FormSite(routes) as site:
        rorqual.crawl(site.url, folder, workers=1)
        bodies = [("find", "q=one+two"), ("find", "q=3"), ("only", "a=1"), ("dropped", "a=2")]
        queue([post(site / path, body) for path, body in bodies], folder)
        rorqual.crawl(site.url, folder, workers=1)
    return site, folder


@pytest.fixture
def site(crawled):
    shutil.copytree(crawled[1], "crawl")
    return crawled[0]


@pytest.fixture
def collection(site, closing):
    return closing(rorqual.Collection("crawl"))


def requests_in(directory):
    with rorqual.Collection(directory) as collection:
        pages = collection.pages(role="page")
        return sorted((page.url, page.method, page.digest) for page in pages if page.status)


def test_views_of_a_url_show_its_get(site, collection, served):
    url = site / "find"
    assert collection.page(url).title == "Form"
    assert collection.page(site / "only") is None
    assert len(collection.history(url).visits) == 1
    assert [hit.url for hit in collection.search("walrus")] == [url]
    assert not list(collection.search("narwhal"))
    assert not list(collection.links_in(site / "hit"))
    assert b"narwhal" not in collection.feed() + b"".join(collection.soif())
    in_process("export", "mirror", "-o", "mirror")
    in_process("export", "markdown", "-o", "markdown/")
    for folder in ("mirror", "markdown"):
        assert b"walrus" in everything_stored(folder)
        assert b"narwhal" not in everything_stored(folder)
    memento = ask(f"{served()}timemap/link/{url}").body.decode()
    assert memento.count("datetime=") == 1


def test_reports_name_the_method_and_never_the_key(site, collection, served):
    rows = [json.loads(line) for line in in_process("export", "pages", "--marks").splitlines()]
    assert sorted(row["method"] for row in rows if row["url"] == site / "find") == ["GET", "POST", "POST"]
    assert "a POST to it: maybe-sent" in in_process("why", site / "dropped")
    commands = [["status"], ["stats"], ["check"], ["graph"], ["export", "links"], ["export", "pages"]]
    commands += [["why", site / path] for path in ("find", "only", "thanks", "hit")]
    shown = [outcome_in_process(*command)[1] for command in commands]
    server = served()
    for path in ("", "urls", "urls?result=200", "audit", "api/urls", f"cdx?url={site.url}*"):
        response = ask(server + path)
        assert response.status == 200, path
        shown.append(response.body.decode())
    assert [text for text in shown if "# POST" in text or "#after" in text] == []
    assert json.loads(ask(f"{server}api/urls?kind=page").body)["total"] == 6


def test_the_cdx_keys_a_post_by_its_body(site, collection, served):
    [get] = collection.cdx(site / "find")
    keys = [row.urlkey.removeprefix(get.urlkey) for row in collection.cdx(site / "find*")]
    assert keys == ["", "?__wb_method=post&q=3", "?__wb_method=post&q=one%20two"]
    found = ask(f"{served()}cdx?output=json&url={quote(site / 'find?__wb_method=POST&q=3', '')}")
    assert [json.loads(line)["url"] for line in found.body.splitlines()] == [site / "find"]
    assert len(list(collection.cdx(site / "thanks"))) == 1


def test_an_export_and_a_copy_keep_the_requests_apart(site, collection):
    collection.export_warc("site.warc.gz")
    in_process("import", "site.warc.gz", "-d", "imported")
    in_process("import", "site.warc.gz", "-d", "imported")
    in_process("copy", "copied")
    assert requests_in("imported") == requests_in("copied") == requests_in("crawl")
    assert any(record.block.endswith(b"\r\n\r\nq=3") for record in warc_records("imported", type="request"))
    assert_archive_is_valid("imported")


def test_another_tools_post_is_imported_and_never_sent(closing, crawl):
    site = closing(FormSite({"/find": Reply("", 500)}))
    with Path("other.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        for method, body, status in (("GET", b"", "200 OK"), ("POST", b"\ncookie: 1\n", "500 Error")):
            asked = StatusAndHeaders(f"{method} /find HTTP/1.1", [("Cookie", "id=1")], is_http_request=True)
            request = writer.create_warc_record(site / "find", "request", io.BytesIO(body), http_headers=asked)
            head = StatusAndHeaders(status, [], "HTTP/1.1")
            response = writer.create_warc_record(site / "find", "response", io.BytesIO(b"x"), http_headers=head)
            writer.write_request_response_pair(request, response)
    in_process("import", "other.warc.gz")
    assert warc_records(type="request")[1].block == b"POST /find HTTP/1.1\r\n\r\n\ncookie: 1\n"
    collection = crawl(site.url, retry_failed=True)
    assert collection.page(site / "find").status == 200
    rorqual.recrawl("crawl", all=True, workers=1, retries=0)
    assert site.posted == []


def test_forgetting_a_url_takes_its_posts_and_their_bodies(site):
    in_process("forget", site / "find", site / "dropped", "--purge")
    stored = everything_stored()
    assert [text for text in (b"narwhal", b"q=one", b"a=2", b"a=1") if text in stored] == [b"a=1"]
    assert_archive_is_valid()
