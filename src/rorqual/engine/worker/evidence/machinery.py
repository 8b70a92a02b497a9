"""Finding out which suspects are machinery: they are compared with their subjects, put last, and in the end refused."""

from itertools import islice
from typing import NamedTuple

from rorqual.engine.capture.reading import Captured
from rorqual.engine.worker.evidence.samples import Samples, awaits_commit
from rorqual.engine.worker.frontier import Frontier
from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.pending import Pending
from rorqual.engine.worker.suspects import Turn, is_merely_linked
from rorqual.model.http import HTML_TYPES
from rorqual.model.outcomes import FETCHED, MACHINERY, QUEUED
from rorqual.model.records import CONTENT_STATUSES, Capture, Entry, Link, Verdict
from rorqual.model.vocabulary import LinkKind, Role
from rorqual.policy.evidence import shapes, suspicions
from rorqual.policy.evidence.likeness import Likeness, Sample, likeness
from rorqual.policy.evidence.machinery import DOUBTFUL, Shape, Suspect
from rorqual.policy.evidence.weights import Marks, weight_of
from rorqual.policy.following import reason_not_to_follow
from rorqual.policy.urls import host_of
from rorqual.store.catalog import Catalog

_LINKS_LOOKED_UP = 30
_WITH_THE_SUBJECTS_TEXT = (Likeness.PRINT, Likeness.COPY, Likeness.SAME, Likeness.REVISION)


class _Page(NamedTuple):
    """A suspect that has been fetched."""

    entry: Entry
    subject: str
    capture: Capture
    sample: Sample
    links: tuple[Link, ...]


class Sampler:
    def __init__(self, catalog: Catalog, pending: Pending, frontier: Frontier, samples: Samples) -> None:
        self._catalog = catalog
        self._pending = pending
        self._frontier = frontier
        self._samples = samples

    def refusal(self, host: Host, entry: Entry) -> Verdict | None:
        """A page that the collection has is visited again, whatever it is."""
        if not (suspicions.waits(entry.detail) and host.settings.avoid_traps) or entry.capture:
            return None
        suspect, shape = _suspect(host, entry)
        if not (shape and shape.is_machinery):
            return None
        subject = self._frontier.entry(suspect.subject)
        if subject and subject.status in CONTENT_STATUSES and host.machinery.passes_over(shape, suspect.subject):
            return Verdict(MACHINERY, suspicions.as_view_of(suspect.subject, shape.name))
        return None

    def take_turn(self, host: Host, entry: Entry) -> Turn:
        suspect, shape = _suspect(host, entry)
        if shape is None or shape.is_real:
            return Turn.FETCH
        subject = self._frontier.entry(suspect.subject)
        is_early = subject is None or (subject.outcome == QUEUED and suspect.subject not in host.active)
        if (shape.must_wait or is_early) and host.settings.avoid_traps and not suspicions.waits(entry.detail):
            entry.detail = suspicions.written(
                trap=suspicions.is_trap(entry.detail), subject=suspect.subject, waits=True
            )
            self._frontier.enqueue(host, entry)
            return Turn.MOVED
        compared = {suspect.subject, *(shape.sibling or ()), *(url for each in shape.unjudged for url in each)}
        is_unread = any(url in host.active or awaits_commit(self._frontier.entry(url)) for url in compared)
        return Turn.AFTER_COMMIT if is_unread else Turn.FETCH

    def weigh(self, host: Host, entry: Entry, suspicion: str | None, captured: Captured) -> None:
        capture = captured.capture
        subject = suspicions.subject_in(suspicion)
        suspect = Suspect(entry.url, subject or "")
        shape = host.machinery.shape_of(suspect) if subject else None
        if shape and not shape.is_real and capture.outcome == FETCHED:
            self._weigh_sample(host, entry, suspect, shape, suspicion, captured)
        if (source := host.machinery.behind(entry.via)) and entry.role == Role.PAGE:
            if capture.location or (shape and not shape.is_real):
                host.machinery.pass_through(source, entry.url)
            elif capture.has_content:
                was_machinery = source.is_machinery
                host.machinery.count_find(source)
                if was_machinery:
                    self._take_back(host, source)

    def _weigh_sample(
        self, host: Host, entry: Entry, suspect: Suspect, shape: Shape, suspicion: str | None, captured: Captured
    ) -> None:
        capture = captured.capture
        sample = None
        weight: int | None = 0
        if capture.location in (suspect.subject, entry.via):
            weight = weight_of(Likeness.REDIRECT, Marks(), shape)
        elif capture.has_content and (shapes.only_turns_the_page(*suspect) or not _may_be_a_view(capture)):
            weight = None
        elif capture.has_content and (sample := self._samples.fresh(entry, captured)):
            page = _Page(entry, suspect.subject, capture, sample, captured.links)
            sibling = self._stored(shape.sibling) if shape.sibling and shape.sibling.url != entry.url else None
            if sibling:
                weight = self._weight(host, page, sibling, shape, is_filter=suspicions.is_trap(suspicion))
            else:
                shape.sibling = suspect
            if weight:
                self._weigh_earlier(host, shape, page)
        if weight is None:
            was_machinery = shape.is_machinery
            if sample and capture.noindex:
                host.machinery.count_exception(shape, suspect)
            else:
                host.machinery.clear(shape)
            if was_machinery:
                host.machinery.count_find(shape)
                self._take_back(host, shape)
        elif weight:
            barren_weight = DOUBTFUL if shape.is_list else weight
            host.machinery.count_view(shape, suspect, weight, barren_weight if suspicions.waits(suspicion) else 0)
        else:
            host.machinery.count_no_evidence(shape, suspect if sample else None)
        if weight is not None:
            self._mark_views(host, shape)

    def _weight(self, host: Host, page: _Page, sibling: _Page, shape: Shape, *, is_filter: bool = False) -> int | None:
        """As `weight_of` gives it."""
        stored = self._samples.stored(self._frontier.entry(page.subject))
        if stored is None:
            return 0
        found = likeness(page.sample, stored[1], sibling.sample, sibling.subject)
        if found in _WITH_THE_SUBJECTS_TEXT and _is_another_edition(page, shape):
            return None
        if found not in (Likeness.PRINT, Likeness.COPY, Likeness.REVISION) and not shape.is_list:
            shape.is_list = self._lists_others(host, page, sibling)
        shape.has_own_noindex |= page.capture.noindex and not stored[0].noindex
        marks = Marks(
            noindex=shape.has_own_noindex and page.capture.noindex,
            nofollow="nofollow" in (page.capture.robots or ""),
            returns=shapes.gives_address_of(page.entry.url, page.subject),
            other=page.capture.canonical == page.subject or self._is_linked_with_nofollow(page.entry),
        )
        if is_filter and not any(marks) and found in (Likeness.SAME, Likeness.BLANK):
            return 0  # Many filters find nothing, and the rule for traps is more patient with them.
        weight = weight_of(found, marks, shape)
        # Where all subjects say noindex too, a page's few words of its own speak neither for the shape nor against it.
        is_moot = found != Likeness.CONTENT and page.capture.noindex and not marks.noindex
        return 0 if weight is None and is_moot else weight

    def _weigh_earlier(self, host: Host, shape: Shape, sibling: _Page) -> None:
        """Those that were met or fetched before there was anything to go by."""
        for suspect in host.machinery.take_unjudged(shape):
            entry = self._frontier.entry(suspect.url)
            if entry and entry.outcome == QUEUED:
                if not (entry.detail or entry.url in host.active) and is_merely_linked(entry):
                    entry.detail = suspicions.written(subject=suspect.subject)
                    self._frontier.enqueue(host, entry, entry.due)
                continue
            page = self._stored(suspect) if suspect.url != sibling.entry.url else None
            if page and (weight := self._weight(host, page, sibling, shape)):
                host.machinery.count_view(shape, suspect, weight, 0)
            elif page:  # A later sibling may have more of its template.
                host.machinery.keep_unjudged(shape, suspect)

    def _stored(self, suspect: Suspect) -> _Page | None:
        entry = self._frontier.entry(suspect.url)
        stored = self._samples.stored(entry)
        return _Page(entry, suspect.subject, *stored, self._pending.links_of(stored[0])) if entry and stored else None

    def _is_linked_with_nofollow(self, entry: Entry) -> bool:
        links = self._links_of(entry.via)
        return any(link.target == entry.url and "nofollow" in link.rel.split() for link in links)

    def _lists_others(self, host: Host, page: _Page, sibling: _Page) -> bool:
        """Whether it leads to pages that neither its subject nor its template links to."""
        if reason_not_to_follow(page.entry, page.capture, host.settings):
            return False
        usual = {link.target for link in (*self._links_of(page.subject), *sibling.links)}
        targets = {link.target for link in page.links if link.kind == LinkKind.LINK and not link.rel} - usual
        others = (url for url in sorted(targets) if url != page.subject and not shapes.names(url, page.subject))
        entries = map(
            self._frontier.entry, islice((url for url in others if host_of(url) == host.name), _LINKS_LOOKED_UP)
        )
        return any(each is None or (each.outcome in (QUEUED, FETCHED) and not each.detail) for each in entries)

    def _links_of(self, url: str | None) -> tuple[Link, ...]:
        capture = self._capture_of(url)
        return self._pending.links_of(capture) if capture else ()

    def _capture_of(self, url: str | None) -> Capture | None:
        entry = self._frontier.entry(url) if url else None
        return self._pending.capture_of(entry) if entry else None

    def _mark_views(self, host: Host, shape: Shape) -> None:
        """The mark keeps them out of search, Markdown and the audit."""
        views = host.machinery.take_sure_views(shape, have_waited=host.settings.avoid_traps)
        if shape.is_machinery and shape.has_own_noindex:  # Some samples had too little to be compared with.
            views += [each for each in shape.unjudged if (capture := self._capture_of(each.url)) and capture.noindex]
        for suspect in views:
            entry = self._frontier.entry(suspect.url)
            if entry and entry.outcome == FETCHED and is_merely_linked(entry):
                entry.detail = suspicions.as_view_of(suspect.subject, shape.name)
                self._pending.touch(host, entry)

    def _take_back(self, host: Host, shape: Shape) -> None:
        """Queue again what was refused of a shape that has shown its worth after all."""
        stored = self._catalog.urls.with_outcome_on(host.state.id, MACHINERY)
        refused = {entry.url: entry for entry in stored} | host.unsaved
        for entry in refused.values():
            subject = suspicions.view_of(entry.detail)
            if entry.outcome == MACHINERY and subject and host.machinery.shape_of(Suspect(entry.url, subject)) is shape:
                self._frontier.enqueue(host, entry, detail=suspicions.written(subject=subject, waits=True))


def _suspect(host: Host, entry: Entry) -> tuple[Suspect, Shape | None]:
    suspect = Suspect(entry.url, suspicions.subject_in(entry.detail) or "")
    return suspect, host.machinery.shape_of(suspect) if suspect.subject else None


def _may_be_a_view(capture: Capture) -> bool:
    """A file is wanted for its form too, unless it is text that the site itself calls no content."""
    kind = capture.content_type or ""
    is_text = kind == "text/plain" or kind.endswith(("json", "xml"))
    return kind in HTML_TYPES or (is_text and capture.noindex)


def _is_another_edition(page: _Page, shape: Shape) -> bool:
    """The pages of an older manual or of a mirror link to each other, where views link back to the real pages."""
    others = {link.target for link in page.links if link.kind == LinkKind.LINK and link.target != page.entry.url}
    of_shape = [url for url in others if shapes.has_shape(url, shape.name) and not shapes.names(url, page.subject)]
    return "?" not in shape.name and len(of_shape) >= 2
