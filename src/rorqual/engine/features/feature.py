"""The interface of a feature."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.settings import Bounds, Settings
from rorqual.store.storage import Storage

if TYPE_CHECKING:
    from rorqual.engine.capture.reading import ExtraReader
    from rorqual.engine.worker.hooks import Hooks
    from rorqual.engine.worker.parts import WorkerParts


class Feature:
    """A feature overrides what it needs. Every crawl loads it, so it imports its heavy parts only when it is on."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    # In the caller's process, in this order.

    def check(self, bounds: Bounds, *, is_order_given: bool) -> None:
        """Raise if it cannot do what is asked. Nothing has been saved yet."""

    def prepare(self, crawl: StoredCrawl, *, is_rescoped: bool) -> None:
        """Before the workers start: bring what is stored into line with the settings."""

    def after_ordering(self, crawl: StoredCrawl, *, is_new_order: bool) -> None:
        """The last step before the workers start. The queues are now in this call's order."""

    def keep_up(self, crawl: StoredCrawl) -> None:
        """A few times a second, while the workers run. On a cluster, every supervisor calls it."""

    def reconsider(self, crawl: StoredCrawl) -> bool:
        """When work has run out. Returns whether it has mailed more."""
        return False

    def advice(self, crawl: StoredCrawl, seeds: Sequence[str], pages: int) -> list[str]:
        """Sentences for the user, once the crawl has ended with so many pages."""
        return []

    # In a worker's process.

    def reader(self, storage: Storage) -> ExtraReader | None:
        """An import and a rebuild use it too, so that they find the same links."""
        return None

    def hooks(self, parts: WorkerParts) -> Hooks | None:
        """None while it is off, so that it costs the loop nothing."""
        return None
