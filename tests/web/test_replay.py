"""One archive, replayed and exported after its server has stopped."""

import contextlib
import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace
from urllib.request import url2pathname

import pytest
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import rorqual
from benchmarks import manuals
from rorqual.export.file_names import mirror_path_for
from rorqual.lab import Reply
from rorqual.policy.surt import surt
from tests.helpers import Site, ask, cli, in_namespace, links, serving

SITE = "http://site.localhost/"
PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>alert(1)</script></svg>'
FONT = next(Path("/usr/share/fonts").rglob("*.ttf"), None)
ODD_NAMES = [
    "a",
    "a/",
    "a/index.html",
    "a.html",
    "A.html",
    "a.html/b",
    "q?x=1",
    "q?x=../../..",
    "..%2f..%2fout",
    "n" * 700,
]
LONG = b"<title>&lt;/title>&lt;i></title><a href=#end>down</a><p style='height: 300vh'><p id=end>end"
HOSTILE = {"Set-Cookie": "a=1", "Content-Security-Policy": "script-src *", "Link": "<//b.localhost>; rel=preconnect"}


def front_page(live):
    return f"""<!doctype html><meta charset=windows-1252><title>Caf\xe9</title><link rel=preconnect href={live}>
        <link rel=stylesheet href="/s.css?v=1" integrity=sha256-x><h1>Caf\xe9</h1><img id=kept src="moved?utm_source=x">
        <img src={live}i><iframe src={live}f></iframe><script>document.title = "ran"; location = "{live}"</script>
        <a id=out href={live}>out</a><form action=/q><input name=x value=1><button>Go</button></form>
        {links(*ODD_NAMES)}""".encode("latin-1")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """`live` is a server that the archived page names, and that must never be asked."""
    folder = tmp_path_factory.mktemp("replay")
    with Site() as live:
        sheet = b"@import 'more.css'; @font-face {font-family: kept; src: url(f.ttf)} h1 {font-family: kept}"
        responses = [
            ("", 2020, 200, gzip.compress(front_page(live.url)), {"Content-Encoding": "gzip", **HOSTILE}),
            ("s.css?v=1", 2020, 200, sheet, {"Content-Type": "text/css"}),
            ("more.css", 2020, 200, b"h1 {color: rgb(1, 2, 3)}", {"Content-Type": "text/css"}),
            ("f.ttf", 2020, 200, FONT.read_bytes() if FONT else b"", {"Content-Type": "font/ttf"}),
            ("moved", 2020, 301, b"", {"Location": "/i.svg"}),
            ("i.svg", 2020, 200, PICTURE, {"Content-Type": "image/svg+xml"}),
            ("soon", 2020, 200, b"<meta http-equiv=refresh content='0;url=a#b'>", {"Refresh": f"9;url={live.url}"}),
            ("long", 2020, 200, LONG, {}),
            ("news", 2020, 200, b"old", {}),
            ("news", 2022, 200, b"new", {}),
            ("news", 2024, 503, b"down", {}),
            *((name, 2020, 200, f"<title>{name[:20]}</title>".encode(), {}) for name in ODD_NAMES),
        ]
        with (folder / "old.warc.gz").open("wb") as file:
            writer = WARCWriter(file)
            for path, year, status, body, fields in responses:
                head = StatusAndHeaders(f"{status} X", [*({"Content-Type": "text/html"} | fields).items()], "HTTP/1.1")
                date = {"WARC-Date": f"{year}-01-01T00:00:00Z"}
                writer.write_record(
                    writer.create_warc_record(
                        SITE + path, "response", io.BytesIO(body), len(body), http_headers=head, warc_headers_dict=date
                    )
                )
        rorqual.import_archives([folder / "old.warc.gz"], folder / "crawl", workers=1)
        with serving(folder / "crawl") as url, rorqual.Collection(folder / "crawl") as collection:
            yield SimpleNamespace(url=url, directory=folder / "crawl", collection=collection, live=live)


@pytest.mark.lowest_versions
def test_the_closest_capture_is_replayed(archive):
    def at(timestamp, url=SITE + "news"):
        return ask(f"{archive.url}replay/{timestamp}/{url}")

    assert [at(time).body for time in ("1", "20201201000000", "2021", "2024")] == [b"old", b"old", b"new", b"new"]
    assert (
        at("2020", "https://site.localhost/news?utm_source=x").status == at("2020", "site.localhost/news").status == 200
    )
    assert at("20201301").status == at("2020", "javascript:x").status == at("2020", "").status == 400
    missing = at("2020", SITE + "'&lt;")
    assert missing.status == 404
    assert b"Not in the archive" in missing.body
    assert b"&#39;&amp;lt;" in missing.body
    assert at("2020", SITE + "moved").headers["Location"] == f"/replay/2020/{SITE}i.svg"
    assert at("2020id_", SITE + "moved").headers["Location"] == f"/replay/2020id_/{SITE}i.svg"
    assert at("2020", SITE + "soon").headers["Location"] == f"/replay/2020/{SITE}a#b"
    assert at("2020id_", SITE).body == front_page(archive.live.url)


@pytest.mark.parametrize("address", ["2020/{}", "2020id_/{}", "2020/{}i.svg", "2020id_/{}i.svg", "2020id_/{}soon"])
def test_every_capture_is_sandboxed_and_loses_its_headers(archive, address):
    url = f"{archive.url}replay/{address.format(SITE)}"
    headers = ask(url).headers
    [policy] = headers.get_all("Content-Security-Policy")
    assert policy.startswith("sandbox ")
    assert not [word for word in ("allow-same-origin", "script", "*") if word in policy]
    assert not [name for name in ("Set-Cookie", "Refresh", "Access-Control-Allow-Origin") if name in headers]
    assert "preconnect" not in headers["Link"]
    assert (ask(url, Sec_Fetch_Mode="navigate").headers.get_content_type() == "text/plain") == ("id_" in address)


@pytest.mark.parametrize("window", [{"Sec_Fetch_Dest": "document"}, {"Upgrade_Insecure_Requests": "1"}])
def test_a_window_gets_a_banner_at_the_address_of_the_capture(archive, window):
    def at(address):
        return ask(f"{archive.url}replay/{address}", **window)

    exact = f"20220101000000/{SITE}news"
    for address in (f"2021/{SITE}news", "20220101000000/https://site.localhost/news?utm_source=x"):
        assert at(address).headers["Location"] == f"/replay/{exact}"
    answer = at(exact)
    assert (answer.status, answer.headers["Memento-Datetime"]) == (200, "Sat, 01 Jan 2022 00:00:00 GMT")
    assert f'rel="prev" href="/replay/20200101000000/{SITE}news"'.encode() in answer.body
    assert b'rel="next"' not in answer.body  # The address of the 503 would lead back here.
    assert at(f"2020/{SITE}soon").headers["Location"] == f"/replay/2020/{SITE}a#b"
    assert at(f"2019id_/{SITE}news").body == b"old"
    assert b"<i>" not in at(f"20200101000000/{SITE}long").body
    assert {at(f"20200101000000/{SITE}{name}").status for name in ODD_NAMES} == {200}


def test_a_frame_opened_as_a_window_leads_back_to_the_banner(archive):
    framed = f"{archive.url}replay/20200101000000if_/{SITE}news"
    assert ask(framed, Sec_Fetch_Dest="iframe").body == ask(framed, Upgrade_Insecure_Requests="1").body == b"old"
    assert ask(framed, Sec_Fetch_Dest="document").headers["Location"] == f"/replay/20200101000000/{SITE}news"


def test_other_routes_refuse_what_a_sandboxed_page_sends(archive):
    url = f"{archive.url}cdx?url={SITE}"
    assert ask(url, Origin="null").status == ask(url, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="image").status == 403
    assert ask(url, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document").status == 200


def test_a_pass_opens_one_url_only(archive):
    with serving(archive.directory, token="secret") as url:
        page = ask(f"{url}replay/2020/{SITE}", Authorization="Bearer secret").body.decode()
        sheet = url + page.partition('stylesheet href="/')[2].partition('"')[0]
        assert ask(sheet).status == 200
        others = [sheet.replace("s.css?v=1", "news"), sheet.replace("/2020~", "/2021~"), f"{url}replay/2020/{SITE}"]
        assert [ask(other).status for other in others] == [401] * 3


@pytest.mark.lowest_versions
def test_memento(archive):
    news = SITE + "news"
    old = f"{archive.url}replay/20200101000000/{SITE}news"
    gate = ask(f"{archive.url}timegate/{news}", method="HEAD", Accept_Datetime="Sat, 01 Feb 2020 00:00:00 GMT")
    assert (gate.status, gate.headers["Location"]) == (302, old)
    assert "accept-datetime" in gate.headers["Vary"]
    assert "Memento-Datetime" not in gate.headers
    assert "/20220101000000/" in ask(f"{archive.url}replay/{news}").headers["Location"]
    refused = ask(f"{archive.url}timegate/{news}", Accept_Datetime="soon")
    assert (refused.status, refused.headers["Link"]) == (400, f'<{news}>; rel="original"')
    assert "accept-datetime" in refused.headers["Vary"]
    assert ask(f"{archive.url}timegate/{SITE}none").status == ask(f"{archive.url}timemap/link/{SITE}none").status == 404
    headers = ask(old, method="HEAD").headers
    assert headers["Memento-Datetime"] == "Wed, 01 Jan 2020 00:00:00 GMT"
    assert f'<{news}>; rel="original", <{archive.url}timegate/{news}>; rel="timegate"' in headers["Link"]
    lines = ask(f"{archive.url}timemap/link/{news}").body.decode().splitlines()
    assert lines[3] == f'<{old}>; rel="first memento"; datetime="Wed, 01 Jan 2020 00:00:00 GMT",'
    assert len(lines) == 6


@pytest.mark.lowest_versions
@pytest.mark.parametrize(
    ("query", "years"),
    [
        ("?url=www.site.localhost/news/", "2020 2022 2024"),
        ("?url=site.localhost/ne*&from=2021&to=2022", "2022"),
        ("?url=site.localhost/news&sort=reverse&limit=2", "2024 2022"),
        ("?url=site.localhost/news&closest=202206&limit=2", "2022 2024"),
        ("?url=*.localhost&filter=!status:0&filter=url:news", ""),
        ("?url=*.localhost&filter=~status:5..", "2024"),
        ("?url=site.localhost/a/*&filter=!=mime:text/html", ""),
        ("/search/cdx?url=site.localhost&matchType=host&filter=statuscode:[35]..", "2020 2024"),
        ("/search/cdx?url=site.localhost/news&collapse=statuscode", "2020 2024"),
        ("?url=site.localhost/news&from=&to=2020&limit=", "2020"),
        ("/search/cdx?url=site.localhost/news&page=1", ""),
        ("/search/cdx?url=site.localhost/news&limit=-1", "2024"),
        ("/search/cdx?url=site.localhost/news&offset=1&limit=1", "2022"),
    ],
)
def test_cdx_queries(archive, query, years):
    answer = ask(f"{archive.url}cdx{query}&fl=timestamp")
    assert (answer.status, [line[:4] for line in answer.body.decode().split()]) == (200, years.split())


@pytest.mark.lowest_versions
def test_cdx_formats(archive):
    key, time, facts = ask(f"{archive.url}cdx?url={SITE}i.svg").body.decode().split(" ", 2)
    assert (key, time, json.loads(facts)["mime"]) == ("localhost,site)/i.svg", "20200101000000", "image/svg+xml")
    names, row = ask(f"{archive.url}cdx/search/cdx?url={SITE}i.svg&output=json").json
    assert (names[2], row[2]) == ("original", SITE + "i.svg")
    assert ask(f"{archive.url}cdx/search/cdx?url={SITE}none&output=json").json == []
    mementos = ask(f"{archive.url}timemap/link/{SITE}news").body.decode().replace("first ", "").replace("last ", "")
    assert ask(f"{archive.url}cdx?url={SITE}news&output=link").body.decode().splitlines() == mementos.splitlines()[3:]
    for wrong in (
        "page=1",
        "sort=closest",
        "fl=colour",
        "filter=~url:(",
        "from=May",
        "collapse=url:x",
        "matchType=near",
    ):
        assert ask(f"{archive.url}cdx?url={SITE}&{wrong}").status == 400
    assert surt("https://www.example.org:8080/A/%7Eb/?z=1&a") == "org,example:8080)/a/~b?a&z=1"


@pytest.mark.on_both
def test_revisits_and_304s_replay_and_pack_and_forgotten_pages_do_not(serve, crawl, served):
    same = Reply("the same words " * 100, headers={"ETag": '"1"'})
    site = serve({"/": links("a", "b", "secret"), "/a": [same, Reply(status=304)], "/b": same, "/secret": "secret"})
    collection = crawl(site.url)
    rorqual.recrawl("crawl", workers=1, all=True)
    assert collection.export_mirror("mirror").written == 4
    collection.forget(site / "secret")
    url = served()
    assert [page.status for page in collection.mementos(site / "a")] == [200, 200]
    assert [ask(f"{url}replay/2999/{site / name}").body.decode() for name in "ab"] == [same.body] * 2
    assert ask(f"{url}replay/2999id_/{site / 'secret'}").status == 404
    assert {row.url for row in collection.cdx(site / "*")} >= {site.url, site / "a", site / "b"}
    assert not [*collection.cdx(site / "sec*"), *collection.cdx(site / "secret")]
    with pytest.raises(rorqual.UsageError, match="No page matches"):
        collection.export_mirror("mirror", at="1990")
    assert collection.export_mirror("mirror").removed == 1
    collection.export_wacz("site.wacz")
    with zipfile.ZipFile("site.wacz") as package:
        lines = package.read("indexes/index.cdx").decode().splitlines()
        warc = package.read("archive/data.warc.gz")
    rows = [json.loads(line.split(" ", 2)[2]) for line in lines]
    assert lines == sorted(lines)
    assert "warc/revisit" in {row["mime"] for row in rows}
    for row in rows:
        [record] = ArchiveIterator(io.BytesIO(warc[int(row["offset"]) :][: int(row["length"])]))
        assert record.rec_headers["WARC-Target-URI"] == row["url"] != site / "secret"
        assert record.http_headers.get_statuscode() == row["status"] != "304"


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("WACZ_PYTHON"), reason="set WACZ_PYTHON to a Python that has py-wacz")
def test_py_wacz_validates_the_package(archive):
    cli("export", "wacz", "-d", archive.directory, "-o", "site.wacz")
    validator = [Path(os.environ["WACZ_PYTHON"]).with_name("wacz"), "validate", "-f", "site.wacz"]
    done = subprocess.run(validator, capture_output=True, text=True, timeout=150)
    assert "the passed WACZ is valid" in done.stdout, done.stdout + done.stderr


def test_names_in_a_mirror_never_meet_or_lead_out():
    kinds = ("text/html", "text/plain", "application/octet-stream")
    names = [*ODD_NAMES, "con.html", "a//b", "x/" * 900, "a.txt", "a.bin"]
    for kind in kinds:
        paths = ["/".join(mirror_path_for(SITE + name, kind, has_index=True)).lower() for name in names]
        assert len(set(paths)) == len(names)
        assert not [path for path in paths if any(other.startswith(path + "/") for other in paths)]
        assert all(0 < len(step) < 100 and step[0] != "." for path in paths for step in path.split("/"))
        assert all(path.endswith(".html") == (kind == "text/html") for path in paths)


def test_a_mirror_keeps_to_its_own_folder(archive):
    Path("outside").mkdir()
    Path("outside/mine").write_text("mine")
    with pytest.raises(rorqual.UsageError, match="other than a mirror"):
        archive.collection.export_mirror("outside")
    archive.collection.export_mirror("mirror", ok=True, at="2021")
    assert next(Path("mirror").glob("*/news*")).read_text("utf-8-sig").endswith("old")
    shutil.rmtree(inner := Path("mirror/site.localhost+http/a"))
    inner.symlink_to(Path("outside").resolve())
    Path("mirror/.rorqual-mirror").write_text("../outside/mine\nsite.localhost+http/a/mine\n")
    assert len(archive.collection.export_mirror("mirror").left_alone) == 2
    assert [*Path("outside").iterdir()] == [Path("outside/mine")]


def shown(page):
    return page.wait_for_selector("iframe").content_frame()


def assert_looks_right(page):
    assert page.title() == page.inner_text("h1") == "Café"
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
    assert page.evaluate("document.querySelector('#kept').naturalWidth") == 7
    assert not FONT or page.evaluate("[...document.fonts][0].load().then(font => font.status)") == "loaded"


@pytest.mark.slow
def test_a_browser_shows_the_page_behind_a_token_and_stays_in_the_archive(archive, browser):
    with serving(archive.directory, token="secret") as url, contextlib.closing(browser.new_page()) as page:
        page.goto(f"{url.replace('//', '//any:secret@')}cdx?url={SITE}")  # The browser keeps it, as after a prompt.
        page.goto(f"{url}replay/2020/{SITE}")
        assert_looks_right(shown(page))
        assert shown(page).evaluate("origin") == "null"
        shown(page).click("button")
        page.wait_for_url(f"{url}replay/20200101000000/{SITE}q?x=1")
        assert shown(page).title() == "q?x=1"
        page.go_back()
        with page.expect_navigation():
            shown(page).click("#out")
        assert page.inner_text("h1") == "Not in the archive"
        page.goto(f"{url}replay/2020id_/{SITE}")
    assert not archive.live.log


@pytest.mark.slow
def test_a_browser_steps_through_captures_and_finds_a_fragment(archive, browser):
    with contextlib.closing(browser.new_page()) as page:
        page.goto(f"{archive.url}replay/2019/{SITE}news")
        assert page.inner_text("#banner b") == "2020-01-01 00:00:00"
        assert page.get_attribute("#live", "href") == SITE + "news"
        assert shown(page).inner_text("body") == "old"
        page.click("[rel=next]")
        page.wait_for_url(f"{archive.url}replay/20220101000000/{SITE}news")
        assert shown(page).inner_text("body") == "new"
        page.goto(f"{archive.url}replay/2020/{SITE}long#end")
        shown(page).wait_for_selector("#end:target")
        page.goto(f"{archive.url}replay/2020/{SITE}long")
        shown(page).click("a")
        shown(page).wait_for_selector("#end:target")


@pytest.mark.slow
def test_a_browser_shows_the_mirror_from_files(archive, browser):
    start = Path(archive.collection.export_mirror("mirror").start).resolve()
    with contextlib.closing(browser.new_page()) as page:
        page.goto((start.parent / "site.localhost+http/index.html").as_uri())
        assert_looks_right(page)
        targets = page.evaluate("[...document.querySelectorAll('a:not(#out)')].map(link => link.href)")
    for name, target in zip(ODD_NAMES, targets, strict=True):
        assert f"<title>{name[:20]}</title>" in Path(url2pathname(target.removeprefix("file://"))).read_text()
    assert "site.localhost+http/" in start.read_text()
    assert not archive.live.log


@pytest.mark.slow
@pytest.mark.skipif(not manuals.is_installed(), reason=f"needs Debian's {manuals.PACKAGES}")
def test_the_python_manual_replays_with_its_server_stopped(served, browser):
    looks = """[...document.querySelectorAll('body, h1, a, pre, .related, .highlight span')].map(each => {
        const style = getComputedStyle(each); return [style.color, style.backgroundColor, style.fontFamily].join()})"""
    host = f"127.0.0.1:{manuals.free_port()}"
    requests = []
    first, second = (f"http://{host}/python/tutorial/{name}.html" for name in ("appetite", "interpreter"))
    Path("gather.py").write_text(f"""
import pathlib, rorqual
from benchmarks import manuals
with manuals.nginx(pathlib.Path.cwd() / "nginx", ["{host}"]):
    rorqual.crawl(["{first}", "{second}"], depth=0, workers=1)
""")
    in_namespace(f"ip link set lo up; {sys.executable} gather.py", "--net")
    with contextlib.closing(browser.new_page(java_script_enabled=False)) as original:
        original.goto((manuals.MANUALS["python"] / "tutorial/interpreter.html").as_uri())
        expected = original.evaluate(looks)
    url = served()
    # Behind a proxy its scripts stay off, as they were in the original.
    with contextlib.closing(browser.new_page(extra_http_headers={"Via": "1.1 proxy"})) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{url}replay/2999/{first}")
        shown(page).click("a[accesskey=N]")
        page.wait_for_url(f"{url}replay/*/{second}")
        assert shown(page).evaluate(looks) == expected
        assert len(set(expected)) > 5
        assert shown(page).evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert [each for each in requests if not each.startswith((f"{url}replay/", f"{url}static/"))] == []
