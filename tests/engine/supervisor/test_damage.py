"""A damaged archive is healed by a recrawl, and no command makes the damage worse."""

import os
import random
import shutil
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from rorqual.lab.words import prose
from tests.helpers import ask, cli, links, warc_files, warc_records
from tests.support import mishaps
from tests.support.small_site import BODIES, bodies, killed_crawl


@pytest.fixture
def site(serve):
    return serve(BODIES)


def flip_every_record(collection):
    for page in collection.pages(ok=True):
        mishaps.damage_record(page)


DAMAGE = {
    "deleted": lambda _: warc_files()[0].unlink(),
    "emptied": lambda _: os.truncate(warc_files()[0], 0),
    "zeroed": lambda _: (path := warc_files()[0]).write_bytes(bytes(path.stat().st_size)),
    "flipped": flip_every_record,
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("has_tags", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_recrawl_fetches_whole_what_cannot_be_read(serve, crawl, damage, has_tags):
    site = serve({path: mishaps.tagged(body) if has_tags else body for path, body in BODIES.items()})
    collection = crawl(site.url)
    rorqual.recrawl(all=True, workers=1)
    DAMAGE[damage](collection)
    rorqual.recrawl(all=True, workers=1)
    assert bodies() == BODIES
    assert rorqual.recrawl(all=True, workers=1).changes["unchanged"] == 21
    assert bodies() == BODIES
    assert ("if-none-match" in site.request_for("/p1").headers) == has_tags


def test_neither_a_new_url_nor_an_import_leans_on_a_damaged_twin(serve, crawl):
    site = serve(default=prose("same", 60))
    crawl(site / "imported", "other", scope="page").export_warc("other.warc.gz")
    collection = crawl(site / "first", scope="page")
    mishaps.damage_record(collection.page(site / "first"))
    collection.close()  # Reading SQLite's files drops this process's locks on them.
    shutil.copytree("crawl", "second")
    assert crawl(site / "new").body(site / "new").decode() == prose("same", 60)
    rorqual.import_archives("other.warc.gz", "second", workers=1)
    with rorqual.Collection("second") as second:
        assert second.body(site / "imported").decode() == prose("same", 60)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "command", ["crawl --max-pages 1", "forget http://other.example/", "forget --purge", "import other.warc.gz"]
)
def test_a_file_that_is_on_its_way_back_loses_no_page_to_a_writer(site, crawl, command):
    crawl(site / "p0", "other", scope="page").export_warc("other.warc.gz")
    crawl(site.url).close()
    (path,) = warc_files()
    whole = path.read_bytes()
    os.truncate(path, len(whole) // 2)
    site.routes = {}
    cli(*command.split())
    path.write_bytes(whole)
    with rorqual.Collection() as collection:
        assert {path: collection.mementos(site.origin + path)[0].body.decode() for path in BODIES} == BODIES
        assert collection.verify().ok


def test_a_file_that_was_short_during_a_rebuild_is_not_cut_once_it_is_whole(site, crawl):
    crawl(site.url).close()
    (path,) = warc_files()
    whole = path.read_bytes()
    os.truncate(path, len(whole) // 2 + 1)
    mishaps.lose_catalog()
    rorqual.rebuild_catalog(workers=1)
    path.write_bytes(whole)
    crawl()
    assert (path.read_bytes() == whole, bodies()) == (True, BODIES)


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_a_purge_goes_through_damage_and_takes_a_damaged_page_too(serve, crawl, is_rebuilt):
    site = serve(BODIES | {"/p1": "<title>ambergris</title>" + prose("long", 3000)})
    collection = crawl(site.url)
    secret = collection.page(site / "p1")
    path = Path("crawl/archive", secret.warc)
    mishaps.flip_byte(path, secret.offset + secret.capture.length - 1500)
    mishaps.damage_record(collection.page(site / "p2"))
    mishaps.flip_byte(path, 60)
    collection.close()
    if is_rebuilt:
        Path("crawl/catalog.sqlite").write_bytes(b"rubbish" + Path("crawl/catalog.sqlite").read_bytes())
        rorqual.rebuild_catalog(workers=1)
    assert mishaps.files_holding("ambergris")
    cli("forget", site / "p1", "--purge")
    assert mishaps.files_holding("ambergris") == []
    rorqual.recrawl(all=True, workers=1)
    assert bodies() == {path: body for path, body in BODIES.items() if path != "/p1"}


def test_a_purge_reaches_files_that_a_restored_catalog_does_not_know(site, crawl):
    crawl(site.url).close()
    mishaps.back_up("crawl", "backup")
    site.routes |= {"/p1": "ambergris", "/p2": "plankton"}
    rorqual.recrawl(all=True, workers=1)
    mishaps.restore("backup", "crawl", keeps_newer_files=True)
    cli("forget", site / "p1", "--purge")
    assert mishaps.files_holding("ambergris") == []
    assert [record.block.endswith(b"plankton") for record in warc_records(type="response", url=site / "p2")] == [0, 1]
    cli("verify")


def test_a_purge_leaves_another_collections_files_in_a_shared_archive(site, crawl):
    crawl(site.url, "other", archive="shared")
    crawl(site.url, archive="shared").forget(site / "p1", purge=True)
    assert bodies("other") == BODIES


def test_a_purge_is_finished_when_a_missing_file_comes_back(serve, crawl):
    site = serve(BODIES | {"/p1": "ambergris"})
    crawl(site.url).close()
    (path,) = warc_files()
    path.rename("away")
    assert f"{path.name} is missing" in cli("forget", site / "p1", "--purge").stderr
    Path("away").rename(path)
    cli("forget", "--purge")
    assert (mishaps.files_holding("ambergris"), len(bodies())) == ([], 20)


def test_an_emptied_catalog_is_no_empty_collection(site, crawl):
    crawl(site.url).close()
    os.truncate("crawl/catalog.sqlite", 0)
    for command in (["verify"], ["crawl", site.url]):
        assert "import --rebuild" in cli(*command, expect=3).stderr
    cli("import", "--rebuild")
    assert bodies() == BODIES


def test_a_lost_probe_is_asked_again_so_that_soft_404s_are_still_known(serve, crawl):
    site = serve({"/": links("missing")}, default="<title>Not found</title>Sorry, there is no such page here")
    crawl(site.url).close()
    warc_files()[0].unlink()
    rorqual.recrawl(all=True, workers=1)
    with rorqual.Collection() as collection:
        assert collection.page(site / "missing", marks=True).soft_404


def restore_catalog():
    mishaps.lose_catalog()
    for path in Path("backup").glob("catalog.sqlite*"):
        shutil.copy(path, "crawl")


@pytest.mark.slow_after_first
@pytest.mark.parametrize("has_note", [True, False])
@pytest.mark.parametrize("command", ["forget http://other.example/", "crawl --max-pages 1"])
def test_a_restored_catalog_costs_the_archive_none_of_what_came_later(site, crawl, command, has_note):
    killed_crawl(site)
    crawl(delay=0).close()
    for _ in range(2):
        restore_catalog()
        if not has_note:
            Path("crawl/.last-commit").unlink()
        assert "records that the catalog lacks" in cli(*command.split()).stderr
    cli("verify")
    mishaps.lose_catalog()
    rorqual.rebuild_catalog(workers=1)
    assert bodies() == BODIES


@pytest.mark.slow
def test_a_copy_has_what_came_after_a_restored_catalog(site, crawl):
    killed_crawl(site)
    crawl(delay=0).close()
    restore_catalog()
    cli("copy", "new")
    cli("verify", "-d", "new")
    mishaps.lose_catalog("new")
    rorqual.rebuild_catalog("new", workers=1)
    assert bodies("new") == BODIES


@pytest.mark.slow
def test_a_tombstone_after_a_restore_is_later_than_all_in_the_archive(site, crawl):
    crawl(site.url).close()
    mishaps.back_up("crawl", "backup")
    cli("forget", site / "p1")
    cli("forget", site / "p1", "--undo")
    crawl().close()
    restore_catalog()
    cli("forget", site / "p1")
    mishaps.lose_catalog()
    rorqual.rebuild_catalog(workers=1)
    assert bodies().keys() == BODIES.keys() - {"/p1"}


def test_an_export_from_before_a_recrawl_mends_its_revisits_too_and_keeps_the_runs(site, crawl):
    crawl(site.url).export_warc("first.warc.gz")
    rorqual.recrawl(all=True, workers=1)
    warc_files()[0].unlink()
    rorqual.import_archives("first.warc.gz", workers=1)
    assert bodies() == BODIES
    cli("forget", "--purge")
    cli("verify")
    mishaps.lose_catalog()
    rorqual.rebuild_catalog(workers=1)
    with rorqual.Collection() as collection:
        assert [(page.run, page.body.decode()) for page in collection.mementos(site / "p1")] == [
            (1, BODIES["/p1"]),
            (2, BODIES["/p1"]),
        ]
        assert collection.page(site / "p1").depth == 1


def test_a_crawl_adds_nothing_to_a_short_file_that_a_backup_would_wipe_out(site, crawl):
    killed_crawl(site)
    (path,) = warc_files()
    os.truncate(path, 1500)
    crawl(delay=0).close()
    shutil.copy(Path("backup/archive", path.name), path)
    assert bodies() == BODIES


def test_a_purge_that_drops_a_damaged_tombstone_writes_it_again(site, crawl):
    crawl(site.url).forget(site / "p1")
    mishaps.flip_byte(note := warc_files()[-1], note.stat().st_size - 60)
    cli("forget", "--purge")
    cli("verify")
    shutil.copytree("crawl/archive", "rebuilt/archive")
    rorqual.rebuild_catalog("rebuilt", workers=1)
    assert crawl(directory="rebuilt").why(site / "p1").outcome == "forgotten"


def test_a_purge_names_the_target_of_a_linked_file(site, crawl):
    crawl(site.url).close()
    (path,) = warc_files()
    path.symlink_to(path.rename("elsewhere.warc.gz").absolute())
    assert "elsewhere.warc.gz still holds" in cli("forget", site / "p1", "--purge").stderr


def test_an_audit_does_not_pass_pages_that_it_could_not_read(site, crawl):
    crawl(site.url).close()
    path = warc_files()[0]
    path.rename("away")
    assert "21 pages could not be read" in cli("check", expect=1).stdout
    Path("away").rename(path)
    cli("check")


@pytest.mark.slow_after_first
@pytest.mark.parametrize("damage", ["deleted", "flipped"])
def test_an_earlier_export_mends_the_archive(serve, crawl, damage):
    site = serve({path: mishaps.tagged(body) for path, body in (BODIES | {"/p2": BODIES["/p1"]}).items()})
    collection = crawl(site.url)
    rorqual.recrawl(all=True, workers=1)
    before = bodies(), [page.run for page in collection.mementos(site / "p2")]
    collection.export_warc("backup.warc.gz")
    DAMAGE[damage](collection)
    result = rorqual.import_archives("backup.warc.gz", workers=1)
    assert (result.mended >= 21, result.unresolved) == (True, 0)
    assert (bodies(), [page.run for page in collection.mementos(site / "p2") if page.body]) == before
    assert rorqual.import_archives("backup.warc.gz", workers=1).mended == 0


def test_a_large_damaged_body_is_not_replayed(serve, crawl, served):
    site = serve({"/film": Reply(random.Random(1).randbytes(3_000_000), content_type="video/mp4")})
    page = crawl(site / "film").page(site / "film")
    mishaps.flip_byte(Path("crawl/archive", page.warc), page.offset + 2_500_000)
    answer = ask(f"{served()}replay/2999/{page.url}")
    assert answer.status >= 500 and b"rorqual verify" in answer.body
