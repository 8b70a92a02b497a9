import datetime
import hashlib
import itertools
import re
from urllib.parse import quote

import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import NOT_FOUND, html_page, redirect
from rorqual.lab.words import prose
from tests.helpers import cli, links, ok_urls, outcomes


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("trap", "rule", "most"),
    [
        ("calendar", "trap-calendar", 700),
        ("segments", "trap-segments", 300),
        ("sessions", "trap-session", 100),
        ("facets", "trap-facets", 1200),
        ("redirects", "too-many-redirects", 50),
        ("subdomains", "site-hosts", 5100),
    ],
)
def test_default_settings_end_a_trap_and_get_all_real_pages(lab, crawl, trap, rule, most):
    web = lab(hosts=0, traps=(trap,))
    collection = crawl(web.seeds, scope="domain" if trap == "subdomains" else None)
    assert collection.result.stop_reason == "finished"
    assert set(web.pages()) <= ok_urls(collection)
    assert len(web.log) < most
    refused = list(collection.pages(outcome=rule))
    assert len(refused) == collection.result.refused[rule] > 0
    assert rule in cli("why", refused[0].url, "--no-marks").stdout


@pytest.mark.slow_after_first
@pytest.mark.parametrize("site", ["numbered", "by-id"])
def test_long_real_series_are_no_trap(lab, crawl, site):
    web = lab(hosts=0, traps=(site,))
    collection = crawl(web.seeds)
    assert (ok_urls(collection), collection.result.refused) == (set(web.pages()), {})


def dated(spelling, days):
    """A calendar whose URLs are written this way, with links one step back and one forward."""
    known = {}

    def url(day):
        known[day.strftime(spelling)] = day
        return day.strftime(spelling)

    def page(request):
        day = known.get(request.target)
        near = (
            [
                url((day + datetime.timedelta(days * step)).replace(**{"day": 15} if days > 7 else {}))
                for step in (-1, 1)
            ]
            if day
            else []
        )
        return html_page(day.strftime("%A %d %B %Y"), "Nothing on.", near) if day else NOT_FOUND

    return url(datetime.date(2024, 6, 15)), page


def counted(spelling):
    def page(request):
        numbers = re.findall(r"-?\d+", request.target)
        near = [spelling.format(int(numbers[-1]) + step) for step in (-1, 1)] if numbers else []
        return html_page(f"Step {numbers}", "Nothing on.", near)

    return spelling.format(1), page


def tokens(spelling):
    counter = itertools.count()

    def page(request):
        token = hashlib.md5(str(next(counter)).encode()).hexdigest()
        name = re.search(r"topic-(\w)", request.target)
        return html_page(
            "Forum", prose(name and name[1]), [spelling.format(f"topic-{each}", token) for each in "abcde"]
        )

    return "/topic-a", page


def filters(join):
    choices = [f"{name}-{value}" for name in ("colour", "size", "brand", "fit") for value in "abcde"]

    def page(request):
        chosen = [choice for choice in re.findall(r"\w+-\w", request.target) if choice in choices]
        return html_page(
            "Shop", "No products.", [join([*chosen, choice]) for choice in choices if choice not in chosen]
        )

    return join([]), page


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("entrance", "page", "most"),
    [
        (*dated("/events/%Y/%m/", 30), 700),
        (*dated("/events/%Y-%m-%d", 1), 600),
        (*dated("/e.php?d=%Y%m%d", 1), 600),
        (*dated("/e?m=%m&y=%Y", 30), 700),
        (*dated("/diary/%b-%Y", 30), 700),
        (*counted("/calendar/{}"), 600),
        (*counted("/view?month={}"), 600),
        (*tokens("/{}?s={}"), 100),
        (*tokens("/{}?xyz={}"), 1200),
        (*tokens("/s/{1}/{0}"), 100),
        (*filters(lambda chosen: "/shop?" + "&".join(f"f={each}" for each in chosen)), 700),
        (*filters(lambda chosen: "/shop?f=" + ",".join(sorted(chosen))), 700),
        (*filters(lambda chosen: "/shop/" + "".join(f"{each}/" for each in chosen)), 9000),
        ("/in", lambda request: links(*(f"/{name}?next={quote(request.target)}" for name in ("in", "up"))), 100),
        ("/x/", lambda request: links("a/", "b/", "c/", "d/", "e/"), 3000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_spellings_of_the_same_traps_end_too(serve, crawl, entrance, page, most):
    site = serve({"/": links(entrance)}, default=page)
    assert crawl(site.url, max_pages=most).result.stop_reason == "finished"


@pytest.mark.slow
def test_a_series_that_never_says_anything_new_ends_in_the_end(serve, crawl):
    def page(request):
        number = int(re.sub(r"[^0-9]", "", request.target) or 0)
        return f"<p>Showing {20 * number + 1} to {20 * number + 20} of 60</p>" + links(f"/n{number + 1}")

    site = serve(default=page)
    assert crawl(site.url, soft_404s=False, max_pages=6000).result.refused == {"trap-endless": 1}


@pytest.mark.slow
def test_real_sites_that_look_like_traps_are_crawled_whole(serve, crawl):
    days = [datetime.date(1851, 9, 18) + datetime.timedelta(number) for number in range(600)]
    archive = [day.strftime("/%Y/%m/%d/") for day in days]
    articles = [f"/index.php?view=article&id={n}&lang=en" for n in range(800)]
    objects = [f"/object/{hashlib.md5(str(n).encode()).hexdigest()}" for n in range(400)]
    lists = [[f"/list?kind={kind}&sort=asc&page={n}" for n in range(200)] for kind in "abc"]
    manuals = [
        f"/docs/v{v}/{language}/guide/{topic}"
        for v in range(5)
        for language in "abcdef"
        for topic in "ghijklmnopqrstuvwxyz"
    ]
    chains = [archive, articles, objects, *lists]
    routes = {"/": links(*(chain[0] for chain in chains), *manuals, "/0/0/0/0/0.png", "/en/en/")}
    for chain in chains:
        routes |= {path: html_page("Page", prose(path), [after]) for path, after in itertools.pairwise([*chain, "/"])}
    site = serve(routes, default=lambda request: html_page("Manual", prose(request.target)))
    assert crawl(site.url).result.refused == {}
    assert set(site.asked) >= {*itertools.chain(*chains), *manuals}


@pytest.mark.slow
def test_real_pages_behind_dull_indexes_are_all_fetched(serve, crawl):
    routes = {}
    real = []
    for book in range(40):
        real += (chapters := [f"/read?book={book}&chapter={chapter}" for chapter in range(25)])
        routes[f"/read?book={book}"] = links(*chapters)
    for year in range(1900, 1950):
        routes[f"/paper/{year}/"] = links(*(months := [f"/paper/{year}/{month:02}/" for month in range(1, 13)]))
        routes |= {month: links(f"{month}07/") for month in months}
        real += [f"{month}07/" for month in months]
    entrances = [path for path in routes if not re.search(r"/\d\d/$", path)]
    rates = [f"/rates/{datetime.date(2020, 1, 1) + datetime.timedelta(day)}" for day in range(700)]
    for day, (path, following) in enumerate(itertools.pairwise([*rates, "/item/5012-03-01"])):
        routes[path] = "".join(f"<td>{currency}.{day}</td>" for currency in range(6)) + links(following)
    routes |= {"/": links(*entrances, rates[0]), "/item/5012-03-01": prose("part") + links("/item/2099-04-11")}
    site = serve(routes, default=lambda request: prose(request.target, 30))
    assert crawl(site.url).result.refused == {}
    assert set(site.asked) >= {*real, *rates, "/item/2099-04-11"}


@pytest.mark.slow
def test_a_calendar_with_years_months_and_days_ends(serve, crawl):
    def page(request):
        numbers = list(map(int, re.findall(r"\d+", request.target)))
        finer = [[*numbers, n] for n in range(1, (13, 29, 0)[len(numbers) - 1])] if numbers else []
        near = [[numbers[0] + step, *numbers[1:]] for step in (-1, 1)] if numbers else []
        return links(*("/calendar/" + "/".join(map(str, each)) for each in finer + near))

    assert crawl(serve(default=page) / "calendar/2024", max_pages=2500).result.stop_reason == "finished"


@pytest.mark.slow
def test_a_traps_allowance_is_not_renewed_by_a_resume(lab, crawl):
    web = lab(hosts=0, traps=("facets",))
    for _ in range(14):
        collection = crawl(web.seeds, max_pages=100)
    assert collection.result.stop_reason == "already-finished"


@pytest.mark.on_both
def test_traps_can_be_let_in(lab, crawl):
    web = lab(hosts=0, traps=("segments",))
    assert crawl(web.seeds, avoid_traps=False, max_pages=400).result.refused == {}


@pytest.mark.on_both
def test_a_redirect_loop_is_named(lab, crawl):
    web = lab(hosts=0, traps=("redirects",))
    collection = crawl(web.seeds)
    assert collection.result.failed == {"redirect-loop": 1}
    for path in ("/ping", "/pong"):
        assert "redirect-loop" in cli("why", web.trap_origin("redirects") + path).stdout


def test_dropped_parameters_and_a_list_of_ones_own(serve, crawl):
    site = serve({"/": links("a?utm_source=x&id=1", "a?id=1&fbclid=y", "a?id=1&ref=z")}, default="page")
    collection = crawl(site.url, "one")
    assert site.asked == ["/", "/a?id=1", "/a?id=1&ref=z"]
    assert "dropped-parameter" in collection.why(site / "a?utm_source=x&id=1").notes[0]
    site.log.clear()
    crawl(site.url, "two", drop_params="ref,fbclid")
    assert site.asked == ["/", "/a?utm_source=x&id=1", "/a?id=1"]


def test_a_page_that_insists_on_its_session_id_gets_it(serve, crawl):
    site = serve({"/": redirect("/?PHPSESSID=abc"), "/?PHPSESSID=abc": Reply("<title>In</title>")})
    assert outcomes(crawl(site.url)) == {"/": "fetched", "/?PHPSESSID=abc": "fetched"}
