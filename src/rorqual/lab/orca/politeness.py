"""A crawler's politeness, from the servers' log."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from rorqual.lab.log import Hit, conduct_of
from rorqual.lab.orca.node import Node


@dataclass(frozen=True)
class Politeness:
    requests: int
    rdr: float | None  # The share of the disallowed resources that were requested.
    cdf_min: float | None  # A node's mean time between requests, over its Crawl-delay.
    cdf_mean: float | None
    cdf_max: float | None
    smallest_gap: float | None


def politeness_of(nodes: Sequence[Node], log: Sequence[Hit]) -> Politeness:
    by_port: defaultdict[str, list[Hit]] = defaultdict(list)
    for hit in log:
        if hit.target != "/robots.txt":  # A crawler cannot know the delay before it has read this.
            by_port[hit.host.rpartition(":")[2]].append(hit)
    disallowed_fetched = 0
    factors = []
    gaps = []
    for node in nodes:
        hits = by_port[node.origin.rpartition(":")[2]]
        disallowed_fetched += len(node.disallowed & {hit.target for hit in hits})
        if (gap := conduct_of(hits).smallest_gap) is not None:
            gaps.append(gap)
        if node.crawl_delay and len(hits) > 1:
            starts = [hit.started for hit in hits]
            factors.append((max(starts) - min(starts)) / (len(starts) - 1) / node.crawl_delay)
    disallowed = sum(len(node.disallowed) for node in nodes)
    return Politeness(
        requests=len(log),
        rdr=disallowed_fetched / disallowed if disallowed else None,
        cdf_min=min(factors, default=None),
        cdf_mean=fmean(factors) if factors else None,
        cdf_max=max(factors, default=None),
        smallest_gap=min(gaps, default=None),
    )
