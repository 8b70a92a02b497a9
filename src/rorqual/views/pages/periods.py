"""When each link held: from the first answer that had it, until the first that did not.

Periods are worked out from a URL's history when they are asked for, so the order of the log does not matter.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.request_key import address_of, is_custom, variant_keys
from rorqual.model.units import format_moment
from rorqual.model.vocabulary import UNREAD
from rorqual.policy.history import is_conclusive
from rorqual.policy.scope import Forgotten
from rorqual.store.catalog import Catalog, link_sets
from rorqual.views.pages.history import History, history_of
from rorqual.views.pages.route_links import to_pages

Edge = tuple[str, str]  # A link's target and kind.
Packed = Mapping[bytes, bytes]

_PAGES_PER_READ = 200


class Point(NamedTuple):
    """The collection as it was at a moment, or as it was known after a run."""

    at: float = math.inf
    run: float = math.inf

    def answer(self, history: History) -> Logged | None:
        return next(filter(self._takes, history), None)

    def known(self, history: History) -> History:
        return list(filter(self._knows, history))

    def is_enough(self, history: History) -> bool:
        return self._takes(history[-1])

    def has_seen(self, time: float) -> bool:
        return time < self.at + 0.001  # Exported times are cut to the millisecond.

    def _takes(self, logged: Logged) -> bool:
        return self._knows(logged) and is_conclusive(logged.capture)

    def _knows(self, logged: Logged) -> bool:
        return logged.run <= self.run and self.has_seen(logged.capture.time)


class LinkPeriod(NamedTuple):
    source: str
    target: str
    kind: str
    since: float  # Unix time.
    until: float | None  # None while it holds.

    def holds(self, at: float) -> bool:
        point = Point(at)
        return point.has_seen(self.since) and (self.until is None or not point.has_seen(self.until))

    def as_dict(self) -> dict[str, str | None]:
        until = None if self.until is None else format_moment(self.until)
        return self._asdict() | {"since": format_moment(self.since), "until": until}


class Periods:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        names = catalog.tombstones.names()
        self.forgotten = Forgotten(names)
        self.hides_some = bool(names)

    def out_of(self, url: str, at: float) -> Iterator[LinkPeriod]:
        return (period for period in self.of(variant_histories(self._catalog, url)) if period.holds(at))

    def between(self, source: str, target: str) -> list[LinkPeriod]:
        return sorted(self.of(variant_histories(self._catalog, source), target), key=lambda period: period.since)

    def of(self, pages: Iterable[tuple[Entry, History]], target: str | None = None) -> Iterator[LinkPeriod]:
        """Every period of these pages' links, or of those to one target."""
        for entry, history, packed in self.with_links(pages):
            source = address_of(entry.url)
            held = dict[Edge, float]()
            last = None
            for _, _, capture in reversed(history):
                if is_conclusive(capture) and capture.link_set != last:
                    edges = self.edges(capture, packed, target)
                    last = capture.link_set
                    for edge in itertools.filterfalse(edges.__contains__, held):
                        yield LinkPeriod(source, *edge, held[edge], capture.time)
                    held = {edge: held.get(edge, capture.time) for edge in edges}
            yield from (LinkPeriod(source, *edge, since, None) for edge, since in held.items())

    def with_links(self, pages: Iterable[tuple[Entry, History]]) -> Iterator[tuple[Entry, History, Packed]]:
        """Adds the link sets, read for many pages at once."""
        wanted = (page for page in pages if page[0].shown_role not in UNREAD and not is_custom(page[0].url))
        while some := list(itertools.islice(wanted, _PAGES_PER_READ)):
            packed = self._catalog.captures.packed_links(
                logged.capture.link_set for _, history in some for logged in history
            )
            yield from ((entry, history, packed) for entry, history in some)

    def edges(self, capture: Capture | None, packed: Packed, target: str | None = None) -> dict[Edge, None]:
        """In the page's order, each once."""
        found = packed.get(capture.link_set or b"") if capture else None
        links = to_pages(self._catalog, link_sets.unpack(found)) if found else ()
        if target or self.hides_some:
            links = tuple(link for link in links if target in (None, link.target) and link.target not in self.forgotten)
        return {link[:2]: None for link in links}


def variant_histories(catalog: Catalog, url: str) -> list[tuple[Entry, History]]:
    """Of the URL, and of its twin if both its HTML and its RDF were fetched."""
    entries = filter(None, map(catalog.urls.get, (url, *variant_keys(url))))
    return [(entry, history) for entry in entries if (history := history_of(catalog, entry))]
