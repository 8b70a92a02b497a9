"""Where rendering joins a crawl."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from rorqual.engine.features.feature import Feature
from rorqual.engine.features.render.stored_pages import would_render
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import Entry, Offer
from rorqual.model.vocabulary import Action, Role
from rorqual.policy.urls import host_of

if TYPE_CHECKING:
    from rorqual.engine.worker.hooks import Hooks
    from rorqual.engine.worker.parts import WorkerParts

_SEEDS_LOOKED_AT = 3


class Render(Feature):
    def prepare(self, crawl: StoredCrawl, *, is_rescoped: bool) -> None:
        if crawl.has_changed("render", crawl.values_of(["render"])) and self.settings.renders_anywhere:
            crawl.post(self._unrendered(crawl))

    def advice(self, crawl: StoredCrawl, seeds: Sequence[str], pages: int) -> list[str]:
        """If a crawl got hardly further than its seeds, and one of them is an app's empty shell."""
        if pages > 2 * len(seeds):
            return []
        for seed in crawl.entries(seeds[:_SEEDS_LOOKED_AT]):
            end = crawl.end_of_redirects(seed)
            if end.outcome == FETCHED and _lacks_rendering(crawl, end, "auto"):
                return [f"{end.url} looks empty without its scripts; --render auto runs them."]
        return []

    def hooks(self, parts: WorkerParts) -> Hooks | None:
        if not self.settings.renders_anywhere:
            return None
        from rorqual.engine.features.render.hooks import RenderHooks  # noqa: PLC0415

        return RenderHooks(parts)

    def _unrendered(self, crawl: StoredCrawl) -> Iterator[Offer]:
        for entry in chain.from_iterable(crawl.catalog.urls.tried()):
            if _lacks_rendering(crawl, entry, self.settings.for_host(host_of(entry.url)).render):
                yield entry.as_offer(Action.RETRY)


def _lacks_rendering(crawl: StoredCrawl, entry: Entry, mode: str) -> bool:
    """Whether its stored copy was not rendered, and would be in this mode."""
    logged = crawl.catalog.captures.last_answer(entry.capture) if entry.role == Role.PAGE else None
    return bool(logged and not logged.capture.dom_back and would_render(crawl.archive, logged.capture, mode))


FEATURE = Render
