"""Captures as WARC files that stand alone, and that pywb and wabac.js replay.

Every revisit has its original earlier in the same file. A 304 is written as the response that it confirmed, since
replay tools would send the 304 itself, and so show a blank page.
"""

import io
import re
import time
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

from rorqual.export.warc import codings
from rorqual.model.http import Head, Spool, sha1
from rorqual.model.outcomes import WHOLE
from rorqual.model.records import Capture, Original, Place
from rorqual.model.request_key import url_of
from rorqual.model.vocabulary import Role
from rorqual.store import logins
from rorqual.store.archive import records
from rorqual.store.archive.reader import DamagedRecord, Record
from rorqual.store.scratch import Scratch
from rorqual.store.storage import Storage
from rorqual.views.pages.history import histories, is_tried
from rorqual.views.pages.losses import Losses
from rorqual.views.pages.page import Source
from rorqual.views.pages.selection import Selection

_REWRITTEN = re.compile(
    f"WARC-(Type|Profile|Refers-To.*|Block-Digest|Payload-Digest)|Content-Length|{records.ROLE}|{records.RUN}"
)
_OF_A_BARE_HEAD = {records.STATUS, *records.HEAD_FIELDS.values()}
_STATUS_AS_SENT = "Rorqual-Status-As-Sent"
_MEANING_OF_A_BODY = ("content-type", "content-encoding", "transfer-encoding")


def selected_captures(source: Source, selection: Selection) -> Iterator[tuple[Capture, Role]]:
    """Each with its URL's role: the whole history of the pages selected, or what a moment or a run leaves of it."""
    catalog = source.catalog
    viewpoint = selection.viewpoint
    robots = (
        (None, [logged])
        for ids in catalog.robots.captures()
        for logged in catalog.captures.get(ids).values()
        if not is_tried(catalog.urls.get(logged.capture.url))
    )
    for found in (histories(catalog, among=selection.among), robots):
        for entry, history in found:
            version = viewpoint.version(history)
            page = source.page(entry, *version) if version else None
            if version and page and selection.outcome in (None, page.outcome) and selection.takes(page):
                for number, run, capture in reversed(history if selection.at is None else [version.logged]):
                    if capture.warc and selection.run in (None, run) and number > (selection.since or 0):
                        yield capture, entry.role if entry else capture.role


class Written(NamedTuple):
    """What an index needs to know of the response or revisit record of a capture."""

    offset: int
    length: int
    digest: str
    is_revisit: bool
    is_cut: bool


class _Response(NamedTuple):
    """A capture's record, read to its end."""

    fields: dict[str, str]
    head: Head  # After a 304, that of the response which it confirmed.
    is_bare: bool
    payload: Spool | None  # None if it is in another record.
    following: list[bytes]  # The request and any rendering, as they are stored.


class _Body(NamedTuple):
    """A payload in the file."""

    original: Original
    digest: str
    size: int
    is_decoded: bool


class _Bodies:
    """The payloads that later records may refer to."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch

    def get(self, key: str) -> _Body | None:
        row = self._scratch.get(key)
        return _Body(Original(row[0], row[1], row[2], Place("", 0)), *row[3:]) if row else None

    def add(self, key: str, body: _Body) -> None:
        self._scratch.add(key, (*body.original[:3], *body[1:]))


class WarcExport:
    """One file. A record is read to its end before any of it is written, so damage leaves no trace in the file."""

    def __init__(
        self,
        storage: Storage,
        out: IO[bytes],
        name: str,
        about: Mapping[str, str],
        scratch: Scratch,
        losses: Losses,
    ) -> None:
        self._storage = storage
        self._out = out
        self._bodies = _Bodies(scratch)
        self._losses = losses
        self._is_logged_in = logins.is_logged_in(storage.folder, storage.catalog)
        self.size = sum(map(out.write, records.warcinfo(name, time.time(), about)))

    def add(self, capture: Capture, role: Role) -> Written | None:
        """None if its response cannot be read."""
        url = url_of(capture.url)
        with self._losses.noting(url):
            response = self._read(capture)
            written = self._write(response, capture, role)
            for stored in response.following:
                if _is_sound(stored):
                    self.size += self._out.write(stored)
                else:
                    self._losses.add(url)
            return written
        return None

    def _read(self, capture: Capture) -> _Response:
        assert capture.warc is not None and capture.start is not None and capture.length is not None
        archive = self._storage.archive
        end = capture.start + capture.length
        # A 304 repeats the places of a rendering that follows another record.
        backs = () if capture.stands_for else (capture.dom_back, capture.screenshot_back)
        ends = sorted({end, *(end - back for back in backs if back)})
        with archive.record_at(Place(capture.warc, capture.start)) as record:
            raw, blocks = record.http_message()
            payload = _spooled(blocks)
            following = [b"".join(record.bytes_up_to(each)) for each in ends]
        if record.fields.get("WARC-Record-ID") != capture.record_id:
            raise DamagedRecord(record.place, "another record is in its place")
        fields = record.fields
        head = record.bare_head or Head(raw)
        if capture.stands_for:
            head, redacted = self._confirmed_head(capture)
            fields = fields | ({records.REDACTED: redacted} if redacted else {})
        if not following[0] and (self._storage.files.size(capture.warc) or 0) >= end:
            del following[0]  # Not every capture has a request.
        return _Response(
            fields,
            head,
            record.bare_head is not None,
            None if capture.stands_for or capture.body_warc else payload,
            following,
        )

    def _confirmed_head(self, capture: Capture) -> tuple[Head, str | None]:
        """Of the response that a 304 stands for, with what was redacted in it."""
        whole = self._storage.catalog.captures.response_of(capture)
        with self._storage.archive.record_at(Place(whole.warc or "", whole.start or 0)) as record:
            raw, blocks = record.http_message()
            for _ in blocks:  # The checksum comes last.
                pass
        return record.bare_head or Head(raw), record.fields.get(records.REDACTED)

    def _write(self, response: _Response, capture: Capture, role: Role) -> Written:
        key = self._key_of(capture, response.head)
        payload = None
        if (body := self._bodies.get(key)) is None:
            sent = response.payload or _spooled(self._storage.archive.payload(capture))
            content = codings.decoded(response.head, sent, capture.size or 0) if capture.outcome in WHOLE else None
            payload = content or sent
            original = Original(response.fields["WARC-Target-URI"], capture.time, capture.record_id or "", Place("", 0))
            body = _Body(original, records.labelled(sha1(payload)), payload.size, content is not None)
            if body.size:  # Tools disagree on a revisit of nothing.
                self._bodies.add(key, body)
        head = codings.head_of_decoded(response.head, body.size) if body.is_decoded else response.head.raw
        start = b"" if response.is_bare else head
        fields = f"{_kept_fields(response, capture, role)}WARC-Payload-Digest: {body.digest}\r\n"
        if self._is_logged_in:
            fields, start = records.without_credentials(fields, start)
        if payload is None:
            parts = records.record(f"WARC-Type: revisit\r\n{fields}{records.referring_to(body.original)}", start)
        else:
            kind = records.bare_type(response.head) if response.is_bare else "response"
            parts = records.record(f"WARC-Type: {kind}\r\n{fields}", start, payload, payload.size)
        offset = self.size
        self.size += sum(map(self._out.write, parts))
        is_cut = capture.outcome not in WHOLE
        return Written(offset, self.size - offset, body.digest, payload is None, is_cut)

    def _key_of(self, capture: Capture, head: Head) -> str:
        """Where its payload is stored, and what it means: wabac.js replays a revisit with its original's head."""
        place = self._storage.catalog.captures.response_of(capture).payload_place
        return repr((place, head.status, *map(head.all, _MEANING_OF_A_BODY)))


def _kept_fields(response: _Response, capture: Capture, role: Role) -> str:
    kept = {name: value for name, value in response.fields.items() if not _REWRITTEN.fullmatch(name)}
    if response.fields.get("WARC-Type") == "revisit":
        kept.pop("WARC-Truncated", None)  # It is true of the revisit, and not of a response made from it.
    if capture.stands_for:
        kept[_STATUS_AS_SENT] = "304"
    described = ""
    if response.is_bare:
        described = records.bare_fields(response.head)
        kept = {name: value for name, value in kept.items() if name not in _OF_A_BARE_HEAD}
    return described + "".join(f"{name}: {value}\r\n" for name, value in (kept | {records.ROLE: role}).items())


def _is_sound(stored: bytes) -> bool:
    """Whether these bytes are whole records."""
    file = io.BytesIO(stored)
    try:
        while not file.tell() or file.tell() < len(stored):
            for _ in Record(file, "").block():
                pass
    except DamagedRecord:
        return False
    return True


def _spooled(blocks: Iterator[bytes]) -> Spool:
    spool = Spool()
    for block in blocks:
        spool.write(block)
    return spool
