"""A clock that is set back changes no order, and holds up no request."""

from types import SimpleNamespace

import pytest

import rorqual
from rorqual.model.clock import SteadyClock
from tests.helpers import cli, links, text
from tests.support import mishaps


@pytest.fixture
def site(serve):
    return serve({"/": links("a", "b"), "/a": "old", "/b": "b", "/robots.txt": text("# old")})


def rebuilt():
    mishaps.lose_catalog()
    assert rorqual.rebuild_catalog(workers=1).damaged == 0
    return rorqual.Collection()


@pytest.mark.slow
def test_a_recrawl_visits_every_page_and_stands_as_the_later(site):
    cli("crawl", site.url, env=mishaps.clock_ahead(2))
    site.routes |= {"/a": "new", "/robots.txt": text("# new")}
    site.log.clear()
    assert rorqual.recrawl(all=True, workers=1, max_time=60).changes["changed"] == 1
    assert sorted(site.asked) == ["/", "/a", "/b"]
    for opened in (rorqual.Collection, rebuilt):
        with opened() as collection:
            assert [page.body for page in collection.mementos(site / "a")] == [b"old", b"new"]
            assert (collection.body(site / "a"), collection.body(site / "robots.txt")) == (b"new", b"# new")


@pytest.mark.slow
def test_a_crawl_resumes_and_a_ping_is_heeded_within_one_run(site):
    cli("crawl", site.url, "--max-pages=2", "--delay=0.2", env=mishaps.clock_ahead(2))
    site.routes["/a"] = "new"
    cli("ping", site / "a")
    assert rorqual.crawl(workers=1, max_time=60).stop_reason == "finished"
    for opened in (rorqual.Collection, rebuilt):
        with opened() as collection:
            assert [(page.run, page.body) for page in collection.mementos(site / "a")] == [(1, b"old"), (1, b"new")]


@pytest.mark.slow
def test_the_later_tombstone_wins_and_covers_only_what_came_before_it(site):
    cli("crawl", site.url, env=mishaps.clock_ahead(4))
    cli("forget", site / "a", env=mishaps.clock_ahead(3))
    cli("forget", site / "b", env=mishaps.clock_ahead(3))
    cli("forget", site / "a", site / "b", "--undo", env=mishaps.clock_ahead(2))
    site.routes["/a"] = "new"
    cli("crawl", env=mishaps.clock_ahead(1))
    cli("forget", site / "b")
    with rebuilt() as collection:
        assert [page.body for page in collection.mementos(site / "a")] == [b"new"]
        assert collection.why(site / "b").outcome == "forgotten"


def test_a_workers_clock_follows_a_jump_ahead_but_none_back(monkeypatch):
    walls = iter([1000.0, 1001.0, 10.0, 12.0, 5000.0, 20.0, 21.0])
    monkeypatch.setattr("rorqual.model.clock.time", SimpleNamespace(time=lambda: next(walls)))
    clock = SteadyClock()
    assert [clock.now() for _ in range(6)] == [1001, 1001, 1003, 5000, 5000, 5001]
