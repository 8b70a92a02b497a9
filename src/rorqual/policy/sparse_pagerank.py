"""PageRank on a sparse matrix, for graphs of many millions of edges. Nodes are numbered from 0."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rorqual.model.extras import extra
from rorqual.policy.pagerank import DAMPING, MOST_ROUNDS, TOLERANCE

with extra("graph", "PageRank"):
    import numpy as np
    from scipy import sparse

if TYPE_CHECKING:
    from numpy.typing import NDArray


def pagerank(nodes: int, sources: Sequence[int], targets: Sequence[int]) -> "NDArray[np.float64]":
    """The ranks sum to 1. A node without links shares its rank among all, and an edge given twice counts twice."""
    starts = np.asarray(sources, dtype=np.int32)
    ends = np.asarray(targets, dtype=np.int32)
    return pagerank_of(sparse.csr_array((np.ones(len(starts)), (starts, ends)), shape=(nodes, nodes)))


def pagerank_of(edges: Any) -> "NDArray[np.float64]":
    """The same for a sparse matrix with a row for each source. It makes no copy of the matrix."""
    nodes = edges.shape[0]
    flow = edges.T
    shares = DAMPING / np.maximum(1, edges @ np.ones(nodes))
    ranks = np.full(nodes, 1 / max(1, nodes))
    for _ in range(MOST_ROUNDS if nodes else 0):
        passed = flow @ (ranks * shares)
        before = ranks
        ranks = passed + (1 - passed.sum()) / nodes
        if np.abs(ranks - before).sum() < TOLERANCE:
            break
    return ranks
