"""Real series that look like traps, and traps that look like them."""

import calendar
import datetime
import hashlib
import itertools
import random
import time

import pytest

from rorqual.lab.messages import NOT_FOUND, html_page
from rorqual.lab.words import prose
from tests.helpers import links

DAYS = [datetime.date(2020, 1, 1) + datetime.timedelta(number) for number in range(520)]
HASHES = [hashlib.md5(str(number).encode()).hexdigest() for number in range(300)]


def chain(paths, body):
    pages = {path: html_page("Today", body(path), [after]) for path, after in itertools.pairwise([*paths, "/"])}
    return {"/": links(paths[0]), **pages}


def figure(path, most):
    return random.Random(path).randrange(most)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "routes",
    [
        lambda: chain([f"/photo/{each}" for each in HASHES], lambda path: f'<img src="/image?id={path[7:]}">'),
        lambda: chain([f"/rain/{day}" for day in DAYS], lambda path: f"Rain: {figure(path, 30)} mm"),
        lambda: chain(
            [f"/tides?date={day}" for day in DAYS], lambda path: f"{figure(path, 24)}:{figure(path[1:], 50) + 10}"
        ),
        lambda: chain([day.strftime("/comic/%Y/%m/%d") for day in DAYS], lambda path: f'<img src="/strips{path}.gif">'),
        lambda: chain([f"/paper/{day}" for day in DAYS], lambda path: f'<a href="//elsewhere.test{path}.pdf">PDF</a>'),
        lambda: chain([f"/strip/{day}" for day in DAYS], lambda path: f'<p style="background: url({path}.png)">'),
        lambda: chain(
            [f"/load/{day}" for day in DAYS],
            lambda path: f"<script>draw({[figure(path, 99 + n) for n in range(9)]})</script>",
        ),
        lambda: chain([f"/tides/{2040 + n}-06-18" for n in range(90)], lambda path: f"{figure(path, 900)} cm"),
        lambda: chain([f"/events/{1600 + 3 * n}-06-18" for n in range(90)], prose),
        lambda: chain([f"/eclipse/{2050 + n}-06-18" for n in range(90)], prose),
    ],
    ids=["gallery", "whole numbers", "times", "comic", "files", "background", "chart", "tides", "history", "future"],
)
def test_a_real_series_is_crawled_whole(serve, crawl, routes):
    routes = routes()
    site = serve(routes)
    assert crawl(site.url, assets=False).result.refused.keys() <= {"no-assets", "out-of-scope"}
    assert set(site.asked) >= routes.keys()


@pytest.mark.slow
def test_tables_of_figures_behind_filters_are_all_fetched(serve, crawl):
    tables = [f"/stats?region=r{region}&topic=t{topic}" for region in range(30) for topic in range(30)]
    routes = {"/": links(*tables)}
    for path in tables:
        routes[path] = (
            "<table>" + "".join(f"<tr><td>Row<td>{figure(f'{path}{n}', 5000)}" for n in range(4)) + links("/")
        )
    site = serve(routes)
    assert crawl(site.url).result.refused == {}


@pytest.mark.slow
def test_a_shop_whose_filters_show_ever_other_prices_and_counts_ends(serve, crawl):
    choices = [
        f"{name}={value}" for name in ("colour", "size", "brand", "fit", "cut") for value in ("a1", "b2", "c3", "d4")
    ]

    def page(request):
        chosen = [choice for choice in choices if choice in request.target]
        shown = random.Random(request.target).sample(range(60), 5)
        cards = "".join(f'<div><a href="/">Product {n}</a><img src="/{n}.jpg"><p>{19 + n}.99</p></div>' for n in shown)
        filters = ["/shop?" + "&".join([*chosen, each]) for each in choices if each[:-3] not in request.target]
        return html_page("Shop", f"{figure(request.target, 60)} results</p><h2>Products</h2><p>All</p>{cards}", filters)

    site = serve({"/": links("/shop")}, default=page)
    assert crawl(site.url, assets=False, max_pages=1500).result.stop_reason == "finished"


def dressed_day(day):
    """All that an empty calendar shows, and none of it news."""
    grid = calendar.HTMLCalendar().formatmonth(day.year, day.month)
    pixel = f'<img src="/count.gif?rnd={random.random()}">'
    footer = f"Made at {time.strftime('%H:%M:%S')} in {random.random():.4f} s"
    return f"{day:%A %d %B %Y, week %W}{grid}<a href='/calendar/{day}.ics'>Export</a>{pixel}<p>{footer}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("days", "body"), [(1, dressed_day), (365, lambda day: prose(day))], ids=["dressed", "talkative"]
)
def test_an_endless_calendar_ends_however_it_is_filled(serve, crawl, days, body):
    def page(request):
        if not request.target.startswith("/calendar/") or request.target.endswith(".ics"):
            return NOT_FOUND
        day = datetime.date.fromisoformat(request.target[10:])
        return html_page(
            "Calendar", body(day), [f"/calendar/{day + datetime.timedelta(days * step)}" for step in (-1, 1)]
        )

    site = serve({"/": links("/calendar/2024-06-15")}, default=page)
    result = crawl(site.url, assets=False, max_pages=1200).result
    assert (result.stop_reason, result.refused["trap-calendar"] > 0) == ("finished", True)
