"""Focused crawls, judged by the requests in the server's log."""

from pathlib import Path

import pytest

import rorqual
from rorqual.lab.messages import redirect
from tests.helpers import links

WHALES = "<p>Whales feed on krill. A whale dives, and baleen strains the water.</p>"
TAXES = "<p>Taxes are due in spring. Fill the form, and keep every receipt.</p>"
FILLER = "<p>one two three four five six seven eight nine ten eleven twelve</p>"


def relevances(collection):
    return {"/" + page.url.split("/", 3)[3]: page.relevance for page in collection.pages()}


@pytest.mark.lowest_versions
def test_anchor_then_context_then_the_rest_and_relevance_is_exported(serve, crawl):
    home = f'{links("/rest")}{FILLER}whale <a href="/near">more</a>{FILLER}<a href="/named">Whales</a>'
    site = serve({"/": home, "/named": WHALES}, default=TAXES)
    found = relevances(crawl(site.url, topic="whale"))
    assert site.asked == ["/", "/named", "/near", "/rest"]
    assert found["/named"] > 0.3
    assert found["/rest"] == 0


def test_links_of_a_relevant_page_go_first(serve, crawl):
    site = serve(
        {"/": links("/a", "/b", "/c"), "/a": TAXES + links("/a1"), "/b": WHALES + FILLER + links("/b1")}, TAXES
    )
    crawl(site.url, topic="whale")
    assert site.asked == ["/", "/a", "/b", "/b1", "/c", "/a1"]


def test_a_tunnel_has_its_length_and_can_be_made_longer(serve, crawl):
    site = serve({"/": WHALES + links("/1"), "/1": links("/2"), "/2": links("/3"), "/3": WHALES + links("/4")}, TAXES)
    assert crawl(site.url, topic="whale", tunnel=1).why(site / "3").outcome == "off-topic"
    assert site.asked == ["/", "/1", "/2"]
    crawl(tunnel=2)
    assert site.asked[3:] == ["/3", "/4"]


def test_a_shorter_tunnel_found_later_reopens_links(serve, crawl):
    routes = {"/": WHALES + links("/1"), "/1": links("/2"), "/2": links("/3"), "/late": WHALES + links("/2")}
    site = serve(routes, TAXES)
    crawl(site.url, topic="whale", tunnel=1)
    crawl(site / "late")
    assert site.asked == ["/", "/1", "/2", "/late", "/3"]


@pytest.mark.on_both
def test_what_is_learnt_survives_a_resume(serve, crawl):
    """Nothing but experience tells that links which say `sea` lead to whales."""

    def listing(start):
        kinds = [(f"/{n}", "sea" if n % 2 else "land") for n in range(start, start + 6)]
        return "".join(f'{FILLER}<a href="{target}">{text}</a>{FILLER}' for target, text in kinds)

    routes = {f"/{n}": WHALES if n % 2 else TAXES for n in range(16)}
    site = serve(routes | {"/": listing(0), "/second": listing(10)})
    crawl(site.url, topic="whale")
    crawl(site / "second")
    assert site.asked[7:11] == ["/second", "/11", "/13", "/15"]


@pytest.mark.on_both
def test_examples_are_fetched_first_and_do_not_widen_the_scope(serve, crawl):
    other = serve({"/old": redirect("/example"), "/example": WHALES + links("/elsewhere")})
    site = serve({"/": f'<a href="/t">taxes</a>{FILLER}<a href="/k">krill</a>', "/k": WHALES}, TAXES)
    collection = crawl(site.url, like=[other / "old", other / "missing"], workers=2)
    assert sorted(other.asked) == ["/example", "/missing", "/old"]
    assert other.log[0].target == "/robots.txt"
    assert site.asked == ["/", "/k", "/t"]
    assert relevances(collection)["/example"] > 0.9
    assert any("missing has given no page" in note for note in collection.result.notes)


def test_an_example_is_the_seed_if_there_is_no_other(serve, crawl):
    site = serve({"/": f'{links("/t")}{FILLER}{WHALES * 5}<a href="/k">krill</a>'}, TAXES)
    assert crawl(like=site.url).result.stop_reason == "finished"
    assert site.asked == ["/", "/k", "/t"]


@pytest.mark.on_both
def test_a_goal_stops_the_crawl(serve, crawl):
    site = serve({"/": links(*map(str, range(30)))}, WHALES)
    assert crawl(site.url, topic="whale", goal=3).result.stop_reason == "goal"
    assert len(site.asked) == 4


def test_a_topic_given_later_judges_the_stored_pages(serve, crawl):
    site = serve({"/": links("/t", "/w"), "/t": TAXES + links("/t1"), "/w": WHALES + links("/w1")}, "leaf")
    assert set(relevances(crawl(site.url, max_pages=3)).values()) == {None}
    assert relevances(crawl(topic="whale", max_pages=1))["/w"] > 0.3
    assert site.asked[3:] == ["/w1"]
    assert set(relevances(crawl(topic=None)).values()) == {None}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"goal": 5}, "needs --topic"),
        ({"topic": "the of"}, "name a subject"),
        ({"topic": "whale", "order": "opic"}, "drop --order"),
        ({"topic": "whale", "min_relevance": 2}, "at most 1"),
        ({"like": "http://user:secret@127.0.0.1/"}, "login"),
    ],
)
def test_a_mistake_leaves_no_collection(serve, options, complaint):
    with pytest.raises(rorqual.UsageError, match=complaint):
        rorqual.crawl(serve().url, "crawl", **options)
    assert not Path("crawl").exists()
