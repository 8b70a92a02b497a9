"""A crawl that had rules or readers from Python, and a later call that lacks them."""

import contextlib
import functools
import sqlite3

import pytest

import rorqual
from tests.helpers import cli, links, outcome_in_process
from tests.support.mishaps import lose_catalog


def no_private(offer):
    return False if "/private/" in offer.url else None


def no_drafts(offer):
    return False if "/drafts/" in offer.url else None


@pytest.fixture
def site(serve):
    return serve({"/": links("private/1", "drafts/1", "a"), "/a": links("private/2", "b")}, default="page")


def private(site):
    return sorted(target for target in site.asked if "/private/" in target)


def as_released():
    """Format 2 noted only that the last call had code."""
    with contextlib.closing(sqlite3.connect("crawl/catalog.sqlite")) as catalog, catalog:
        assert catalog.execute("DELETE FROM facts WHERE name = 'own code'").rowcount == 1


@pytest.mark.on_both
def test_no_command_goes_on_without_the_rule(site, crawl):
    collection = crawl(site.url, rules=[no_private], max_pages=1)
    before = len(site.log)
    message = cli("crawl", expect=2).stderr
    assert "the rule no_private" in message and "--without-code" in message
    for words in (
        ["crawl"],
        ["crawl", "--scope", "host"],
        ["crawl", "--retry-failed"],
        ["crawl", site / "new"],
        ["recrawl", "--all"],
        ["recrawl", "--watch", "--max-time", 5],
    ):
        assert outcome_in_process(*words)[0] == 2, words
    with pytest.raises(rorqual.UsageError, match="no_private"):
        rorqual.BackgroundCrawl()
    assert len(site.log) == before
    assert collection.why(site / "private/1").outcome == "custom-rule"
    assert crawl(rules=[no_private]).result.stop_reason == "finished"
    assert sorted(site.asked) == ["/", "/a", "/b", "/drafts/1"]


def test_a_rebuilt_catalog_knows_of_the_rule_and_asks_again_if_it_was_dropped(site, crawl):
    def rebuild():
        lose_catalog()
        rorqual.rebuild_catalog(workers=1)

    crawl(site.url, rules=[no_private], max_pages=1).close()
    rebuild()
    with pytest.raises(rorqual.UsageError, match="no_private"):
        crawl()
    crawl(rules=[no_private], max_pages=1).close()
    assert private(site) == []
    crawl(without_code=True, max_pages=1).close()
    rebuild()
    assert "the rule no_private" in cli("crawl", expect=2).stderr
    assert private(site) == []


def test_a_finished_crawl_stays_finished_and_remembers(site, crawl):
    crawl(site.url, rules=[no_private])
    assert crawl().result.stop_reason == crawl(site.url).result.stop_reason == "already-finished"
    for options in ({"depth": 9}, {"retry_failed": True}, {"on_page": print}):
        with pytest.raises(rorqual.UsageError, match="no_private"):
            crawl(**options)
    assert private(site) == []


def test_it_goes_on_expressly_without_and_needs_saying_once(site, crawl):
    crawl(site.url, rules=[no_private], max_pages=1)
    cli("crawl", "--without-code", "--max-pages", 1)
    assert crawl().result.stop_reason == "finished"
    assert private(site) == ["/private/2"]
    rorqual.recrawl(all=True, scope="host", retry_failed=True)
    assert "/private/1" not in site.asked


@pytest.mark.parametrize("way", ["seed", "rule"])
def test_a_dropped_rules_refusal_is_lifted_by_a_seed_or_a_rule_of_its_name(site, crawl, way):
    def no_private(offer):
        return None

    crawl(site.url, rules=[globals()["no_private"]])
    crawl(without_code=True)
    assert private(site) == []
    crawl(site / "private/1") if way == "seed" else crawl(rules=[no_private])
    assert "/private/1" in private(site)


def test_fewer_rules_stop_it_and_more_do_not(site, crawl):
    crawl(site.url, rules=[no_private], max_pages=1)
    crawl(rules=[no_drafts, no_private], max_pages=1)
    with pytest.raises(rorqual.UsageError, match="needs the rule no_drafts that"):
        crawl(rules=[no_private])
    crawl(rules=[no_private], without_code=True)
    assert sorted(site.asked) == ["/", "/a", "/b"]


def test_a_lost_reader_stops_it_and_a_lost_order_does_not(site, crawl):
    crawl(site.url, readers=[lambda document: None], max_pages=1)
    with pytest.raises(rorqual.UsageError, match="the reader <lambda>"):
        crawl()
    crawl(site.url, "ordered", order=lambda entry: len(entry.url), max_pages=1)
    assert crawl((), "ordered").result.stop_reason == "finished"


def test_a_finished_crawl_needs_only_a_reader_that_took_a_document(site, crawl):
    crawl(site.url, readers=[lambda document: rorqual.Reading(["a"]) if document.url.endswith("/") else None])
    with pytest.raises(rorqual.UsageError, match="the reader <lambda>"):
        rorqual.recrawl(all=True)
    crawl(site.url, "watched", readers=[lambda document: None])
    assert rorqual.recrawl("watched", all=True).stop_reason == "finished"


def test_a_ping_does_not_get_past_the_rule(site, crawl):
    collection = crawl(site.url, rules=[no_private])
    outcomes = collection.ping(site / "private/1", site / "private/unknown", site / "public")
    assert outcomes[site / "private/1"] == "custom-rule"
    with pytest.raises(rorqual.UsageError):
        crawl()
    crawl(rules=[no_private])
    assert "/public" in site.asked and private(site) == []


@pytest.mark.parametrize(("rule", "named"), [(no_private, "the rule no_private"), (lambda offer: None, "functions")])
def test_a_collection_of_format_2_waits_for_its_code_too(site, crawl, rule, named):
    crawl(site.url, rules=[rule], max_pages=1)
    as_released()
    for _ in range(2):
        with pytest.raises(rorqual.UsageError, match=named):
            crawl()
    assert site.asked == ["/"]
    assert crawl(rules=[rule]).result.stop_reason == "finished"


def test_one_partial_does_not_pass_for_another(site, crawl):
    crawl(site.url, rules=[functools.partial(no_private)], max_pages=1)
    with pytest.raises(rorqual.UsageError, match="the rule no_private"):
        crawl(rules=[functools.partial(no_drafts)])
