"""Scores that need the whole crawl in view. A supervisor works them out, for an order that is new or outdated."""

from array import array
from collections.abc import Callable, Iterator

from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Entry, Lead, Logged, Offer
from rorqual.model.vocabulary import DOCUMENTS, Action
from rorqual.policy.history import is_conclusive
from rorqual.policy.order import ByPageRank, Focused, Order, linked_documents, rank, shares
from rorqual.store.catalog import Catalog

_AT_ONCE = 500
_RESCORED = "rescored"  # A fact: the last capture when the queued URLs were last given new scores.
_GROWTH = 1.25  # Of the crawl between two rounds, so that all rounds together cost about five times the last.
_FIRST_ROUND = 8  # Captures.


def come_from_graph(order: Order) -> bool:
    """Whether the order has scores, and stored links are enough to work them out."""
    return order.scores_links and not isinstance(order, Focused)


def from_graph(catalog: Catalog, order: Order) -> dict[str, float]:
    if not come_from_graph(order):
        return {}
    if isinstance(order, ByPageRank):
        return _page_ranks(catalog)
    scores: dict[str, float] = {}
    for _, _, capture in stored_pages(catalog):
        links = catalog.captures.links(capture.link_set)
        for target, share in shares(order, capture.url, scores.get(capture.url), links).items():
            scores[target] = order.gather(scores.get(target), share)
    return scores


def reorder(catalog: Catalog, order: Order) -> dict[str, float]:
    """Score and rank the rows as if the order had always been this one, while no worker runs. Returns the scores."""
    scores = from_graph(catalog, order)
    for batch in catalog.urls.all() if scores else catalog.urls.queued_or_scored():
        changed = []
        for host, entry in batch:
            if entry.outcome == QUEUED or entry.score != scores.get(entry.url):
                entry.score = scores.get(entry.url)
                entry.tunnel = None
                entry.clues = None
                entry.rank = rank(entry, order)
                changed.append((host, entry))
        catalog.urls.save(changed)
    catalog.hosts.rank_anew(order.host_rank if order.compares_hosts else None)
    return scores


def take_turn_to_rescore(catalog: Catalog) -> bool:
    """Whether the crawl has grown enough for another round. If so, other supervisors leave that to the caller."""
    before = catalog.facts.get(_RESCORED, 0)
    captures = catalog.captures.last_id()
    if captures < max(_FIRST_ROUND, _GROWTH * before):
        return False
    catalog.facts.set(_RESCORED, captures)
    return True


def restart_rescoring(catalog: Catalog) -> None:
    catalog.facts.set(_RESCORED, 0)


def mail_scores(crawl: StoredCrawl, score_of: Callable[[Entry], float | None]) -> None:
    """Give the queued URLs new scores, while workers run."""
    scored = ((entry, score_of(entry)) for entry in crawl.catalog.urls.with_outcomes([QUEUED]))
    crawl.post(
        Offer(entry.url, entry.role, entry.reason, entry.depth, action=Action.SCORE, lead=Lead(score))
        for entry, score in scored
        if score is not None and score != entry.score
    )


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
    from rorqual.policy.sparse_pagerank import pagerank  # noqa: PLC0415

    numbers: dict[str, int] = {}
    sources = array("q")
    targets = array("q")
    for _, _, capture in stored_pages(catalog):
        for target in linked_documents(capture.url, catalog.captures.links(capture.link_set)):
            sources.append(numbers.setdefault(capture.url, len(numbers)))
            targets.append(numbers.setdefault(target, len(numbers)))
    return dict(zip(numbers, (len(numbers) * pagerank(len(numbers), sources, targets)).tolist(), strict=True))
