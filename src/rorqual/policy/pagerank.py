"""PageRank of a graph whose nodes are numbered from 0."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rorqual.model.extras import extra

with extra("graph", "PageRank"):
    import numpy as np
    from scipy import sparse

if TYPE_CHECKING:
    from numpy.typing import NDArray

DAMPING = 0.85


def pagerank(nodes: int, sources: Sequence[int], targets: Sequence[int]) -> "NDArray[np.float64]":
    """The ranks sum to 1. A node without links shares its rank among all, and an edge given twice counts twice."""
    starts, ends = np.asarray(sources, dtype=np.int64), np.asarray(targets, dtype=np.int64)
    degrees = np.bincount(starts, minlength=nodes)
    flow = sparse.csr_array((1 / degrees[starts], (ends, starts)), shape=(nodes, nodes))
    ranks = np.full(nodes, 1 / max(1, nodes))
    for _ in range(200 if nodes else 0):
        passed = DAMPING * (flow @ ranks)
        ranks, before = passed + (1 - passed.sum()) / nodes, ranks
        if np.abs(ranks - before).sum() < 1e-9:
            break
    return ranks
