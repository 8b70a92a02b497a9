"""The revisit policies at an equal budget, in simulated time. The unit of time is a day."""

import heapq
from collections import deque

from rorqual.experiments import Variation
from rorqual.lab.findings import Findings, Plot, ResultTable
from rorqual.lab.poisson import PoissonWeb, Score
from rorqual.model.errors import UsageError
from rorqual.policy import revisit
from rorqual.policy.revisit import Interval

_MEAN_INTERVAL = 10
_DAYS = 1000
_STEP = 50
_SLOWEST = 1 / 300
_FASTEST = 1.0


def run(variation: Variation) -> Findings:
    if variation.site:
        raise UsageError("`freshness` simulates its pages, so it takes no --site.")
    pages = variation.pages_within(_MEAN_INTERVAL, 20_000, default=500)
    web = PoissonWeb(variation.seed, pages, _DAYS, _SLOWEST, _FASTEST)
    budget = pages // _MEAN_INTERVAL
    crawlers = [(policy, "learnt") for policy in revisit.POLICIES]
    crawlers += [(policy, rates) for policy in ("freshness", "age") for rates in ("learnt, with Last-Modified", "true")]
    visits = {crawler: _simulate(web, budget, *crawler) for crawler in crawlers}
    rows: list[list[str | float | None]] = []
    for crawler, each in visits.items():
        weighted = web.score(each, _DAYS / 2, _DAYS, by_quality=True).freshness
        rows.append([*crawler, *web.score(each, _DAYS / 2, _DAYS), weighted, *web.score(each, 0, _DAYS)])
    rows.append(["the best for each, by theory", "true", *web.best_possible(budget), None, None, None])
    columns = (
        "policy",
        "rates",
        "freshness",
        "age in days",
        "freshness by quality",
        "freshness, all days",
        "age, all days",
    )
    lines = {
        policy if rates == "learnt" else f"{policy}, true rates": [
            (day, web.score(each, day - _STEP, day)) for day in range(_STEP, _DAYS + 1, _STEP)
        ]
        for (policy, rates), each in visits.items()
        if rates in ("learnt", "true")
    }
    return Findings(
        "Revisit policies",
        f"{pages:,} pages change by Poisson rates from once in {1 / _SLOWEST:.0f} days to once a day. Each policy "
        f"makes {budget:,} visits a day for {_DAYS:,} days, and starts with no knowledge of the rates.",
        [ResultTable("Means over the second half, and over all days", columns, rows)],
        [
            Plot(
                name.title(),
                "day",
                name,
                {label: [(x, score[n]) for x, score in line] for label, line in lines.items()},
            )
            for n, name in enumerate(Score._fields)
        ],
    )


def _simulate(web: PoissonWeb, budget: int, policy: str, rates: str) -> list[list[float]]:
    """A `recrawl --budget` each day. Returns the days on which each page was visited."""
    worth = revisit.POLICIES[policy]
    pages = range(len(web.rates))
    visits = [[0.0] for _ in pages]
    seen = [deque[Interval](maxlen=revisit.REMEMBERED_VISITS) for _ in pages]
    believed = list(web.rates) if rates == "true" else [revisit.change_rate([], _MEAN_INTERVAL)] * len(pages)
    for day in range(1, _DAYS):
        values = [worth(believed[page], day - visits[page][-1], web.qualities[page]) for page in pages]
        for page in heapq.nlargest(budget, pages, key=values.__getitem__):
            last = visits[page][-1]
            modified = web.last_modified(page, day)
            visits[page].append(day)
            if rates != "true" and policy != "uniform":
                seen[page].append(Interval(day - last, modified > last, day - modified if rates != "learnt" else None))
                believed[page] = revisit.change_rate(seen[page], _MEAN_INTERVAL)
    return visits
