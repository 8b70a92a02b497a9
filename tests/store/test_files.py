"""Folders and buckets, below the archive."""

import io
import os
from pathlib import Path

import pytest

import rorqual
from benchmarks import servers
from rorqual.lab import Reply
from rorqual.store.archive import bucket as buckets
from rorqual.store.archive.bucket import Bucket
from rorqual.store.archive.files import FolderFiles
from rorqual.store.archive.s3 import S3Files

pytestmark = pytest.mark.lowest_versions


@pytest.fixture(autouse=True)
def _credentials(monkeypatch):
    for name, value in servers.CREDENTIALS.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def bucket(s3):
    return Bucket(s3.url(f"t{os.urandom(6).hex()}"), None)


def grow(files, name, *parts):
    writer = files.append_to(name)
    for part in parts:
        writer.write([part])
        writer.sync()
    writer.close()


def content(files, name):
    with files.open(name) as file:
        return file.read()


@pytest.mark.parametrize(
    ("url", "variables", "words"),
    [
        ("s3://my warcs/a", {}, "bucket"),
        ("s3://warcs/a//b", {}, "prefix"),
        ("s3://warcs/a/../b", {}, "prefix"),
        ("s3://warcs/a?region=eu west", {}, "region"),
        ("s3://warcs/a?endpoint=http://127.0.0.1:99999", {}, "endpoint"),
        ("s3://warcs/a?endpoint=http://[::1", {}, "endpoint"),
        ("s3://warcs/a", {"AWS_ACCESS_KEY_ID": "key\r"}, "AWS_ACCESS_KEY_ID"),
    ],
)
def test_what_cannot_be_sent_to_s3_is_refused(serve, monkeypatch, url, variables, words):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(rorqual.UsageError, match=words):
        Bucket(url, serve().origin).top_sizes()


@pytest.mark.parametrize(("status", "words"), [(301, "another region"), (403, "access is denied")])
def test_a_refusal_without_a_body_gets_its_remedy(serve, status, words):
    with pytest.raises(rorqual.UnavailableError, match=words):
        Bucket("s3://warcs/a", serve(default=Reply(status=status)).origin).size("a.warc.gz")


def test_a_huge_file_is_sent_in_no_more_chunks_than_s3_takes(serve, monkeypatch):
    monkeypatch.setattr(buckets, "_CHUNK_SIZE", 10)
    monkeypatch.setattr(buckets, "_MOST_CHUNKS", 3)
    site = serve(
        default=Reply("<R><UploadId>1</UploadId><ETag>e</ETag></R>", headers={"ETag": "e", "Connection": "close"})
    )
    Bucket("s3://warcs/a", site.origin).put("a.warc.gz", io.BytesIO(b"x" * 100))
    assert sum("partNumber" in target for target in site.asked) == 3


def test_a_file_ends_where_a_part_is_missing_and_strangers_are_passed_over(bucket):
    files = S3Files(bucket, Path())
    grow(files, "a", b"one", b"two", b"three")
    grow(files, "ab", b"other")
    bucket.put("parts/a/.DS_Store", b"x")
    bucket.delete([f"parts/a/{3:015}"])
    assert (files.sizes(), files.size("a")) == ({"a": 3, "ab": 5}, 3)
    files.finish("a", 3)
    assert content(files, "a") == b"one"


def test_a_joined_file_is_cut_back_like_one_in_a_folder(bucket):
    for files in (S3Files(bucket, Path()), FolderFiles(Path())):
        grow(files, "a", b"one", b"two")
        files.finish("a", 6)
        files.finish("a", 3)
        assert (files.sizes(), content(files, "a")) == ({"a": 3}, b"one")
        files.delete("a")
        with pytest.raises(FileNotFoundError):
            files.open("a")


def test_a_draft_that_a_kill_left_goes_with_its_file():
    for name in ("a.warc.gz", ".a.warc.gz.0123abcd", "b.warc.gz"):
        Path(name).write_bytes(b"x")
    FolderFiles(Path()).delete("a.warc.gz")
    assert list(Path().iterdir()) == [Path("b.warc.gz")]
