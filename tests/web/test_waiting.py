"""Pages whose counts or indexes take longer than a request may."""

import threading

import pytest

from rorqual.web import background
from tests.helpers import links


@pytest.fixture
def gate(monkeypatch):
    """No background work begins until this is set."""
    gate = threading.Event()
    begin = background.BackgroundWork.__init__

    def held_up(self, work, before=None):
        begin(self, lambda: gate.wait(60) and work(), before)

    monkeypatch.setattr(background.BackgroundWork, "__init__", held_up)
    yield gate
    gate.set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "meanwhile", "then"),
    [
        ("", "#outcomes :text('Counting…')", "#counts :text('pages')"),
        ("audit", "h1:text('One moment')", ":text('broken-link')"),
        ("triples?about=urn:a", "h1:text('One moment')", "#total:text('0 triples')"),
    ],
)
def test_a_page_answers_at_once_and_goes_on_by_itself(browser, serve, crawl, served, gate, path, meanwhile, then):
    crawl(serve({"/": links("a", "gone"), "/a": "<p>Krill"}).url)
    with browser.new_page() as tab:
        tab.goto(served(is_patient=False) + path)
        assert tab.is_visible(meanwhile)
        gate.set()
        tab.wait_for_selector(then)
