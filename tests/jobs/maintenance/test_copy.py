"""A copy only reads its source; and a copy or a rebuild that was cut off does not pass for a collection."""

import itertools
import os
import shlex
import shutil
import stat
from pathlib import Path

import pytest

import rorqual
from tests.helpers import ROOT, cli, in_namespace, outcome_in_process, warc_files
from tests.support import mishaps
from tests.support.small_site import BODIES, bodies, killed_crawl


@pytest.fixture
def site(serve):
    return serve(BODIES)


@pytest.mark.slow
@pytest.mark.parametrize("size", [None, 0, 3000])
def test_a_copy_refuses_a_short_file_and_leaves_its_source_as_it_was(site, crawl, size):
    crawl(site.url).close()
    (path,) = warc_files()
    whole = path.read_bytes()
    path.unlink() if size is None else os.truncate(path, size)
    before = mishaps.files_of("crawl")
    assert path.name in cli("copy", "new", expect=3).stderr
    assert (mishaps.files_of("crawl") == before, Path("new").exists()) == (True, False)
    path.write_bytes(whole)
    cli("copy", "new")
    assert bodies("new") == bodies() == BODIES


@pytest.mark.slow
def test_a_healed_collection_is_copied_and_what_it_lacks_is_named(site, crawl):
    crawl(site.url).close()
    (path,) = warc_files()
    path.unlink()
    rorqual.recrawl(all=True, workers=1)
    assert f"{path.name} is missing" in cli("copy", "new").stderr
    assert bodies("new") == BODIES


def kill_a_crawl(site):
    killed_crawl(site)
    with warc_files()[0].open("ab") as file:
        file.write(b"\x1f\x8b\x08 half a record")


@pytest.mark.slow
def test_a_killed_crawl_is_read_and_copied_untouched_and_goes_on_in_the_copy(site, crawl):
    kill_a_crawl(site)
    before = mishaps.files_of("crawl")
    for command in ("status", "verify", "export pages --no-marks", "copy new"):
        cli(*command.split())
    assert mishaps.files_of("crawl") == before
    cli("verify", "-d", "new")
    assert crawl(directory="new", delay=0).verify().ok
    assert bodies("new") == BODIES


def test_a_copy_takes_the_files_that_a_restored_catalog_does_not_know(site, crawl):
    crawl(site.url).close()
    mishaps.back_up("crawl", "backup")
    rorqual.recrawl(all=True, workers=1)
    mishaps.restore("backup", "crawl", keeps_newer_files=True)
    cli("copy", "new")
    assert [path.name for path in warc_files("new")] == [path.name for path in warc_files()]


@pytest.mark.slow
def test_a_copy_of_a_private_collection_is_private(site, crawl):
    crawl(site.url).close()
    Path("crawl").chmod(0o700)
    cli("copy", "new", "--to-archive", "warcs")
    cli("forget", site / "p1", "--purge", "-d", "new")
    made = [Path("new"), Path("warcs"), *Path("new").rglob("*"), *Path("warcs").iterdir()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o700, 0o600}


@pytest.mark.slow
@pytest.mark.parametrize("state", ["finished", "killed", "killed, without -shm", "format 1"])
def test_read_only_media_are_read_and_copied(site, crawl, state):
    if state == "format 1":
        shutil.copytree(ROOT / "tests/formats/1/collection", "crawl")
    elif state == "finished":
        crawl(site.url).close()
    else:
        kill_a_crawl(site)
    if state.endswith("-shm"):
        Path("crawl/catalog.sqlite-shm").unlink()
    shutil.copytree("crawl", "writable")
    script = "mount --bind -o ro crawl crawl; rorqual verify; rorqual copy new; rorqual export pages -o pages.jsonl"
    in_namespace(script, "--mount")
    expected = cli("export", "pages", "-d", "writable").stdout
    assert Path("pages.jsonl").read_text() == cli("export", "pages", "-d", "new").stdout == expected != ""


@pytest.mark.slow
@pytest.mark.parametrize("job", ["rebuild", "copy"])
def test_a_job_that_is_cut_off_at_any_step_says_so_and_the_named_command_finishes_it(site, crawl, capsys, job):
    crawl(site.url, "source", warc_size="10kB").close()
    command = ["copy", "crawl", "-d", "source"] if job == "copy" else ["import", "--rebuild", "--workers=1"]
    cli("export", "markdown", "-d", "source", "-o", "notes")
    cli("export", "warc", "-d", "source", "-o", "backup.warc.gz")
    outputs = mishaps.files_of("notes"), Path("backup.warc.gz").read_bytes()
    unfinished = 0
    for step in itertools.count(2, 3):
        shutil.rmtree("crawl", ignore_errors=True)
        if job == "rebuild":
            shutil.copytree("source", "crawl", ignore=shutil.ignore_patterns("catalog.*"))
        if not mishaps.killed_at(step, *command):
            break
        if Path("crawl/.unfinished").exists():
            unfinished += 1
            for other in ("verify", "export markdown --prune -o notes", "export warc -o backup.warc.gz", "recrawl"):
                assert outcome_in_process(*other.split())[0] == 3
            named = shlex.split(capsys.readouterr().err.split("`")[1])
            assert outcome_in_process(*named[1:])[0] == 0
        assert bodies() == BODIES
    assert unfinished >= 4
    assert (mishaps.files_of("notes"), Path("backup.warc.gz").read_bytes()) == outputs


@pytest.mark.slow
def test_half_a_copy_is_not_rebuilt_into_a_smaller_collection(site, crawl):
    crawl(site.url, "source", warc_size="3kB").close()
    assert mishaps.killed_at(18, "copy", "crawl", "-d", "source")
    assert 0 < len(warc_files()) < len(warc_files("source"))
    assert "rorqual copy" in cli("import", "--rebuild", expect=3).stderr
