"""Appending a decoded response to the worker's WARC file."""

import itertools

from rorqual.engine.capture.decoding import Decoded
from rorqual.engine.capture.reading import UNARCHIVED, Archived
from rorqual.engine.job import Job
from rorqual.engine.worker.pending import Pending
from rorqual.model.http import Exchange, sha1
from rorqual.model.records import Original, Place
from rorqual.model.rendering import Rendering
from rorqual.model.vocabulary import RunKind
from rorqual.policy.following import MAX_STORED_URL
from rorqual.policy.routes import resolve_address
from rorqual.store.archive import records
from rorqual.store.archive.writer import WarcWriter

MIN_REVISIT_SIZE = 64  # Below this, pointing at a body takes more room than repeating it.


class Archiver:
    def __init__(self, job: Job, pending: Pending, writer: WarcWriter) -> None:
        self._run = job.run
        self._run_kind = RunKind.RECRAWL if job.run_started else RunKind.CRAWL
        self._pending = pending
        self._writer = writer

    def archive(self, decoded: Decoded) -> Archived:
        if decoded.payload_digest:
            return self._with_body(decoded, decoded.payload_digest)
        return self._not_modified(decoded) if decoded.is_unchanged else UNARCHIVED

    def _with_body(self, decoded: Decoded, payload_digest: bytes) -> Archived:
        """A payload that is in the archive already becomes a revisit record."""
        exchange, _, settings, rendering, *_ = decoded.fetched
        capture = decoded.capture
        is_worth_sharing = (capture.size or 0) >= MIN_REVISIT_SIZE or decoded.is_unchanged
        digest = capture.digest if capture.payload_digest and settings.dedupe and is_worth_sharing else None
        original = self._pending.original(payload_digest, digest) if digest else None
        record_id = records.new_record_id()
        parts = records.exchange_records(exchange, record_id, payload_digest, original, self._notes(decoded))
        conversions = _conversions(exchange, record_id, rendering) if rendering else []
        place, length = self._writer.append(itertools.chain(parts, conversions))
        if digest and not original:
            self._pending.originals[payload_digest, digest] = Original(exchange.url, exchange.started, record_id, place)
        archived = Archived(record_id, place.warc, place.offset, length)
        if original:
            archived = archived._replace(body_warc=original.place.warc, body_start=original.place.offset)
        if conversions:
            dom_back = sum(map(len, conversions))
            archived = archived._replace(dom_back=dom_back, screenshot_back=dom_back - len(conversions[0]) or None)
        return archived

    def _not_modified(self, decoded: Decoded) -> Archived:
        capture = decoded.capture
        whole = self._pending.response_of(capture)
        original = Original(whole.url, whole.time, whole.record_id or "", Place(whole.warc or "", whole.start or 0))
        payload_digest = whole.payload_digest or sha1(())
        record_id = records.new_record_id()
        exchange = decoded.fetched.exchange
        parts = records.exchange_records(exchange, record_id, payload_digest, original, self._notes(decoded))
        place, length = self._writer.append(parts)
        archived = Archived(record_id, place.warc, place.offset, length)
        return archived._replace(dom_back=capture.dom_back, screenshot_back=capture.screenshot_back)

    def _notes(self, decoded: Decoded) -> str:
        fetched = decoded.fetched
        notes = records.notes(fetched.role, fetched.exchange.elapsed, self._run, self._run_kind)
        if fetched.spec:
            notes += records.request_notes(decoded.capture.url, (name for name, _ in fetched.spec.headers))
        elif fetched.key:
            notes += records.request_notes(fetched.key)
        address = fetched.rendering and resolve_address(fetched.rendering.address)
        if address and address != decoded.capture.url:
            notes += f"{records.ADDRESS}: {address[:MAX_STORED_URL]}\r\n"
        return f"{notes}{records.ASKED_FOR}: yes\r\n" if fetched.is_asked_for else notes


def _conversions(exchange: Exchange, record_id: str, rendering: Rendering) -> list[bytes]:
    made = ("text/html; charset=utf-8", rendering.dom), ("image/png", rendering.screenshot)
    return [records.conversion(exchange, record_id, kind, data) for kind, data in made if data is not None]
