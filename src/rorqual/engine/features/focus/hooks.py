"""A worker's side of a focused crawl: each page gets its relevance, and each link its promise."""

from collections.abc import Mapping

from rorqual.engine.features.focus.relevance import EXAMPLE, PAGES, Classifier
from rorqual.engine.features.focus.topic import PROFILE
from rorqual.engine.features.focus.wording import Wording, wording_of
from rorqual.engine.worker.hooks import Hooks, Judgement
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.parts import WorkerParts
from rorqual.model.records import Capture, Entry, Lead, Link, Verdict
from rorqual.model.request_key import address_of
from rorqual.model.vocabulary import DOCUMENTS

_GROWTH = 1.2  # Other workers' counts are read when the crawl has grown by this much.


class FocusHooks(Hooks):
    def __init__(self, parts: WorkerParts) -> None:
        self._parts = parts
        self._catalog = parts.storage.catalog
        self._least = parts.job.settings.min_relevance
        self._classifier = Classifier({}, {}, self._least)
        self._has_profile = False
        self._pages_at_refresh = 0
        self._wording: Wording | None = None  # Of the page being judged, from `on_capture` to `after_outcome`.

    def holds_back(self, host: Host, entry: Entry) -> bool:
        """Until the supervisor has made the topic's profile from the examples, only they are fetched."""
        return not self._has_profile and (entry.score or 0.0) < EXAMPLE

    def on_capture(self, host: Host, entry: Entry, judgement: Judgement) -> Judgement:
        self._wording = self._wording_of(judgement)
        if self._wording is None or not self._has_profile:
            return judgement
        relevance = self._classifier.read(self._wording)
        if entry.clues:
            self._classifier.learn(entry.clues, relevance)
            entry.clues = None
        return judgement._replace(capture=judgement.capture._replace(relevance=relevance))

    def leads(self, source: Entry, capture: Capture, links: tuple[Link, ...]) -> Mapping[str, Lead]:
        if capture.location:
            return {capture.location: Lead(source.score or 0.0, source.tunnel, source.clues)}
        return self._classifier.leads(
            address_of(source.url), links, source.tunnel or 0, capture.relevance, self._wording
        )

    def after_outcome(self, host: Host, entry: Entry, judgement: Judgement) -> None:
        self._wording = None
        relevance = judgement.capture.relevance
        if not judgement.is_retried and relevance is not None and relevance >= host.settings.min_relevance:
            self._parts.budgets.tally.relevant += 1
            self._parts.pending.commit_soon |= self._parts.budgets.goal_is_met

    def on_commit(self) -> None:
        self._catalog.focus_counts.add(self._classifier.unsaved)
        self._classifier.unsaved.clear()

    def after_commit(self) -> None:
        counts = self._catalog.focus_counts
        if self._has_profile and counts.one(PAGES) <= _GROWTH * self._pages_at_refresh:
            return
        if (profile := self._catalog.facts.get(PROFILE)) is not None:
            self._classifier = Classifier(dict(profile), counts.all(), self._least)
            self._has_profile = True
            self._pages_at_refresh = self._classifier.counts[PAGES]

    def _wording_of(self, judgement: Judgement) -> Wording | None:
        capture = judgement.capture
        document = judgement.document
        if document is None or capture.role not in DOCUMENTS or not capture.has_content:
            return None
        if capture.outcome == "reader-error":
            return None
        wording = self._parts.guard.run(document, lambda: wording_of(document))
        return None if isinstance(wording, Verdict) else wording
