"""The link graph at one time. Its edges are anchors and redirects, held in arrays."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from rorqual.model.extras import extra
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog
from rorqual.views.pages.history import histories
from rorqual.views.pages.page import Source
from rorqual.views.pages.page_links import EDGE_KINDS, PageLinks
from rorqual.views.pages.periods import LinkPeriod, Periods

with extra("graph", "The link graph"):
    import numpy as np
    from scipy import sparse

from rorqual.model.vocabulary import LinkKind
from rorqual.policy.sparse_pagerank import pagerank_of

if TYPE_CHECKING:
    from numpy.typing import NDArray


class GraphNode(NamedTuple):
    node: str  # A URL or a host.
    pages: int  # How many were there: 0 for a redirect, and for what is only linked to.
    pagerank: float
    in_degree: int
    out_degree: int
    component: int  # Numbered from 0, the largest first.
    strong_component: int


@dataclass(frozen=True)
class GraphSummary:
    nodes: int
    edges: int
    pages: int
    components: int
    largest_component: int
    strong_components: int
    largest_strong_component: int
    max_in_degree: int
    max_out_degree: int


class Graph:
    def __init__(self, catalog: Catalog, at: float | None = None, *, hosts: bool = False) -> None:
        self._catalog = catalog
        self._at = at
        self._of_hosts = hosts
        numbers: dict[str, int] = {}
        sources = array("i")
        targets = array("i")
        pages = array("i")
        links = PageLinks(catalog, at)
        for name, is_page, linked in self._neighbours(links):
            number = numbers.setdefault(name, len(numbers))
            pages.extend([number] * is_page)
            sources.extend([number] * len(linked))
            targets.extend([numbers.setdefault(target, len(numbers)) for target in linked])
        self._custom_pages = links.custom_pages
        self.names = list(numbers)
        size = len(numbers)
        del numbers
        self._pages = np.bincount(np.asarray(pages), minlength=size)
        # Truth values add up to one edge for each pair, and take a byte each while they are sorted.
        pairs = sparse.csr_array(
            (np.ones(len(sources), bool), (np.asarray(sources), np.asarray(targets))), (size, size)
        )
        del sources, targets
        self.matrix: Any = sparse.csr_array((np.ones(pairs.nnz), pairs.indices, pairs.indptr), (size, size))

    @cached_property
    def ranks(self) -> "NDArray[np.float64]":
        return pagerank_of(self.matrix)

    def summary(self) -> GraphSummary:
        _, _, ins, outs, weak, strong = self._measures
        return GraphSummary(
            nodes=len(self.names),
            edges=int(self.matrix.nnz),
            pages=int(self._pages.sum()) + self._custom_pages,
            components=int(weak.max(initial=-1)) + 1,
            largest_component=int((weak == 0).sum()),
            strong_components=int(strong.max(initial=-1)) + 1,
            largest_strong_component=int((strong == 0).sum()),
            max_in_degree=int(ins.max(initial=0)),
            max_out_degree=int(outs.max(initial=0)),
        )

    def nodes(self) -> Iterator[GraphNode]:
        """The highest PageRank first."""
        for number in np.argsort(-self.ranks, kind="stable"):
            yield GraphNode(self.names[number], *(measure.item(number) for measure in self._measures))

    def edges(self) -> Iterator[LinkPeriod]:
        """Every period of every edge; or, if a moment was named, the periods that held then."""
        periods = (each for each in Periods(self._catalog).of(histories(self._catalog)) if each.kind in EDGE_KINDS)
        periods_here = _between_hosts(periods) if self._of_hosts else periods
        return (each for each in periods_here if self._at is None or each.holds(self._at))

    @cached_property
    def _measures(self) -> "list[NDArray[Any]]":
        """In the order of a node's fields."""
        ins = (self.matrix.T @ np.ones(len(self.names))).astype(np.int64)
        components = [self._components(connection) for connection in ("weak", "strong")]
        return [self._pages, self.ranks, ins, np.diff(self.matrix.indptr), *components]

    def _components(self, connection: str) -> "NDArray[np.int64]":
        from scipy.sparse.csgraph import connected_components  # noqa: PLC0415

        labels = connected_components(self.matrix, connection=connection)[1] if self.names else np.zeros(0, int)
        places: NDArray[np.int64] = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
        return places

    def _neighbours(self, links: PageLinks) -> Iterator[tuple[str, bool, list[str]]]:
        for url, is_page, _, targets in links:
            if self._of_hosts:
                name = host_of(url)
                yield name, is_page, [host for host in dict.fromkeys(map(host_of, targets)) if host != name]
            else:
                yield url, is_page, targets


def page_ranks(source: Source, at: float | None = None) -> dict[str, float]:
    graph = Graph(source.catalog, at)
    return dict(zip(graph.names, graph.ranks.tolist(), strict=True))


def _between_hosts(periods: Iterator[LinkPeriod]) -> Iterator[LinkPeriod]:
    """One host links to another for as long as any of its pages does."""
    spans: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for period in periods:
        source = host_of(period.source)
        target = host_of(period.target)
        if source != target:
            since = period.since
            until = math.inf if period.until is None else period.until
            apart = []
            for start, end in spans.get((source, target), ()):
                if start <= until and since <= end:
                    since = min(since, start)
                    until = max(until, end)
                else:
                    apart.append((start, end))
            spans[source, target] = [*apart, (since, until)]
    for pair, found in spans.items():
        for since, end in sorted(found):
            yield LinkPeriod(*pair, LinkKind.LINK.value, since, None if end == math.inf else end)
