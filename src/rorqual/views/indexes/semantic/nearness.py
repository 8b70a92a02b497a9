"""How near pages are in meaning to one query."""

import itertools
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from rorqual.model.extras import extra
from rorqual.views.indexes.semantic import segments
from rorqual.views.indexes.semantic.encoder import Vector
from rorqual.views.indexes.semantic.tables import VectorTables

with extra("semantic", "Search by meaning"):
    import numpy as np

if TYPE_CHECKING:
    from usearch.index import Index

_WHOLE_PAGE = 0.5  # What the page as a whole counts for, beside its best passage.
_FIRST_LOOK = 1000  # Passages.
_LAST_LOOK = 64_000
_MOST_SHARING = 1000  # Pages that are taken for one passage. More than a few are duplicates.


class PageNearness(NamedTuple):
    score: float
    start: int  # Of the page's best passage.
    end: int


class Nearness:
    def __init__(self, tables: VectorTables, graphs: "Sequence[Index]", query: Vector) -> None:
        self._tables = tables
        self._graphs = graphs
        self._query = query

    def rings(self) -> Iterator[list[int]]:
        """The keys of the pages with the nearest passages, and then of those ever further away."""
        seen: set[int] = set()
        count = _FIRST_LOOK
        while count <= _LAST_LOOK:
            vectors = segments.nearest(self._graphs, self._query, count)
            pages = (
                page for each in vectors if each not in seen for page in self._tables.pages_with(each, _MOST_SHARING)
            )
            yield list(dict.fromkeys(pages))
            if len(vectors) < count:
                return
            seen.update(vectors)
            count *= 4

    def of(self, pages: Sequence[int]) -> dict[int, PageNearness]:
        """Exactly, from all their passages. A page that has none is left out."""
        query = self._query / (np.linalg.norm(self._query) or 1)
        found = {}
        for page, rows in itertools.groupby(self._tables.passages_in(pages), itemgetter(0)):
            _, starts, ends, packed = zip(*rows, strict=True)
            vectors = segments.as_matrix(packed).astype(np.float32)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)
            cosines = vectors @ query
            whole = cosines.sum() / (np.linalg.norm(vectors.sum(axis=0)) or 1)
            best = cosines.argmax()
            found[page] = PageNearness(float(cosines[best] + _WHOLE_PAGE * whole), starts[best], ends[best])
        return found
