"""What the link graph is made of: each URL's anchors and redirects at one time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rorqual.model.records import Capture, Entry
from rorqual.model.request_key import address_of, is_custom
from rorqual.model.vocabulary import DOCUMENTS, LinkKind
from rorqual.policy.history import is_present
from rorqual.policy.kinds import kind_of_answer
from rorqual.store.catalog import Catalog
from rorqual.views.pages.history import History, histories
from rorqual.views.pages.periods import Periods, Point

EDGE_KINDS = (LinkKind.LINK, LinkKind.REDIRECT)


class Neighbours(NamedTuple):
    url: str  # It comes twice if both its HTML and its RDF were fetched.
    is_page: bool
    capture: Capture
    targets: list[str]


class PageLinks:
    """Iterate over it once. The answers to custom requests are pages but no nodes, so it only counts them."""

    def __init__(self, catalog: Catalog, at: float | None = None) -> None:
        self._catalog = catalog
        self._point = Point(math.inf if at is None else at)
        self.custom_pages = 0

    def __iter__(self) -> Iterator[Neighbours]:
        periods = Periods(self._catalog)
        for entry, [answer], packed in periods.with_links(self._present()):
            capture = answer.capture
            targets = [target for target, kind in periods.edges(capture, packed) if kind in EDGE_KINDS]
            if targets or entry.role in DOCUMENTS:
                yield Neighbours(address_of(entry.url), is_page(entry, capture), capture, targets)

    def _present(self) -> Iterator[tuple[Entry, History]]:
        for entry, history in histories(self._catalog, self._point.is_enough):
            answer = self._point.answer(history)
            if answer and is_present(answer.capture):
                self.custom_pages += is_custom(entry.url) and is_page(entry, answer.capture)
                yield entry, [answer]


def is_page(entry: Entry, answer: Capture) -> bool:
    return kind_of_answer(entry.role, answer) == "page"
