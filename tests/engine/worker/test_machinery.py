"""Each kind of view beside a real thing that looks just like it."""

import time
from urllib.parse import quote

import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import html_page, redirect
from rorqual.lab.words import prose
from tests.helpers import cli, links, ok_urls

NAMES = [f"{first}{second}" for first in ("puffin", "gannet", "limpet", "thrift", "fulmar") for second in "abcdefgh"]
NOINDEX = '<meta name="robots" content="noindex">'


def wiki(*variants, head="", more=lambda name: {}):
    """Forty articles, each with a link to each variant. A variant is a spelling of its URL, and its page."""
    routes = {"/": html_page("Home", prose("home"), [f"/wiki/{name}" for name in NAMES], head)}
    for name in NAMES:
        views = {spelling.format(name): page(name) for spelling, page in variants}
        routes |= {f"/wiki/{name}": html_page(name, prose(name, 80), ["/", *views], head), **views, **more(name)}
    return routes


def history(name):
    rows = "".join(
        f"<li>2024-0{month}-{NAMES.index(name) % 28 + 1} {len(prose((name, month)))} bytes" for month in (1, 2)
    )
    return html_page(
        f"History of {name}", "Tick two revisions to see how they differ from each other.", [], NOINDEX + rows
    )


def printed(name):
    return f"<title>{name}</title><p>{prose(name, 80)}<p>Printed at {time.strftime('%H:%M:%S')}. Close this window."


def revision(name):
    return html_page(name, f"{prose(name, 80)} {prose((name, 'old'), 20)}", [], NOINDEX)


def login(name):
    return html_page("Log in", "You need cookies to log in.")


def asked(site, word):
    return [target for target in site.asked if word in target]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("spelling", "page"),
    [
        ("/index.php?title={}&action=history", history),
        ("/wiki/{}/history", history),
        ("/wiki/{}?%00%1B%0A=1", history),
        ("/print/{}", printed),
        ("/wiki/{}?format=print", printed),
        ("/wiki/{}?revision=7", revision),
        ("/login?next=" + quote("/wiki/", safe="") + "{}", login),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_views_are_sampled_and_then_refused_and_kept_out_of_the_results(serve, crawl, tmp_path, spelling, page):
    site = serve(wiki((spelling, page)))
    collection = crawl(site.url)
    views = {site / spelling.format(name)[1:]: site / f"wiki/{name}" for name in NAMES}
    sampled = ok_urls(collection) & views.keys()
    refused = {page.url for page in collection.pages(outcome="machinery")}
    assert ok_urls(collection) >= set(views.values())
    assert 3 < len(sampled) <= 10
    assert (refused, collection.result.refused) == (views.keys() - sampled, {"machinery": 40 - len(sampled)})
    assert {page.url: page.view_of for page in collection.pages() if page.view_of} == {
        url: views[url] for url in sampled
    }
    assert f"another view of {views[min(refused)]}" in cli("why", min(refused)).stdout
    assert collection.why(min(refused)).detail.isprintable()

    assert not sampled & {hit.url for hit in collection.search(prose(NAMES[0]).split()[0], limit=100)}
    exported = collection.export_markdown(tmp_path / "markdown")
    assert (exported.written, exported.views) == (41, len(sampled))
    with collection.audit() as audit:
        summary = audit.summary()
    assert (summary.pages, summary.notices) == (41 + len(sampled), 41)  # Views are counted, but not judged.


def test_sortings_of_one_list_are_refused(serve, crawl):
    items = [f"/wiki/{name}" for name in NAMES]
    orders = [f"/?order={number}" for number in range(60)]

    def listing(request):
        number = int(request.target.partition("=")[2] or 0)
        return html_page("All", prose("all"), [*items[number:], *items[:number], *orders])

    site = serve(dict.fromkeys(["/", *orders], listing), default=lambda request: prose(request.target))
    crawl(site.url)
    assert len(asked(site, "order=")) < 12
    assert set(site.asked) >= set(items)


@pytest.mark.on_both
def test_an_archivist_gets_every_view_though_the_crawl_has_ended(serve, crawl):
    site = serve(wiki(("/wiki/{}?action=history", history)))
    crawl(site.url)
    collection = crawl(avoid_traps=False)
    assert sorted(asked(site, "history")) == sorted(f"/wiki/{name}?action=history" for name in NAMES)
    assert (collection.result.refused, sum(bool(page.view_of) for page in collection.pages())) == ({}, 40)


@pytest.mark.slow
def test_what_was_learnt_outlasts_resumes_and_recrawls(serve, crawl):
    site = serve(wiki(("/wiki/{}?action=history", history)))
    for _ in range(9):
        collection = crawl(site.url, max_pages=6)
    sampled = set(asked(site, "history"))
    assert (collection.result.remaining, len(sampled) <= 10) == (0, True)
    cli("recrawl", "--all")
    assert set(asked(site, "history")) == sampled
    assert sum(bool(page.view_of) for page in collection.pages()) == len(sampled)


def notes(name):
    return html_page(f"Notes on {name}", prose((name, "notes"), 30), [], NOINDEX)


def list_of_one(name):
    return html_page("More", "", [f"/deep/{NAMES.index(name)}"], NOINDEX)


def late_list(name):
    return html_page("More", "", [f"/deep/{NAMES.index(name)}"] if NAMES.index(name) > 6 else [], NOINDEX)


def sparse_list(name):
    return html_page("More", "", [f"/deep/{NAMES.index(name)}"] if NAMES.index(name) % 12 == 11 else [], NOINDEX)


def card(name):
    return html_page(
        name, f"<dl><dt>Phone<dd>0171 {7919 * NAMES.index(name)}<dt>Lives<dd>{prose(name[::-1], 3)}</dl>", [], NOINDEX
    )


def reviews(name):
    return html_page("Reviews", prose((name, "review")) if NAMES.index(name) % 12 == 11 else "None yet.")


def table(name):
    return html_page(name, "".join(f"<td>{1000 + 40 * NAMES.index(name) + n}" for n in range(30)), [], NOINDEX)


def photo(name):
    return html_page(name, prose(name, 80) + f'<img src="/{name}.jpg">', [], canonical(name))


def answer(name):
    return html_page(name, f"{prose(name, 80)}</p><p>5 kg cost {NAMES.index(name) + 20}.49", [], canonical(name))


def in_chinese(name):
    letters = "".join(chr(0x4E00 + 97 * NAMES.index(name) + step) for step in range(40))
    return html_page(name, letters, [], '<meta charset="utf-8">' + canonical(name))


def tab(name):
    return html_page(
        name, f"{prose(name, 80)}</p><p>{prose('review') if name == NAMES[27] else ''}", ["/"], canonical(name)
    )


def canonical(name):
    return f'<link rel="canonical" href="/wiki/{name}">'


def old_edition(name):
    others = [f"/old/{each}" for each in NAMES[:3]]
    return html_page(name, prose((name, "old") if name == NAMES[20] else name, 80), others)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("spelling", "page"),
    [
        ("/wiki/{}?view=all", list_of_one),
        ("/wiki/{}?view=all", late_list),
        ("/wiki/{}?list=papers", sparse_list),
        ("/members/{}", notes),
        ("/wiki/{}/contact", card),
        ("/wiki/{}/reviews", reviews),
        ("/wiki/{}?tab=figures", table),
        ("/wiki/{}?photo=2", photo),
        ("/wiki/{}?size=5kg", answer),
        ("/wiki/{}?part=2", in_chinese),
        ("/wiki/{}?tab=opinions", tab),
        ("/old/{}", old_edition),
        ("/wiki/{}?page=2", lambda name: html_page(name, prose(name, 80), [], NOINDEX)),
        ("/wiki/{}?lang=cy", lambda name: html_page(name, prose(name, 80))),
        ("/wiki/{}?download=1", lambda name: Reply(prose(name, 80), headers={"Content-Type": "text/csv"})),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_real_pages_that_look_like_views_are_all_fetched(serve, crawl, spelling, page):
    routes = wiki((spelling, page))
    site = serve(routes, default=lambda request: prose(request.target))
    assert crawl(site.url, assets=False).result.refused.keys() <= {"no-assets"}
    assert set(site.asked) >= routes.keys()
    assert len(asked(site, "/deep/")) == {list_of_one: 40, late_list: 33, sparse_list: 3}.get(page, 0)


def test_noindex_means_nothing_where_all_pages_say_it(serve, crawl):
    routes = wiki(
        ("/wiki/{}?tab=facts", lambda name: html_page(name, f"Seen {len(prose(name))} times", [], NOINDEX)),
        head=NOINDEX,
    )
    assert crawl(serve(routes).url).result.refused == {}


def test_the_short_documents_of_a_members_area_are_no_views(serve, crawl):
    documents = {f"/members?doc={n}": html_page(f"Document {n}", "For members only.", [], NOINDEX) for n in range(60)}
    site = serve({"/": links("/members"), "/members": html_page("Members", "Welcome.", documents), **documents})
    collection = crawl(site.url)
    assert (collection.result.refused, [page.url for page in collection.pages() if page.view_of]) == ({}, [])


def test_short_links_are_not_followed_once_they_have_all_led_back(serve, crawl):
    routes = wiki()
    for number, name in enumerate(NAMES):
        routes[f"/wiki/{name}"] = html_page(name, prose(name), [f"/?p={number}"])
        routes[f"/?p={number}"] = redirect(f"/wiki/{name}")
    site = serve(routes)
    crawl(site.url)
    assert len(asked(site, "?p=")) < 10


def test_a_view_that_a_sitemap_lists_or_a_callback_follows_is_fetched(serve, crawl):
    routes = wiki(("/wiki/{}?action=history", history))
    site = serve(routes)
    listed, followed = (site / f"wiki/{name}?action=history" for name in NAMES[-2:])
    site.routes["/sitemap.xml"] = (
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{listed}</loc></url></urlset>'
    )
    collection = crawl(site.url, on_page=lambda page: page.follow(followed))
    assert {page.url for page in collection.pages(ok=True) if "history" in page.url and not page.view_of} == {
        listed,
        followed,
    }
