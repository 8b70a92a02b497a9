"""Every release opens the collections of all earlier ones. tests/formats has one for each version of the format."""

import contextlib
import gzip
import json
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

import rorqual
from tests.formats.make import EXPORTS, SHOP, SITE, on_page
from tests.helpers import ROOT, in_process, warc_records

pytestmark = pytest.mark.every_python

STORED = sorted(path for path in (ROOT / "tests/formats").iterdir() if path.name.isdigit())
# docs/reference/archives.md lists what a rebuild does not bring back.
REBUILT_FIELDS = ("url", "role", "run", "time", "outcome", "status", "location", "digest", "title", "warc", "offset")


@pytest.fixture(params=STORED, ids=lambda path: f"format-{path.name}")
def stored(request):
    shutil.copytree(request.param / "collection", "crawl")
    return request.param


def format_of(collection):
    with contextlib.closing(
        sqlite3.connect(f"{collection.absolute().as_uri()}/catalog.sqlite?immutable=1", uri=True)
    ) as catalog:
        return catalog.execute("PRAGMA user_version").fetchone()[0]


def rows_of(text):
    return [json.loads(line) for line in text.splitlines()]


def kept_rows(stored, name):
    return rows_of((stored / "exports" / name).read_text("utf-8"))


def assert_exports_are_kept(stored, *flags):
    """A row may have gained fields."""
    for path in (stored / "exports").iterdir():
        then = path.read_text("utf-8")
        now = in_process(*EXPORTS[path.name].split(), *flags)
        assert then, f"{path.name} is empty"
        if path.suffix == ".jsonl":
            then = rows_of(then)
            now = [{field: row[field] for field in kept} for kept, row in zip(then, rows_of(now), strict=True)]
        assert now == then, path.name


def test_it_verifies_exports_the_same_rows_and_is_searched(stored):
    in_process("verify")
    assert_exports_are_kept(stored)
    found = {"baleen": [SITE + "same"], "krill": [SITE + "edited"], "plankton": [SITE + "packed"]}
    found |= {"herring": [], "ambergris": []}  # An earlier edition, and the forgotten page.
    if stored.name != "1":
        found |= {
            "minke": ["gopher://hole.test:18070/0/note"],
            "narwhal": ["http://app.test:18080/"],
            "humpback": ["http://elsewhere.test:18080/"],
        }
    with rorqual.Collection() as collection:
        assert {word: [hit.url for hit in collection.search(word)] for word in found} == found
        assert [b"Herring" in page.body for page in collection.mementos(SITE + "edited")] == [True, False]
        for page in collection.pages(ok=True):
            assert not page.rendered or page.screenshot.startswith(b"\x89PNG")


def test_it_moves_to_a_cluster(stored, places):
    place = places()
    in_process("copy", "moved", "--to-catalog", place["catalog"], "--to-archive", place["archive"])
    in_process("verify", "-d", "moved")
    assert_exports_are_kept(stored, "-d", "moved")


def test_its_catalog_is_rebuilt_from_its_archive(stored):
    def archived(rows):
        return {tuple(row[field] for field in REBUILT_FIELDS) for row in rows if row["warc"]}

    Path("crawl/catalog.sqlite").unlink()
    rorqual.rebuild_catalog("crawl", workers=1)
    in_process("verify")
    assert archived(rows_of(in_process("export", "pages"))) == archived(kept_rows(stored, "pages.jsonl"))
    assert sorted(rows_of(in_process("export", "links", "--text")), key=str) == sorted(
        kept_rows(stored, "links.jsonl"), key=str
    )
    assert json.loads(in_process("why", SITE + "secret", "--json"))["outcome"] == "forgotten"


def test_it_resumes(stored, serve):
    site = serve(default="<title>Resumed</title>")
    result = rorqual.crawl(local_port=site.ports[0], sites={"app.test:18080": {"render": "never"}})
    queued = {row["url"].removeprefix(SITE[:-1]) for row in kept_rows(stored, "queued.jsonl") if row["role"] == "page"}
    assert sorted(site.asked) == sorted({*queued, "/twin-1"})  # That one was pinged.
    assert (result.stop_reason, result.run) == ("finished", max(row["run"] for row in kept_rows(stored, "pages.jsonl")))
    headers = site.request_for("/new-3").headers
    assert (headers["user-agent"], headers["cookie"]) == ("Keeper/1", "visitor=1")
    in_process("verify")


def test_its_scraper_goes_on_and_runs_again(stored, serve):
    site = serve(default="<title>Resumed</title>")
    items = sorted(kept_rows(stored, "items.jsonl"), key=str)
    with rorqual.Collection() as collection:
        scraped = collection.scrape(on_page, on_error="skip")
        assert (sorted(collection.items(), key=str), scraped.missing) == (items, [])
        if int(stored.name) >= 3:
            site.routes["/"] = collection.page(SHOP).text.replace("first-token", "second-token")
            options = {"local_port": site.ports[0], "sites": {"app.test:18080": {"render": "never"}}}
            rorqual.crawl(on_page=on_page, **options)  # The stored recrawl is unfinished.
            rorqual.recrawl(all=True, on_page=on_page, on_error="skip", **options)
            assert site.request_for("/item").headers["x-shelf"] == "2"
            assert "/find" not in site.asked and {"title": "Found", "by": "form"} in collection.items()


def test_it_holds_each_kind_of_record_and_nothing_of_a_machine(stored):
    profiles = {record.fields["WARC-Profile"].rpartition("/")[2] for record in warc_records(type="revisit")}
    assert profiles == {"server-not-modified", "identical-payload-digest"}
    for path in filter(Path.is_file, stored.rglob("*")):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert not re.search(rb"/(tmp|home|root|Users|var|usr)/", content), path


def test_each_version_of_the_format_has_its_collection():
    shutil.copytree(STORED[0] / "collection", "crawl")
    rorqual.Collection().close()  # This migrates it.
    versions = list(range(1, format_of(Path("crawl")) + 1))
    assert sorted(format_of(path / "collection") for path in STORED) == versions, (
        "Later releases must open what this one writes: run `python -m tests.formats.make`, and commit the new folder."
    )


def test_the_schema_changes_only_with_the_version(stored):
    """An edit to a released migration would reach new collections only."""

    def schema(folder):
        rorqual.Collection(folder).close()
        with contextlib.closing(sqlite3.connect(f"{folder}/catalog.sqlite")) as catalog:
            return sorted(" ".join(sql.split()) for (sql,) in catalog.execute("SELECT sql FROM sqlite_master") if sql)

    in_process("copy", "new")
    assert schema("crawl") == schema("new")
