"""Downloads, judged against the command line and by other people's tools."""

import gzip
import html
import http.client
import io
import json
import os
import random
import re
import shutil
import subprocess
import threading
import zipfile
from pathlib import Path

import pytest
from warcio import ArchiveIterator

import rorqual
from rorqual.lab import Reply
from rorqual.web.exports import EXPORTS
from tests.helpers import Site, ask, in_process, links, outcome_in_process, serving, wait_until

DATA = '<script type="application/ld+json">{"@id": "urn:a", "urn:name": "Rorqual"}</script>'
PICTURE = Reply(b"\x89PNG\r\n\x1a\n", content_type="image/png")
ROUTES = {
    "/": f"<title>=Whales</title>{DATA}<p>Blue whales eat krill.{links('shop/a', 'other', 'gone')}",
    "/shop/a": '<title>Krill</title><link rel=stylesheet href="/old.css"><p>Krill swim.<iframe src="/frame"></iframe>'
    + links("/other"),
    "/old.css": Reply(status=301, headers={"Location": "/new.css"}),
    "/new.css": Reply("p { background: url(/back.png) }", content_type="text/css"),
    "/frame": '<p>Framed<img src="/framed.png">',
    "/other": '<title>Other</title><p>Seals bark.<img src="/seal.png">',
    **dict.fromkeys(("/back.png", "/framed.png", "/seal.png"), PICTURE),
}
NEEDED = {"/shop/a", "/old.css", "/new.css", "/back.png", "/frame", "/framed.png"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("downloads") / "whales"
    with Site(ROUTES) as site:
        rorqual.crawl(site.url, folder, workers=1, on_page=lambda page: {"at": page.url, "title": page.title})
    with (folder / "rorqual.toml").open("a") as settings:
        settings.write('\n[[scrape]]\nselect = "p"\nfield = "text"\n')
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serving(folder) as url:
        yield url


def get(url, name):
    answer = ask(f"{url}download/{name}")
    assert answer.status == 200, answer.body
    return answer.body


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        assert package.testzip() is None and len(set(package.namelist())) == len(package.namelist())
        return {name: package.read(name) for name in package.namelist()}


def files_in(folder):
    found = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def records_of(warc):
    subprocess.run(["gzip", "-t"], input=warc, check=True)
    found = []
    for record in ArchiveIterator(io.BytesIO(warc), check_digests="raise"):
        if record.rec_type != "warcinfo":
            found.append((record.rec_headers["WARC-Target-URI"], record.rec_type, record.content_stream().read()))
    return found


def paths_in(warc):
    return {"/" + url.split("/", 3)[3] for url, _, _ in records_of(warc)}


@pytest.mark.parametrize(
    "kind", ["pages", "pages-text", "links", "links-text", "chunks", "items", "records", "failures"]
)
def test_a_table_is_what_the_command_writes(url, folder, kind):
    for format in ("csv", "jsonl", "json", "parquet"):
        name = f"{kind}.{format}"
        outcome_in_process("export", *kind.replace("-", " --").split(), "-d", folder, "-o", name)
        assert get(url, name) == Path(name).read_bytes()
    assert kind == "failures" or get(url, f"{kind}.jsonl")


def test_the_other_files_and_folders_are_what_the_command_writes(url, folder):
    for kind in ("mirror", "markdown", "llms"):
        in_process("export", kind, "-d", folder, "-o", kind)
    assert unzipped(get(url, "mirror.zip")) == files_in("mirror")
    assert unzipped(get(url, "markdown.zip")) == files_in("markdown")
    assert {name: get(url, name) for name in ("llms.txt", "llms-full.txt")} == files_in("llms")
    for name in EXPORTS:
        if name.startswith(("rdf.", "summaries.")):
            in_process("export", "rdf" if "rdf." in name else "soif", "-d", folder, "-o", name)
            assert get(url, name) == Path(name).read_bytes()


@pytest.mark.parametrize("ending", ["html", "csv", "json", "jsonl", "parquet", "xml"])
def test_the_audit_is_what_the_command_writes(url, folder, ending):
    name = f"audit.{ending}"
    outcome_in_process("check", "-d", folder, "-o", name, "--rule", "deep-page", "--deep", "0")
    assert get(url, f"{name}?rule=deep-page&deep=0") == Path(name).read_bytes()
    assert ending == "parquet" or b"/shop/a" in Path(name).read_bytes()
    assert ask(f"{url}download/{name}?rule=whales").status == 400


def test_the_audit_as_text_has_every_finding(serve, crawl, served):
    crawl(serve({"/": links(*(f"gone{number}" for number in range(30)))}).url)
    text = get(served(), "audit.txt").decode()
    assert len(set(re.findall(r"/gone\d+", text))) == 30 and "--" not in text


def test_the_archives_hold_what_the_command_writes(url, folder):
    in_process("export", "warc", "-d", folder, "-o", "site.warc.gz")
    expected = records_of(Path("site.warc.gz").read_bytes())
    assert records_of(get(url, "archive.warc.gz")) == expected
    assert records_of(unzipped(get(url, "archive.wacz"))["archive/data.warc.gz"]) == expected


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("WACZ_PYTHON"), reason="set WACZ_PYTHON to a Python that has py-wacz")
def test_py_wacz_finds_a_download_valid(url):
    Path("site.wacz").write_bytes(get(url, "archive.wacz?q=shop"))
    subprocess.run([Path(os.environ["WACZ_PYTHON"]).with_name("wacz"), "validate", "-f", "site.wacz"], check=True)


def test_filters_keep_the_pages_in_view_and_what_those_need(url):
    for name in ("pages", "items", "records", "chunks"):
        assert [b"/shop/a" in row for row in get(url, f"{name}.jsonl?q=shop&kind=page").splitlines()] == [True]
    assert [json.loads(row)["status"] for row in get(url, "pages.jsonl?failed=1").splitlines()] == [404]
    assert paths_in(get(url, "archive.warc.gz?q=shop")) == NEEDED
    assert paths_in(unzipped(get(url, "archive.wacz?q=shop"))["archive/data.warc.gz"]) == NEEDED
    names = {re.split("[~.]", Path(path).name)[0] for path in unzipped(get(url, "mirror.zip?q=shop"))}
    assert names == {"index", "a", "new", "back", "frame", "framed"}
    assert len(unzipped(get(url, "markdown.zip?q=shop"))) == 1
    assert get(url, "rdf.nq?q=shop") == b""


def test_each_button_of_the_page_gives_a_file_with_the_filters_in_view(url):
    page = ask(f"{url}downloads?q=shop&kind=page&sort=url").body.decode()
    assert "<b>1 URL</b>" in page and "Text in the URL or title: shop" in page
    offered = [html.unescape(each) for each in re.findall(r'href="/download/([^"]+)"', page)]
    assert {each.partition("?")[0] for each in offered} >= {name for name in EXPORTS if "failures" not in name}
    for each in offered:
        assert "q=shop&kind=page" in each or each.startswith("audit.")
        answer = ask(f"{url}download/{each}", method="HEAD")
        assert answer.headers["Content-Disposition"] == f'attachment; filename="whales-{each.partition("?")[0]}"'


def test_a_wrong_request_is_an_error_and_no_file(url):
    for name, status in (("nothing.csv", 404), ("mirror.zip?kind=whale", 400), ("pages.csv?knd=page", 400)):
        answer = ask(f"{url}download/{name}")
        assert (answer.status, answer.headers["Content-Disposition"]) == (status, None)


def test_a_collection_without_pages_gives_sound_files(serve, crawl, served):
    crawl(serve({"/robots.txt": Reply("User-agent: *\nDisallow: /", content_type="text/plain")}).url)
    url = served()
    files = {name: get(url, name) for name in EXPORTS if not name.startswith("records.")}
    assert unzipped(files["markdown.zip"]) == unzipped(files["screenshots.zip"]) == {}
    assert [*unzipped(files["mirror.zip"])] == ["index.html"] and "datapackage.json" in unzipped(files["archive.wacz"])


@pytest.mark.on_both
def test_downloads_work_beside_a_crawl_and_hold_no_secret(serve, crawl, served):
    released = threading.Event()
    home = Reply("<title>Club</title><p>Members only." + links("slow"), headers={"Set-Cookie": "sid=S3SS10N-C00K1E"})
    site = serve({"/": home, "/slow": lambda _: released.wait(60) and "<p>Late"})
    crawling = threading.Thread(target=crawl, args=[site.url], kwargs={"auth": "ann:PA55W0RD"})
    crawling.start()
    try:
        wait_until(lambda: "/slow" in site.asked)
        url = served()
        wait_until(lambda: b"Club" in get(url, "pages.csv"))
        names = ("pages-text.csv", "archive.warc.gz", "archive.wacz", "mirror.zip", "markdown.zip", "audit.json")
        files = {name: get(url, name) for name in names}
        assert paths_in(get(url, "archive.warc.gz?kind=page")) == {"/"}
    finally:
        released.set()
        crawling.join()
    for name in ("archive.wacz", "mirror.zip", "markdown.zip"):
        files |= unzipped(files.pop(name))
    for name, content in files.items():
        content = gzip.decompress(content) if name.endswith(".gz") else content
        assert not re.search(b"S3SS10N|PA55W0RD|YW5uOlBBNTVXMFJE", content), name


def test_a_download_that_leaves_out_damaged_records_says_so_in_its_name(serve, crawl, served, monkeypatch):
    large = Reply(random.Random(0).randbytes(200_000), content_type="image/png")
    site = serve({"/": "<p>Whales<img src=a.png>" + links("b", "c"), "/a.png": large, "/b": "<p>Krill", "/c": "<p>Cod"})
    page = crawl(site.url).page(site / "b")
    with Path("crawl/archive", page.warc).open("r+b") as file:
        file.seek(page.offset + 60)
        file.write(b"\0" * 40)
    url = served()

    def name_of(download):
        return ask(f"{url}download/{download}").headers.get_filename().removeprefix("crawl-")

    for name in ("mirror.zip", "archive.warc.gz", "pages-text.csv", "rdf.nq", "llms-full.txt", "audit.csv"):
        assert name_of(name) == name.replace(".", "-incomplete.", 1)
    assert name_of("search.csv?q=krill") == "search-incomplete.csv"
    assert name_of("answer.csv?query=ASK%7B%7D") == "answer-incomplete.csv"
    assert name_of(f"triples.nt?about={site.url}") == "triples-incomplete.nt"
    assert name_of(f"page-triples.nt?url={page.url}") == "page-triples-incomplete.nt"
    assert b"stored copy is damaged" in ask(f"{url}page?url={page.url}").body
    assert b"stored copy is damaged" not in ask(f"{url}page?url={site.url}").body
    assert b"leaves out 1 page" in ask(f"{url}search?q=krill").body
    assert json.loads(ask(f"{url}api/search?q=krill").body)["left_out"] == 1
    assert b"texts cannot be compared" in ask(f"{url}changes?url={page.url}&before=0&after=1").body
    assert (name_of("links.csv"), name_of("mirror.zip?kind=asset")) == ("links.csv", "mirror.zip")
    assert len(unzipped(get(url, "mirror.zip"))) == 4
    assert b"mirror.zip lacks the content of 1 URL" in ask(f"{url}downloads").body

    monkeypatch.setattr("rorqual.web.routes.downloads._CHECKING_SECONDS", 0)  # As if the collection were vast.
    with pytest.raises(http.client.IncompleteRead):
        name_of("archive.wacz")
    assert (name_of("archive.wacz"), name_of("markdown.zip")) == ("archive-incomplete.wacz", "markdown-incomplete.zip")
    rorqual.recrawl(all=True, workers=1)
    for name in ("pages-text.csv", "mirror.zip", "rdf.nq", "search.csv?q=krill", "answer.csv?query=ASK%7B%7D"):
        assert name_of(name) == name.partition("?")[0]


def test_the_triples_of_a_dump_that_was_cut_short_are_named_incomplete(serve, crawl, served):
    whole = "".join(f'<urn:s{number}> <urn:p> "{number}" .\n' for number in range(5000))  # Past what is held back.
    dumps = {"/whole.ttl": whole, "/cut.ttl": whole + '<urn:s> <urn:p> "unfini'}
    site = serve({path: Reply(dump, content_type="text/turtle") for path, dump in dumps.items()})
    crawl([site / "whole.ttl", site / "cut.ttl"])
    url = served()
    for download in ("rdf.nq?q=", "page-triples.nt?url="):
        cut, sound = (ask(f"{url}download/{download}{site / name}") for name in ("cut.ttl", "whole.ttl"))
        assert ["-incomplete." in each.headers.get_filename() for each in (cut, sound)] == [True, False]
        assert (cut.body.count(b"\n"), sound.body.count(b"\n")) == (5000, 5000)
    assert ask(f"{url}download/rdf.ttl").headers.get_filename() == "crawl-rdf-incomplete.ttl"
    notices = [b"could not be read to its end" in ask(f"{url}page?url={site.origin}{path}").body for path in dumps]
    assert notices == [False, True]


@pytest.mark.slow
@pytest.mark.feature("render")
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
def test_a_rendered_page_has_its_screenshot_and_what_its_scripts_asked_for(serve, crawl, served):
    script = "<script>fetch('/' + 'stock'); fetch('/price?_=' + Date.now())</script>"
    routes = {"/": "<p>Home" + links("shop"), "/shop": f"<p>Krill{script}"}
    site = serve(routes, default=Reply("{}", content_type="application/json"))
    crawl(site.url, render="always", screenshots=True)
    url = served()
    in_process("export", "screenshots", "-o", "shots")
    assert unzipped(get(url, "screenshots.zip")) == files_in("shots") != {}
    paths = paths_in(get(url, "archive.warc.gz?q=shop"))
    assert {path.partition("?")[0] for path in paths} == {"/shop", "/stock", "/price"}
