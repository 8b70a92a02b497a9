from pathlib import Path

import pytest

import rorqual
from rorqual.fetch.cookie_file import read_cookie_file
from rorqual.fetch.cookies import Jar


def cookie(name, domain="shop.test"):
    return f"{domain}\tFALSE\t/\tFALSE\t0\t{name}\t1"


def test_a_cookie_that_another_worker_removed_is_dropped():
    jar = Jar([cookie("given")])
    jar.load([cookie("kept"), cookie("removed")])
    jar.update([], [cookie("unsaved")])
    jar.load([cookie("kept")])
    assert jar.lines() == [cookie("given"), cookie("kept"), cookie("unsaved")]


@pytest.mark.parametrize(
    ("written", "domain"),
    [("::1", "::1"), ("[::1]:8000", "::1"), ("shop.test:8000", "shop.test"), (".Bücher.test", ".xn--bcher-kva.test")],
)
def test_a_files_domains_are_spelt_as_in_requests(written, domain):
    Path("jar").write_text(cookie("id", written), encoding="utf-8")
    assert read_cookie_file("jar") == {domain.lstrip("."): [cookie("id", domain)]}


def test_an_empty_path_is_the_root():
    Path("jar").write_text("#HttpOnly_shop.test\tFALSE\t\tFALSE\t0\tid\t7\n")
    assert read_cookie_file("jar") == {"shop.test": ["#HttpOnly_shop.test\tFALSE\t/\tFALSE\t0\tid\t7"]}


def test_a_domain_that_is_none_is_refused():
    Path("jar").write_text(cookie("id", "[:"))
    with pytest.raises(rorqual.UsageError, match="line 1: its domain"):
        read_cookie_file("jar")
