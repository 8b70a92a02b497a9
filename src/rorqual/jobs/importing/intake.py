"""One process's part of an import: from visits to committed captures."""

import itertools
import re
import time

from rorqual.engine.job import Job
from rorqual.engine.worker.archiver import MIN_REVISIT_SIZE
from rorqual.engine.worker.pending import Pending
from rorqual.jobs.importing import messages
from rorqual.jobs.importing.mending import Mending
from rorqual.jobs.importing.notes import Removals
from rorqual.jobs.importing.reading import ArchivedReader, likely_role
from rorqual.jobs.importing.timeline import Arrival, Timeline
from rorqual.jobs.importing.visits import ArchivedVisit
from rorqual.model.http import Exchange, Head, Spool, sha1
from rorqual.model.records import Capture, Logged, Original, Place
from rorqual.model.rendering import Rendering
from rorqual.model.request_key import is_unsafe
from rorqual.model.request_spec import RequestSpec
from rorqual.model.vocabulary import ROLE_NAMED, Reason, Role, RunKind
from rorqual.store.archive import records
from rorqual.store.archive.writer import WarcWriter, describe
from rorqual.store.catalog.imports import Imports, key_of
from rorqual.store.catalog.requests import name_of_request
from rorqual.store.storage import Storage

_RUN = re.compile(r"([1-9]\d{0,8}) (crawl|recrawl|import)")
_MOST_UNCOMMITTED = 1000
_INTERVAL = 1.0
_NOT_MODIFIED = Head(b"HTTP/1.1 304 Not Modified\r\n\r\n")


class Overlap(Exception):
    """Another process has committed one of the same records meanwhile."""


class Intake:
    def __init__(self, job: Job, storage: Storage, unreadable: set[str], removals: Removals) -> None:
        self._job = job
        self._storage = storage
        self._catalog = storage.catalog
        self._removals = removals
        self._reader = ArchivedReader(job, storage, unreadable)
        self._timeline = Timeline(storage.catalog)
        self._imports = Imports(storage.catalog.database)
        self._mending = Mending(storage)
        self.mended = 0
        self._stored = Pending(storage.catalog, storage.archive)
        settings = job.settings
        self._writer = WarcWriter(storage.files, storage.catalog.warcs.register, settings.warc_size, describe(settings))
        self._begin()

    def take(self, visit: ArchivedVisit) -> None:
        key = key_of(visit.record_id, visit.url, visit.time)
        known = self._timeline.capture_of(visit.key, visit.time, visit.record_id)
        if key in self._arrivals or not self._is_wanted(visit, known):
            return
        if visit.file and self._removals.cover(visit.url, visit.time, visit.file):
            # As `forget` leaves it: only where its bytes are, for a purge.
            blank = Capture(visit.key, Role.PAGE, visit.time, "forgotten", record_id=visit.record_id)
            self._arrivals[key] = Arrival(_in_place(blank, visit), self._run_of(visit)[0], Role.PAGE, "")
        elif visit.needs_original:
            self._put_off.append((key, visit.url, visit.as_text()))
        else:
            self._keep(key, self._arrival(visit, None, known), known)
        self._commit_if_due()

    def note_sent(self, name: bytes) -> None:
        self._sent.add(name)

    def resolve(self, key: bytes, visit: ArchivedVisit, *, may_infer: bool) -> None:
        """Take a revisit that has waited, if its original has come."""
        known = self._timeline.capture_of(visit.key, visit.time, visit.record_id)
        if visit.url in self._removals.forgotten or not self._is_wanted(visit, known):
            self._resolved.append(key)
        elif original := self._timeline.original_of(visit, may_infer=may_infer, is_readable=self._mending.has_response):
            self._keep(key, self._arrival(self._completed(visit, original.capture), original, known), known)
            self._resolved.append(key)
        self._commit_if_due()

    def commit(self, *, is_last: bool = False) -> None:
        catalog = self._catalog
        extents = self._writer.finish() if is_last else self._writer.sync()
        arrivals = sorted(self._arrivals.values(), key=lambda each: each.run)
        with catalog.transaction():
            catalog.database.lock("import")  # Files are shared out, not hosts, so any process may have any URL.
            if self._timeline.has_imported([each.capture for each in arrivals]):
                raise Overlap
            catalog.warcs.extend(extents)
            ids: list[int] = []
            for run, some in itertools.groupby(arrivals, lambda each: each.run):
                ids += catalog.captures.append(run, [each.capture for each in some], self._reader.packed_links)
            for run, (kind, started) in self._runs.items():
                catalog.runs.include(run, kind, started)
            self._timeline.add(arrivals, ids)
            if self._mending.pending:
                catalog.captures.add_links(self._reader.packed_links)
                self._mending.save()
            catalog.requests.put(self._specs)
            catalog.requests.mark_sent(self._sent)
            self._imports.put_off(self._put_off)
            self._imports.stop_waiting(self._resolved)
        self._begin()

    def _is_wanted(self, visit: ArchivedVisit, known: Logged | None) -> bool:
        return known is None or (not visit.file and self._mending.is_needed(known))

    def _keep(self, key: bytes, arrival: Arrival, known: Logged | None) -> None:
        if known:
            self._mending.add(known, arrival.capture)
            self.mended += 1
        else:
            self._arrivals[key] = arrival

    def _begin(self) -> None:
        self._arrivals: dict[bytes, Arrival] = {}
        self._originals: dict[tuple[bytes, bytes], Original] = {}
        self._put_off: list[tuple[bytes, str, str]] = []
        self._resolved: list[bytes] = []
        self._specs: list[RequestSpec] = []
        self._sent: set[bytes] = set()
        self._runs: dict[int, tuple[RunKind, float]] = {}
        self._reader.packed_links.clear()
        self._due = time.monotonic() + _INTERVAL

    def _commit_if_due(self) -> None:
        count = len(self._arrivals) + len(self._put_off) + len(self._resolved) + len(self._mending.pending)
        if count >= _MOST_UNCOMMITTED or (count and time.monotonic() > self._due):
            self.commit()

    def _completed(self, visit: ArchivedVisit, original: Capture) -> ArchivedVisit:
        """A revisit with the head and the payload that it stands for."""
        if visit.is_not_modified:
            return visit._replace(head=visit.head or _NOT_MODIFIED)
        archive = self._storage.archive
        payload = Spool(str(self._storage.folder.scratch))
        for block in archive.payload(original):
            payload.write(block)
        head = archive.head(original)
        if visit.head:
            head = visit.head if visit.file else messages.with_codings_of(head, visit.head)
        return visit._replace(head=head, payload=payload)

    def _arrival(self, visit: ArchivedVisit, original: Logged | None, known: Logged | None) -> Arrival:
        exchange = visit.exchange()
        key = visit.key
        run, kind = self._mending.run_of(known) if known else self._run_of(visit)
        stated = visit.fields.get(records.ROLE.lower(), "")
        role = ROLE_NAMED.get(stated) or likely_role(exchange, key)
        capture = self._reader.read(
            exchange, key, role, original if visit.is_not_modified else None, self._rendering(visit)
        )
        capture = capture._replace(record_id=visit.record_id, elapsed=exchange.elapsed or None)
        if visit.file:
            capture = _in_place(capture, visit)
            if original and not visit.is_not_modified:
                capture = capture._replace(body_warc=original.capture.warc, body_start=original.capture.start)
        else:
            notes = records.notes(role, exchange.elapsed, run, kind) + records.request_notes(key)
            capture = self._archived(capture, exchange, notes)
        if is_unsafe(key):
            self.note_sent(name_of_request(key))
        if kind != RunKind.IMPORT and (spec := visit.own_spec()):
            self._specs.append(spec)
        reason = Reason.LINK if role == Role.PAGE else Reason(role)
        if kind == RunKind.IMPORT:
            reason = Reason.IMPORT
        elif records.ASKED_FOR.lower() in visit.fields:
            reason = Reason.FOLLOW
        return Arrival(capture, run, role, reason, None if original else visit.stated_digest)

    def _rendering(self, visit: ArchivedVisit) -> Rendering | None:
        if not (visit.file and visit.conversions):
            return None
        with self._storage.archive.record_at(Place(visit.file, visit.conversions[0])) as record:
            return Rendering(b"".join(record.block()), visit.fields.get(records.ADDRESS.lower()) or visit.key)

    def _run_of(self, visit: ArchivedVisit) -> tuple[int, RunKind]:
        run = self._job.run
        kind = RunKind.IMPORT
        if visit.file:
            stated = _RUN.fullmatch(visit.fields.get(records.RUN.lower(), ""))
            run, kind = (int(stated[1]), RunKind(stated[2])) if stated else (1, RunKind.CRAWL)
        started = time.time() if kind == RunKind.IMPORT else visit.time
        self._runs[run] = min(self._runs.get(run, (kind, started)), (kind, started))
        return run, kind

    def _archived(self, capture: Capture, exchange: Exchange, notes: str) -> Capture:
        """Write it anew. A payload that the archive has already becomes a revisit, as in a crawl."""
        record_id = capture.record_id or ""
        captures = self._catalog.captures
        original = None
        shared = None
        payload_digest = capture.payload_digest or sha1(exchange.body)
        if capture.stands_for:
            whole = captures.response_of(capture)
            original = Original(whole.url, whole.time, whole.record_id or "", Place("", 0))
            payload_digest = whole.payload_digest or payload_digest
        elif capture.payload_digest and self._job.settings.dedupe and (capture.size or 0) >= MIN_REVISIT_SIZE:
            shared = payload_digest, capture.digest or b""
            original = self._originals.get(shared) or self._stored.original(*shared)
        parts = records.exchange_records(exchange, record_id, payload_digest, original, notes)
        place, length = self._writer.append(parts)
        if shared and original:
            capture = capture._replace(body_warc=original.place.warc, body_start=original.place.offset)
        elif shared:
            self._originals[shared] = Original(capture.url, capture.time, record_id, place)
        return capture._replace(warc=place.warc, start=place.offset, length=length)


def _in_place(capture: Capture, visit: ArchivedVisit) -> Capture:
    distances = (visit.end - start for start in visit.conversions)
    dom = next(distances, None)
    screenshot = next(distances, None)
    capture = capture._replace(dom_back=dom, screenshot_back=screenshot) if dom else capture
    return capture._replace(warc=visit.file, start=visit.start, length=visit.end - visit.start)
