"""Questions, spelling, completion and sections."""

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import Site, cli, links, rows
from tests.views.indexes.test_search import found, page

FILLER = f"<p>{'Filler words go on. ' * 30}</p>"
GUIDE = f"""
    <h1>Guide</h1><p>Migration</p>{FILLER}
    <section id="food & drink"><h2>Feeding</h2><div class="note"><h3>Note</h3><p>Mind the teeth.</p></div>
    <p>Baleen strains the krill.</p>{FILLER}
    <h3>At night</h3><p>Lanternfish rise.</p>{FILLER}</section>
    <h2><a name="routes"></a>Migration</h2><p>They swim to the tropics.</p>{FILLER}
    <h2 id="more">Filler words, and more</h2>
    <div class="note" id="scars"><h2>Scars</h2><p>Tusks leave them.</p></div>
    <h2>Notes</h2><p>Barnacles cling.</p>"""
PAGES = {
    "/guide": page(GUIDE, "Guide"),
    "/dive": page("<p>Whales hold their breath for an hour. See dive_depth and dive_time.</p>"),
    "/apart": page(f"<p>Hold on.</p>{FILLER}<p>Whales.</p>{FILLER}<p>A breath of wind over the plankton.</p>"),
    "/chat": page("<p>How long can you? How do I? What is it, and where?</p>"),
    "/sql": page("<p>The WHERE clause has a planet and a plane, and a plane again.</p>"),
    "/air": page("<p>A plane.</p>"),
    "/de": page("<p>Die Wale schlafen neben Häusern.</p>", lang="de"),
    "/ru": page("<p>Красный кит плавает в океане.</p>"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("help") / "crawl"
    with Site(PAGES | {"/": links(*PAGES)}) as site:
        rorqual.crawl(site.url, folder, workers=1)
    return folder


@pytest.fixture
def crawled(folder, closing):
    return closing(rorqual.Collection(folder))


def test_a_question_needs_only_some_of_its_telling_words(crawled):
    question = "How do whales hold their breath under water?"
    assert found(crawled, question) == ["/dive", "/apart"] and crawled.search(question).relaxed
    assert found(crawled, f"{question} -hour") == ["/apart"]
    assert found(crawled, f"{question} lang:de") == found(crawled, question, site="other.test") == []
    assert found(crawled, "wo schlafen die Wale im Winter") == ["/de"]
    assert found(crawled, "what is a clause") == ["/sql"]
    assert sorted(found(crawled, "what is a WHERE clause")) == ["/chat", "/sql"]
    assert found(crawled, "what is it") == ["/chat"]


def test_keywords_quotes_and_operators_stay_strict(crawled):
    assert found(crawled, "whales hold breath hour") == found(crawled, "breath for hour") == ["/dive"]
    assert found(crawled, 'whales hold "their breath" for an hour') == ["/dive"]
    assert found(crawled, '"how do whales hold their breath"') == []
    assert found(crawled, "how do whales AND krill hold their breath") == []


def test_a_question_must_meet_its_phrases_and_operators(crawled):
    assert found(crawled, 'how can whales "hold their breath" under water') == ["/dive"]
    assert found(crawled, 'what\'s a "breath of wind"') == ["/apart"]
    assert found(crawled, "why do whales need krill OR plankton") == ["/apart", "/guide"]
    assert found(crawled, "where do they swim (the tropics)") == found(crawled, "what is title:guide") == ["/guide"]
    assert found(crawled, 'how can whales "hold the breath"') == []


def test_a_table_of_contents_comes_after_the_answer(serve, crawl):
    titles = [f"Whales sleep in {place}" for place in ("bays", "pods", "winter", "shifts")]
    contents = "".join(f'<li><a href="/{number}">{title}</a>' for number, title in enumerate(titles))
    site = serve({"/": page(f"<ul>{contents}</ul>"), "/answer": page("<p>Whales sleep with one eye open.</p>")})
    collection = crawl([site.url, site / "answer"])
    assert found(collection, "how do whales sleep") == ["/answer", "/"]


@pytest.mark.parametrize("rescored", [1, 100])
def test_in_a_large_index_the_rarest_words_choose_and_all_give_the_order(crawled, monkeypatch, rescored):
    question = "do whales hold their breath"
    scores = [(hit.url, pytest.approx(hit.score, abs=0.001)) for hit in crawled.search(question)]
    monkeypatch.setattr("rorqual.views.indexes.search.finder._MOST_RESCORED", rescored)
    monkeypatch.setattr("rorqual.views.indexes.search.questions._MOST_MATCHES", 0)
    monkeypatch.setattr("rorqual.views.indexes.search.questions._MOST_PAIR_MATCHES", 0)
    assert found(crawled, "do whales snorkel for an hour") == ["/dive"]
    assert [(hit.url, hit.score) for hit in crawled.search(question, limit=rescored)] == scores[:rescored]
    assert [found(crawled, question, limit=1, offset=offset) for offset in (0, 1)] == [["/dive"], ["/apart"]]


CORRECTIONS = {
    "plankon": "plankton", "lpankton": "plankton", "blankton": "plankton", "Plannkton?": "plankton?",
    "lanterfisch": "lanternfish", "planx": "plane", "dive_dpeth": "dive_depth", "häuserm": "häusern",
    "окиане": "океане", "title:giude -plankon": "title:guide -plankon",
    "how do whales hold their braeth": "how do whales hold their breath",
    "baleen-strians": "baleen-strains", "whales.hodl.their": "whales.hold.their", "plankon't": None,
    "krill OR a.test/plankon": None, "krill OR after:plankon": None,
    "planet": None, "planets": None, '"plankon"': None, "krill NOT plankon": None, "plan3": None, "xylophone": None,
    "plankon AND krill": None, "site:plankon": None, "whose": None,
}  # fmt: skip


def test_misspelt_words_are_corrected(crawled):
    assert {query: crawled.search(query).corrected for query in CORRECTIONS} == CORRECTIONS
    assert found(crawled, "plankon") == ["/apart"] and found(crawled, '"plankon"') == []


def test_the_last_word_is_completed(crawled):
    assert crawled.complete("blue Plan") == ["blue Plane", "blue Planet", "blue Plankton"]
    assert crawled.complete('"dive_') == ['"dive_depth', '"dive_time']
    for query in "", "p", "plan ", "site:plan", "\ud800\x00", "plan " * 10**5 + "plan":
        assert crawled.complete(query) == []


def test_words_of_pages_that_are_gone_or_forgotten_are_not_offered(serve, crawl):
    site = serve({"/": links("a", "b", "c"), "/a": "<p>narwhal", "/b": "<p>narrative", "/c": "<p>narrow"})
    collection = crawl(site.url)
    assert collection.complete("nar") == ["narrative", "narrow", "narwhal"]
    site.routes["/b"] = Reply("", 404)
    rorqual.recrawl(all=True, workers=1)
    assert collection.complete("nar") == ["narrow", "narwhal"]
    collection.forget(site / "a")
    assert collection.complete("nar") == ["narrow"]
    assert collection.search("narwal OR narative OR narow").corrected == "narwal OR narative OR narrow"


@pytest.mark.parametrize(
    ("query", "section", "fragment"),
    [
        ("baleen", "Feeding", "#food%20&%20drink"),
        ("lanternfish", "At night", "#food%20&%20drink"),
        ("migration", "Migration", "#routes"),
        ("do they swim to the tropics", "Migration", "#routes"),
        ("words -plankton", "Filler words, and more", "#more"),
        ("teeth", "Feeding", "#food%20&%20drink"),
        ("barnacles filler go", "Notes", ""),
        ("tusks", "Scars", "#scars"),
        ("barnacles", "Notes", ""),
        ("plankton", None, ""),
    ],
)
def test_a_hit_leads_to_its_section(crawled, query, section, fragment):
    (hit,) = crawled.search(query)
    assert (hit.section, hit.section_url) == (section, hit.url + fragment)


def test_the_command_says_what_it_searched_for(folder):
    shown = cli("search", "tropcis", "-d", folder)
    assert "tropics" in shown.stderr and "/guide#routes" in shown.stdout
    (hit,) = rows(cli("search", "tropcis", "-d", folder, "--json"))
    assert hit["corrected"] == "tropics"
