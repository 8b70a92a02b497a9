"""Where a topic joins a crawl."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rorqual.engine.features.feature import Feature
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.errors import UsageError
from rorqual.model.settings import Bounds

if TYPE_CHECKING:
    from rorqual.engine.features.focus.topic import Topic
    from rorqual.engine.worker.hooks import Hooks
    from rorqual.engine.worker.parts import WorkerParts


class Focus(Feature):
    def check(self, bounds: Bounds, *, is_order_given: bool) -> None:
        if self.settings.is_focused:
            self._topic.check(is_order_given=is_order_given)
        elif bounds.goal:
            raise UsageError("--goal counts relevant pages, so it needs --topic or --like.")

    def after_ordering(self, crawl: StoredCrawl, *, is_new_order: bool) -> None:
        if is_new_order:
            self._topic.forget(crawl)
        if self.settings.is_focused:
            self._topic.begin(crawl)

    def keep_up(self, crawl: StoredCrawl) -> None:
        if self.settings.is_focused:
            self._topic.keep_up(crawl)

    def reconsider(self, crawl: StoredCrawl) -> bool:
        self.keep_up(crawl)
        return False  # The supervisor sees any mail as work.

    def advice(self, crawl: StoredCrawl, seeds: Sequence[str], pages: int) -> list[str]:
        return self._topic.advice(crawl) if self.settings.like else []

    def hooks(self, parts: WorkerParts) -> Hooks | None:
        if not self.settings.is_focused:
            return None
        from rorqual.engine.features.focus.hooks import FocusHooks  # noqa: PLC0415

        return FocusHooks(parts)

    @cached_property
    def _topic(self) -> Topic:
        from rorqual.engine.features.focus.topic import Topic  # noqa: PLC0415

        return Topic(self.settings)


FEATURE = Focus
