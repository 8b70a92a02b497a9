import pytest

from rorqual.views.changes import _NOISE


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("2026-03-01T23:59:59.123+01:00", "2026-03-02T00:00:07.9+01:00"),
        ("Sunday, 1 March 2026 at 9:05 pm", "Monday, 2 March 2026 at 10:15 am"),
        ("Sun, 01 Mar 2026 10:00:00 GMT", "Mon, 02 Mar 2026 11:00:01 GMT"),
        ("Sun Mar 1 10:00:00 2026", "Mon Mar 2 11:00:01 2026"),
        ("10:15, 01.03.2026", "11:15, 02.03.2026"),
        ("Today is March 1st, 2026", "Today is March 2nd, 2026"),
        ("posted 5 minutes ago", "posted an hour ago"),
        ("Rendered in 0.021 s, 12 queries", "Rendered in 0.3 s, 9 queries"),
        ("Visitors: 1,203 (40 views)", "Visitors: 1,204 (41 views)"),
        ("id 0f8fad5b-d9cb-469f-a165-70867728950e 1772359200", "id 7c9e6679-7425-40de-944b-e07fc1f90ae7 1772359207"),
    ],
)
def test_noise_is_no_change(one, other):
    assert _NOISE.sub("", one.lower()) == _NOISE.sub("", other.lower())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("costs 12.50", "costs 13.50"),
        ("due 2026-03-01", "due 2026-03-08"),
        ("version 3", "version 4"),
        ("won 2:1", "won 3:1"),
    ],
)
def test_prices_dates_and_other_numbers_are(one, other):
    assert _NOISE.sub("", one) != _NOISE.sub("", other)
