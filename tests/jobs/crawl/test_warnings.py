"""What would otherwise go wrong in silence."""

import os
from pathlib import Path

import pytest

from rorqual import UsageError
from rorqual.cli import run
from rorqual.jobs.crawl.advice import about_cookies
from rorqual.model.machine import cores


@pytest.mark.feature("focus")
def test_an_example_without_text_and_expired_cookies_are_named(serve, crawl, caplog):
    site = serve({"/": "<title>Whales</title>Baleen whales filter krill.", "/blank": "<html><img src=i></html>"})
    Path("old.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t1000\tid\t1\n")
    notes = crawl(like=[site.url, site / "blank"], cookies="old.txt").result.notes
    assert [note.split()[1] for note in notes if "added no word" in note] == [site / "blank"]
    assert "old.txt has expired" in caplog.text


@pytest.mark.parametrize("expiry", [0, 3000])
def test_one_living_cookie_is_enough(expiry):
    lines = [f"a.org\tFALSE\t/\tFALSE\t{each}\tid\t1" for each in (1000, expiry)]
    assert about_cookies({"file": {"a.org": lines}}, now=2000) == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("screenshots -o x --text", "--text goes with `export pages` or `export links`"),
        ("soif --provenance", "--provenance goes with `export rdf`"),
        ("soif --json", "leave out --format"),
        ("pages --format nquads", "its formats are"),
        ("pages --select main", "export pages --text"),
        ("rdf --auth a:b", "--to"),
        ("warc", "needs -o FILE.warc.gz"),
    ],
)
def test_an_export_refuses_a_flag_that_would_do_nothing(words, message):
    with pytest.raises(UsageError, match=message):
        run(["export", *words.split()])


def test_cores_are_counted_where_there_is_no_affinity(monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    assert cores() == os.cpu_count()
