"""Catalogs and archives on servers: naming them, reaching them, and moving between them."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import rorqual
from benchmarks import servers
from benchmarks.manuals import free_port
from rorqual.model import places as spelling
from rorqual.model.records import Capture
from rorqual.store.archive import s3 as s3_files
from rorqual.store.catalog import Catalog
from rorqual.store.folder import Folder
from rorqual.store.storage import files_at
from tests.helpers import assert_archive_is_valid, cli, links, ok_urls


@pytest.mark.parametrize(
    ("given", "saved"),
    [
        ("postgresql://ann:word@db:5432/web", "postgresql://ann@db:5432/web"),
        ("postgresql://ann:w@r/d?#@db/web?schema=a", "postgresql://ann@db/web?schema=a"),
        ("postgresql://db/web?password=w@rd&user=ann&sslpassword=x", "postgresql://db/web?user=ann"),
        ("postgresql:///web?host=/run/postgresql", "postgresql:///web?host=/run/postgresql"),
        ("s3://KEY:se/cr+et@warcs/a?endpoint=http://s3:8333", "s3://warcs/a?endpoint=http://s3:8333"),
        ("/mnt/a:b@c", "/mnt/a:b@c"),
    ],
)
def test_a_place_is_saved_without_its_password(given, saved):
    assert spelling.without_password(given) == saved


def test_passwords_in_urls_work_and_are_kept_nowhere(serve, places, postgres, monkeypatch):
    site = serve({"/": "page"})
    place = places()
    catalog = place["catalog"].replace("@", f":{servers.PASSWORD}@")
    archive = place["archive"].replace("s3://", f"s3://{servers.KEY}:{servers.SECRET}@")
    Path("crawl").mkdir()
    Path("crawl/rorqual.toml").write_text(
        'Auth = "ann:typed-s3cret"\n[site."a.test"]\nheader = {Key = "site-s3cret"}\n'
    )
    with monkeypatch.context() as patch:
        for name in servers.CREDENTIALS:
            patch.delenv(name)
        done = cli("crawl", site.url, "--catalog", catalog, "--archive", archive)
        assert "PGPASSWORD" in cli("status", expect=3).stderr
    with Catalog.connect(place["catalog"]) as kept:
        facts = str(kept.database.query("SELECT * FROM facts"))
    assert "s3cret" not in done.stdout + done.stderr + facts + cli("status", "--json").stdout
    assert Path("crawl/rorqual.toml").read_text().count("s3cret") == 2  # Those that were typed there.
    assert rorqual.Collection("nowhere", catalog=place["catalog"]).body(site.url) == b"page"


def test_what_cannot_be_reached_is_named_at_the_start_and_leaves_nothing_behind(serve, places, postgres, s3):
    site = serve()
    good = places()
    closed = str(free_port())
    for change, words in [
        ({"catalog": good["catalog"].replace(str(postgres.port), closed)}, "Connection refused"),
        ({"catalog": good["catalog"].replace("/postgres?", "/absent?")}, '"absent" does not exist'),
        ({"catalog": good["catalog"].replace("@", ":wrong-s3cret@")}, "password authentication failed"),
        ({"catalog": "postgresql://db.test/web"}, "RORQUAL_LOOPBACK_ONLY"),
        ({"catalog": "mysql://ann:s3cret@db/web"}, "postgresql://user@host/database"),
        ({"catalog": good["catalog"] + "&nonsense=1"}, '"nonsense"'),
        ({"catalog": good["catalog"].replace("@", ":s3cret%@")}, "%25"),
        ({"archive": good["archive"].replace(str(s3.port), closed)}, "the connection was refused"),
        ({"archive": good["archive"].replace("warcs", "absent")}, "no such bucket"),
        ({"archive": good["archive"].replace("s3://", f"s3://{servers.KEY}:wrong-s3cret@")}, "AWS_SECRET_ACCESS_KEY"),
        ({"archive": "s3://warcs/a"}, "RORQUAL_LOOPBACK_ONLY"),
        ({"archive": "s3:/key:s3cret@warcs/a"}, "s3://bucket/prefix"),
        ({"archive": "gs://warcs/a"}, "s3://bucket/prefix"),
        ({"catalog": None, "workers": 0}, "need --catalog"),
        ({"ray": f"127.0.0.1:{closed}"}, "Cannot reach the Ray cluster"),
    ]:
        with pytest.raises(rorqual.RorqualError, match=words) as raised:
            rorqual.crawl(site.url, **good | change)
        assert "s3cret" not in str(raised.value)
    assert (site.log, Path("crawl").exists()) == ([], False)
    assert "no collection" in cli("status", "--catalog", good["catalog"], expect=3).stderr
    unreachable = good["catalog"].replace(str(postgres.port), closed)
    assert "Cannot reach the catalog" in cli("worker", "--catalog", unreachable, "--wait", expect=3).stderr


def test_a_missing_extra_names_the_install_command():
    code = "import sys; sys.modules['psycopg'] = None; from rorqual.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "worker", "--catalog", "postgresql://localhost/web"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "pip install '.[cluster]'" in done.stderr) == (3, 1, True)


def everything(collection):
    pages = [(page.as_dict(), page.warc and page.body) for page in collection.pages()]
    return pages, list(collection.links()), list(collection.items()), collection.status().remaining


def test_an_unfinished_crawl_is_copied_to_the_cluster_and_back_and_goes_on_in_each(lab, crawl, places, closing):
    web = lab(hosts=3, pages=60)
    place = places()
    first = crawl(web.seeds, max_pages=50, warc_size="30kB", on_page=lambda page: {"url": page.url})
    first.forget(web.seeds[0] + "page/1")
    cli("copy", "big", "--to-catalog", place["catalog"], "--to-archive", place["archive"])
    assert everything(closing(rorqual.Collection("big"))) == everything(first)
    assert "already holds" in cli("copy", "again", "--to-catalog", place["catalog"], expect=2).stderr
    second = crawl(directory="big", max_pages=50)
    cli("copy", "small", "--catalog", place["catalog"])
    assert everything(closing(rorqual.Collection("small"))) == everything(second)
    assert "already holds" in cli("copy", "small", expect=2).stderr
    last = crawl(directory="small")
    assert len(web.log) == len({hit.url for hit in web.log})
    assert ok_urls(last) == ok_urls(crawl(web.seeds, "whole", exclude=web.seeds[0] + "page/1"))
    assert ("postgresql" in Path("small/rorqual.toml").read_text(), Path("big/catalog.sqlite").exists()) == (
        False,
        False,
    )
    for directory in ("big", "small"):
        assert_archive_is_valid(directory)


def test_a_copy_between_buckets_gets_files_of_its_own(serve, crawl, places, closing):
    site = serve({"/": "page"})
    first = places()
    second = places()
    original = crawl(site.url, **first)
    original.copy("two", **second)
    assert closing(rorqual.Collection("two")).body(site.url) == b"page"
    for taken in (first, second):
        with pytest.raises(rorqual.UsageError, match="for another collection"):
            original.copy("three", catalog=(unfinished := places()["catalog"]), archive=taken["archive"])
    assert "a copy to it was cut off" in cli("status", "--catalog", unfinished, expect=3).stderr
    assert_archive_is_valid("two")


def test_a_view_keeps_no_gap_from_a_time_when_the_archive_was_away(serve, crawl, places):
    site = serve({"/": '<p property="urn:p">o'})
    ask = ["query", "ASK { ?s <urn:p> ?o }"]
    crawl(site.url, **places())
    assert "Cannot reach the archive" in cli(*ask, env={"AWS_SECRET_ACCESS_KEY": "wrong"}, expect=3).stderr
    assert cli(*ask).stdout == "true\n"
    crawl(site.url, "small")
    Path("small/archive").rename("away")
    assert "1 document" in cli(*ask, "-d", "small").stderr
    Path("away").rename("small/archive")
    assert cli(*ask, "-d", "small").stdout == "true\n"


def test_a_server_that_hangs_is_given_up_on(places, postgres, closing):
    catalog = closing(Catalog.connect(places()["catalog"], create=True))
    server = psutil.Process(postgres.process.pid)
    assert catalog.database.query("SELECT 1 FROM pg_sleep(5.5)") == [(1,)], "one that is only slow is waited for"
    frozen = [server, psutil.Process(catalog.database.query("SELECT pg_backend_pid()")[0][0])]
    try:
        [each.suspend() for each in frozen]
        with pytest.raises(rorqual.UnavailableError):
            catalog.runs.last()
    finally:
        [each.resume() for each in frozen]
    assert catalog.runs.last() is None


def test_a_flag_does_not_move_a_collection(serve, crawl, places):
    site = serve({"/": "page"})
    place = places()
    crawl(site.url, "small"), crawl(site.url, "big", **place)
    changes = [{"catalog": place["catalog"]}, {"archive": place["archive"]}, {"archive": "folder"}]
    attempts = [("small", each) for each in changes] + [("big", {name: each}) for name, each in places().items()]
    for directory, change in [*attempts, ("big", {"catalog": None})]:
        with pytest.raises(rorqual.UsageError, match="rorqual copy"):
            crawl(site.url, directory, **change)
    Path("small/archive").rename("moved")
    assert crawl(directory="small", archive="moved").body(site.url) == crawl(directory="big").body(site.url) == b"page"


@pytest.mark.parametrize("only", ["catalog", "archive"])
def test_either_place_works_without_the_other(serve, crawl, places, only):
    site = serve({"/": links("a")}, default="page")
    assert crawl(site.url, **{only: places()[only]}).body(site / "a") == b"page"
    assert_archive_is_valid()


def test_a_cursor_never_passes_a_capture_that_is_yet_to_be_committed(places, closing):
    url = places()["catalog"]
    slow, quick, reader = (closing(Catalog.connect(url, create=True)) for _ in range(3))
    for number in range(2):
        cursor = reader.captures.last_id()
        with slow.transaction():
            slow.captures.append(1, [Capture(f"slow {number}", "page", 0, "fetched")], {})
            quick.captures.append(1, [Capture(f"quick {number}", "page", 0, "fetched")], {})
            assert (reader.captures.last_id(), list(reader.captures.after(cursor))) == (cursor, [])
        assert [each.capture.url for each in reader.captures.after(cursor)] == [f"slow {number}", f"quick {number}"]


def test_a_view_on_another_machine_drops_what_was_forgotten(serve, crawl, places, closing):
    site = serve({"/": links("a", "b")}, default="the same page")
    place = places()
    here = crawl(site.url, **place)
    there = closing(rorqual.Collection("nowhere", catalog=place["catalog"]))
    assert there.page(site / "b", marks=True).duplicate_of == site / "a"
    here.forget(site / "a")
    assert there.page(site / "b", marks=True).duplicate_of is None


@pytest.mark.parametrize("kind", ["bucket", "folder"])
def test_a_file_can_be_read_as_it_grows_and_a_writer_that_wakes_up_cannot_harm_it(places, kind, monkeypatch):
    monkeypatch.setattr(s3_files, "_COPY_SIZE", 100_000)
    folder = Folder(".")
    committed = b""
    folder.scratch.mkdir(), folder.archive.mkdir()
    place = places()["archive"] if kind == "bucket" else None
    ours = files_at(place, folder)
    theirs = files_at(place, folder)
    writer = ours.append_to("a.warc.gz")
    for size in (10, 600_000, 1):
        writer.write([data := os.urandom(size)])
        writer.sync()
        committed += data
        with theirs.open("a.warc.gz") as file:
            assert file.read() == committed
    writer.write([b"never committed"]), writer.sync()
    finishers = [
        threading.Thread(target=files.finish, args=["a.warc.gz", len(committed)], kwargs={"writer_may_live": True})
        for files in (ours, files_at(place, folder))
    ]
    [each.start() for each in finishers], [each.join() for each in finishers]
    writer.write([b"after the pause"]), writer.sync(), writer.close()
    with theirs.open("a.warc.gz") as file:
        assert (file.read(), theirs.sizes()) == (committed, {"a.warc.gz": len(committed)})
