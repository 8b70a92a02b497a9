"""Importing other tools' archives, rebuilding a catalog, and exporting WARC files."""

import base64
import gzip
import hashlib
import io
import itertools
import os
import signal
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

import rorqual
from rorqual.lab import Reply
from rorqual.lab.words import prose
from rorqual.read.archives import Damage, read_archive
from rorqual.store import settings_file
from tests import helpers
from tests.helpers import (
    ROOT,
    assert_archive_is_valid,
    cli,
    first_places,
    links,
    start,
    suite,
    text,
    wait_until,
    warc_records,
)

SITE = "http://old.example/"
HTML = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def sha1(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def record(url, block, year=2020, type="response", **fields):
    fields = {
        "WARC-Type": type,
        "WARC-Record-ID": f"<{uuid.uuid5(uuid.NAMESPACE_URL, f'{url} {year} {type}').urn}>",
        "WARC-Date": f"{year}-06-01T00:00:00Z",
        "WARC-Target-URI": url if ":" in url else SITE + url,
        "WARC-Block-Digest": sha1(block),
        "Content-Type": "text/plain" if type == "resource" else "application/http",
        "Content-Length": len(block),
    } | {"WARC-" + name.replace("_", "-"): value for name, value in fields.items()}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.0\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


def html(title):
    return f"<title>{title}</title><p>{'Enough words to be worth sharing. ' * 3}".encode()


def page(url, title, year=2020):
    return record(url, HTML + b"\r\n" + html(title), year)


def warc(name, *records):
    Path(name).write_bytes(b"".join(map(gzip.compress, records) if name.endswith(".gz") else records))
    return name


def take(*files, directory="crawl", workers=1):
    return rorqual.import_archives(files, directory, workers=workers, **first_places(directory))


def titles(directory="crawl", **select):
    with rorqual.Collection(directory) as collection:
        return {each.url.removeprefix(SITE): each.title for each in collection.pages(**select)}


def exports(directory="crawl", without=(), **select):
    with rorqual.Collection(directory) as collection:
        pages = {each.url: each.as_dict() for each in collection.pages(**select)}
        for row in pages.values():
            row |= dict.fromkeys(("cursor", "elapsed", *without))
            row["via"] = row["via"] if row["role"] in ("page", "asset") else None
        return pages, sorted(collection.links(**select), key=repr)


def lose_catalog():
    """Returns what `rebuild_catalog` must be told."""
    for path in Path("crawl").glob("catalog.sqlite*"):
        path.unlink()
    has_server = "catalog" in settings_file.places(Path("crawl/rorqual.toml"))
    return {"catalog": helpers.places_for(os.urandom(4).hex())["catalog"]} if has_server else {}


@pytest.mark.slow
@pytest.mark.on_both
def test_the_public_samples_import_and_a_second_time_changes_nothing(closing):
    cases = suite("warc")
    folder = ROOT.parent / "shared/conformance/warc"
    first = take(folder, workers=2)
    assert first.problems == []
    assert first.records == sum(case["records"] - case["types"].get("arc_header", 0) for case in cases)
    collection = closing(rorqual.Collection("crawl"))
    for url in {url for case in cases for url in case["response_urls"] if url.startswith("http")}:
        assert collection.page(url).outcome == "fetched"
    assert collection.page("http://example.com/").title == "Example Domain"
    before = exports(), warc_records()
    second = take(folder)
    assert (second.captures, second.run, second.unresolved) == (0, None, first.unresolved)
    assert (exports(), warc_records()) == before
    assert_archive_is_valid()


@pytest.mark.slow
@pytest.mark.on_both
def test_captures_take_their_place_in_time_and_revisits_wait_for_their_originals():
    same = {"type": "revisit", "Payload_Digest": sha1(html("first"))}
    not_modified = {"type": "revisit", "Profile": "http://netpreserve.org/warc/1.0/revisit/server-not-modified"}
    late = [
        page("a", "third", 2022),
        record("copy", HTML + b"Transfer-Encoding: chunked\r\n\r\n", 2021, **same),
        record("b", b"", 2021, Refers_To_Date="2018-06-01T00:00:00Z", **not_modified),
        record("lost", HTML + b"\r\n", type="revisit", Payload_Digest=sha1(b"never archived")),
    ]
    assert take(warc("late.warc.gz", *late)).unresolved == 3
    early = warc("early.warc", page("a", "second", 2020), page("b", "b", 2018), page("a", "first", 2018))
    result = take(early)
    assert (result.run, result.captures, result.unresolved) == (2, 5, 1)
    assert titles() == {"a": "third", "b": "b", "copy": "first"}
    assert titles(at="2019") == {"a": "first", "b": "b"}
    assert titles(at="2020")["a"] == "second"
    assert titles(change="unchanged") == {"b": "b"}
    with rorqual.Collection("crawl") as collection:
        assert collection.body(SITE + "copy") == html("first")
        assert collection.forget(SITE + "a", SITE + "lost", purge=True).purged == 3
        assert collection.body(SITE + "copy") == html("first")
    again = take("late.warc.gz", early)
    assert (again.captures, again.skipped, again.unresolved) == (0, {"forgotten": 4}, 0)
    assert_archive_is_valid()


@pytest.mark.lowest_versions
def test_odd_messages_are_read_for_what_they_are():
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(html("ok")), html("ok"))
    blocks = {
        "h2": b"HTTP/2 200\r\ncontent-type: text/html\r\n\r\n" + html("ok"),
        "newlines": b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n" + html("ok"),
        "continue": b"HTTP/1.1 100 Continue\r\n\r\n" + HTML + b"\r\n" + html("ok"),
        "headless": html("ok"),
        "chunked": HTML + b"Transfer-Encoding: chunked\r\n\r\n" + chunked,
        "not-chunked": HTML + b"Transfer-Encoding: chunked\r\n\r\n" + html("ok"),
        "gzip": HTML + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(html("ok")),
    }
    for coding in ("gzip", "br", "zstd", "deflate"):
        blocks[f"not-{coding}"] = HTML + f"Content-Encoding: {coding}\r\n\r\n".encode() + html("ok")
    others = [
        record("resource", html("ok"), type="resource"),
        record("h2", b"GET /h2 HTTP/2\r\nAuthorization: secret\r\nAccept: */*\r\n\r\n", 2021, "request"),
        record("h2", blocks["h2"], 2021),
        record("form", b"CONNECT old.example:443 HTTP/1.1\r\n\r\n", type="request"),
        page("form", "thanks"),
        record("dns:old.example", b"127.0.0.1"),
    ]
    result = take(warc("odd.warc.gz", *itertools.starmap(record, blocks.items()), *others))
    assert (result.skipped, result.damaged) == ({"not-get": 1, "not-http": 1}, 0)
    with rorqual.Collection("crawl") as collection:
        found = {each.url.removeprefix(SITE): (each.outcome, each.body) for each in collection.pages()}
    assert found == dict.fromkeys([*blocks, "resource"], ("fetched", html("ok")))
    assert [each.block for each in warc_records(type="request")] == [b"GET /h2 HTTP/2\r\nAccept: */*\r\n\r\n"]
    assert_archive_is_valid()


@pytest.mark.parametrize("form", ["plain", "gzip", "arc"])
def test_damage_anywhere_in_a_record_spares_the_others(form):
    def arc(name):
        return f"{SITE}{name} 127.0.0.1 20200601000000 text/html {len(HTML) + 2}\n".encode() + HTML + b"\r\n\n"

    pack = {"plain": lambda name: page(name, name), "gzip": lambda name: gzip.compress(page(name, name)), "arc": arc}
    parts = list(map(pack[form], "abc"))
    for index, part in enumerate(parts):
        for at in range(1, len(part) - 4, 3):
            cut = part[:at] + (b"\n" if form == "arc" else b"")
            for broken in (cut, part[:at] + b"9" + part[at:], part[:at] + b"\xff" + part[at + 1 :]):
                found = read_archive(io.BytesIO(b"".join([*parts[:index], broken, *parts[index + 1 :]])))
                urls = {each.fields.get("warc-target-uri") for each in found if not isinstance(each, Damage)}
                assert urls >= {SITE + name for name in "abc".replace("abc"[index], "")}, (index, broken)


@pytest.mark.slow
def test_every_packing_is_read_and_damage_is_reported():
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/stream.warc.gz").write_bytes(gzip.compress(page("a", "a") + page("b", "b")))
    Path("in/blocks.warc.gz").write_bytes(gzip.compress(page("c", "c")[:99]) + gzip.compress(page("c", "c")[99:]))
    warc("in/rotten.warc", page("d", "d").replace(b"Enough", b"Enouhg"), page("e", "e"), page("f", "f")[:-50])
    with zipfile.ZipFile("in/site.wacz", "w") as package:
        package.writestr("archive/data.warc.gz", gzip.compress(page("g", "g")))
    done = cli("import", "in", "--workers", "1")
    assert "2 damaged records" in done.stdout
    assert "rotten.warc, offset 0: the record does not match its digest" in done.stderr
    assert set(titles()) == set("abceg")
    Path("notes.txt").write_text("no archive")
    assert "is not a WARC" in cli("import", "notes.txt", "-d", "other", expect=2).stderr
    assert "no file" in cli("import", "missing.warc", "-d", "other", expect=2).stderr
    assert not Path("other").exists()


@pytest.mark.slow
def test_a_killed_import_resumes_and_overlapping_files_add_each_record_once():
    pages = [page(f"p{number % 1500}", number, 2000 + number // 1500) for number in range(3000)]
    files = warc("one.warc", *pages), warc("two.warc", *pages[:2500])
    process = start("import", *files, "--workers", "2")
    wait_until(lambda: Path("crawl/rorqual.toml").exists() and titles())
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    take(*files, workers=2)
    assert titles() == {f"p{number}": str(number + 1500) for number in range(1500)}
    assert titles(at="2000") == {f"p{number}": str(number) for number in range(1500)}
    assert len(warc_records(type="response")) == 3000
    assert rorqual.Collection("crawl").verify().ok


@pytest.mark.slow
def test_a_page_that_hangs_its_reader_is_archived_unread():
    Path("crawl").mkdir()
    Path("crawl/rorqual.toml").write_text('[site."slow.example"]\nmax_read_time = 0.001\n')
    heavy = record("http://slow.example/", HTML + b"\r\n" + links(*range(40_000)).encode())
    take(warc("in.warc", page("a", "a"), heavy, page("b", "b")))
    assert titles(outcome="fetched") == {"a": "a", "b": "b"}
    assert list(titles(outcome="reader-error")) == ["http://slow.example/"]


@pytest.mark.slow
def test_imported_urls_are_recrawled_under_the_robots_txt_of_today(serve, crawl):
    site = serve({"/a": "<title>now</title>", "/": links("a")})
    take(
        warc("in.warc", page(site / "a", "then"), record(site / "robots.txt", HTML + b"\r\nUser-agent: *\nDisallow: /"))
    )
    assert rorqual.recrawl("crawl", all=True, workers=1, allow_private=True).run == 2
    assert (titles()[site / "a"], titles(at="2021")[site / "a"]) == ("now", "then")
    take(warc("more.warc", page(site / "b", "imported")))
    assert crawl(site.url).result.run == 4
    before = exports()
    rorqual.rebuild_catalog("crawl", workers=1, **lose_catalog())
    assert exports() == before


@pytest.fixture
def history(serve, crawl):
    """A collection with two runs, revisits of both kinds, and pages that were forgotten."""

    def tagged(request):
        is_known = "if-none-match" in request.headers
        return Reply(status=304, content_type=None) if is_known else Reply(prose(1, 50), headers={"ETag": '"1"'})

    site = serve(
        {
            "/": links("secret", "tagged", "moved", "edited", "pardoned", "http://elsewhere.example/") + "<img src=i>",
            "/secret": prose(2, 50),
            "/tagged": tagged,
            "/moved": Reply(status=301, headers={"Location": "/copy"}),
            "/copy": prose(2, 50),
            "/edited": ["<title>old</title>", "<title>new</title>" + links("deep")],
        },
        default="<title>other</title>",
    )
    collection = crawl(site.url)
    rorqual.recrawl("crawl", all=True)
    collection.forget(site / "secret", site / "pardoned")
    collection.unforget(site / "pardoned")
    collection.close()
    return site


@pytest.mark.on_both
def test_a_rebuilt_catalog_exports_the_same_and_brings_back_nothing_forgotten(history):
    before = [*exports(), *exports(run=1)]
    records = warc_records()
    with pytest.raises(rorqual.UsageError, match="sound catalog"):
        rorqual.rebuild_catalog("crawl")
    result = rorqual.rebuild_catalog("crawl", workers=2, **lose_catalog())
    assert (result.unresolved, result.damaged) == (0, 0)
    for now, then in zip([*exports(), *exports(run=1)], before, strict=True):
        assert now == then
    assert warc_records() == records
    with rorqual.Collection("crawl") as collection:
        assert collection.why(history / "secret").outcome == "forgotten"
        assert collection.why("http://elsewhere.example/").outcome == "out-of-scope"
        assert collection.forget(purge=True).purged == 4
        assert collection.body(history / "copy").decode() == prose(2, 50)
    assert not warc_records(url=history / "secret")
    assert_archive_is_valid()


@pytest.mark.slow
def test_an_unfinished_crawl_resumes_after_its_catalog_was_damaged(serve, crawl):
    site = serve({"/": links(*"abcdx"), "/robots.txt": text("User-agent: *\nDisallow: /x")}, default="page")
    crawl(site.url, max_pages=3).close()
    with max(Path("crawl/archive").iterdir()).open("ab") as file:
        file.write(gzip.compress(page("torn", "by a crash"))[:-40])
    lose_catalog()
    assert "import --rebuild" in cli("crawl", site.url, expect=3).stderr
    Path("crawl/catalog.sqlite").write_bytes(b"rubbish" * 1000)
    assert "import --rebuild" in cli("status", expect=3).stderr
    cli("import", "--rebuild")
    assert list(titles(outcome="disallowed")) == [site / "x"]
    assert crawl().result.run == 1
    assert sorted(site.asked) == ["/", "/a", "/b", "/c", "/d"]
    assert_archive_is_valid()


@pytest.mark.on_both
def test_exported_files_stand_alone_and_import_as_the_same_pages(history):
    with rorqual.Collection("crawl") as collection:
        collection.export_warc("all.warc.gz")
        assert collection.export_warc("none.warc.gz", site="elsewhere.example").captures == 0
        assert take("all.warc.gz").captures == 0
    cli("export", "warc", "--run", "2", "-o", "second")
    files = ["all.warc.gz", *Path("second").iterdir()]
    subprocess.run(["gzip", "-t", *files], check=True)
    subprocess.run([sys.executable, "-c", "from warcio.cli import main; main()", "check", *files], check=True)
    for file, revisits in zip(files, (True, False), strict=True):
        assert b"/secret\r\n" not in gzip.decompress(Path(file).read_bytes())
        with Path(file).open("rb") as stream:
            kinds = {(each.rec_type, each.rec_headers["WARC-Target-URI"]) for each in ArchiveIterator(stream)}
        assert (("revisit", history / "tagged") in kinds) == revisits
        assert take(file, directory=f"from-{revisits}").unresolved == 0
    local = ("run", "warc", "offset", "depth", "via")
    for directory in ("from-True", "from-False"):  # Or the links to it would show.
        with rorqual.Collection(directory) as collection:
            assert collection.forget(history / "secret").forgotten == 0
    assert exports("from-True", local) == exports("crawl", local)
    assert exports("from-False", (*local, "change")) == exports("crawl", (*local, "change"), run=2)


def test_a_rotten_body_a_future_date_and_a_part_do_not_replace_the_page():
    def with_payload_digest(year, body, stated):
        return record("a", HTML + b"\r\n" + body, year, Block_Digest="", Payload_Digest=sha1(stated))

    part = record("a", b"HTTP/1.1 206 Partial Content\r\n\r\n<ti", 2022)
    good = with_payload_digest(2020, html("Good"), html("Good"))
    rotten = with_payload_digest(2021, html("Gxxd"), html("Good"))
    result = take(warc("a.warc", good, rotten, part, page("a", "Future", 2999)))
    with rorqual.Collection() as collection:
        assert (result.captures, result.damaged, collection.page(SITE + "a").title) == (2, 2, "Good")
