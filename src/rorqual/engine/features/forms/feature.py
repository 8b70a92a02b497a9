"""Where forms join a crawl."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rorqual.engine.features.feature import Feature
from rorqual.engine.stored_crawl import StoredCrawl

if TYPE_CHECKING:
    from rorqual.engine.worker.hooks import Hooks
    from rorqual.engine.worker.parts import WorkerParts

_SURVEYED = "forms surveyed under"  # A fact: the settings by which the stored pages' forms were last taken up.


class Forms(Feature):
    def prepare(self, crawl: StoredCrawl, *, is_rescoped: bool) -> None:
        wanted = self._choices()
        is_surveyed = wanted == crawl.catalog.facts.get(_SURVEYED)
        if is_surveyed and not (wanted and is_rescoped):
            return
        from rorqual.engine.features.forms.stored_pages import survey_forms  # noqa: PLC0415

        crawl.catalog.facts.set(_SURVEYED, wanted)
        survey_forms(crawl)

    def hooks(self, parts: WorkerParts) -> Hooks | None:
        if not any(self.settings.values_anywhere("forms")):
            return None
        from rorqual.engine.features.forms.hooks import FormHooks  # noqa: PLC0415

        return FormHooks(parts.frontier)

    def _choices(self) -> str | None:
        """None if forms are off everywhere."""
        sections = {name: self.settings.for_host(name) for name in ("", *self.settings.sites)}
        if not any(section.forms for section in sections.values()):
            return None
        return ascii([(name, section.forms, section.max_submissions) for name, section in sections.items()])


FEATURE = Forms
