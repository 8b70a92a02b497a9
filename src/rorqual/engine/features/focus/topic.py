"""The part of an order that needs the whole crawl in view. A supervisor does it, and mails the scores to the owners."""

from collections.abc import Callable, Iterable, Iterator

from rorqual.engine.features.focus.relevance import EXAMPLE, Focus
from rorqual.engine.job import RESCORED, TOPIC, Job
from rorqual.engine.scores import scores_for, stored_pages
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Capture, Lead, Offer, Wording
from rorqual.policy.following import blocker, led, offer_for
from rorqual.policy.order import PartialPageRank
from rorqual.policy.urls import host_of, typed_url
from rorqual.read import body
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document
from rorqual.store.storage import Storage

_GROWTH = 1.25  # Of the crawl between two rounds, so that all rounds together cost about five times the last.
_FIRST_ROUND = 8  # Captures.


class Rescoring:
    def __init__(self, job: Job, storage: Storage, post: Callable[[Iterable[Offer]], int]) -> None:
        self._job = job
        self._catalog = storage.catalog
        self._archive = storage.archive
        self._post = post
        self._settings = job.settings
        self._examples = [typed_url(url)[0] for url in job.settings.like]

    def examples(self) -> list[Offer]:
        """They are fetched whatever the scope, and do not widen it."""
        return [Offer(url, "page", "follow", 0, lead=Lead(EXAMPLE, 0)) for url in self._examples]

    def keep_up(self) -> None:
        catalog = self._catalog
        is_focused = self._settings.is_focused
        if is_focused and catalog.facts.get(TOPIC) is None:
            if not any(map(self._is_awaited, self._examples)):
                self._take_up_topic()
        elif is_focused or isinstance(self._job.order, PartialPageRank):
            before = catalog.facts.get(RESCORED, 0)
            captures = catalog.captures.last_id()
            if captures >= max(_FIRST_ROUND, _GROWTH * before):
                catalog.facts.set(RESCORED, captures)  # First, so that other supervisors leave it.
                self._post(self._new_scores())

    def _new_scores(self) -> Iterator[Offer]:
        catalog = self._catalog
        focus = Focus({}, catalog.lessons.all(), self._settings.min_relevance) if self._settings.is_focused else None
        scores = {} if focus else scores_for(self._job.order, catalog)
        for entry in catalog.urls.with_outcomes([QUEUED]):
            score = focus.promise(entry.clues) if focus and entry.clues else scores.get(entry.url)
            if score is not None and score != entry.score:
                yield Offer(entry.url, entry.role, entry.reason, entry.depth, action="score", lead=Lead(score))

    def _is_awaited(self, url: str) -> bool:
        """Whether an example, or what it redirects to, is yet to be fetched."""
        catalog = self._catalog
        has_mail = catalog.inbox.has_mail()  # First, so that an offer is seen there or in its row.
        for _ in range(self._settings.max_redirects + 1):
            entry = catalog.urls.get(url)
            if entry is None or entry.outcome == QUEUED or not entry.capture:
                return has_mail or (entry is not None and entry.outcome == QUEUED and (entry.score or 0) >= EXAMPLE)
            logged = catalog.captures.one(entry.capture)
            if logged is None or logged.capture.location is None:
                break
            url = logged.capture.location
        return False

    def _take_up_topic(self) -> None:
        """Make the topic's profile, judge every stored page by it, and offer their links anew."""
        catalog = self._catalog
        settings = self._settings
        with catalog.transaction():
            catalog.database.lock("topic")
            if catalog.facts.get(TOPIC) is not None:
                return
            focus = Focus({}, {}, settings.min_relevance)
            answers = filter(None, map(catalog.answer_at, self._examples))
            focus.profile = focus.describe(settings.topic or "", list(filter(None, map(self._wording, answers))))
            self._post(self._judge_stored(focus))
            catalog.lessons.add(focus.unsaved)
            catalog.facts.set(TOPIC, list(focus.profile.items()))

    def _judge_stored(self, focus: Focus) -> Iterator[Offer]:
        catalog = self._catalog
        scope = self._catalog.scope(self._settings, self._job.rules)
        tunnels: dict[str, int] = {}
        for logged in stored_pages(catalog):
            wording = self._wording(logged.capture)
            capture = logged.capture._replace(relevance=focus.read(wording) if wording else None)
            catalog.captures.replace([logged._replace(capture=capture)])
            links = catalog.captures.links(capture.link_set)
            source = catalog.urls.get(capture.url)
            settings = self._settings.for_host(host_of(capture.url))
            if source is None or blocker(source, capture, settings):
                continue
            leads = focus.leads(capture.url, links, tunnels.get(capture.url, 0), capture.relevance, wording)
            for link in links:
                if (lead := leads.get(link.target)) and (offer := offer_for(link, source, capture, settings)):
                    tunnels[link.target] = min(lead.tunnel or 0, tunnels.get(link.target, lead.tunnel or 0))
                    if not scope.refusal(offer):
                        yield led(offer, lead, settings)

    def _wording(self, capture: Capture) -> Wording | None:
        from rorqual.engine.features.focus.wording import wording_of

        if capture.status != 200 or not capture.warc or not capture.size or capture.outcome == "reader-error":
            return None
        head = self._archive.head(capture)
        blocks = body.decode(head, self._archive.payload(capture))
        content = body.measure(blocks, keep=MAX_READ_SIZE, limit=MAX_READ_SIZE).start
        settings = self._settings.for_host(host_of(capture.url))
        return wording_of(Document(capture.url, content, *head.media_type(), settings=settings))
