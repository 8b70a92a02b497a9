"""A worker's side of a focused crawl."""

from collections.abc import Mapping

from rorqual.engine.features.focus.relevance import EXAMPLE, PAGES, Focus
from rorqual.engine.job import TOPIC, Job
from rorqual.engine.worker.guide import Guide
from rorqual.model.records import Capture, Entry, Lead, Link, Wording
from rorqual.policy.variants import plain
from rorqual.store.catalog import Catalog

_GROWTH = 1.2  # Other workers' lessons are read when the crawl has grown by this much.


class TopicGuide(Guide):
    """Until the topic's profile is published (see `rescoring`), only its examples are fetched."""

    def __init__(self, job: Job, catalog: Catalog) -> None:
        super().__init__(job.order)
        self._catalog = catalog
        self._least = job.settings.min_relevance
        self._focus = Focus({}, {}, self._least)
        self._is_ready = False
        self._pages_at_refresh = 0

    def judge(self, entry: Entry, capture: Capture, wording: Wording) -> Capture:
        if not self._is_ready:
            return capture
        relevance = self._focus.read(wording)
        if entry.clues:
            self._focus.learn(entry.clues, relevance)
            entry.clues = None
        return capture._replace(relevance=relevance)

    def leads(
        self, source: Entry, capture: Capture, links: tuple[Link, ...], wording: Wording | None, *, is_first: bool
    ) -> Mapping[str, Lead]:
        if capture.location:
            return {capture.location: Lead(source.score or 0.0, source.tunnel, source.clues)}
        return self._focus.leads(plain(source.url), links, source.tunnel or 0, capture.relevance, wording)

    def holds_back(self, entry: Entry) -> bool:
        return not self._is_ready and (entry.score or 0.0) < EXAMPLE

    def save(self) -> None:
        self._catalog.lessons.add(self._focus.unsaved)
        self._focus.unsaved.clear()

    def refresh(self) -> None:
        lessons = self._catalog.lessons
        if self._is_ready and lessons.one(PAGES) <= _GROWTH * self._pages_at_refresh:
            return
        if (profile := self._catalog.facts.get(TOPIC)) is not None:
            self._focus = Focus(dict(profile), lessons.all(), self._least)
            self._is_ready = True
            self._pages_at_refresh = self._focus.counts[PAGES]
