"""PageRank in plain Python, which every install has. `sparse_pagerank` gives the same for graphs that need numpy."""

import math
from collections.abc import Sequence
from operator import mul, sub

DAMPING = 0.85
MOST_ROUNDS = 200
TOLERANCE = 1e-9


def pageranks(
    sources: Sequence[Sequence[int]], out_degrees: Sequence[int], tolerance: float = TOLERANCE
) -> list[float]:
    """Nodes are numbered from 0, and `sources` has those that link to each. The ranks sum to 1."""
    size = len(sources)
    shares = [DAMPING / max(1, degree) for degree in out_degrees]
    ranks = [1 / max(1, size)] * size
    for _ in range(MOST_ROUNDS if size else 0):
        given = list(map(mul, ranks, shares)).__getitem__
        passed = [sum(map(given, each)) for each in sources]
        rest = (1 - math.fsum(passed)) / size  # A node without links shares its rank among all.
        before = ranks
        ranks = [each + rest for each in passed]
        if sum(map(abs, map(sub, ranks, before))) < tolerance:
            break
    return ranks


def least_rank(ranks: Sequence[float], out_degrees: Sequence[int]) -> float:
    """That of a node to which nothing links, whether or not there is one."""
    passed_on = DAMPING * math.fsum(rank for rank, degree in zip(ranks, out_degrees, strict=True) if degree)
    return (1 - passed_on) / max(1, len(ranks))
