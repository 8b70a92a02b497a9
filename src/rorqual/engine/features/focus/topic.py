"""The supervisor's side of a focused crawl, which needs the whole of it in view: the topic's profile, and rescoring."""

from collections.abc import Iterator

from rorqual.engine.features.focus.relevance import EXAMPLE, Classifier
from rorqual.engine.features.focus.terms import terms_of
from rorqual.engine.features.focus.wording import Wording, wording_of
from rorqual.engine.scores import mail_scores, stored_pages, take_turn_to_rescore
from rorqual.engine.stored_crawl import StoredCrawl
from rorqual.model.errors import UsageError
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Capture, Lead, Offer
from rorqual.model.settings import Settings
from rorqual.model.vocabulary import Reason, Role
from rorqual.policy.following import offer_for, reason_not_to_follow, with_lead
from rorqual.policy.urls import host_of, typed_url
from rorqual.read import body
from rorqual.read.body import MAX_READ_SIZE
from rorqual.read.document import Document

PROFILE = "topic"  # A fact: the weights of the topic's terms, once its examples have been fetched.


class Topic:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._examples = [typed_url(url)[0] for url in settings.like]

    def check(self, *, is_order_given: bool) -> None:
        words = self._settings.topic
        if words and not terms_of(words):
            raise UsageError(
                f"--topic: {words!r} has only numbers, single letters and very common words; name a subject."
            )
        if is_order_given:
            raise UsageError(
                "A crawl with a topic has an order of its own; drop --order, or say --topic none --like none."
            )

    def forget(self, crawl: StoredCrawl) -> None:
        crawl.catalog.facts.set(PROFILE, None)
        crawl.catalog.focus_counts.clear()
        crawl.catalog.captures.forget_relevance()

    def begin(self, crawl: StoredCrawl) -> None:
        """The examples are fetched whatever the scope, and do not widen it."""
        if crawl.catalog.facts.get(PROFILE) is None:
            scope = crawl.scope()
            offers = [Offer(url, Role.PAGE, Reason.FOLLOW, 0, lead=Lead(EXAMPLE, 0)) for url in self._examples]
            crawl.post(offer._replace(refusal=scope.refusal(offer)) for offer in offers)
            self.keep_up(crawl)

    def keep_up(self, crawl: StoredCrawl) -> None:
        catalog = crawl.catalog
        if catalog.facts.get(PROFILE) is None:
            if not any(self._is_awaited(crawl, url) for url in self._examples):
                self._make_profile(crawl)
        elif take_turn_to_rescore(catalog):
            classifier = Classifier({}, catalog.focus_counts.all(), self._settings.min_relevance)
            mail_scores(crawl, lambda entry: classifier.promise(entry.clues) if entry.clues else None)

    def advice(self, crawl: StoredCrawl) -> list[str]:
        found = []
        for url in self._examples:
            answer = crawl.catalog.answer_at(url)
            if not answer:
                found.append(f"--like {url} has given no page to learn from; `rorqual why` tells the reason.")
            elif not answer.relevance and crawl.catalog.facts.get(PROFILE) is not None:
                found.append(f"--like {url} has added no word to the topic; name an HTML or text page with more text.")
        return found

    def _is_awaited(self, crawl: StoredCrawl, url: str) -> bool:
        """Whether an example, or what it redirects to, is yet to be fetched."""
        catalog = crawl.catalog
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

    def _make_profile(self, crawl: StoredCrawl) -> None:
        """Every stored page is then judged by it, and offers its links anew."""
        catalog = crawl.catalog
        with catalog.transaction():
            catalog.database.lock("topic")
            if catalog.facts.get(PROFILE) is not None:
                return  # Another supervisor was first.
            classifier = Classifier({}, {}, self._settings.min_relevance)
            answers = filter(None, map(catalog.answer_at, self._examples))
            examples = [wording for answer in answers if (wording := _stored_wording(crawl, answer))]
            classifier.profile = classifier.describe(self._settings.topic or "", examples)
            crawl.post(_judge_stored(crawl, classifier))
            catalog.focus_counts.add(classifier.unsaved)
            catalog.facts.set(PROFILE, list(classifier.profile.items()))


def _judge_stored(crawl: StoredCrawl, classifier: Classifier) -> Iterator[Offer]:
    catalog = crawl.catalog
    scope = crawl.scope()
    tunnels: dict[str, int] = {}
    for logged in stored_pages(catalog):
        wording = _stored_wording(crawl, logged.capture)
        capture = logged.capture._replace(relevance=classifier.read(wording) if wording else None)
        catalog.captures.replace([logged._replace(capture=capture)])
        source = catalog.urls.get(capture.url)
        settings = crawl.settings.for_host(host_of(capture.url))
        if source is None or reason_not_to_follow(source, capture, settings):
            continue
        links = catalog.captures.links(capture.link_set)
        leads = classifier.leads(capture.url, links, tunnels.get(capture.url, 0), capture.relevance, wording)
        for link in links:
            if (lead := leads.get(link.target)) and (offer := offer_for(link, source, capture, settings)):
                tunnel = lead.tunnel or 0
                tunnels[link.target] = min(tunnel, tunnels.get(link.target, tunnel))
                if not scope.refusal(offer):
                    yield with_lead(offer, lead, settings)


def _stored_wording(crawl: StoredCrawl, capture: Capture) -> Wording | None:
    if not capture.has_content or not capture.warc or not capture.size or capture.outcome == "reader-error":
        return None
    head = crawl.archive.head(capture)
    blocks = body.decode(head, crawl.archive.payload(capture))
    content = body.measure(blocks, keep=MAX_READ_SIZE, limit=MAX_READ_SIZE).start
    settings = crawl.settings.for_host(host_of(capture.url))
    return wording_of(Document(capture.url, content, *head.media_type(), settings=settings))
