"""A crawl that an earlier release left unfinished goes on as it was, as its rule and order still look the same."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import rorqual
from tests.helpers import links

# As commit 4fbcedd stores them.
RELEASED = {
    "plain": ({}, "544d3e01986169b97f80c4cfe63d6342", "fa97b46a370c4475e0af6a3b2b6328f3"),
    "named": (
        {"scope_rule": ["no-old"], "order": "short"},
        "914082529486fc5ed697c3a6f9ca9212",
        "e52e6afb14f607c25f85842f401e510d",
    ),
}


@pytest.fixture
def package(monkeypatch):
    about = Path("packages/house-1.0.dist-info")
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: house\nVersion: 1.0\n")
    points = "[rorqual.rules]\nno-old = house:no_old\n[rorqual.orders]\nshort = house:short\n"
    (about / "entry_points.txt").write_text(points)
    Path("packages/house.py").write_text("def no_old(offer): return None\ndef short(entry): return len(entry.url)\n")
    monkeypatch.syspath_prepend(Path("packages").absolute())
    monkeypatch.setenv("PYTHONPATH", str(Path("packages").absolute()), prepend=":")


@pytest.mark.parametrize(("options", "scope", "order"), RELEASED.values(), ids=RELEASED)
def test_the_stored_digests_are_those_of_the_release(serve, crawl, package, options, scope, order):
    crawl(serve({"/": links("a")}).url, max_pages=1, **options)
    with closing(sqlite3.connect("crawl/catalog.sqlite")) as catalog:
        facts = dict(catalog.execute("SELECT * FROM facts"))
    assert (facts["digest of scope"], facts["digest of order"]) == (f'"{scope}"', f'"{order}"')


def test_what_a_rule_or_an_order_refers_to_is_pickled_under_the_same_names():
    classes = rorqual.Offer, rorqual.Entry, rorqual.Order
    assert [f"{each.__module__}.{each.__qualname__}" for each in classes] == [
        "rorqual.model.records.Offer",
        "rorqual.model.records.Entry",
        "rorqual.policy.order.Order",
    ]


def test_a_rule_and_an_order_that_look_new_cost_no_page_a_second_request(serve, crawl):
    site = serve({"/": links("a", "old", "b"), "/a": links("c"), "/b": "b", "/c": "c"})
    crawl(site.url, max_pages=2, rules=[lambda offer: "old" not in offer.url and None], order=lambda entry: 1)
    resumed = crawl(rules=[lambda offer: False if "old" in offer.url else None], order=lambda entry: 2)
    assert resumed.result.stop_reason == "finished"
    assert sorted(site.asked) == ["/", "/a", "/b", "/c"]


CODE = """
import enum, functools, rorqual

FOLDER = "/constant/"

class Skip(enum.Enum):
    OLD = "/member/"

def helper(url, folder="/default/"):
    return folder in url or FOLDER in url or any("/nested/" + each.value in url for each in Skip)

def rule(offer):
    return helper(offer.url) or offer.url.startswith(("/tuple/", "/"))

class Mine(rorqual.Order):
    def rank(self, entry):
        return rule(entry) + ("/method/" in entry.url)
"""
SHOW = """
from rorqual.engine.supervisor.fingerprints import fingerprint
print(fingerprint(Mine()), fingerprint(rule), fingerprint(functools.partial(rule)), sep="\\n")
"""


def fingerprints_of(code, is_imported):
    Path("mine.py").write_text(code)
    script = ("from mine import *" if is_imported else code) + SHOW
    return subprocess.check_output([sys.executable, "-B", "-c", script]).splitlines()


@pytest.mark.parametrize("is_imported", [False, True], ids=["script", "module"])
def test_code_looks_new_only_when_it_was_edited(is_imported):
    first = fingerprints_of(CODE, is_imported)
    assert fingerprints_of(CODE, is_imported) == first
    for place in ("constant", "member", "default", "nested", "tuple"):
        edited = fingerprints_of(CODE.replace(f"/{place}/", "/edited/"), is_imported)
        assert not set(edited) & set(first), place
    assert fingerprints_of(CODE.replace("/method/", "/edited/"), is_imported)[0] != first[0]
