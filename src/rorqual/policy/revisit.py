"""How often a page changes, and which pages to visit again first.

A page changes as a Poisson process. Rates are changes a second, and `waited` is the time since the last visit.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

REMEMBERED_VISITS = 64  # Pages change their habits, and a plan should not cost more with each year.

_RATE_CAP = 20.0  # Changes in a mean interval. Past a few, visits cannot tell one rate from another.


class Interval(NamedTuple):
    """From one visit to the next. `quiet` is how long the page had then been as it was, if the server told."""

    length: float
    has_changed: bool
    quiet: float | None = None


def change_rate(intervals: Sequence[Interval], assumed_interval: float) -> float:
    """The most likely rate, allowing for changes that fell between two visits and looked like one.

    Half an interval with a change and half without are added to what was seen. That keeps the rate above zero
    and finite, and makes a page that was seen once as likely as not to have changed after `assumed_interval`.
    """
    prior = max(assumed_interval, sum(each.length for each in intervals) / max(1, len(intervals)))
    quiet_time = prior / 2
    dated = 0
    changed = [(prior, 0.5)]
    for length, has_changed, quiet in intervals:
        if not has_changed:
            quiet_time += length
        elif quiet is not None and 0 < quiet < length:
            quiet_time = quiet_time + quiet
            dated = dated + 1
        elif length > 0:
            changed.append((length, 1.0))
    # The likelihood's slope falls and is convex, so Newton's steps from below the root rise to it.
    count = dated + sum(weight for _, weight in changed)
    rate = count / (quiet_time + sum(length * weight for length, weight in changed) / 2)
    for _ in range(30):
        slope = dated / rate - quiet_time
        bend = dated / rate**2
        for length, weight in changed:
            odds = 1 / math.expm1(min(rate * length, _RATE_CAP))
            slope += weight * length * odds
            bend += weight * length**2 * odds * (1 + odds)
        rate += (step := slope / bend)
        if step < rate * 1e-4:
            break
    return rate


def half_life(rate: float) -> float:
    """When a copy is as likely stale as fresh. Without a budget, a page is due then."""
    return math.log(2) / rate


def uniform(rate: float, waited: float, quality: float) -> float:
    return waited


def proportional(rate: float, waited: float, quality: float) -> float:
    return rate * waited


def freshness(rate: float, waited: float, quality: float) -> float:
    """What one more visit a second would add to the page's freshness, if it were visited at this interval.

    The best use of a budget makes that gain equal for all pages, which taking the highest first does. It never
    passes 1 / rate, so a page that changes too fast to keep is given up.
    """
    return _two_or_more(rate * waited) / rate


def age(rate: float, waited: float, quality: float) -> float:
    """As `freshness`, for what it would take off the page's age. This grows without end, so no page is given up."""
    expected = rate * waited
    if expected < 1e-3:  # The difference below would be lost in rounding.
        return rate * waited**3 / 3
    return waited**2 / 2 - _two_or_more(expected) / rate**2


def profit(rate: float, waited: float, quality: float) -> float:
    return quality * -math.expm1(-rate * waited)


POLICIES: dict[str, Callable[[float, float, float], float]] = {
    each.__name__: each for each in (uniform, proportional, freshness, age, profit)
}


def _two_or_more(expected: float) -> float:
    """The chance of at least two changes, where so many are expected."""
    return -math.expm1(-expected) - expected * math.exp(-expected)
