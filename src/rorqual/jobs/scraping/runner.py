"""Handing pages to callbacks, in the caller's own process, so that `on_page` can be any closure.

It follows the log from a cursor. What a call yields and asks for is committed with the cursor, so after a crash a
page may be handed over again, but its items are kept once.
"""

import json
import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial

from rorqual.jobs.scraping.agenda import Agenda
from rorqual.jobs.scraping.asking import Asker
from rorqual.jobs.scraping.callback_names import CallbackNames
from rorqual.jobs.scraping.calling import Caller, Delivery, Harvest
from rorqual.jobs.scraping.credentials import Credentials
from rorqual.jobs.scraping.results import CURSOR, HAS_ORPHANS, Results
from rorqual.model.errors import UnavailableError
from rorqual.model.request_key import address_of, key_after_redirect
from rorqual.model.text import printable
from rorqual.model.wants import Want
from rorqual.policy.scope import Scope
from rorqual.store.storage import Storage
from rorqual.views.pages.page import Callback, Source

_TIME_SLICE = 0.1  # Seconds, after which the supervisor gets a turn.
_PATIENCE = 0.005  # For a call that runs elsewhere, while new pages may be waiting.
_LOGGED_FAILURES = 3
_STORED_CONTEXT = "Its context is stored as %s; if that is wrong, run Collection.scrape(on_page), and then the crawl."

log = logging.getLogger("rorqual")


class CallbackRunner:
    def __init__(
        self,
        storage: Storage,
        scope: Scope,
        on_page: Callback,
        caller: Caller,
        *,
        skips_errors: bool,
        offline_source: Source | None = None,
    ) -> None:
        self._catalog = storage.catalog
        self._source = offline_source or Source(storage.catalog, storage.archive)
        self._credentials = Credentials(storage.folder)
        self._names = CallbackNames(on_page)
        self._caller = caller
        self._asker = Asker(self._source.catalog, scope.settings, self._names, caller, self._credentials)
        self._skips_errors = skips_errors
        self._is_offline = offline_source is not None
        self._results = Results(storage, scope, is_offline=self._is_offline)
        self._committed = self._catalog.facts.get(CURSOR, 0)
        self._agenda = Agenda(storage.catalog, self._committed, is_offline=self._is_offline)
        self._under_way = deque[tuple[Harvest, Future[list[str]]]]()
        self._done: list[Harvest] = []
        self._early_commit = 0.0  # From then on, a request is worth a commit of its own.
        self._has_started_all = False
        self.calls = 0
        self.items = 0
        self.failures = 0

    def has_backlog(self) -> bool:
        catalog = self._catalog
        has_pages = next(catalog.captures.answers_after(self._committed), None)
        return bool(has_pages or catalog.wants.due(1) or catalog.facts.get(HAS_ORPHANS))

    def unseen(self, last_capture: int) -> int:
        """The captures up to that one whose calls have not been started. Not all need be pages."""
        return 0 if self._has_started_all else max(0, last_capture - self._agenda.position)

    def advance(self, should_pause: Callable[[], bool]) -> bool:
        """Hand over pages for a short time, and tell whether that was all of them."""
        try:
            try:
                return self._advance(should_pause)
            finally:
                self._commit()
        except UnavailableError:
            self.cancel()
            self.items -= sum(len(harvest.items) for harvest in self._done)
            self._done = []
            self._agenda = Agenda(self._catalog, self._committed, is_offline=self._is_offline)
            raise

    def cancel(self) -> None:
        """End the calls that are under way. The next crawl makes them again."""
        while self._under_way:
            self._under_way.pop()[1].cancel()

    def finish(self) -> None:
        self._results.drop_orphans()
        self._credentials.erase_spent(self._catalog)

    def _advance(self, should_pause: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + _TIME_SLICE
        while True:
            while len(self._under_way) < self._caller.window and self._start_next():
                pass
            if not self._under_way:
                return True
            future = self._under_way[0][1]
            if not future.done() and not wait([future], _PATIENCE).done:
                return False
            self._collect()
            if should_pause() or time.monotonic() > deadline:
                return False

    def _start_next(self) -> bool:
        delivery = self._next_delivery()
        self._has_started_all = delivery is None
        if delivery is None or self._awaits_referrer(delivery):
            return False
        harvest = Harvest(delivery)
        self._under_way.append((harvest, self._start(harvest)))
        self._agenda.take()
        return True

    def _next_delivery(self) -> Delivery | None:
        agenda = self._agenda
        while (delivery := agenda.peek()) is None:
            self._commit()
            if unserved := agenda.read_due({harvest.delivery.want.id for harvest, _ in self._under_way}):
                self._results.ask_for(unserved)
            elif agenda.peek() is None and not (agenda.read_log() or agenda.read_routes()):
                return None
        return delivery

    def _awaits_referrer(self, delivery: Delivery) -> bool:
        """The call for the page that led to it may yet ask for it, and then it is not for `on_page`."""
        via = delivery.entry.via
        return not delivery.is_asked_for and any(
            via in (address_of(each.delivery.entry.url), each.delivery.logged.capture.url)
            for each, _ in self._under_way
        )

    def _start(self, harvest: Harvest) -> "Future[list[str]]":
        want, entry, logged, *_ = harvest.delivery
        capture = logged.capture
        status = capture.status or 0
        key = harvest.delivery.moved_to
        if key or status >= 300:  # No callback gets it, and any items of an earlier answer go.
            if not key and capture.location and status < 400 and harvest.delivery.is_asked_for:
                key = key_after_redirect(entry.url, status, capture.location)
            if key:
                harvest.wants[Want.of(key, want.callback, want.context)] = None
                harvest.is_redirect = True
            nothing = Future[list[str]]()
            nothing.set_result([])
            return nothing
        page = self._source.page(entry, logged)
        page.context = json.loads(want.context) if want.context else {}
        page._ask = partial(self._asker.ask, harvest)
        self.calls += 1
        return self._caller.start(self._names.find(want.callback), page)

    def _collect(self) -> None:
        harvest, future = self._under_way[0]
        if future.cancelled():
            raise KeyboardInterrupt
        if error := future.exception():
            self._fail(harvest, error)
        else:
            harvest.items = future.result()
            self.items += len(harvest.items)
            self._agenda.note(harvest.wants)
        harvest.is_closed = True
        self._done.append(harvest)  # First, or Ctrl-C between the two would move the cursor past it.
        self._under_way.popleft()
        if harvest.wants and time.monotonic() >= self._early_commit:  # The workers may have nothing else to fetch.
            self._commit()

    def _fail(self, harvest: Harvest, error: BaseException) -> None:
        want = harvest.delivery.want
        url = address_of(want.url)
        if isinstance(error, UnavailableError) or not isinstance(error, Exception):
            raise error
        if not self._skips_errors:
            then = "the stored items are unchanged" if self._is_offline else "the next crawl gives it that page again"
            error.add_note(f"The callback was given {url}; {then}.")
            if want.context and not self._is_offline:
                error.add_note(_STORED_CONTEXT % want.context[:300])
            raise error
        harvest.error = error
        self.failures += 1
        if self.failures <= _LOGGED_FAILURES:
            failure = printable(f"{self._names.shown(want.callback)} failed on {url}: {error!r}")
            log.warning("%s", failure, extra={"event": "callback-failed"})

    def _commit(self) -> None:
        cursor = self._under_way[0][0].delivery.cursor if self._under_way else self._agenda.cursor
        if not self._done and cursor == self._committed:
            return
        began = time.monotonic()
        self._results.commit(self._done, cursor, self._agenda.position)
        self._done = []
        self._committed = cursor
        self._early_commit = time.monotonic() + 4 * (time.monotonic() - began)
