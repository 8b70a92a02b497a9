"""Output replaces a file only when whole, keeps its mode, and never lands on a collection's own files."""

import itertools
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

import rorqual
from rorqual.cli.common.output import output
from rorqual.export.warc.writer import WarcExport
from tests.formats.make import SITE
from tests.helpers import ROOT, RORQUAL, cli, in_process, outcome_in_process, warc_files
from tests.support.mishaps import killed_at

COMMANDS = [
    *(f"export {kind} -o" for kind in ("pages", "links", "items", "rdf", "soif", "warc", "wacz")),
    *(f"export {kind} -o" for kind in ("mirror", "markdown", "screenshots")),
    "export rdf --report",
    "graph --format csv -o",
    "check --format json -o",
    "discover names.txt -o",
    "discover names.txt -d",
    "lab serve --hosts 1 --max-time 0.001 --log",
    "lab serve --hosts 1 --max-time 0.001 --truth",
    "lab experiment freshness --pages 10 --report",
]


@pytest.fixture
def stored():
    for name in ("crawl", "other"):
        shutil.copytree(ROOT / "tests/formats/2/collection", name)
        in_process("export", "pages", "-d", name)  # This makes indexes/.
    Path("names.txt").write_text("one.test\n")


def contents(*folders):
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in Path(folder).rglob("*")}


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def assert_refused(capsys, *words):
    assert outcome_in_process(*words)[0] == 2, words
    assert "keeps its own files" in capsys.readouterr().err, words


def ways_to(name):
    """Names for the files of a collection, and for new ones among them."""
    warc = warc_files(name)[0]
    links = Path(f"links-{name}")
    links.mkdir()
    (links / "soft").symlink_to(Path(name, "catalog.sqlite").absolute())
    (links / "dangling").symlink_to(Path(name, "catalog.sqlite-wal").absolute())
    (links / "folder").symlink_to(warc.parent.absolute())
    for number, file in enumerate((warc, f"{name}/catalog.sqlite", f"{name}/rorqual.toml")):
        (links / f"hard-{number}").hardlink_to(file)
    inside = ["catalog.sqlite", "catalog.sqlite-wal", "rorqual.toml", ".writer.lock", ".workers.lock", "cookies.sqlite"]
    inside += ["archive", "archive/new.warc.gz", "indexes/new", "indexes/../catalog.sqlite"]
    through = [links / "folder" / warc.name, links / "folder/../rorqual.toml"]
    return [warc, *(Path(name, each) for each in inside), *links.iterdir(), *through]


def test_no_command_writes_onto_a_collections_files(stored, capsys):
    targets = [*ways_to("crawl"), *ways_to("other")]
    before = contents("crawl", "other")
    for command in COMMANDS:
        for target in targets:
            assert_refused(capsys, *command.split(), target)
    assert contents("crawl", "other") == before


def test_no_method_writes_onto_a_collections_files(stored):
    targets = [*ways_to("crawl"), *ways_to("other")]
    with rorqual.Collection() as collection:
        for kind in ("warc", "wacz", "mirror", "markdown"):
            for target in targets:
                with pytest.raises(rorqual.UsageError, match="keeps its own files"):
                    getattr(collection, f"export_{kind}")(target)


def test_an_archive_that_is_elsewhere_is_kept_too(stored, serve, crawl, capsys):
    crawl(serve({"/": "page"}).url, "apart", archive=Path("warcs").absolute()).close()
    [warc] = warc_files("apart")
    for directory in ("apart", "crawl"):
        for target in (warc, "warcs/pages.csv"):
            assert_refused(capsys, "export", "pages", "-d", directory, "-o", target)
    Path("warcs/notes.txt").touch()
    assert_refused(capsys, "export", "pages", "-d", "apart", "-o", "warcs/pages.csv")
    assert_refused(capsys, "export", "pages", "-o", warc)


def test_places_that_only_look_like_a_collections_are_written(stored):
    Path("archive").mkdir()
    shutil.copy(warc_files()[0], ".")
    Path("snapshot.csv").write_text("old")
    Path("linked.csv").hardlink_to("snapshot.csv")
    for target in ("crawl/pages.csv", "crawl/archive/../up.csv", "crawl/archive.csv", "archive/a.csv", "linked.csv"):
        in_process("export", "pages", "-o", target)
        assert SITE in Path(target).read_text()
    in_process("export", "markdown", "-o", "crawl/markdown")
    assert Path("snapshot.csv").read_text() == "old"


@pytest.mark.parametrize("command", ["export pages", "export soif", "export warc", "export wacz", "graph --format csv"])
def test_a_file_keeps_its_mode_and_a_link_stays_a_link(stored, command):
    name = "out.wacz" if "wacz" in command else "out.gz"
    Path("real").mkdir()
    Path(name).symlink_to(real := Path("real", name))
    in_process(*command.split(), "-o", name)
    assert mode_of(real) == mode_of("names.txt")
    for mode, target in ((0o600, real), (0o664, real), (0o640, name)):
        real.write_text("old")
        real.chmod(mode)
        in_process(*command.split(), "-o", target)
        assert (Path(name).is_symlink(), mode_of(real), names_in("real")) == (True, mode, [name])
        assert real.read_bytes() != b"old"


@pytest.mark.parametrize("kind", ["mirror", "screenshots"])
def test_the_files_in_a_folder_keep_their_modes(stored, kind):
    in_process("export", kind, "-o", "out")
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    for path in files:
        path.chmod(0o600)
    in_process("export", kind, "-o", "out")
    assert set(map(mode_of, files)) == {0o600}


def test_a_failure_leaves_the_file_behind_a_link_and_the_draft_was_private():
    Path("real").write_text("good")
    Path("real").chmod(0o600)
    Path("link").symlink_to("real")
    with pytest.raises(ZeroDivisionError), output(Path("link")) as out:
        assert stat.S_IMODE(os.fstat(out.fileno()).st_mode) == 0o600
        print("half", file=out, flush=True)
        print(1 / 0)
    assert (Path("real").read_text(), names_in(".")) == ("good", ["link", "real"])


def test_two_exports_at_once_do_not_mix_and_a_killed_ones_draft_goes():
    Path(".out.0123456789ab.part").write_text("of an export that was killed")
    with output(Path("out")) as slow:
        print("slow " * 3, file=slow, flush=True)
        with output(Path("out")) as quick:
            quick.write("quick")
        assert Path("out").read_text() == "quick"
    assert (Path("out").read_text().split(), names_in(".")) == (["slow"] * 3, ["out"])


def test_standard_output_may_be_named(stored):
    assert SITE in cli("export", "pages", "-o", "/dev/stdout").stdout


@pytest.mark.parametrize("name", ["warc -o a.warc.gz", "wacz -o a.wacz", "mirror -o a"])
def test_an_archive_is_not_replaced_by_an_empty_one(stored, capsys, name):
    kind, _, target = name.split()
    Path("out").mkdir()
    in_process("export", kind, "-o", f"out/{target}")
    before = contents("out")
    for nothing in ("--site=elsewhere.example", "--at=1990-01-01", "--run=99"):
        assert outcome_in_process("export", kind, "-o", f"out/{target}", nothing)[0] == 2
        assert "nothing was selected" in capsys.readouterr().err.lower()
    assert contents("out") == before


@pytest.mark.parametrize("kind", ["pages", "links", "rdf", "soif", "warc", "markdown", "screenshots"])
def test_an_export_of_nothing_says_so(stored, capsys, kind):
    in_process("export", kind, "-o", "some")
    assert "Nothing was selected" not in capsys.readouterr().err
    in_process("export", kind, "-o", "none", "--site", "elsewhere.example")
    assert "Nothing was selected" in capsys.readouterr().err


def test_an_export_that_finds_no_text_prunes_only_what_is_known_to_be_gone(stored, serve, crawl):
    with rorqual.Collection() as collection:
        written = collection.export_markdown("out").written
        assert collection.export_markdown("out", prune=True, at="1990-01-01").removed == 0
        assert collection.export_markdown("out", prune=True, select="#mistyped").removed == 0
        assert crawl(serve().url, "barren").export_markdown("out", prune=True).removed == 0
        assert len([*Path("out").rglob("*.md")]) == written > 3
        collection.forget(SITE + "same")
        assert collection.export_markdown("out", prune=True, site="elsewhere.example").removed == 1


@pytest.mark.slow
def test_standard_output_by_name_keeps_what_the_shell_appends_to(serve, crawl):
    crawl(serve({"/": "page"}).url)
    Path("all.jsonl").write_text("earlier\n")
    with Path("all.jsonl").open("a") as file:
        subprocess.run([*RORQUAL, "export", "pages", "-o", "/dev/stdout"], stdout=file, check=True, timeout=60)
    assert Path("all.jsonl").read_text() == "earlier\n" + cli("export", "pages").stdout


def test_a_folder_of_warc_files_gets_none_until_all_are_whole(lab, crawl, monkeypatch):
    collection = crawl(lab(hosts=1, pages=20).seeds, warc_size="5kB")
    add = WarcExport.add
    calls = itertools.count()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(WarcExport, "add", lambda *arguments: 1 / (15 - next(calls)) and add(*arguments))
        collection.export_warc("out")
    assert list(Path("out").iterdir()) == []
    assert len(collection.export_warc("out").files) > 2


def test_an_export_to_a_folder_that_is_killed_is_finished_by_the_same_command(lab, crawl):
    crawl(lab(hosts=1, pages=8).seeds, warc_size="8kB").close()
    whole = len(crawl().export_warc("whole").files)
    command = "export", "warc", "-o", "out"
    assert whole > 1 and killed_at(3, *command)
    assert 0 < len(list(Path("out").glob("export-*"))) < whole
    cli(*command)
    assert sorted(path.name for path in Path("out").iterdir()) == sorted(path.name for path in Path("whole").iterdir())
