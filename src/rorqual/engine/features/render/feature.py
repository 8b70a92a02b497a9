"""Where rendering joins a crawl."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

from rorqual.engine.features.feature import Feature
from rorqual.engine.features.render.stored_pages import EMPTY_SHELL, NO_BROWSER, RUN_OF_CHANGE, needs_rendering
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.fetch.browser import NoBrowser, find_chromium
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import Entry, Offer
from rorqual.model.text import plural
from rorqual.model.vocabulary import Action, Role
from rorqual.policy.urls import host_of

if TYPE_CHECKING:
    from rorqual.engine.worker.hooks import Hooks
    from rorqual.engine.worker.parts import WorkerParts

_SEEDS_LOOKED_AT = 3


class Render(Feature):
    def prepare(self, crawl: StoredCrawl, *, is_rescoped: bool) -> None:
        """Pages are fetched again once they can be rendered: it has been turned on, or a browser has come."""
        facts = crawl.catalog.facts
        is_new = crawl.has_changed("render", crawl.values_of(["render"]))
        if not self.settings.renders_anywhere:
            return
        if is_new:
            entries: Iterable[Entry] = chain.from_iterable(crawl.catalog.urls.tried())
        elif facts.get(NO_BROWSER):
            entries = crawl.catalog.urls.with_detail(EMPTY_SHELL)
        else:
            return
        if self._has_browser(is_tried=not is_new):
            facts.set(NO_BROWSER, None)
            facts.set(RUN_OF_CHANGE, crawl.job.run)
            crawl.post(self._unrendered(crawl, entries))

    def advice(self, crawl: StoredCrawl, seeds: Sequence[str], pages: int) -> list[str]:
        if not self.settings.renders_anywhere:
            return _about_empty_seeds(crawl, seeds) if pages <= 2 * len(seeds) else []
        reason = crawl.catalog.facts.get(NO_BROWSER)
        shells = crawl.catalog.urls.with_detail(EMPTY_SHELL) if reason else iter(())
        first = next(shells, None)
        if first is None:
            return []
        count = plural(1 + sum(1 for _ in shells), "page")
        return [f"{count} came as an empty shell for scripts to fill, such as {first.url}. {reason}"]

    def hooks(self, parts: WorkerParts) -> Hooks | None:
        if not self.settings.renders_anywhere:
            return None
        from rorqual.engine.features.render.hooks import RenderHooks  # noqa: PLC0415

        return RenderHooks(parts)

    def _has_browser(self, *, is_tried: bool) -> bool:
        try:
            program = find_chromium(self.settings.chromium)
            if is_tried:
                from rorqual.fetch.browser.chromium import Chromium  # noqa: PLC0415

                with closing(Chromium(program, has_sandbox=self.settings.chromium_sandbox)) as chromium:
                    chromium.try_out()
        except NoBrowser:
            return False
        return True

    def _unrendered(self, crawl: StoredCrawl, entries: Iterable[Entry]) -> Iterator[Offer]:
        for entry in entries:
            if _lacks_rendering(crawl, entry, self.settings.for_host(host_of(entry.url)).render):
                yield entry.as_offer(Action.RETRY)


def _about_empty_seeds(crawl: StoredCrawl, seeds: Sequence[str]) -> list[str]:
    for seed in crawl.entries(seeds[:_SEEDS_LOOKED_AT]):
        end = crawl.end_of_redirects(seed)
        if end.outcome == FETCHED and _lacks_rendering(crawl, end, "auto"):
            return [f"{end.url} looks empty without its scripts; --render auto runs them."]
    return []


def _lacks_rendering(crawl: StoredCrawl, entry: Entry, mode: str) -> bool:
    logged = crawl.catalog.captures.last_answer(entry.capture) if entry.role == Role.PAGE else None
    return bool(logged and not logged.capture.dom_back and needs_rendering(crawl.archive, logged.capture, mode))


FEATURE = Render
