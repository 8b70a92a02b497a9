"""Pages that change at known rates, in simulated time, and how fresh a crawler keeps its copies of them."""

import bisect
import math
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Score(NamedTuple):
    """Means over pages and time."""

    freshness: float
    age: float


class PoissonWeb:
    """Rates are spread evenly, by their logarithm, between the slowest and the fastest."""

    def __init__(self, seed: int, pages: int, duration: float, slowest: float, fastest: float) -> None:
        draw = random.Random(seed)
        self.rates = [slowest * (fastest / slowest) ** draw.random() for _ in range(pages)]
        self.qualities = [draw.paretovariate(2) for _ in range(pages)]
        self._changes = []
        for rate in self.rates:
            moments = [0.0]
            while moments[-1] < duration:
                moments.append(moments[-1] + draw.expovariate(rate))
            self._changes.append(moments)

    def last_modified(self, page: int, now: float) -> float:
        return self._changes[page][bisect.bisect(self._changes[page], now) - 1]

    def score(self, visits: Sequence[Sequence[float]], start: float, end: float, *, by_quality: bool = False) -> Score:
        """Exactly, from each page's visits in order. The first is at time 0."""
        fresh = 0.0
        age = 0.0
        weights = self.qualities if by_quality else [1.0] * len(self.rates)
        for changes, moments, weight in zip(self._changes, visits, weights, strict=True):
            first = bisect.bisect(moments, start) - 1
            last = bisect.bisect_left(moments, end)
            for visit, until in zip(moments[first:last], [*moments[first + 1 : last], end], strict=True):
                since = max(visit, start)
                stale_from = changes[bisect.bisect(changes, visit)]
                fresh += weight * max(0.0, min(until, stale_from) - since)
                age += weight * (max(0.0, until - stale_from) ** 2 - max(0.0, since - stale_from) ** 2) / 2
        whole = sum(weights) * (end - start)
        return Score(fresh / whole, age / whole)

    def best_possible(self, visits_a_day: float) -> Score:
        """The expected figures of the two best schedules, one for each measure, worked out from the true rates."""
        freshness = -_least_cost(lambda rate, interval: -_freshness(rate, interval), self.rates, visits_a_day)
        return Score(freshness, _least_cost(_age, self.rates, visits_a_day))


def _freshness(rate: float, interval: float) -> float:
    return -math.expm1(-rate * interval) / (rate * interval)


def _age(rate: float, interval: float) -> float:
    return interval / 2 - (1 - _freshness(rate, interval)) / rate


def _least_cost(cost: Callable[[float, float], float], rates: Sequence[float], budget: float) -> float:
    """Put a price on a visit, let each page choose its interval, and find the price at which the budget is spent."""
    intervals = [len(rates) / budget * 1.05**step for step in range(-60, 200)]
    costs = [[(cost(rate, interval), 1 / interval) for interval in intervals] for rate in rates]
    low = 1e-6
    high = 1e9
    chosen = []
    for _ in range(24):
        price = math.sqrt(low * high)
        chosen = [min((value + price * visits, value, visits) for value, visits in each) for each in costs]
        if sum(visits for *_, visits in chosen) > budget:
            low = price
        else:
            high = price
    return sum(value for _, value, _ in chosen) / len(rates)
