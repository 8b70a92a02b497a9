"""The order within a host's queue: lowest rank first, then first found."""

from collections.abc import Callable

from rorqual.model.records import DOCUMENTS, Entry

Order = Callable[[Entry], float]

# What --max-pages does not count goes first, so that a bounded crawl leaves its pages complete.
URGENT = -1e18
# A sitemap waits until links run out: it may list far more than the scope holds.
# A twin (see `variants`) waits too, for the answer that decides whether it is needed.
_LAST = 1e18


def breadth_first(entry: Entry) -> float:
    return entry.depth


def depth_first(entry: Entry) -> float:
    return -entry.sequence


ORDERS: dict[str, Order] = {
    "breadth-first": breadth_first,
    "bfs": breadth_first,
    "depth-first": depth_first,
    "dfs": depth_first,
}


def rank(entry: Entry, order: Order) -> float:
    if entry.attempts or entry.role == "asset":
        return URGENT
    return _LAST if entry.role == "sitemap" or "#" in entry.url else order(entry)


def is_charged(entry: Entry) -> bool:
    """Whether fetching it now counts as a page. A retry was paid for by the first try."""
    return entry.role in DOCUMENTS and not entry.attempts
