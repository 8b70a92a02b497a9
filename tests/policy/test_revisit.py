import math
import random
from datetime import UTC, date, datetime

import pytest

from rorqual import UsageError
from rorqual.model.units import parse_moment
from rorqual.policy import revisit
from rorqual.policy.hours import Hours
from rorqual.policy.revisit import Interval, change_rate

pytestmark = pytest.mark.every_python


def test_even_visits_give_the_known_closed_form():
    seen = [Interval(10, number < 7) for number in range(20)]
    assert change_rate(seen, 1) == pytest.approx(-math.log(13.5 / 21) / 10, rel=1e-3)
    assert revisit.half_life(change_rate([], 500)) == pytest.approx(500, rel=1e-3)


@pytest.mark.parametrize(("rate", "is_dated"), [(0.05, False), (1, False), (1, True), (30, True)])
def test_uneven_visits_find_the_rate_although_most_changes_are_missed(rate, is_dated):
    draw = random.Random(1)
    seen = []
    for _ in range(4000):
        length = draw.uniform(0.5, 4)
        quiet = draw.expovariate(rate)
        seen.append(Interval(length, quiet < length, quiet if is_dated else None))
    assert change_rate(seen, 1) == pytest.approx(rate, rel=0.08)


@pytest.mark.parametrize(
    "seen",
    [
        [Interval(0, True)],
        [Interval(1e-9, True)] * 64,
        [Interval(1e9, False)],
        [Interval(1e9, True), Interval(1e-3, True)],
    ],
)
def test_any_history_gives_a_usable_rate(seen):
    rate = change_rate(seen, 86400)
    assert all(0 <= policy(rate, 5, 1) < math.inf for policy in revisit.POLICIES.values()) and rate > 0


def test_freshness_gives_up_on_a_fast_page_and_age_does_not():
    assert revisit.freshness(100, 1e6, 1) < revisit.freshness(1, 1, 1)
    assert revisit.age(100, 1, 1) > revisit.age(1, 1, 1) > revisit.age(1e-9, 1, 1) > 0


@pytest.mark.parametrize("text", ["22-6", "22:00 - 06:00", "10pm to 6AM"])
def test_hours_may_pass_midnight(text):
    night = datetime(2026, 3, 1, 22), datetime(2026, 3, 2, 6)
    moments = datetime(2026, 3, 1, 6), datetime(2026, 3, 1, 23), datetime(2026, 3, 2, 5, 59)
    assert [Hours.parse(text).window(moment) for moment in moments] == [night] * 3


@pytest.mark.parametrize("text", ["night", "25-3", "9:75-10", "13pm-2"])
def test_other_hours_are_refused(text):
    with pytest.raises(UsageError):
        Hours.parse(text)


def test_moments_as_people_write_them():
    noon = datetime(2026, 3, 31, 12, tzinfo=UTC)
    end = datetime(2026, 3, 31, 23, 59, 59, 999_000, UTC)
    spellings = [
        "2026-03-31T12:00Z",
        "2026-03-31 12:00",
        "2026-03-31t14:00:00+02:00",
        "20260331120000",
        "2026/03/31 12:00 utc",
        noon,
    ]
    assert set(map(parse_moment, spellings)) == {noon.timestamp()}
    assert set(map(parse_moment, ["2026-03-31", " 2026-03 ", "20260331", date(2026, 3, 31)])) == {end.timestamp()}
    for text in ("01/02/2026", "yesterday", "2026-13", ""):
        with pytest.raises(ValueError, match="year first"):
            parse_moment(text)
