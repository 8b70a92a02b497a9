import pytest

import rorqual
from rorqual.views.pages.noise import without_noise
from tests.helpers import cli, links, rows


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("2026-03-01T23:59:59.123+01:00", "2026-03-02T00:00:07.9+01:00"),
        ("It is Sunday, 1 March 2026 at 9:05 pm", "It is Monday, 2 March 2026 at 10:15 am"),
        ("Sun, 01 Mar 2026 10:00:00 GMT", "Mon, 02 Mar 2026 11:00:01 GMT"),
        ("Sun Mar 1 10:00:00 2026", "Mon Mar 2 11:00:01 2026"),
        ("Server time: 10:15, 01.03.2026", "Server time: 11:15, 02.03.2026"),
        ("Today is March 1st, 2026", "Today is March 2nd, 2026"),
        ("Served at 2026-03-01 10:00:00.123456", "Served at 2026-03-01 10:00:07.9"),
        ("posted 5 minutes ago", "posted an hour ago"),
        ("Rendered in 0.021 s, 12 queries", "Rendered in 0.3 s, 9 queries"),
        ("Visitors: 1,203 (40 views)", "Visitors: 1,204 (41 views)"),
        ("id 0f8fad5b-d9cb-469f-a165-70867728950e 1772359200", "id 7c9e6679-7425-40de-944b-e07fc1f90ae7 1772359207"),
    ],
)
def test_noise_is_no_change(one, other):
    assert without_noise(one) == without_noise(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("costs 12.50", "costs 13.50"),
        ("due 2026-03-01", "due 2026-03-08"),
        ("version 3", "version 4"),
        ("Hearing on 3 March 2026 at 10:00", "Hearing on 9 June 2027 at 10:00"),
        ("Open 09:00 to 17:00", "Open 10:00 to 14:00"),
        ("John 3:16", "John 4:18"),
        ("Visit us", "Visit US"),
        ("won 2:1", "won 3:1"),
    ],
)
def test_prices_dates_and_other_numbers_are(one, other):
    assert without_noise(one) != without_noise(other)


def test_in_a_footer_any_time_is_a_clock(serve, crawl):
    pages = {"/": links("a") + "<footer>Acme, 10:{}</footer>", "/a": "Doors open 10:{}<footer>Acme</footer>"}
    site = serve({path: [page.format(15), page.format(30)] for path, page in pages.items()})
    crawl(site.url)
    rorqual.recrawl(all=True)
    assert [row["url"] for row in rows(cli("diff", "--json"))] == [site / "a"]
