"""Removing the bytes of forgotten pages, by writing their files anew.

The new files take over in one transaction, so a crash leaves the old ones or the new ones, whole. Each has the number
of the one that it replaces, and so its place in the log. A page that only revisited a purged body gets that body as
a record of its own. Another page's damaged record is carried over as it is.
"""

import itertools
import logging
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from rorqual.engine.supervisor.recovery.crash import finish_files
from rorqual.engine.supervisor.recovery.loose_records import LooseRecord, loose_records
from rorqual.engine.supervisor.recovery.notes import write_note
from rorqual.engine.supervisor.recovery.short_files import short_files
from rorqual.model.http import BLOCK, Spool
from rorqual.model.records import Capture, Logged, Original, Place
from rorqual.model.settings import Settings
from rorqual.policy.scope import Forgotten
from rorqual.store import logins
from rorqual.store.archive import blanking, records
from rorqual.store.archive.reader import DamagedRecord, Record
from rorqual.store.archive.records import NoteKind
from rorqual.store.archive.writer import Extent, WarcWriter, describe
from rorqual.store.catalog import code_names
from rorqual.store.catalog.imports import Imports
from rorqual.store.catalog.queries.maintenance import capture_ids_by_file, captures_to_purge
from rorqual.store.catalog.warcs import in_log_order
from rorqual.store.storage import Storage

_REWRITTEN_FIELDS = re.compile("WARC-(Type|Profile|Truncated)|WARC-Refers-To.*|WARC-Block-Digest|Content-Length")

log = logging.getLogger("rorqual")


class Purge:
    def __init__(self, storage: Storage, settings: Settings) -> None:
        self._storage = storage
        self._catalog = storage.catalog
        self._about = describe(settings)
        self._scratch = str(storage.folder.scratch)
        self._gone = Forgotten(self._catalog.tombstones.names())
        self._is_logged_in = logins.is_logged_in(storage.folder, storage.catalog)
        self._ids = capture_ids_by_file(self._catalog)
        self._sizes = storage.own_files()
        self._purged: set[Place] = set()
        self._drops_damage = False
        self._heirs: dict[Place, Original] = {}  # For each purged body, the revisit that now holds it.
        self._moved: dict[Place, Place] = {}
        self._changed: dict[int, Logged] = {}

    def run(self) -> int:
        """Returns the number of captures whose bytes were removed."""
        catalog = self._catalog
        forgotten = self._forgotten_captures()
        # Files that are missing, and that no capture needs.
        lost = {file.name for file in catalog.warcs.all()} - self._sizes.keys() - self._ids.keys()
        names = self._files_to_rewrite(forgotten)
        extents = [extent for name in in_log_order(names) for extent in self._rewrite(name)]
        self._follow_moved_bodies(names)
        if self._drops_damage or lost:
            extents += self._restate_notes()
        self._warn_of_other_copies(names)
        with catalog.transaction():
            catalog.warcs.extend(extents)
            catalog.captures.replace(self._changed.values())
            catalog.captures.delete(each.id for each in forgotten)
            catalog.log.mark_rewritten()
            imports = Imports(catalog.database)
            imports.drop_unused_names()
            imports.stop_waiting([key for key, url, _ in imports.waiting() if url in self._gone])
            for name in names:
                catalog.warcs.doom(name, self._sizes[name])
            for name in lost:
                catalog.warcs.remove(name)
        finish_files(self._storage)
        self._storage.remove_old_catalogs()
        catalog.database.compact()
        return len(forgotten)

    def _forgotten_captures(self) -> list[Logged]:
        """Those in a missing file are left for a purge that has it."""
        found = list(captures_to_purge(self._catalog))
        for name in sorted({each.capture.warc or "" for each in found} - self._sizes.keys()):
            log.warning("%s is missing, and holds forgotten pages; if it comes back, purge again.", name)
        return [each for each in found if each.capture.warc in self._sizes]

    def _files_to_rewrite(self, forgotten: list[Logged]) -> set[str]:
        self._purged = {_place(each.capture) for each in forgotten}
        for name in self._sizes:
            with self._storage.files.open(name) as file:
                doomed = list(filter(self._must_go, self._loose_records(file, name)))
            self._purged.update(Place(name, record.start) for record in doomed)
            self._drops_damage |= any(record.is_damaged for record in doomed)
        names = {place.warc for place in self._purged}
        dependents = (each.capture for name in names for each in self._captures_in(name))
        heirs = {capture.warc or "" for capture in dependents if _body(capture) in self._purged}
        names |= heirs & self._sizes.keys()
        if self._is_logged_in:
            names |= set(filter(self._holds_credentials, self._sizes.keys() - names))
        return names

    def _holds_credentials(self, name: str) -> bool:
        starts = [_place(each.capture).offset for each in self._captures_in(name) if each.capture.warc == name]
        with self._storage.files.open(name) as file:
            starts += [record.start for record in self._loose_records(file, name)]
            return any(blanking.holds_credentials(file, start) for start in sorted(starts))

    def _records_of(self, file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
        """As they are stored, but for credentials in the first."""
        blanked = blanking.blanked_record(file, start, self._scratch) if self._is_logged_in else None
        return itertools.chain(blanked or (), _bytes_of(file, file.tell() if blanked else start, end))

    def _restate_notes(self) -> list[Extent]:
        """Write the seeds and tombstones again, since a record that is dropped or lost may have held them."""
        catalog = self._catalog
        notes = [(NoteKind.SEED, url) for url in catalog.seeds.given()]
        notes += [(NoteKind.FORGET, name) for name in catalog.tombstones.names()]
        code = code_names.remembered(catalog.facts)
        return write_note(self._storage, notes + ([code.as_note()] if code else []))

    def _warn_of_other_copies(self, names: set[str]) -> None:
        for file in short_files(self._catalog, self._sizes):
            if file.name in names:
                log.warning("%s was short; if a whole copy of it is put back, purge again.", file.name)
        folder = self._storage.files.path
        for path in (folder / name for name in sorted(names)) if folder else ():
            if path.is_symlink():  # Another collection may rely on its target.
                log.warning("%s still holds forgotten pages, and is no longer needed here; delete it.", path.resolve())

    def _must_go(self, record: LooseRecord) -> bool:
        """A damaged record goes too, as it may be of a forgotten page and nobody can read it."""
        return record.is_damaged or record.url in self._gone

    def _captures_in(self, name: str) -> list[Logged]:
        """Those whose record or payload is in the file."""
        return list(self._catalog.captures.get(self._ids.get(name, ())).values())

    def _loose_records(self, file: IO[bytes], name: str) -> list[LooseRecord]:
        captures = (each.capture for each in self._captures_in(name) if each.capture.warc == name)
        return list(loose_records(file, self._sizes[name], captures, self._scratch))

    def _rewrite(self, name: str) -> list[Extent]:
        files = self._storage.files
        writer = WarcWriter(files, lambda: self._catalog.warcs.register_in_place_of(name), sys.maxsize, self._about)
        kept: dict[int, Logged | LooseRecord] = {}
        for logged in self._captures_in(name):
            capture = logged.capture
            if capture.warc == name and capture.outcome != "forgotten" and (rest := self._what_is_left(capture)):
                kept[_place(capture).offset] = logged._replace(capture=rest)
        try:
            with files.open(name) as file:
                kept |= {each.start: each for each in self._loose_records(file, name) if not self._must_go(each)}
                for _, each in sorted(kept.items()):
                    if isinstance(each, LooseRecord):
                        place, _ = writer.append(self._records_of(file, each.start, each.end))
                        self._moved[Place(name, each.start)] = place
                    else:
                        self._changed[each.id] = each._replace(capture=self._carry_over(file, each.capture, writer))
        finally:
            extents = writer.finish()  # After a failure this only closes the file, which recovery removes.
        return extents

    def _what_is_left(self, capture: Capture) -> Capture | None:
        """In a short file, the response may be whole although the request or a rendering after it is not."""
        place = _place(capture)
        if place.offset + (capture.length or 0) <= self._sizes[place.warc]:
            return capture
        with suppress(DamagedRecord), self._storage.files.open(place.warc) as file:
            file.seek(place.offset)
            deque(Record(file, place.warc).block(), maxlen=0)
            return capture._replace(length=file.tell() - place.offset, dom_back=None, screenshot_back=None)
        return None

    def _carry_over(self, file: IO[bytes], capture: Capture, writer: WarcWriter) -> Capture:
        old = _place(capture)
        body = _body(capture)
        end = old.offset + (capture.length or 0)
        heir = self._heirs.get(body) if body else None
        response = self._without_purged_original(file, capture, heir) if body in self._purged else None
        if body is None or response is None:
            place, length = writer.append(self._records_of(file, old.offset, end))
        else:
            place, length = writer.append(itertools.chain(response, _bytes_of(file, file.tell(), end)))
            self._heirs.setdefault(body, Original(capture.url, capture.time, capture.record_id or "", place))
            capture = capture._replace(body_warc=heir and heir.place.warc, body_start=heir and heir.place.offset)
        self._moved[old] = place
        return capture._replace(warc=place.warc, start=place.offset, length=length)

    def _without_purged_original(
        self, file: IO[bytes], capture: Capture, heir: Original | None
    ) -> Iterator[bytes] | None:
        """The revisit as a full response, or pointing at the page that has already become one. None if damaged."""
        file.seek(_place(capture).offset)
        payload = Spool(self._scratch)
        try:
            revisit = Record(file, _place(capture).warc)
            head = b"".join(revisit.block())
            for block in () if heir else self._storage.archive.payload(capture):
                payload.write(block)
        except DamagedRecord:
            return None
        fields = "".join(
            f"{name}: {value}\r\n" for name, value in revisit.fields.items() if not _REWRITTEN_FIELDS.match(name)
        )
        if self._is_logged_in:
            fields, head = records.without_credentials(fields, head)
        if heir:
            return records.record(f"WARC-Type: revisit\r\n{fields}{records.referring_to(heir)}", head)
        kind = records.bare_type(bare) if (bare := revisit.bare_head) else "response"
        return records.record(f"WARC-Type: {kind}\r\n{fields}", head, payload, payload.size)

    def _follow_moved_bodies(self, names: set[str]) -> None:
        for name in names:
            for logged in self._captures_in(name):
                logged = self._changed.get(logged.id, logged)
                if (body := _body(logged.capture)) and (place := self._moved.get(body) or self._heir_place(body)):
                    capture = logged.capture._replace(body_warc=place.warc, body_start=place.offset)
                    self._changed[logged.id] = logged._replace(capture=capture)

    def _heir_place(self, body: Place) -> Place | None:
        return self._heirs[body].place if body in self._heirs else None


def _place(capture: Capture) -> Place:
    return Place(capture.warc or "", capture.start or 0)


def _body(capture: Capture) -> Place | None:
    return capture.payload_place if capture.body_warc else None


def _bytes_of(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    while start < end and (block := file.read(min(BLOCK, end - start))):
        start += len(block)
        yield block
