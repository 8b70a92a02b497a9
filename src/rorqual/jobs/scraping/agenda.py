"""Which call is next: first the wants whose pages the log has gone past, and then the log's next pages."""

import itertools
from collections import deque
from collections.abc import Collection, Container, Iterable

from rorqual.jobs.scraping.calling import Delivery
from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.vocabulary import DOCUMENTS, Reason
from rorqual.model.wants import Want
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.wants import WantRow, WantState

_BATCH = 200


class Agenda:
    def __init__(self, catalog: Catalog, cursor: int) -> None:
        self._catalog = catalog
        self._deliveries = deque[Delivery]()
        self._pages = deque[tuple[Entry, Logged, list[WantRow]]]()  # Read ahead from the log.
        # The requests that have got wants since then, plain ones and others.
        self._followed: set[str] = set()
        self._claimed: set[str] = set()
        self.position = cursor  # The last capture whose deliveries have been listed.

    @property
    def cursor(self) -> int:
        """Up to here, all deliveries have been taken."""
        return self._deliveries[0].cursor if self._deliveries else self.position

    def peek(self) -> Delivery | None:
        """None if what was read is used up. Then commit the wants that were made, and `read_on`."""
        while self._pages and not self._deliveries:
            entry, logged, rows = self._pages.popleft()
            deliveries = _deliveries_of(entry, logged, rows)
            lacks_plain = entry.url in self._followed and not any(delivery.want.is_plain for delivery in deliveries)
            if lacks_plain or entry.url in self._claimed:
                self._pages.clear()
            else:
                self._deliveries += deliveries
                self.position = logged.id
        return self._deliveries[0] if self._deliveries else None

    def take(self) -> Delivery:
        return self._deliveries.popleft()

    def note(self, wants: Iterable[Want]) -> None:
        """These have been made, and may not be committed yet."""
        for want in wants:
            (self._followed if want.is_plain else self._claimed).add(want.url)
        if self._deliveries and not self._deliveries[0].is_asked_for and self._deliveries[0].entry.url in self._claimed:
            self.position = self._deliveries[0].cursor  # It was listed for `on_page`, and has waited for this.
            self._deliveries.clear()
            self._pages.clear()

    def read_due(self, under_way: Collection[bytes]) -> list[WantRow]:
        """List the deliveries of due wants, and return those that have no page to deliver."""
        rows = [row for row in self._catalog.wants.due(_BATCH + len(under_way)) if row.want.id not in under_way]
        entries = self._catalog.urls.get_many(row.want.url for row in rows)
        unserved = []
        for row in rows:
            entry = entries.get(row.want.url)
            logged = entry and self._catalog.captures.last_answer(entry.capture)
            if entry and logged and logged.id <= self.position and _is_for_callbacks(logged):
                self._deliveries.append(Delivery(row.want, entry, logged, self.position))
            else:
                unserved.append(row)
        return unserved

    def read_log(self) -> bool:
        """Returns whether there was more."""
        batch = list(itertools.islice(self._catalog.captures.successes_after(self.position), _BATCH))
        # A callback may ask for a picture or a sitemap, which the crawl has fetched as such.
        others = self._catalog.wants.of_requests(
            [each.capture.url for each in batch if each.capture.role not in DOCUMENTS]
        )
        entries = self._catalog.answered_by([each for each in batch if _may_be_wanted(each, others)])
        rows = self._catalog.wants.of_requests([entry.url for entry in entries.values()])
        self._followed.clear()
        self._claimed.clear()
        for logged in batch:
            if entry := entries.get(logged.id):
                self._pages.append((entry, logged, rows.get(entry.url, [])))
        if batch and not self._pages:
            self.position = batch[-1].id
        return bool(batch)


def goes_to_on_page(entry: Entry, *, has_wants: bool, had_plain_want: bool) -> bool:
    """Unasked. A page that is meant for another callback does not, as the crawl may find it by a link as well."""
    return not has_wants or entry.reason == Reason.SEED or (had_plain_want and entry.reason != Reason.FOLLOW)


def _is_for_callbacks(logged: Logged) -> bool:
    capture = logged.capture
    return capture.source is None and (_is_success(capture) or bool(capture.location))


def _deliveries_of(entry: Entry, logged: Logged, rows: list[WantRow]) -> list[Delivery]:
    deliveries = [Delivery(row.want, entry, logged, logged.id - 1) for row in rows if row.state != WantState.DROPPED]
    if any(delivery.want.is_plain for delivery in deliveries) or not is_a_page(logged):
        return deliveries
    if goes_to_on_page(entry, has_wants=bool(rows), had_plain_want=any(row.want.is_plain for row in rows)):
        deliveries.insert(0, Delivery(Want.of(entry.url), entry, logged, logged.id - 1, is_asked_for=False))
    return deliveries


def _may_be_wanted(logged: Logged, wanted: Container[str]) -> bool:
    return logged.capture.role in DOCUMENTS or logged.capture.url in wanted


def is_a_page(logged: Logged) -> bool:
    return logged.capture.role in DOCUMENTS and _is_success(logged.capture)


def _is_success(capture: Capture) -> bool:
    return 200 <= (capture.status or 0) < 300
