"""Which call is next: first the wants whose pages the log has gone past, and then the log's next pages."""

import itertools
from collections import deque
from collections.abc import Collection

from rorqual.jobs.scraping.calling import Delivery
from rorqual.jobs.scraping.route_wants import Move, RouteWants
from rorqual.model.records import Capture, Entry, Logged
from rorqual.model.request_key import is_custom, is_route, url_of
from rorqual.model.vocabulary import DOCUMENTS, Reason, Role
from rorqual.model.wants import Want
from rorqual.policy.routes import SAME_PAGE
from rorqual.store.catalog import Catalog
from rorqual.store.catalog.wants import WantRow

_BATCH = 500


class Agenda:
    def __init__(self, catalog: Catalog, cursor: int, *, is_offline: bool) -> None:
        self._catalog = catalog
        self._routes = RouteWants(catalog, is_offline=is_offline)
        self._deliveries = deque[Delivery]()
        self._pages = deque[tuple[Entry, Logged]]()  # Read ahead from the log.
        self._listed: dict[str, list[Delivery]] = {}  # Those of each of these pages.
        self._outdated: set[str] = set()  # The pages that have got wants since then.
        self.position = cursor  # The last capture of which any delivery has been taken.

    @property
    def cursor(self) -> int:
        """Up to here, all deliveries have been taken."""
        return self._deliveries[0].cursor if self._deliveries else self.position

    def peek(self) -> Delivery | None:
        """None if more must be read. The wants that were made must be committed first."""
        if self._deliveries:
            return self._deliveries[0]
        while self._pages and (key := self._pages[0][0].url) not in self._outdated:
            if self._listed[key]:
                return self._listed[key][0]
            self._pass_page()
        return None

    def take(self) -> None:
        """What `peek` gave."""
        if not self._deliveries:
            self._pass_page()
        self._deliveries.popleft()

    def note(self, wants: Collection[Want]) -> None:
        """These have been made, and may not be committed yet."""
        self._routes.note(wants)
        for want in wants:
            if is_route(want.url) and url_of(want.url) in self._listed:
                self._outdated.add(url_of(want.url))
            listed = self._listed.get(want.url)
            if listed is not None and not any(delivery.want == want for delivery in listed):
                self._outdated.add(want.url)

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
        if self._pages:
            self._list([(entry, logged) for entry, logged in self._pages if entry.url in self._outdated])
            return True
        batch = list(itertools.islice(self._catalog.captures.answers_after(self.position), _BATCH))
        entries = self._catalog.answered_by(batch)  # Assets too, as a callback may yet ask for one.
        by_key = {entry.url: (entry, logged) for logged in batch if (entry := entries.get(logged.id))}
        self._pages += sorted(by_key.values(), key=lambda page: page[1].id)
        self._list(self._pages)
        if batch and not self._pages:
            self.position = batch[-1].id
        return bool(batch)

    def read_routes(self) -> bool:
        """List the wants of routes that come to other pages, and tell whether there were any."""
        self._deliveries += (_delivery_of(row, move, self.position) for row, move in self._routes.take_moved())
        return bool(self._deliveries)

    def _list(self, pages: Collection[tuple[Entry, Logged]]) -> None:
        rows = self._catalog.wants.of_requests([entry.url for entry, _ in pages])
        for entry, logged in pages:
            moves = [_delivery_of(*each, logged.id - 1) for each in self._routes.redirected_by(entry.url, logged)]
            self._listed[entry.url] = _deliveries_of(entry, logged, rows.get(entry.url, [])) + moves
        self._outdated.clear()

    def _pass_page(self) -> None:
        entry, logged = self._pages.popleft()
        self._deliveries += self._listed.pop(entry.url)
        self.position = logged.id


def goes_to_on_page(entry: Entry, *, has_wants: bool, had_plain_want: bool) -> bool:
    """Unasked. A page that is meant for another callback does not, as the crawl may find it by a link as well."""
    if is_custom(entry.url):
        return False
    if entry.reason == Reason.FOLLOW and is_route(entry.url):  # Where a router has sent a want, which is on its way.
        return False
    return not has_wants or entry.reason == Reason.SEED or (had_plain_want and entry.reason != Reason.FOLLOW)


def _is_for_callbacks(logged: Logged) -> bool:
    capture = logged.capture
    return capture.source is None and (_is_success(capture) or bool(capture.location))


def _deliveries_of(entry: Entry, logged: Logged, rows: list[WantRow]) -> list[Delivery]:
    deliveries = [Delivery(row.want, entry, logged, logged.id - 1) for row in rows if row.state.is_living]
    may_have_had_items = logged.capture.role in DOCUMENTS and logged.capture.previous
    if any(delivery.want.is_plain for delivery in deliveries) or not (is_a_page(logged) or may_have_had_items):
        return deliveries
    if goes_to_on_page(entry, has_wants=bool(rows), had_plain_want=any(row.want.is_plain for row in rows)):
        deliveries.insert(0, Delivery(Want.of(entry.url), entry, logged, logged.id - 1, is_asked_for=False))
    return deliveries


def _delivery_of(row: WantRow, move: Move, cursor: int) -> Delivery:
    entry = Entry(row.want.url, Role.PAGE, Reason.FOLLOW, row.depth, 0, row.via, outcome=SAME_PAGE)
    return Delivery(row.want, entry, move.answer_of_app, cursor, moved_to=move.key)


def is_a_page(logged: Logged) -> bool:
    return logged.capture.role in DOCUMENTS and _is_success(logged.capture)


def _is_success(capture: Capture) -> bool:
    return 200 <= (capture.status or 0) < 300
