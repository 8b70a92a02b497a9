"""From an exchange to a capture: decode, read, and append to the archive."""

import hashlib
import itertools
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from rorqual.engine.batch import Batch
from rorqual.engine.job import Job
from rorqual.engine.reread import awaits_context
from rorqual.engine.watchdog import Watchdog
from rorqual.model.http import BLOCK, HTML_TYPES, Exchange, Head
from rorqual.model.outcomes import FETCHED
from rorqual.model.records import DOCUMENTS, Capture, Link, Original, Place, Reading, Verdict, Wording
from rorqual.model.rendering import Rendering
from rorqual.model.settings import Settings
from rorqual.policy import robots, validators
from rorqual.policy.urls import resolve
from rorqual.read import body
from rorqual.read.document import Document
from rorqual.read.references import Reference
from rorqual.read.response import MAX_READ_SIZE, bytes_to_read, read_response
from rorqual.store.archive import records
from rorqual.store.archive.writer import WarcWriter
from rorqual.store.catalog.captures import Logged

T = TypeVar("T")

MIN_REVISIT_SIZE = 64  # Below this, pointing at a body takes more room than repeating it.

_LEAST_READ_SPEED = 20_000  # Bytes of a packed dump in a second, below which its reader counts as hung.
_FETCHED = Verdict(FETCHED)


class Captured(NamedTuple):
    capture: Capture
    links: tuple[Link, ...] = ()
    body: bytes = b""
    dates: tuple[tuple[str, str], ...] = ()
    wording: Wording | None = None  # Only in a focused crawl.


class _Stored(NamedTuple):
    record_id: str
    payload_digest: bytes
    place: Place
    length: int
    original: Original | None
    conversions: list[int]  # The lengths of the DOM's record and the screenshot's.


class Capturer:
    def __init__(
        self,
        job: Job,
        batch: Batch,
        writer: WarcWriter,
        watchdog: Watchdog,
        unreadable: set[str],
        contexts: Callable[[str], bytes | None],
    ) -> None:
        self._contexts, self._run = contexts, (job.run, "recrawl" if job.run_started else "crawl")
        self._readers, self._batch, self._writer = job.readers, batch, writer
        self._watchdog, self._unreadable = watchdog, unreadable

    def capture(
        self,
        exchange: Exchange,
        role: str,
        settings: Settings,
        known: Logged | None,
        rendering: Rendering | None = None,
    ) -> Captured:
        """A page that is still as `known` is not read again, and gives no links: they have been followed."""
        url, head, failure = exchange.url, exchange.head, exchange.failure
        media_type, charset = head.media_type() if head else (None, None)
        if head is None or (failure and failure.outcome == "media-type"):
            assert failure is not None
            status = head.status if head else None
            return Captured(Capture(url, role, exchange.started, *failure, status, None, media_type, exchange.elapsed))
        notes = records.notes(role, exchange.elapsed, *self._run)
        if known and head.status == 304 and not failure:
            return Captured(self._not_modified(exchange, head, known, notes))
        keep, limit = bytes_to_read(media_type, bool(self._readers)), settings.max_decoded_size
        if role == "robots":
            keep = limit = 2 * robots.MAX_SIZE
        elif settings.data and role in DOCUMENTS and media_type not in HTML_TYPES:
            limit = max(limit, 100 * exchange.body.size)  # A dump may be sent compressed.
        # What was not compressed has only the limit on responses to keep.
        content = body.measure(body.decode(head, exchange.body), keep=keep, limit=max(limit, exchange.body.size))
        if content.failure and content.failure.outcome == "too-large":
            content = content._replace(start=content.start[:BLOCK])  # Most likely a bomb: read little of it.
        failure = failure or content.failure
        check = validators.head_check(head)
        is_unchanged = known and not failure and (head.status, content.digest, check) == _sameness(known.capture)
        if rendering:
            document = Document(url, content.start, media_type, charset, role, settings)
            captured = self._read_rendering(exchange, head, document, content, rendering)
        elif known and is_unchanged:
            captured = Captured(known.capture._replace(previous=None, stands_for=None))
        else:
            document = Document(url, content.start, media_type, charset, role, settings)
            captured = self._read_facts(exchange, head, document, content, failure)
        may_share = not failure and content.size and head.status // 100 != 3 and role != "robots"
        is_worth_sharing = may_share and settings.dedupe and (content.size >= MIN_REVISIT_SIZE or is_unchanged)
        stored = self._archive(exchange, content.digest if is_worth_sharing else None, notes, rendering)
        capture = captured.capture._replace(
            time=exchange.started,
            elapsed=exchange.elapsed,
            payload_digest=stored.payload_digest if may_share else None,
            record_id=stored.record_id,
            warc=stored.place.warc,
            start=stored.place.offset,
            length=stored.length,
            body_warc=stored.original.place.warc if stored.original else None,
            body_start=stored.original.place.offset if stored.original else None,
            etag=validators.validator(head, "etag"),
            last_modified=validators.validator(head, "last-modified"),
            head_check=check,
            dom_back=sum(stored.conversions) or None,
            screenshot_back=sum(stored.conversions[1:]) or None,
        )
        return captured._replace(capture=capture)

    def _read_rendering(
        self, exchange: Exchange, head: Head, document: Document, content: body.Content, rendering: Rendering
    ) -> Captured:
        """All routes of an app have one body, so it is the DOM's digest that tells pages and versions apart."""
        if rendering.dom is None:
            return self._read_facts(exchange, head, document, content, Verdict("render-error", rendering.detail))
        base = resolve(rendering.address) or document.url
        dom = document._replace(url=base, body=rendering.dom, media_type="text/html", charset="utf-8")
        content = content._replace(start=rendering.dom, digest=hashlib.sha256(rendering.dom).digest())
        captured = self._read_facts(exchange, head, dom, content, None)
        linker = document.linker()
        for url in rendering.routes:
            linker.add(url)
        for url in rendering.requests:
            linker.add(Reference(url, "asset"))
        links = tuple(dict.fromkeys((*captured.links, *linker.links)))[: document.settings.max_links]
        capture = captured.capture._replace(
            url=document.url,
            detail=captured.capture.detail or rendering.detail,
            content_type=document.media_type,
            link_set=self._batch.store_links(links),
        )
        return captured._replace(capture=capture, links=links)

    def _read_facts(
        self, exchange: Exchange, head: Head, document: Document, content: body.Content, failure: Verdict | None
    ) -> Captured:
        url, role, settings = document.url, document.role, document.settings
        reading, problem = self._read(head, document)
        if settings.data and head.status // 100 == 3:
            problem = problem or _lost_harvest(url, reading.links)
        elif settings.data and role in (*DOCUMENTS, "sitemap"):
            reading, role, problem = self._read_data(exchange, head, document, reading, problem)
        links = reading.links
        if problem is None and content.size > MAX_READ_SIZE and links and role != "data":
            problem = Verdict("too-large-to-read", f"more than {MAX_READ_SIZE:,} bytes")
        verdict = failure or problem or _FETCHED
        capture = Capture(
            url=url,
            role=role,
            time=exchange.started,
            outcome=verdict.outcome,
            detail=verdict.detail,
            status=head.status,
            location=_location(links),
            content_type=document.media_type,
            size=content.size,
            digest=content.digest,
            encoding=reading.encoding,
            title=reading.title,
            description=reading.description,
            keywords=reading.keywords,
            language=reading.language,
            canonical=reading.canonical,
            robots=reading.robots or None,
            varies="vary" in head and "accept" in head.tokens("vary"),
            awaits=settings.data and awaits_context(links),
            link_set=self._batch.store_links(links) if role != "robots" else None,
        )
        is_judged = settings.is_focused and role in DOCUMENTS and head.status == 200
        wording = self._wording(document) if is_judged and verdict.outcome != "reader-error" else None
        return Captured(capture, links, content.start, reading.dates, wording)

    def _wording(self, document: Document) -> Wording | None:
        from rorqual.read.wording import wording_of

        wording = self._guarded(document, 0, lambda: wording_of(document))
        return None if isinstance(wording, Verdict) else wording

    def _not_modified(self, exchange: Exchange, head: Head, known: Logged, notes: str) -> Capture:
        old, whole, record_id = known.capture, self._batch.response_of(known.capture), records.new_record_id()
        original = Original(whole.url, whole.time, whole.record_id or "", Place(whole.warc or "", whole.start or 0))
        payload_digest = whole.payload_digest or records.sha1(())
        place, length = self._writer.append(
            records.exchange_records(exchange, record_id, payload_digest, original, notes)
        )
        return old._replace(
            time=exchange.started,
            elapsed=exchange.elapsed,
            payload_digest=None,
            record_id=record_id,
            warc=place.warc,
            start=place.offset,
            length=length,
            body_warc=None,
            body_start=None,
            etag=validators.validator(head, "etag") or old.etag,
            last_modified=validators.validator(head, "last-modified") or old.last_modified,
            previous=None,
            stands_for=old.stands_for or known.id,
        )

    def _archive(self, exchange: Exchange, digest: bytes | None, notes: str, rendering: Rendering | None) -> _Stored:
        """With a digest, a payload that is in the archive already becomes a revisit record."""
        payload_digest, record_id = records.sha1(exchange.body), records.new_record_id()
        original = self._batch.original(payload_digest, digest) if digest else None
        made = (("text/html; charset=utf-8", rendering.dom), ("image/png", rendering.screenshot)) if rendering else ()
        conversions = [records.conversion(exchange, record_id, kind, data) for kind, data in made if data is not None]
        place, length = self._writer.append(
            itertools.chain(records.exchange_records(exchange, record_id, payload_digest, original, notes), conversions)
        )
        if digest and not original:
            self._batch.originals[payload_digest, digest] = Original(exchange.url, exchange.started, record_id, place)
        return _Stored(record_id, payload_digest, place, length, original, [len(each) for each in conversions])

    def _read_data(
        self, exchange: Exchange, head: Head, document: Document, reading: Reading, problem: Verdict | None
    ) -> tuple[Reading, str, Verdict | None]:
        """Also returns the role that the response turned out to have."""
        from rorqual.read.data import read_data
        from rorqual.read.rdf.contexts import linked_context

        role, size = document.role, exchange.body.size
        if problem and problem.outcome == "reader-error":
            return reading, role, problem
        stream, document = partial(body.decode, head, exchange.body), document._replace(context=linked_context(head))
        found = self._guarded(document, size, lambda: read_data(head, document, stream, size, reading, self._contexts))
        if isinstance(found, Verdict):
            return reading, role, found
        if role in DOCUMENTS and head.status < 300:
            role = "data" if found.is_data else "page" if document.media_type in HTML_TYPES else role
        return found.reading, role, found.problem or problem

    def _read(self, head: Head, document: Document) -> tuple[Reading, Verdict | None]:
        if document.url in self._unreadable:
            return Reading(), Verdict("reader-error", "reading it crashed or hung a worker, more than once")
        if document.role == "robots":
            document = document._replace(body=b"")  # Only a redirect is of interest here.
        readers = self._readers if document.role != "robots" else ()
        reading = self._guarded(document, 0, lambda: read_response(head, document, readers))
        if isinstance(reading, Verdict):
            return Reading(), reading
        return reading, Verdict(reading.problem) if reading.problem else None

    def _guarded(self, document: Document, streamed: int, read: Callable[[], T]) -> T | Verdict:
        """One bad page never stops a crawl. A reader gets more time for the bytes that it streams."""
        self._watchdog.watch(document.url, document.settings.max_read_time + streamed / _LEAST_READ_SPEED)
        try:
            return read()
        except Exception as error:
            return Verdict("reader-error", ascii(error)[:500])
        finally:
            self._watchdog.rest()


def _location(links: tuple[Link, ...]) -> str | None:
    return links[0].target if links and links[0].kind == "redirect" and not links[0].rel else None


def _lost_harvest(url: str, links: tuple[Link, ...]) -> Verdict | None:
    from rorqual.read.rdf.sparql import ResultPage

    page = ResultPage.at(url)
    doubt = page.doubt_about_redirect(_location(links)) if page else None
    return Verdict("incomplete", doubt) if doubt else None


def _sameness(capture: Capture) -> tuple[object, ...]:
    return capture.status, capture.digest, capture.head_check
