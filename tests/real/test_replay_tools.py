"""Our exports and keys, judged by pywb, its `surt` library, and wabac.js, the engine of ReplayWeb.page."""

import base64
import contextlib
import gzip
import hashlib
import io
import json
import os
import random
import re
import subprocess
import sys
import time
import zipfile
import zlib
from pathlib import Path

import brotli
import pytest
from warcio.archiveiterator import ArchiveIterator

import rorqual
from rorqual.lab import Reply
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.surt import surt
from rorqual.policy.urls import resolve
from tests.helpers import Site, in_namespace, links, raw, warc_files
from tests.support.browser import chromium
from tests.support.posting import FormSite, queue
from tests.support.wabac import WABAC_SW, WITHOUT_WABAC, load_in_wabac

pytestmark = pytest.mark.slow

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PYWB_PYTHON = os.environ.get("PYWB_PYTHON")
needs_pywb = pytest.mark.skipif(not PYWB_PYTHON, reason="set PYWB_PYTHON to a Python that has pywb")

CODINGS = {
    "plain": (None, bytes),
    "gzip": ("gzip", gzip.compress),
    "zstd": ("zstd", zstd.compress),
    "br": ("br", brotli.compress),
    "deflate": ("deflate", zlib.compress),
    "x-gzip": ("x-gzip", gzip.compress),
    "capitals": ("GZIP", gzip.compress),
    "members": ("gzip", lambda data: gzip.compress(data[:50]) + gzip.compress(data[50:])),
    "layers": ("gzip, zstd", lambda data: zstd.compress(gzip.compress(data))),
    "mislabelled": ("gzip", bytes),
}
FRAMINGS = {
    "chunks": lambda data: b"9\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (data[:9], len(data) - 9, data[9:]),
    "extension": lambda data: b"%x;a=b\r\n%b\r\n0\r\n\r\n" % (len(data), data),
    "trailer": lambda data: b"%x\r\n%b\r\n0\r\nServer-Timing: a\r\n\r\n" % (len(data), data),
}


def page_about(name):
    return f"<p>All about {name}. {'Some more words. ' * 9}</p>"


def routes_and_pages():
    """What a site sends, and the status, type and text that each of its pages must replay with."""
    routes = {}
    pages = {}
    for name, (label, encode) in CODINGS.items():
        sent = encode(page_about(name).encode())
        headers = {"Content-Encoding": label} if label else {}
        routes[name] = routes[f"{name}-copy"] = Reply(sent, headers=headers)
        routes[f"{name}-tagged"] = [Reply(sent, headers=headers | {"ETag": '"1"'}), Reply(status=304)]
        pages |= {name + end: [200, "text/html", page_about(name)] for end in ("", "-copy", "-tagged")}
    for name, frame in FRAMINGS.items():
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n"
        routes[name] = raw(head + b"\r\n" + frame(page_about(name).encode()))
        routes[f"{name}-gzip"] = raw(
            head + b"Content-Encoding: gzip\r\n\r\n" + frame(gzip.compress(page_about(name).encode()))
        )
        pages |= {name + end: [200, "text/html", page_about(name)] for end in ("", "-gzip")}
    routes["as-text"] = Reply(page_about("plain"), content_type="text/plain")
    pages["as-text"] = [200, "text/plain", page_about("plain")]
    routes["as-error"] = Reply(page_about("plain"), status=404)
    pages["as-error"] = [404, "text/html", page_about("plain")]
    routes["empty"] = [Reply("", headers={"ETag": '"1"'}), Reply(status=304)]
    pages["empty"] = [200, "text/html", ""]
    # Its copy refers to its first edition, whatever comes after that.
    routes["edited"] = [Reply(page_about("the first")), Reply(page_about("the second"))]
    routes["kept"] = Reply(page_about("the first"))
    pages["kept"] = [200, "text/html", page_about("the first")]
    return {"/": links(*routes)} | {f"/{name}": route for name, route in routes.items()}, pages


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A folder with a crawl, recrawled and exported; and the pages by URL."""
    folder = tmp_path_factory.mktemp("exported")
    routes, pages = routes_and_pages()
    with Site(routes) as site:
        rorqual.crawl(site.url, folder / "crawl", workers=1, host_connections=1)
        time.sleep(1)  # pywb tells captures apart by the second.
        rorqual.recrawl(folder / "crawl", workers=1, all=True)
    with rorqual.Collection(folder / "crawl") as collection:
        collection.export_warc(folder / "site.warc.gz")
        collection.export_wacz(folder / "site.wacz")
    return folder, {site / name: page for name, page in pages.items()}


def test_an_export_has_true_digests_and_lengths_and_only_gzip(exported):
    file = exported[0] / "site.warc.gz"
    subprocess.run([sys.executable, "-c", "from warcio.cli import main; main()", "check", file], check=True)
    originals = {}
    revisits = 0
    with file.open("rb") as stream:
        for record in ArchiveIterator(stream):
            if record.rec_type not in ("response", "revisit"):
                continue
            fields = record.rec_headers
            head = record.http_headers
            facts = fields["WARC-Payload-Digest"], head["Content-Length"], head["Content-Encoding"]
            assert head["Content-Encoding"] in (None, "gzip")
            assert head.get_statuscode() != "304"
            if record.rec_type == "response":
                assert head["Content-Length"] in (None, str(len(record.raw_stream.read())))
                originals[fields["WARC-Record-ID"]] = (*facts, fields["WARC-Date"])
            else:
                assert originals[fields["WARC-Refers-To"]] == (*facts, fields["WARC-Refers-To-Date"])
                revisits += 1
            if fields["WARC-Target-URI"].endswith(("/gzip", "/chunks-gzip")):
                assert head["Content-Encoding"] == "gzip"
    assert revisits >= 5 * len(CODINGS)


def test_an_index_has_each_captures_time_to_the_millisecond(exported):
    with zipfile.ZipFile(exported[0] / "site.wacz") as package:
        lines = package.read("indexes/index.cdx").decode().splitlines()
        warc = package.read("archive/data.warc.gz")
    for line in lines:
        _, timestamp, facts = line.split(" ", 2)
        row = json.loads(facts)
        [record] = ArchiveIterator(io.BytesIO(warc[int(row["offset"]) :][: int(row["length"])]))
        assert timestamp == "".join(filter(str.isdigit, record.rec_headers["WARC-Date"]))
        assert (len(timestamp), row["digest"]) == (17, record.rec_headers["WARC-Payload-Digest"])
    assert sum(line.split()[0].endswith("/gzip-tagged") for line in lines) == 2


def test_a_304_is_listed_with_the_digest_of_the_body_that_it_confirmed(exported):
    folder, pages = exported
    with rorqual.Collection(folder / "crawl") as collection:
        for url in (url for url in pages if url.endswith(("/plain-tagged", "/empty"))):
            digest = base64.b32encode(hashlib.sha1(pages[url][2].encode()).digest()).decode()
            assert [row.digest for row in collection.cdx(url)] == [digest, digest]


@needs_pywb
def test_pywb_replays_every_page_as_itself(exported):
    folder, pages = exported
    script = Path(__file__).with_name("replay_export.py")
    done = in_namespace(f"ip link set lo up; {PYWB_PYTHON} {script} {folder}/site.warc.gz {' '.join(pages)}", "--net")
    replays = json.loads(done.stdout)
    for url, page in pages.items():
        first, last, rewritten = replays[url]
        assert first == last == page, url
        assert page[2] in rewritten[2], url


REPLAY = """async ([address, type, body]) => {
    const response = await fetch("/w/test/" + address, type && {method: "POST", headers: {"Content-Type": type}, body});
    return [response.status, response.headers.get("content-type").split(";")[0], await response.text()];
}"""


@contextlib.contextmanager
def wabac(serve, file):
    with chromium() as browser:
        tab = browser.new_page()
        load_in_wabac(tab, serve, file)
        yield tab


@pytest.mark.skipif(not WABAC_SW, reason=WITHOUT_WABAC)
@pytest.mark.parametrize("name", ["site.wacz", "site.warc.gz"])
def test_wabac_replays_every_page_as_itself(exported, serve, name):
    folder, pages = exported
    with wabac(serve, folder / name) as tab:
        for when in ("1999", "2999", "2999"):  # It answers from its cache the second time.
            for url, page in pages.items():
                status, media_type, text = tab.evaluate(REPLAY, [f"{when}mp_/{url}"])
                assert [status, media_type] == page[:2], url
                assert text.endswith(page[2]), url


def multipart(value):
    parts = [("a", value), ("b", "two words")]
    lines = "".join(f'--X\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{text}\r\n' for name, text in parts)
    return "multipart/form-data; boundary=X", f"{lines}--X--\r\n"


BODIES = [
    *(
        ("application/x-www-form-urlencoded", f"q={each}&n=1")
        for each in ("a", "a+b", "%C3%A9%26", "a%0D%0Ab", "%5B%5D")
    ),
    *(("application/json", json.dumps({"a": [each, {"a": "x y"}]})) for each in (1, 2.0, 2.5, True, None, "é&{'\n")),
    *map(multipart, "12"),
    *(("text/plain", each) for each in ('{"a": 7}', "one")),
    *(("application/octet-stream", each) for each in ("\0\1", "\0\2")),
]


@pytest.fixture(scope="module")
def posted(tmp_path_factory):
    """A folder with a crawl and its exports; and for each request to one URL, its answer. The GET is among them."""
    folder = tmp_path_factory.mktemp("posted")

    def answer(seen):
        return page_about("nothing" if seen.body in (b"", b"one") else hashlib.sha256(seen.body).hexdigest())

    with FormSite({"/": links("/find?x=1"), "/find?x=1": answer}) as site:
        url = site / "find?x=1"
        rorqual.crawl(site.url, folder / "crawl", workers=1, max_pages=1)
        specs = [RequestSpec(url, "POST", body.encode(), (("Content-Type", kind),)) for kind, body in BODIES]
        queue(specs, folder / "crawl")
        rorqual.crawl(site.url, folder / "crawl", workers=1)
    with rorqual.Collection(folder / "crawl") as collection:
        collection.export_warc(folder / "site.warc.gz")
        collection.export_wacz(folder / "site.wacz")
    (folder / "own.warc.gz").write_bytes(b"".join(path.read_bytes() for path in warc_files(folder / "crawl")))
    answers = {(url, *each): answer(spec) for each, spec in zip(BODIES, specs, strict=True)}
    return folder, answers | {(url,): page_about("nothing")}


@needs_pywb
def test_pywb_finds_each_post_and_keys_it_as_we_do(posted):
    folder, answers = posted
    Path("posts.json").write_text(json.dumps(list(answers)))
    script = Path(__file__).with_name("replay_export.py")
    done = in_namespace(f"ip link set lo up; {PYWB_PYTHON} {script} {folder}/own.warc.gz posts.json", "--net")
    assert [text for *_, text in json.loads(done.stdout)] == list(answers.values())
    theirs = [line.split()[0] for line in Path("collections/test/indexes/index.cdxj").read_text().splitlines()]
    with zipfile.ZipFile(folder / "site.wacz") as package:
        assert [line.split()[0] for line in package.read("indexes/index.cdx").decode().splitlines()] == theirs


@pytest.mark.skipif(not WABAC_SW, reason=WITHOUT_WABAC)
@pytest.mark.parametrize("name", ["site.wacz", "site.warc.gz"])
def test_wabac_finds_each_post(posted, serve, name):
    folder, answers = posted
    if name != "site.wacz":  # When it makes the index itself, it loses a body with a line break in a value.
        answers = {request: text for request, text in answers.items() if not re.search(r"%0A|\\n", request[-1])}
    with wabac(serve, folder / name) as tab:
        texts = {request: tab.evaluate(REPLAY, [f"2999id_/{request[0]}", *request[1:]])[2] for request in answers}
    assert texts == answers


def odd_urls():
    sites = ["http://www.Example.org", "https://www2.a.test.:8443", "http://[::1]:8080", "https://[2001:db8::1]"]
    sites += ["http://bücher.example", "ftp://ftp.a.test:2121", "gopher://www.www.a.test", "http://a..b.test:443"]
    parts = [
        *"/////?&&==aZ.;+ %é|^{\\'",
        "..",
        "%2e",
        "%2E%2e",
        "%2F",
        "%252f",
        "%23",
        "%3F",
        "%26",
        "%3d",
        "%25",
        "%00",
    ]
    parts += ["%7E", "%ff", "%2", "b.aspx", f"/(S({'a' * 24}))/", f"/({'1' * 24})/", "CFID=1&CFTOKEN=2"]
    parts += [f"{name}={'A1' * 16}" for name in ("jsessionid", "PHPSESSID", "sid")] + [
        f"ASPSESSIONIDabcdefgh={'Z' * 24}"
    ]
    choose = random.Random(1)
    typed = [f"{choose.choice(sites)}/{''.join(choose.choices(parts, k=choose.randrange(9)))}" for _ in range(20_000)]
    return sorted(filter(None, map(resolve, [*typed, "news://a.test/Some.Group", "nntp://a.test:1119/g/1"])))


@needs_pywb
def test_keys_are_those_of_the_surt_library():
    urls = odd_urls()
    script = "import json, sys, surt; print(json.dumps([surt.surt(url) for url in json.load(sys.stdin)]))"
    done = subprocess.run(
        [PYWB_PYTHON, "-c", script], input=json.dumps(urls), capture_output=True, text=True, check=True
    )
    assert len(urls) > 15_000
    assert [(url, key) for url, key in zip(urls, json.loads(done.stdout), strict=True) if surt(url) != key] == []
