"""PageRank in coarse steps, so that a refresh leaves most documents as they are indexed.

It is plain Python, unlike `policy.pagerank`, because the base install has no numpy and a step needs little precision.
"""

import math
from array import array
from collections.abc import Sequence
from operator import mul, sub

from rorqual.views.indexes.search.tables import SearchTables

_DAMPING = 0.85
_TOLERANCE = 0.005
_MOST_ROUNDS = 30
_MOST_REDIRECTS = 10
_SLACK = 0.75  # In steps. More than a half, so that a rank on the edge does not go to and fro.


def refresh(tables: SearchTables) -> None:
    """A prior is how often the least possible rank must be doubled to give the page's."""
    documents = list(tables.priors())
    redirects = tables.redirects()
    nodes = {key: node for node, (_, key, _) in enumerate(documents)}
    for start in redirects:
        end = start
        for _ in range(_MOST_REDIRECTS):
            end = redirects.get(end, end)
        if end in nodes:
            nodes[start] = nodes[end]
    incoming = [array("i") for _ in documents]
    shares = []
    for source, keys in enumerate(tables.targets()):
        targets = set(map(nodes.get, keys)) - {None, source}
        shares.append(_DAMPING / max(1, len(targets)))
        for target in targets:
            incoming[target].append(source)  # type: ignore[index]
    steps = map(math.log2, _ranks(incoming, shares))
    changed = [
        (number, key, round(step))
        for (number, key, prior), step in zip(documents, steps, strict=True)
        if abs(step - prior) > _SLACK
    ]
    tables.set_priors(changed)


def _ranks(incoming: Sequence[Sequence[int]], shares: Sequence[float]) -> list[float]:
    """Scaled so that a page without incoming links has 1."""
    ranks = [1.0] * len(shares)
    for _ in range(_MOST_ROUNDS):
        passed = list(map(mul, ranks, shares)).__getitem__
        before = ranks
        ranks = [1 + sum(map(passed, sources)) for sources in incoming]
        if sum(map(sub, ranks, before)) <= _TOLERANCE * sum(ranks):
            break
    return ranks
