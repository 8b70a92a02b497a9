"""How soon each crawl order gathers PageRank, and how long its crawl takes beside the least possible."""

import random
from collections import Counter
from itertools import accumulate

from rorqual.experiments import Variation
from rorqual.experiments.crawls import crawl_of, description_of, web_for
from rorqual.lab.findings import Findings, Plot, ResultTable
from rorqual.lab.known_web import KnownWeb, curve

_ORDERS = ("breadth-first", "depth-first", "backlinks", "opic", "pagerank", "larger-sites", "historical")
_SHARES = (0.1, 0.25, 0.5)
_DELAY = 0.02
_SLOTS = 4


def run(variation: Variation) -> Findings:
    with web_for(variation) as web:
        ranks = web.page_ranks()
        draw = random.Random(variation.seed)
        random_ranks = {url: draw.random() for url in ranks}
        orders: dict[str, object] = {name: name for name in _ORDERS}
        orders["random"] = lambda entry: random_ranks.get(entry.url, 1.0)
        orders["omniscient"] = lambda entry: -ranks.get(entry.url, 0.0)
        gathered = {name: _gathered(crawl_of(web, order=order), ranks) for name, order in orders.items()}
        times = _times(web)
    rows: list[list[str | float]] = [
        [name, *(sums[max(0, round(share * len(ranks)) - 1)] for share in _SHARES), sum(sums) / len(sums)]
        for name, sums in gathered.items()
    ]
    title = "Share of the true PageRank gathered"
    return Findings(
        "Crawl orders",
        f"Each order crawls {description_of(web, variation)}, one request at a time, and is scored from the server's "
        "log. Historical is a second crawl of the same web. Random and omniscient choose among the URLs found so far.",
        [ResultTable(title, ["order", *(f"at {share:.0%} of pages" for share in _SHARES), "mean"], rows), times],
        [Plot(title, "pages fetched", "cumulative PageRank", {name: curve(sums) for name, sums in gathered.items()})],
    )


def _gathered(fetched: list[str], ranks: dict[str, float]) -> list[float]:
    return list(accumulate([*(ranks[url] for url in fetched), *[0.0] * (len(ranks) - len(fetched))]))


def _times(web: KnownWeb) -> ResultTable:
    """At the bandwidth that would take as long as politeness does. There a poor schedule shows most."""
    bandwidth = round(web.bytes_sent / max(_DELAY, _least_for_politeness(web)))
    rows: list[list[str | float]] = []
    for order in _ORDERS if len(web.origins) > 1 else _ORDERS[:1]:  # On one host, every order takes the same time.
        crawl_of(web, order=order, delay=_DELAY, bandwidth=bandwidth, concurrency=_SLOTS)
        took = max(hit.ended for hit in web.log) - web.log[0].started
        bounds = web.bytes_sent / bandwidth, _least_for_politeness(web)
        rows.append([order, took, *bounds, took / max(bounds)])
    return ResultTable(
        f"Seconds, with --delay {_DELAY} --bandwidth {bandwidth} --concurrency {_SLOTS}",
        ["order", "crawl", "least for bandwidth", "least for politeness", "crawl / least"],
        rows,
    )


def _least_for_politeness(web: KnownWeb) -> float:
    return _DELAY * (max(Counter(hit.host for hit in web.log).values()) - 1)
