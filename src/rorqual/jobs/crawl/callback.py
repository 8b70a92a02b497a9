"""Handing each page to the user's callback.

It follows the log from a cursor in the caller's own process, so the callback can be any closure. What a
page yields and follows is committed with the cursor, so after a crash a page may be handed over again,
but its items are kept once.
"""

import dataclasses
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from rorqual.model.errors import UnavailableError, UsageError
from rorqual.model.records import Entry, Logged, Offer
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.parameters import drop_parameters
from rorqual.policy.scope import Scope
from rorqual.store.storage import Storage
from rorqual.views.pages.page import Page, Source

OnPage = Callable[[Page], object]

_CURSOR = "callback_cursor"
_TIME_SLICE = 0.1  # Seconds, after which the supervisor gets a turn.


class CallbackRunner:
    def __init__(self, storage: Storage, scope: Scope, on_page: OnPage) -> None:
        self._catalog = storage.catalog
        self._scope = scope
        self._on_page = on_page
        self._source = Source(storage.catalog, storage.archive)
        self._cursor = self._saved = self._catalog.facts.get(_CURSOR, 0)
        self._backlog: Iterator[Logged] | None = None
        self._results: list[tuple[str, list[str], list[Offer]]] = []
        self.items = 0

    def has_backlog(self) -> bool:
        return next(self._catalog.captures.documents_after(self._cursor), None) is not None

    def advance(self, should_pause: Callable[[], bool]) -> bool:
        """Hand over pages for a short time, and tell whether that was all of them."""
        deadline = time.monotonic() + _TIME_SLICE
        self._backlog = self._backlog or self._catalog.captures.documents_after(self._cursor)
        try:
            for logged in self._backlog:
                if entry := self._catalog.urls.of_capture(logged.capture.url, logged.id):
                    self._results.append(self._call(entry, logged))
                    self.items += len(self._results[-1][1])
                self._cursor = logged.id
                if should_pause() or time.monotonic() > deadline:
                    return False
            self._backlog = None
            return True
        except UnavailableError:
            self._backlog = None  # The page that was cut off comes again.
            raise
        finally:
            self._save()

    def _call(self, entry: Entry, logged: Logged) -> tuple[str, list[str], list[Offer]]:
        page = self._source.page(entry, logged)
        urls: list[str] = []
        page._follow = urls.append
        try:
            items = [_as_json(item) for item in _items_of(self._on_page(page))]
        except Exception as error:
            error.add_note(f"The callback was given {page.url}; the next crawl will give it that page again.")
            raise
        dropped = self._scope.settings.drop_params
        cleaned = (drop_parameters(url, dropped)[:MAX_STORED_URL] for url in dict.fromkeys(urls))
        offers = (Offer(url, Role.PAGE, Reason.FOLLOW, entry.depth + 1, 0, entry.url) for url in cleaned)
        return entry.url, items, [offer._replace(refusal=self._scope.refusal(offer)) for offer in offers]

    def _save(self) -> None:
        if self._cursor == self._saved:
            return
        with self._catalog.transaction():
            for url, items, _ in self._results:
                self._catalog.items.replace(url, items)
            self._catalog.inbox.post((offer for *_, offers in self._results for offer in offers), self._scope.settings)
            self._catalog.facts.set(_CURSOR, self._cursor)
        self._results = []
        self._saved = self._cursor


def _items_of(returned: object) -> Iterable[object]:
    if returned is None:
        return ()
    is_one = (
        isinstance(returned, Mapping | str | bytes) or hasattr(returned, "_asdict") or hasattr(returned, "model_dump")
    )
    return returned if isinstance(returned, Iterable) and not is_one else [returned]


def _as_json(item: object) -> str:
    record = item if isinstance(item, Mapping | str) else _plain(item)
    if not isinstance(record, Mapping):
        raise UsageError(
            f"An item must be a dict or a dataclass, not {type(item).__name__}; use page.follow() for URLs."
        )
    try:
        return json.dumps(dict(record), default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise UsageError(f"The item {repr(item)[:200]} cannot be stored as JSON: {error}") from None


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return value.as_dict() if isinstance(value, Page) else dataclasses.asdict(value)
    for method in ("_asdict", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, date | Decimal):
        return value.isoformat() if isinstance(value, date) else str(value)
    if isinstance(value, set | frozenset):
        return list(value)
    raise UsageError(
        f"An item must be a dict or a dataclass of JSON values; it cannot be or hold a {type(value).__name__}."
    )
