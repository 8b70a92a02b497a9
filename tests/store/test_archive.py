import os
import shutil
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

import rorqual
from rorqual.lab.words import prose
from tests.helpers import assert_archive_is_valid, bucket_of, cli, links, warc_files, warc_records

pytestmark = pytest.mark.on_both_if_asked


@pytest.mark.on_both
def test_files_rotate_and_each_starts_with_warcinfo(lab, crawl):
    web = lab(hosts=2, pages=60)
    collection = crawl(web.seeds, warc_size="30kB", contact="me@example.org", workers=2)
    sizes = [path.stat().st_size for path in warc_files()]
    assert len(sizes) > 5
    assert max(sizes) < 35_000
    infos = warc_records(type="warcinfo")
    assert [info.fields["WARC-Filename"] for info in infos] == [path.name for path in warc_files()]
    assert b"operator: me@example.org" in infos[0].block
    assert all(seed.encode() in b"".join(each.block for each in warc_records(type="metadata")) for seed in web.seeds)
    requests = {each.fields["WARC-Concurrent-To"]: each.url for each in warc_records(type="request")}
    folder = warc_files()[0].parent
    for page in collection.pages(ok=True):
        with Path(folder, page.warc).open("rb") as file:
            file.seek(page.offset)
            record = next(ArchiveIterator(file))
            assert (record.rec_headers.protocol, record.content_stream().read()) == ("WARC/1.1", page.body)
        assert requests[record.rec_headers["WARC-Record-ID"]] == page.url
    assert_archive_is_valid()


@pytest.mark.on_both
def test_identical_bodies_are_stored_once_but_keep_their_own_links(serve, crawl):
    same = prose("same") + links("x")
    site = serve({"/": links("a/", "b/", "c/"), "/a/": same, "/b/": same, "/c/": same})
    crawl(site.url, max_pages=3)
    collection = crawl()
    (original,) = warc_records(type="response", url=site / "a/")
    for name in "bc":
        (revisit,) = warc_records(type="revisit", url=site / f"{name}/")
        assert revisit.fields["WARC-Refers-To"] == original.fields["WARC-Record-ID"]
        assert revisit.fields["WARC-Profile"] == "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
        assert revisit.fields["WARC-Payload-Digest"] == original.fields["WARC-Payload-Digest"]
        assert (collection.body(revisit.url), f"/{name}/x" in site.asked) == (same.encode(), True)
    assert_archive_is_valid()
    crawl(site.url, "whole", dedupe=False)
    assert warc_records("whole", type="revisit") == []


def test_a_copy_of_the_folder_is_a_whole_collection(serve, crawl):
    site = serve({"/": links("a")}, default="page")
    cli("crawl", site.url, "--max-pages", 1)
    shutil.move("crawl", "a copy?#é")
    assert crawl((), "a copy?#é").body(site.url) == links("a").encode()
    assert site.asked == ["/", "/a"]


@pytest.mark.parametrize("damage", ["flip", "cut", "append", "remove"])
def test_verify_finds_damage(lab, crawl, damage):
    page = list(crawl(lab(hosts=1, pages=10).seeds).pages(ok=True))[3]
    (path,) = warc_files()
    content = bytearray(path.read_bytes())
    content[page.offset + 200] ^= damage == "flip"
    path.write_bytes(content + b"x" * (damage == "append"))
    if damage == "cut":
        os.truncate(path, page.offset + 200)
    if damage == "remove":
        path.unlink()
    if bucket := bucket_of():
        bucket.put(path.name, path) if path.exists() else bucket.delete(path.name)
    assert path.name in cli("verify", expect=1).stdout
    assert cli("export", "pages", expect=int(damage != "append")).stdout.count("\n") > 10
    if damage != "append":
        with pytest.raises(rorqual.StorageError, match="rorqual verify"):
            assert page.body
