"""Removing the bytes of forgotten pages, by writing their files anew.

The new files take over in one transaction, so a crash leaves the old ones or the new ones, whole.
A page that only revisited a purged body gets that body as a record of its own.
"""

import itertools
import re
from collections.abc import Iterator
from typing import IO

from rorqual.engine.recovery import finish_files
from rorqual.model.http import BLOCK, Spool
from rorqual.model.records import Capture, Original, Place
from rorqual.model.settings import Settings
from rorqual.policy.scope import Forgotten
from rorqual.store.archive import records
from rorqual.store.archive.reader import Record
from rorqual.store.archive.writer import WarcWriter, describe
from rorqual.store.catalog.captures import Logged
from rorqual.store.catalog.imports import Imports
from rorqual.store.storage import Storage

_REWRITTEN_FIELDS = re.compile("WARC-(Type|Profile|Truncated)|WARC-Refers-To.*|WARC-Block-Digest|Content-Length")


class Purge:
    def __init__(self, storage: Storage, settings: Settings) -> None:
        catalog = storage.catalog
        self._storage, self._catalog, self._archive = storage, catalog, storage.archive
        self._writer = WarcWriter(storage.files, catalog.warcs.register, settings.warc_size, describe(settings))
        self._forgotten = list(catalog.captures.after(0, "outcome = 'forgotten' AND warc IS NOT NULL"))
        self._purged = {_place(each.capture) for each in self._forgotten}
        self._heirs: dict[Place, Original] = {}
        self._moved: dict[Place, Place] = {}
        self._changed: dict[int, Logged] = {}

    def run(self) -> int:
        """Returns the number of captures whose bytes were removed."""
        catalog = self._catalog
        names = {place.warc for place in self._purged}
        dependents = {each.id: each for name in names for each in catalog.captures.in_file(name)}
        names |= {each.capture.warc or "" for each in dependents.values() if _body(each.capture) in self._purged}
        files = [file for file in catalog.warcs.all() if file.name in names]
        try:
            for file in files:
                self._rewrite(file.name, file.length)
            self._follow_moved_bodies(names)
        finally:
            extents = self._writer.finish()  # After a failure this only closes the file, which recovery removes.
        with catalog.transaction():
            catalog.warcs.extend(extents)
            catalog.captures.replace(self._changed.values())
            catalog.captures.delete(each.id for each in self._forgotten)
            catalog.log.mark_rewritten()
            imports, gone = Imports(catalog.database), Forgotten(catalog.tombstones.names())
            imports.drop_unused_names()
            imports.stop_waiting([key for key, url, _ in imports.waiting() if url in gone])
            for file in files:
                catalog.warcs.doom(file.name)
        finish_files(self._storage)
        catalog.database.compact()
        return len(self._forgotten)

    def _rewrite(self, name: str, length: int) -> None:
        kept = [each for each in self._catalog.captures.in_file(name) if each.capture.warc == name]
        with self._archive.record_at(Place(name, 0)), self._storage.files.open(name) as file:
            for _ in Record(file, name).block():  # The old warcinfo names the old file.
                pass
            for logged in sorted(kept, key=lambda each: each.capture.start or 0):
                capture = logged.capture
                assert capture.start is not None and capture.length is not None
                self._copy_notes(file, capture.start)
                if capture.outcome != "forgotten":
                    self._changed[logged.id] = logged._replace(capture=self._carry_over(file, capture))
                file.seek(capture.start + capture.length)
            self._copy_notes(file, length)

    def _copy_notes(self, file: IO[bytes], end: int) -> None:
        """Between captures stand seeds and tombstones, and records that the catalog no longer names."""
        while (start := file.tell()) < end:
            record = Record(file, "")
            for _ in record.block():
                pass
            if record.fields.get("WARC-Type") == "metadata":
                self._writer.append(_bytes_of(file, start, file.tell()))

    def _carry_over(self, file: IO[bytes], capture: Capture) -> Capture:
        old, body = _place(capture), _body(capture)
        end = old.offset + (capture.length or 0)
        if body not in self._purged:
            place, length = self._writer.append(_bytes_of(file, old.offset, end))
        else:
            assert body is not None
            heir = self._heirs.get(body)
            record = Record(file, old.warc)
            response = self._reborn(record, capture, heir)
            place, length = self._writer.append(itertools.chain(response, _bytes_of(file, file.tell(), end)))
            self._heirs.setdefault(body, Original(capture.url, capture.time, capture.record_id or "", place))
            capture = capture._replace(body_warc=heir and heir.place.warc, body_start=heir and heir.place.offset)
        self._moved[old] = place
        return capture._replace(warc=place.warc, start=place.offset, length=length)

    def _reborn(self, revisit: Record, capture: Capture, heir: Original | None) -> Iterator[bytes]:
        """The revisit as a full response, or pointing at the page that has already become one."""
        head = b"".join(revisit.block())
        fields = "".join(
            f"{name}: {value}\r\n" for name, value in revisit.fields.items() if not _REWRITTEN_FIELDS.match(name)
        )
        if heir:
            return records.record(f"WARC-Type: revisit\r\n{fields}{records.referring_to(heir)}", head)
        payload = Spool(str(self._storage.folder.scratch))
        for block in self._archive.payload(capture):
            payload.write(block)
        kind = records.bare_type(bare) if (bare := revisit.bare_head) else "response"
        return records.record(f"WARC-Type: {kind}\r\n{fields}", head, payload, payload.size)

    def _follow_moved_bodies(self, names: set[str]) -> None:
        for name in names:
            for logged in self._catalog.captures.in_file(name):
                logged = self._changed.get(logged.id, logged)
                if (body := _body(logged.capture)) and (place := self._moved.get(body)):
                    capture = logged.capture._replace(body_warc=place.warc, body_start=place.offset)
                    self._changed[logged.id] = logged._replace(capture=capture)


def _place(capture: Capture) -> Place:
    return Place(capture.warc or "", capture.start or 0)


def _body(capture: Capture) -> Place | None:
    return Place(capture.body_warc, capture.body_start or 0) if capture.body_warc else None


def _bytes_of(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    while start < end and (block := file.read(min(BLOCK, end - start))):
        start += len(block)
        yield block
