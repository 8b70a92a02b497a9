"""What to fetch next: lowest rank first, then first found."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from rorqual.model.records import Entry, Link
from rorqual.model.request_key import is_custom, is_read, is_route, is_unsafe
from rorqual.model.vocabulary import DOCUMENTS, LinkKind, Reason, Role, plain
from rorqual.policy.evidence import suspicions

# What --max-pages does not count goes first, so that a bounded crawl leaves its pages complete.
_SOON = -5e17  # A POST, whose token may not last until all pages before it have been fetched.
URGENT = -1e18
AT_ONCE = -2e18  # Where a POST was redirected to. The answer may be in the session, until the next request.
# A sitemap waits until links run out: it may list far more than the scope holds.
# A twin (see `variants`) waits too, for the answer that decides whether it is needed.
_LAST = 1e18
_AFTER_ALL = 2e18  # What may be machinery: see `evidence.machinery`.
DEFERRED = 3e18  # From here on, what may be a logout: see `worker/login/logouts`.
_FARTHEST = 1e17  # For a user's ranks, which stay between the two.
_HEAD_START = 1e6  # A seed's, as no link has scored it.
_ASSET = Role.ASSET  # Looked up once, as every new URL needs them.
_SITEMAP = Role.SITEMAP
_DAMPING = 0.85


class Order:
    """Breadth-first within each host. Every other order overrides some of this."""

    compares_hosts = False  # Whether hosts take turns by `host_rank`, and not by their clocks alone.
    scores_links = False  # Whether each link brings its `share` to its target's `Entry.score`.

    def rank(self, entry: Entry) -> float:
        return entry.depth

    def host_rank(self, first: float, queued: int) -> float:
        """From the rank of the host's next URL, and the length of its queue."""
        return first

    def share(self, score: float | None, links: int) -> float:
        """What a page with this score gives to each of its links."""
        return 0.0

    def gather(self, score: float | None, share: float) -> float:
        """A URL's score once another link to it has been found."""
        return (score or 0.0) + share


class DepthFirst(Order):
    def rank(self, entry: Entry) -> float:
        return -entry.sequence


class LargerSitesFirst(Order):
    compares_hosts = True

    def host_rank(self, first: float, queued: int) -> float:
        return -queued


class HighestScore(Order):
    compares_hosts = True
    scores_links = True

    def rank(self, entry: Entry) -> float:
        return -(entry.score or 0.0) - _HEAD_START * (entry.reason == Reason.SEED)


class Backlinks(HighestScore):
    def share(self, score: float | None, links: int) -> float:
        return 1.0


class Opic(HighestScore):
    """The score is cash. A page that no link has paid, such as a seed, has 1."""

    def share(self, score: float | None, links: int) -> float:
        return (1.0 if score is None else score) / links


class ByPageRank(HighestScore):
    """Scores are set from the stored graph, where their mean is 1. Links bring an estimate for what is newer."""

    def share(self, score: float | None, links: int) -> float:
        return _DAMPING * (1.0 if score is None else score) / links


class PartialPageRank(ByPageRank):
    """The graph is ranked again and again, as it grows."""


class Historical(ByPageRank):
    """The graph is ranked when a run begins. A new URL keeps what its first link brought."""

    def gather(self, score: float | None, share: float) -> float:
        return share if score is None else score


class Focused(HighestScore):
    """The score is the promise of the best link so far: see `engine/features/focus`."""

    def gather(self, score: float | None, share: float) -> float:
        return share if score is None else max(score, share)


class OwnOrder(Order):
    """A user's order, or function of a URL's row, for which `score` counts links. Its errors stop nothing."""

    def __init__(self, key: Order | Callable[[Entry], float]) -> None:
        self.key = key
        self._has_warned = False
        self._order: Order = key if isinstance(key, Order) else Backlinks()
        self._rank: Callable[[Entry], float] = key.rank if isinstance(key, Order) else key
        self.compares_hosts = self._order.compares_hosts
        self.scores_links = self._order.scores_links

    def rank(self, entry: Entry) -> float:
        entry = replace(entry, role=plain(entry.role), reason=plain(entry.reason))
        try:
            return max(-_FARTHEST, min(_number(self._rank(entry)), _FARTHEST))
        except (Exception, SystemExit) as error:
            self._warn(error, f"on {entry.url}; URLs that it cannot rank go last")
            return _FARTHEST

    def host_rank(self, first: float, queued: int) -> float:
        return self._ask("host_rank", first, queued)

    def share(self, score: float | None, links: int) -> float:
        return self._ask("share", score, links)

    def gather(self, score: float | None, share: float) -> float:
        return self._ask("gather", score, share)

    def _ask(self, method: str, *arguments: float | None) -> float:
        try:
            return _number(getattr(self._order, method)(*arguments))
        except (Exception, SystemExit) as error:
            self._warn(error, f"in {method}; where that fails, rorqual.Order's answers for it")
            return float(getattr(Order, method)(self, *arguments))

    def _warn(self, error: BaseException, consequence: str) -> None:
        if not self._has_warned:
            import logging  # noqa: PLC0415

            log = logging.getLogger("rorqual")
            log.warning("Your order failed with %a %s.", error, consequence, extra={"event": "order-error"})
        self._has_warned = True


def _number(value: float) -> float:
    if math.isnan(value := float(value)):
        raise ValueError("the rank is not a number")
    return value


ORDERS: dict[str, Order] = {
    "breadth-first": Order(),
    "bfs": Order(),
    "depth-first": DepthFirst(),
    "dfs": DepthFirst(),
    "backlinks": Backlinks(),
    "opic": Opic(),
    "pagerank": PartialPageRank(),
    "larger-sites": LargerSitesFirst(),
    "historical": Historical(),
}


def rank(entry: Entry, order: Order) -> float:
    has_fragment = "#" in entry.url
    if has_fragment and entry.hops and is_custom(entry.url) and not is_read(entry.url):
        return AT_ONCE
    if entry.attempts or entry.role == _ASSET:
        return URGENT
    if entry.detail and suspicions.waits(entry.detail):
        return _AFTER_ALL
    if has_fragment and is_unsafe(entry.url):
        return _SOON
    is_twin = has_fragment and not (is_custom(entry.url) or is_route(entry.url))
    return _LAST if entry.role == _SITEMAP or is_twin else order.rank(entry)


def linked_documents(url: str, links: Iterable[Link]) -> list[str]:
    """The other documents that a page links or redirects to, each once."""
    kinds = LinkKind.LINK, LinkKind.REDIRECT, LinkKind.DATA
    targets = (link.target for link in links if link.kind in kinds)
    return [target for target in dict.fromkeys(targets) if target != url]


def shares(order: Order, url: str, score: float | None, links: tuple[Link, ...]) -> dict[str, float]:
    """What each target gains from a page. A redirect passes on all that it has."""
    targets = linked_documents(url, links)
    if not targets:
        return {}
    is_moved = score is not None and len(links) == 1 and links[0].kind == LinkKind.REDIRECT
    return dict.fromkeys(targets, score or 0.0 if is_moved else order.share(score, len(targets)))


def is_charged(entry: Entry) -> bool:
    """Whether fetching it now counts as a page. A retry was paid for by the first try, a redirect by its POST."""
    return entry.role in DOCUMENTS and not entry.attempts and entry.rank != AT_ONCE
