"""Scores from the stored link graph, for an order that is new or needs the whole of it."""

from array import array
from collections.abc import Iterator

from rorqual.model.records import DOCUMENTS
from rorqual.policy.history import is_conclusive
from rorqual.policy.order import ByPageRank, Order, endorsed, shares
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.captures import Logged

_AT_ONCE = 500


def scores_for(order: Order, catalog: Catalog) -> dict[str, float]:
    if isinstance(order, ByPageRank):
        return _page_ranks(catalog)
    scores: dict[str, float] = {}
    for _, _, capture in stored_pages(catalog) if order.scores_links else ():
        links = catalog.captures.links(capture.link_set)
        for target, share in shares(order, capture.url, scores.get(capture.url), links).items():
            scores[target] = order.gather(scores.get(target), share)
    return scores


def stored_pages(catalog: Catalog) -> Iterator[Logged]:
    """Each document's last answer, in the order in which they came."""
    ids: list[int] = []
    for entries in catalog.urls.tried():
        heads = [entry.capture for entry in entries if entry.capture and entry.role in DOCUMENTS]
        histories = catalog.captures.histories(heads, lambda so_far: is_conclusive(so_far[-1].capture))
        ids += (history[-1].id for history in histories.values() if history[-1].capture.status)
    ids.sort()
    for start in range(0, len(ids), _AT_ONCE):
        yield from sorted(catalog.captures.get(ids[start : start + _AT_ONCE]).values())


def _page_ranks(catalog: Catalog) -> dict[str, float]:
    """Their mean is 1."""
    from rorqual.policy.pagerank import pagerank

    numbers: dict[str, int] = {}
    sources = array("q")
    targets = array("q")
    for _, _, capture in stored_pages(catalog):
        for target in endorsed(capture.url, catalog.captures.links(capture.link_set)):
            sources.append(numbers.setdefault(capture.url, len(numbers)))
            targets.append(numbers.setdefault(target, len(numbers)))
    return dict(zip(numbers, (len(numbers) * pagerank(len(numbers), sources, targets)).tolist(), strict=True))
