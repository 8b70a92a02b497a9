"""The first step from an exchange to a capture: decode it, and append it to the archive."""

import itertools
from typing import Any, NamedTuple

from rorqual.engine.job import Job
from rorqual.engine.worker.pending import Pending
from rorqual.model.http import BLOCK, HTML_TYPES, Exchange, Head
from rorqual.model.records import DOCUMENTS, Capture, Original, Place, Verdict
from rorqual.model.rendering import Rendering
from rorqual.model.settings import Settings
from rorqual.policy import robots, validators
from rorqual.read import body
from rorqual.read.document import Document
from rorqual.read.response import bytes_to_read
from rorqual.store.archive import records
from rorqual.store.archive.writer import WarcWriter
from rorqual.store.catalog.captures import Logged

MIN_REVISIT_SIZE = 64  # Below this, pointing at a body takes more room than repeating it.


class Unread(NamedTuple):
    """A response that is in the archive, and has yet to be read."""

    exchange: Exchange
    head: Head
    document: Document
    content: body.DecodedBody
    failure: Verdict | None
    rendering: Rendering | None
    stored: dict[str, Any]  # The fields of its capture that do not depend on the reading.


class Archiver:
    def __init__(self, job: Job, pending: Pending, writer: WarcWriter) -> None:
        self._run = job.run, "recrawl" if job.run_started else "crawl"
        self._has_own_readers = bool(job.readers)
        self._pending = pending
        self._writer = writer
        self._redactor = job.redactor

    def archive(
        self, exchange: Exchange, role: str, settings: Settings, known: Logged | None, rendering: Rendering | None
    ) -> Unread | Capture:
        """A capture if there is nothing to read: no response came, or the page is as it was."""
        if self._redactor:
            exchange = self._redactor.redact(exchange, settings.max_decoded_size)
        url = exchange.url
        head = exchange.head
        failure = exchange.failure
        media_type, charset = head.media_type() if head else (None, None)
        if head is None or (failure and failure.outcome == "media-type"):
            assert failure is not None
            status = head.status if head else None
            return Capture(url, role, exchange.started, *failure, status, None, media_type, exchange.elapsed)
        notes = records.notes(role, exchange.elapsed, *self._run)
        if known and head.status == 304 and not failure:
            return self._not_modified(exchange, head, known, notes)
        keep = bytes_to_read(media_type, self._has_own_readers)
        limit = settings.max_decoded_size
        if role == "robots":
            keep = limit = 2 * robots.MAX_SIZE
        elif settings.data and role in DOCUMENTS and media_type not in HTML_TYPES:
            limit = max(limit, 100 * exchange.body.size)  # A dump may be sent compressed.
        # What was not compressed has only the limit on responses to keep.
        content = body.measure(body.decode(head, exchange.body), keep=keep, limit=max(limit, exchange.body.size))
        if content.failure and content.failure.outcome == "too-large":
            content = content._replace(start=content.start[:BLOCK])  # Most likely a bomb: read little of it.
        if content.ends_early and not failure and head.length() is None and "transfer-encoding" not in head:
            # Only the compression shows that a body which ends with its connection was cut off.
            failure = Verdict("truncated", content.failure and content.failure.detail)
            exchange = exchange._replace(failure=failure)
        failure = failure or content.failure
        check = validators.head_check(head)
        is_unchanged = known and not failure and (head.status, content.digest, check) == _sameness(known.capture)
        may_share = not failure and content.size and head.status // 100 != 3 and role != "robots"
        is_worth_sharing = may_share and settings.dedupe and (content.size >= MIN_REVISIT_SIZE or is_unchanged)
        stored = self._append(exchange, head, content.digest if is_worth_sharing else None, notes, rendering)
        stored["head_check"] = check
        if not may_share:
            stored["payload_digest"] = None
        if known and is_unchanged and not rendering:
            return known.capture._replace(previous=None, stands_for=None, **stored)
        document = Document(url, content.start, media_type, charset, role, settings)
        return Unread(exchange, head, document, content, failure, rendering, stored)

    def _append(
        self, exchange: Exchange, head: Head, digest: bytes | None, notes: str, rendering: Rendering | None
    ) -> dict[str, Any]:
        """With a digest, a payload that is in the archive already becomes a revisit record."""
        payload_digest = records.sha1(exchange.body)
        record_id = records.new_record_id()
        original = self._pending.original(payload_digest, digest) if digest else None
        parts = records.exchange_records(exchange, record_id, payload_digest, original, notes)
        dom_back = screenshot_back = 0
        if rendering:
            made = ("text/html; charset=utf-8", rendering.dom), ("image/png", rendering.screenshot)
            conversions = [
                records.conversion(exchange, record_id, kind, data) for kind, data in made if data is not None
            ]
            parts = itertools.chain(parts, conversions)
            dom_back = sum(map(len, conversions))
            screenshot_back = sum(map(len, conversions[1:]))
        place, length = self._writer.append(parts)
        if digest and not original:
            self._pending.originals[payload_digest, digest] = Original(exchange.url, exchange.started, record_id, place)
        return {
            "time": exchange.started,
            "elapsed": exchange.elapsed,
            "payload_digest": payload_digest,
            "record_id": record_id,
            "warc": place.warc,
            "start": place.offset,
            "length": length,
            "body_warc": original and original.place.warc,
            "body_start": original and original.place.offset,
            "etag": validators.validator(head, "etag"),
            "last_modified": validators.validator(head, "last-modified"),
            "dom_back": dom_back or None,
            "screenshot_back": screenshot_back or None,
        }

    def _not_modified(self, exchange: Exchange, head: Head, known: Logged, notes: str) -> Capture:
        old = known.capture
        whole = self._pending.response_of(known.capture)
        record_id = records.new_record_id()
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


def _sameness(capture: Capture) -> tuple[object, ...]:
    return capture.status, capture.digest, capture.head_check
