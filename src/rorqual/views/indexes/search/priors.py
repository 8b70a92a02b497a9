"""PageRank in coarse steps, so that a refresh leaves most documents as they are indexed."""

import math
from array import array

from rorqual.policy.pagerank import least_rank, pageranks
from rorqual.views.indexes.search.tables import SearchTables

_TOLERANCE = 0.005  # A step needs little precision.
_MOST_REDIRECTS = 10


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
    out_degrees = []
    for source, keys in enumerate(tables.targets()):
        targets = set(map(nodes.get, keys)) - {None, source}
        out_degrees.append(len(targets))
        for target in targets:
            incoming[target].append(source)  # type: ignore[index]
    ranks = pageranks(incoming, out_degrees, _TOLERANCE)
    least = least_rank(ranks, out_degrees)
    steps = (round(math.log2(rank / least)) for rank in ranks)
    changed = [
        (number, key, step) for (number, key, prior), step in zip(documents, steps, strict=True) if step != prior
    ]
    tables.set_priors(changed)
