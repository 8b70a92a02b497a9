"""One bad record costs an export that record alone. It is named, and the exit code is 1."""

import gzip
import json
import pickle
import random
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

import rorqual
from rorqual.lab import Reply
from tests.helpers import ROOT, Site, bucket_of, in_process, links, outcome_in_process, warc_files

APP = "http://app.test:18080/"  # The rendered page of the stored collection.
EXPORTS = {
    "warc": "-o out.warc.gz",
    "wacz": "-o out.wacz",
    "mirror": "-o out",
    "markdown": "-o out",
    "pages": "--text -o out",
    "links": "--text -o out",
}


def page_about(name):
    return f"<title>{name}</title><h1>{name}</h1><p>All about {name}. {'Some more words. ' * 9}</p>{links('/')}"


def routes():
    tagged = Reply(page_about("tagged"), headers={"ETag": '"1"'})
    pages = {"/a": page_about("a"), "/b": page_about("b"), "/copy": page_about("b")}
    pages["/tagged"] = lambda request: Reply(status=304) if "if-none-match" in request.headers else tagged
    return {"/": links(*pages), **pages}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound") / "crawl"
    with Site(routes()) as site:
        rorqual.crawl(site.url, folder, workers=1, host_connections=1)
        rorqual.recrawl(folder, workers=1, all=True)
    return folder, site


@pytest.fixture
def site(crawled):
    shutil.copytree(crawled[0], "crawl")
    return crawled[1]


def records_in(path):
    """The type, URL, id, offset and length of each."""
    with Path(path).open("rb") as file:
        records = ArchiveIterator(file)
        return [
            (each.rec_type, each.rec_headers["WARC-Target-URI"], each.rec_headers["WARC-Record-ID"], *place)
            for each in records
            if (place := (records.get_record_offset(), records.get_record_length()))
        ]


def find(url, kind, number=0):
    return [(path, *each[2:]) for path in warc_files() for each in records_in(path) if each[:2] == (kind, url)][number]


def flip(found, share=0.5):
    """Change a byte of one record, and return the record's id."""
    path, record_id, offset, length = found
    content = bytearray(path.read_bytes())
    content[offset + int(length * share)] ^= 0x10
    if bucket := bucket_of():
        bucket.put(path.name, bytes(content))
    else:
        path.write_bytes(content)
    return record_id


def named_by(capsys, kind, flags=None):
    """The URLs that an export calls damaged."""
    capsys.readouterr()
    code, _ = outcome_in_process("export", kind, *(flags or EXPORTS[kind]).split())
    named = set(re.findall(r"Damaged in the archive: (\S+)", capsys.readouterr().err))
    assert code == bool(named)
    return named


def test_of_a_missing_file_a_few_urls_are_named_and_the_rest_counted(serve, capsys):
    site = serve({"/": links(*map(str, range(14)))}, default=lambda request: page_about(request.target))
    rorqual.crawl(site.url, "crawl", workers=1, soft_404s=False, sitemaps=False)
    for path in warc_files():
        if bucket := bucket_of():
            bucket.put(path.name, b"")
        else:
            path.unlink()
    for command in ("markdown -o out", "rdf -o out.nq"):
        code, _ = outcome_in_process("export", *command.split())
        said = capsys.readouterr().err
        assert (code, said.count(site.url)) == (1, 10)
        assert re.search(r"15 (URLs|documents)\. A WARC file is missing or damaged, and `rorqual verify`", said)
    with rorqual.Collection("crawl") as collection:
        assert len(collection.export_markdown("out").damaged) == 15


def exported_records(kind="warc"):
    """Those of a file that other tools find valid, and in which each revisit has its original."""
    if kind == "wacz":
        with zipfile.ZipFile("out.wacz") as package:
            Path("out.warc.gz").write_bytes(package.read("archive/data.warc.gz"))
    subprocess.run([sys.executable, "-c", "from warcio.cli import main; main()", "check", "out.warc.gz"], check=True)
    records = [each[:3] for each in records_in("out.warc.gz") if each[0] != "warcinfo"]
    cited = re.findall(rb"WARC-Refers-To: (\S+)", gzip.decompress(Path("out.warc.gz").read_bytes()))
    assert {each.decode() for each in cited} <= {each[2] for each in records if each[0] in ("response", "resource")}
    return records


def urls_in(kind):
    """Those whose content an export has."""
    if kind in ("warc", "wacz"):
        return {url for type, url, _ in exported_records(kind) if type != "request"}
    if kind in ("mirror", "markdown"):
        return {path.name.split("~")[0].split(".")[0] for path in Path("out").glob("*/*")}
    rows = map(json.loads, Path("out").read_text().splitlines())
    return {row.get("url") or row["source"] for row in rows if row["text"]}


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_damaged_original_costs_its_page_and_those_that_refer_to_it(site, capsys, kind):
    assert named_by(capsys, kind) == set()
    before = urls_in(kind)
    shutil.rmtree("out", ignore_errors=True)
    for found in (find(site / "b", "response"), find(site / "tagged", "response")):
        flip(found)
    lost = {"b", "copy", "tagged"}
    assert named_by(capsys, kind) == {site / name for name in lost}
    assert urls_in(kind) == before - lost - {site / name for name in lost} != before


@pytest.mark.parametrize("kind", ["request", "revisit"])
def test_a_damaged_request_or_revisit_costs_no_other_capture(site, capsys, kind):
    named_by(capsys, "warc")
    before = exported_records()
    record_id = flip(find(site / "tagged", kind))
    assert named_by(capsys, "warc") == {site / "tagged"}
    lost = sorted({*before} - {*exported_records()})
    assert record_id in {each[2] for each in lost}
    assert [each[0] for each in lost] == (["request"] if kind == "request" else ["request", "revisit"])
    assert named_by(capsys, "markdown") == set()


@pytest.mark.parametrize("number", [0, 1], ids=["dom", "screenshot"])
def test_a_damaged_rendering_costs_only_itself(capsys, number):
    shutil.copytree(ROOT / "tests/formats/2/collection", "crawl")
    named_by(capsys, "warc")
    before = exported_records()
    record_id = flip(find(APP, "conversion", number - 2))
    assert named_by(capsys, "warc") == {APP}
    assert exported_records() == [each for each in before if each[2] != record_id]
    assert named_by(capsys, "markdown") == (set() if number else {APP})
    assert named_by(capsys, "screenshots", "-o shots") == ({APP} if number else set())


@pytest.mark.parametrize("cut", ["inside", "between", "missing"])
def test_a_short_or_missing_file_costs_what_it_lacks(site, capsys, cut):
    named_by(capsys, "warc")
    before = exported_records()
    last = max(warc_files(), key=lambda path: sum(each[0] == "revisit" for each in records_in(path)))
    records = records_in(last)
    gone = records if cut == "missing" else records[-3:]
    last.write_bytes(last.read_bytes()[: gone[0][3] + 40 * (cut == "inside")])
    if cut == "missing":
        last.unlink()
    assert named_by(capsys, "warc") == {each[1] for each in gone} & {each[1] for each in before}
    assert exported_records() == [each for each in before if each[2] not in {each[2] for each in gone}]


@pytest.mark.parametrize("kind", ["warc", "wacz"])
def test_a_backup_stays_when_nothing_can_be_read(site, capsys, kind):
    named_by(capsys, kind)
    backup = Path(EXPORTS[kind].split()[1])
    before = backup.read_bytes()
    shutil.rmtree("crawl/archive")
    assert named_by(capsys, kind) >= {site.url, site / "a", site / "tagged"}
    assert backup.read_bytes() == before


@pytest.mark.parametrize("flags", ["markdown -o out --prune", "mirror -o out"])
def test_the_earlier_file_of_a_damaged_page_stays(site, capsys, flags):
    in_process("export", *flags.split())
    before = {path: path.read_bytes() for path in Path("out").glob("*/*")}
    flip(find(site / "a", "response"))
    assert named_by(capsys, *flags.split(" ", 1)) == {site / "a"}
    assert {path: path.read_bytes() for path in Path("out").glob("*/*")} == before


@pytest.mark.on_both
def test_a_healed_page_is_named_only_where_its_history_is_exported(serve, crawl):
    site = serve(routes())
    collection = crawl(site.url)
    flip(find(site / "tagged", "response"))
    rorqual.recrawl("crawl", workers=1, all=True)
    assert collection.export_markdown("out").damaged == collection.export_warc("2.warc.gz", run=2).damaged == []
    assert collection.export_wacz("out.wacz").damaged == collection.export_warc("parts").damaged == [site / "tagged"]
    exported = collection.export_warc("out.warc.gz")
    assert exported.files == ["out.warc.gz"]
    assert exported.captures == sum(each[0] != "request" for each in exported_records())
    assert pickle.loads(pickle.dumps(exported)).damaged == [site / "tagged"]
    assert site / "tagged" in urls_in("warc")
    code, printed = outcome_in_process("export", "warc", "-o", "out.warc.gz", "--json")
    assert (code, json.loads(printed)["damaged"]) == (1, [site / "tagged"])


def test_records_summaries_and_marks_go_on_past_damage(site, capsys):
    with Path("crawl/rorqual.toml").open("a") as settings:
        settings.write('[[scrape]]\nurl = "*"\nselect = "h1"\nfield = "name"\n')
    flip(find(site / "tagged", "response"))
    for kind in ("records", "soif", "pages"):
        assert named_by(capsys, kind, "-o out") == {site / "tagged"}, kind
        assert site / "copy" in Path("out").read_text()
        assert (site / "tagged" in Path("out").read_text()) == (kind != "records")  # In SOIF, as the target of a link.
        assert f"{{ {site / 'tagged'}" not in Path("out").read_text()
    assert named_by(capsys, "pages", "-o out --no-marks") == {site / "tagged"}
    with rorqual.Collection() as collection:
        for rows in (
            collection.records(),
            collection.soif(),
            collection.pages(marks=True),
            collection.links(text=True),
        ):
            assert len([*rows]) >= 3
            assert rows.damaged == [site / "tagged"]


def test_damage_anywhere_in_a_long_record_is_noticed(serve, crawl):
    """Such a record is read in several blocks, and only the last has its checksum."""
    words = f"<p>{random.Random(1).randbytes(12_000).hex(' ', 4)}</p>".encode()
    site = serve({"/": Reply(gzip.compress(words), headers={"Content-Encoding": "gzip"})})
    collection = crawl(site.url)
    found = find(site.url, "response")
    for share in (step / 20 for step in range(1, 20)):
        flip(found, share)
        assert collection.export_markdown("markdown").damaged == [site.url]
        assert collection.export_mirror("mirror").damaged == [site.url]
        flip(found, share)
