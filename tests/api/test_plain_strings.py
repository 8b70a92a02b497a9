"""Enums are the code's own affair. Users give and get plain strings, which YAML, pickle and data frames all know."""

import dataclasses
import enum
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import ROOT, links

PROGRAM = """
import rorqual

def rule(offer: rorqual.Offer) -> bool | None:
    if offer.role == "page":
        return offer.reason == "link" and offer.action != "retry"
    return False if offer.role in ("asset", "data") else None

def order(entry: rorqual.Entry) -> float:
    return {"page": 1.0}.get(entry.role, 0.0)

def reader(document: rorqual.Document) -> rorqual.Reading | None:
    return rorqual.Reading((rorqual.Link("a.png", "asset"),)) if document.role == "page" else None

for page in rorqual.Collection("crawl").pages(role="page"):
    print(page.role == "page", [link.kind == "asset" for link in page.links])
"""


def parts_of(value):
    """The value and all that it holds. A page's `capture` is not a result, but what views read it by."""
    yield value
    inner = ()
    if dataclasses.is_dataclass(value):
        names = [each.name for each in dataclasses.fields(value)]
        inner = [getattr(value, name) for name in names if name != "capture" and not name.startswith("_")]
    elif isinstance(value, Mapping):
        inner = value.items()
    elif isinstance(value, list | tuple | set | frozenset | Iterator):
        inner = value
    for each in inner:
        yield from parts_of(each)


@pytest.mark.on_both
def test_no_result_holds_an_enum(serve, crawl):
    start = ['<img src="a.png">' + links("moved", "missing", "old"), '<img src="b.png">' + links("moved", "new")]
    moved = Reply(status=301, headers={"Location": "/new"})
    site = serve({"/": start, "/moved": moved, "/old": "old", "/new": "new"})
    results = []
    collection = crawl(site.url, on_page=lambda page: results.extend([page.as_dict(), page.links]))
    results += [collection.result, rorqual.recrawl("crawl", all=True, workers=1)]
    pages = list(collection.pages())
    overview = collection.overview()
    results += [pages, collection.status(), collection.activity(), collection.stats(), collection.verify()]
    results += [list(collection.links()), list(collection.diff())]
    results += [list(collection.graph(hosts=hosts).edges()) for hosts in (False, True)]
    results += [overview.tallies(), overview.urls(), overview.urls(role="page"), overview.link_map()]
    for page in (page for page in pages if page.role != "robots"):
        results += [page.as_dict(), page.links, collection.why(page.url), collection.history(page.url)]
        results += [list(collection.links_out(page.url)), list(collection.links_in(page.url))]
        results += [list(collection.cdx(page.url)), collection.mementos(page.url)]

    parts = list(parts_of(results))
    assert [part for part in parts if isinstance(part, enum.Enum)] == []
    words = {part for part in parts if isinstance(part, str)}
    assert words >= {"page", "asset", "robots", "link", "redirect", "seed", "crawl", "recrawl", "left"}
    assert {type(part).__name__ for part in parts} >= {"Link", "LinkRow", "LinkPeriod", "Difference", "ListedUrl"}


def test_a_rule_a_reader_and_an_order_are_given_plain_strings(serve, crawl):
    log = Path("types.txt").absolute()

    def noting(name):
        def note(given):
            words = [getattr(given, field, None) for field in ("role", "reason", "action")]
            with log.open("a") as file:
                file.writelines(f"{name} {type(word).__name__}\n" for word in words if word)
            return 1 if name == "order" else None

        return note

    site = serve({"/": links("a") + '<img src="b.png">', "/a": "a"})
    crawl(site.url, rules=[noting("rule")], readers=[noting("reader")], order=noting("order"))
    assert set(log.read_text().splitlines()) == {"rule str", "reader str", "order str"}


def test_any_rel_of_a_readers_data_link_is_kept_as_the_reason(serve, crawl):
    def reader(document):
        return rorqual.Reading((rorqual.Link("/more", "data", "homemade"),))

    site = serve({"/": "start", "/more": "more"})
    collection = crawl(site.url, readers=[reader], data=True)
    assert [step.reason for step in collection.why(site / "more").path] == ["seed", "homemade"]


def test_a_message_shows_a_kind_as_a_plain_string(serve, crawl):
    site = serve({"/": "start"})
    collection = crawl(site.url, readers=[lambda document: rorqual.Reading((rorqual.Link("a", "picture"),))])
    assert "('link', 'asset', 'redirect', 'sitemap', 'data'), not 'picture'" in collection.page(site.url).detail


@pytest.mark.slow
def test_a_program_with_plain_strings_passes_mypy():
    Path("program.py").write_text(PROGRAM)
    flags = ["--strict", "--warn-unreachable", "--follow-imports=silent"]
    command = [sys.executable, "-m", "mypy", *flags, "program.py"]
    done = subprocess.run(command, env={"MYPYPATH": str(ROOT / "src")}, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
