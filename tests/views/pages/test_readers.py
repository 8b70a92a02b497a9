"""Pages are read on all cores, with the results that one process gives."""

import logging
import os
import shutil
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from rorqual.lab.messages import html_page
from rorqual.lab.words import prose
from rorqual.read.html.tree import Tree
from rorqual.views.pages import readers
from tests.helpers import text

THING = '<script type="application/ld+json">{"@context": "https://schema.org", "author": {"name": "%s"}}</script>'


def fragile(storage):
    def read(task):
        if "fatal" in task:
            os._exit(1)
        logging.getLogger("rorqual").warning("It has read %s.", task)
        return [item.upper() for item in task]

    return read


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setattr(readers, "cores", lambda: 1)


def test_only_the_item_that_kills_a_reader_is_lost(serve, crawl, one_core, caplog, monkeypatch, tmp_path):
    location = crawl(serve({"/": "Hello"}).url)._storage.absolute_location
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    with closing(readers.ReaderPool(partial(readers.over_storage, location, fragile))) as pool:
        assert list(pool.read([["a", "fatal", "b"], [], ["c"]])) == [["A", None, "B"], [], ["C"]]
    assert caplog.messages == ["It has read ['a'].", "It has read ['b'].", "It has read ['c']."]


def test_a_page_that_defeats_its_reader_costs_no_other(serve, crawl, monkeypatch, caplog, tmp_path):
    site = serve({"/": html_page("Home", prose("home"), ["/odd"]), "/odd": html_page("Odd", prose("odd"))})
    collection = crawl(site.url)
    parse = Tree.__init__
    monkeypatch.setattr(Tree, "__init__", lambda tree, page: {}["href"] if "odd" in page.url else parse(tree, page))
    with collection.audit() as audit:
        assert (audit.summary().pages, collection.index(), collection.export_markdown(tmp_path / "md").written) == (
            1,
            1,
            1,
        )
    assert caplog.messages == [f"{site / 'odd'} is left out, as it could not be read (KeyError)."] * 3


def answers(collection, folder):
    collection.export_markdown(folder)
    collection.export_llms(folder)
    collection.export_pages(folder / "pages.jsonl", text=True)
    with collection.audit() as audit, collection.query("SELECT ?g ?o { GRAPH ?g { ?s ?p [ ?q ?o ] } }") as triples:
        return {
            "files": {path.relative_to(folder): path.read_text() for path in folder.rglob("*.*") if path.is_file()},
            "chunks": list(collection.chunks()),
            "near": [page.url for page in collection.pages(marks=True) if page.near_duplicate_of],
            "findings": list(audit.findings()),
            "triples": sorted(str(list(row)) for row in triples),
        }


@pytest.mark.slow
def test_other_processes_give_the_same_answers(serve, crawl, one_core, monkeypatch, tmp_path):
    routes = {f"/{n}": html_page(f"Page {n}", prose(n % 4, 200) + f" {n}", ["/gone#x"], THING % n) for n in range(6)}
    routes |= {"/notes.txt": text("Some notes"), "/": html_page("Home", prose("home"), [*routes, "/notes.txt"])}
    collection = crawl(serve(routes).url)
    here = answers(collection, tmp_path / "here")
    assert len(here["files"]) == 11 and len(here["near"]) == 2 and len(here["triples"]) == 6
    shutil.rmtree("crawl/indexes")
    monkeypatch.setattr(readers, "PARALLEL_FROM", 1)
    monkeypatch.setattr(readers, "PAGES_PER_TASK", 3)
    monkeypatch.setattr(Tree, "__init__", None)  # So that nothing can be parsed in this process.
    assert answers(collection, tmp_path / "apart") == here
