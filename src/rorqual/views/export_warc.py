"""Captures as WARC files that stand alone: every revisit has its original earlier in the same file."""

import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from typing import IO

from rorqual.model.http import Spool
from rorqual.model.records import Capture, Original, Place
from rorqual.store.archive import records
from rorqual.store.archive.reader import Record
from rorqual.store.storage import Storage
from rorqual.views.history import histories, is_tried
from rorqual.views.page import Source
from rorqual.views.pages import Selection

_REWRITTEN = re.compile(
    f"WARC-(Type|Profile|Refers-To.*|Block-Digest|Payload-Digest)|Content-Length|{records.ROLE}|{records.RUN}"
)
_OF_A_BARE_HEAD = {records.STATUS, *records.HEAD_FIELDS.values()}


def selected_captures(source: Source, selection: Selection) -> Iterator[tuple[Capture, str]]:
    """Each with its URL's role: the whole history of the pages selected, or what a moment or a run leaves of it."""
    catalog, view = source.catalog, selection.view
    robots = (
        (None, [logged])
        for ids in catalog.robots.captures()
        for logged in catalog.captures.get(ids).values()
        if not is_tried(catalog.urls.get(logged.capture.url))
    )
    for found in (histories(catalog), robots):
        for entry, history in found:
            version = view.version(history)
            page = source.page(entry, *version) if version else None
            if version and page and selection.outcome in (None, page.outcome) and selection.takes(page):
                for number, run, capture in reversed(history if selection.at is None else [version.logged]):
                    if capture.warc and selection.run in (None, run) and number > (selection.since or 0):
                        yield capture, entry.role if entry else capture.role


class _Written:
    """A record in the file for each key, which later ones may refer to."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._db = scratch
        scratch.execute("CREATE TABLE written (key TEXT UNIQUE, url, time, record_id, warc, offset)")

    def get(self, key: str | None) -> Original | None:
        row = self._db.execute("SELECT * FROM written WHERE key = ?", [key]).fetchone()
        return Original(row[1], row[2], row[3], Place(*row[4:])) if row else None

    def add(self, key: str | None, record: Original) -> None:
        self._db.execute("INSERT OR REPLACE INTO written VALUES (?, ?, ?, ?, ?, ?)", [key, *record[:3], *record.place])


class WarcExport:
    """One file."""

    def __init__(
        self, storage: Storage, out: IO[bytes], name: str, about: Mapping[str, str], scratch: sqlite3.Connection
    ) -> None:
        self._storage, self._out = storage, out
        self._written = _Written(scratch)  # By the id of the response that each stands for, and by its body's place.
        self.size = sum(map(out.write, records.warcinfo(name, time.time(), about)))

    def add(self, capture: Capture, role: str) -> None:
        assert capture.warc is not None and capture.start is not None and capture.length is not None
        with self._storage.archive.record_at(Place(capture.warc, capture.start)) as record:
            self.size += sum(map(self._out.write, self._response(record, capture, role)))
            request = record.bytes_up_to(capture.start + capture.length)
            self.size += sum(map(self._out.write, request))

    def _response(self, record: Record, capture: Capture, role: str) -> Iterator[bytes]:
        archive, whole = self._storage.archive, self._storage.catalog.captures.response_of(capture)
        kept = {name: value for name, value in record.fields.items() if not _REWRITTEN.fullmatch(name)}
        if record.fields.get("WARC-Type") == "revisit":
            kept.pop("WARC-Truncated", None)  # It is true of the revisit, and not of a response made from it.
        cited = self._written.get(whole.record_id) if capture.stands_for else None
        kind, described = "response", ""
        if bare := record.bare_head:
            bare = archive.head(capture) if capture.stands_for and not cited else bare
            kind, described = records.bare_type(bare), records.bare_fields(bare)
            kept = {name: value for name, value in kept.items() if name not in _OF_A_BARE_HEAD}
        fields = described + "".join(f"{name}: {value}\r\n" for name, value in (kept | {records.ROLE: role}).items())
        stated = f"{fields}WARC-Payload-Digest: {record.fields.get('WARC-Payload-Digest')}\r\n"
        head, rest = record.http_message()
        payload = self._spooled(rest)
        if cited:
            reference = records.referring_to(cited, records.NOT_MODIFIED_PROFILE)
            return records.record(f"WARC-Type: revisit\r\n{stated}{reference}", head)
        head = archive.head(capture).raw if capture.stands_for and not bare else head
        body = Place(whole.body_warc or whole.warc or "", (whole.body_start if whole.body_warc else whole.start) or 0)
        this = Original(capture.url, capture.time, capture.record_id or "", body)
        self._written.add(whole.record_id, this)
        body_key = f"{body.warc} {body.offset}"
        if original := self._written.get(body_key):
            return records.record(f"WARC-Type: revisit\r\n{stated}{records.referring_to(original)}", head)
        self._written.add(body_key, this)
        if capture.stands_for or capture.body_warc:
            payload = self._spooled(archive.payload(capture))
        fields += f"WARC-Payload-Digest: {records.labelled(records.sha1(payload))}\r\n"
        return records.record(f"WARC-Type: {kind}\r\n{fields}", head, payload, payload.size)

    def _spooled(self, blocks: Iterator[bytes]) -> Spool:
        spool = Spool()
        for block in blocks:
            spool.write(block)
        return spool
