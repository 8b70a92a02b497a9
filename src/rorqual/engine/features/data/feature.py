"""Where the Web of Data joins a crawl."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rorqual.engine.features.feature import Feature
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.records import Logged
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.engine.capture.reading import ExtraReader
    from rorqual.engine.worker.hooks import Hooks
    from rorqual.engine.worker.parts import WorkerParts

_SETTINGS = ("data", "follow_predicates", "follow_classes", "only_predicates")  # Those that decide a document's links.


class Data(Feature):
    @property
    def _is_on(self) -> bool:
        return any(self.settings.values_anywhere("data"))

    def prepare(self, crawl: StoredCrawl, *, is_rescoped: bool) -> None:
        if crawl.has_changed("data", crawl.values_of(_SETTINGS)):
            self._read_again(crawl, crawl.catalog.captures.answered(), only_if_context_came=False)

    def reconsider(self, crawl: StoredCrawl) -> bool:
        return self._read_again(crawl, crawl.catalog.captures.awaiting_context(), only_if_context_came=True)

    def reader(self, storage: Storage) -> ExtraReader | None:
        if not self._is_on:
            return None
        from rorqual.engine.features.data.reader import DataReader  # noqa: PLC0415

        return DataReader(storage.catalog, storage.archive)

    def hooks(self, parts: WorkerParts) -> Hooks | None:
        if not self._is_on:
            return None
        from rorqual.engine.features.data.hooks import DataHooks  # noqa: PLC0415

        return DataHooks(parts.frontier)

    def _read_again(self, crawl: StoredCrawl, captures: Iterable[Logged], *, only_if_context_came: bool) -> bool:
        if not self._is_on:
            return False
        from rorqual.engine.features.data.stored_pages import read_again  # noqa: PLC0415

        return read_again(crawl, captures, only_if_context_came=only_if_context_came)


FEATURE = Data
