"""Checking the archive against its own digests and against the catalog."""

import hashlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rorqual.fetch.browser import find_chromium
from rorqual.jobs.maintenance.replaying.results import ReplayCheck
from rorqual.model.request_key import url_of
from rorqual.model.settings import Settings
from rorqual.model.text import plural
from rorqual.store.archive.reader import DamagedRecord, Record
from rorqual.store.archive.records import labelled
from rorqual.store.catalog.queries.maintenance import capture_ids_by_file
from rorqual.store.catalog.warcs import WarcFile, WarcState
from rorqual.store.storage import Storage

_MAX_PROBLEMS_A_FILE = 20
_NAMING_FIELDS = ("WARC-Record-ID", "WARC-Refers-To", "WARC-Payload-Digest")


class _Names(NamedTuple):
    """All that is kept of a sound record."""

    record_id: str | None
    refers_to: str | None
    payload_digest: str | None


@dataclass
class Verification:
    files: int = 0
    records: int = 0
    captures: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    replay: ReplayCheck | None = None

    @property
    def ok(self) -> bool:
        return not self.problems and not (self.replay and self.replay.findings)


def verify(storage: Storage) -> Verification:
    catalog = storage.catalog
    result = Verification(problems=[f"catalog: {damage}" for damage in catalog.database.damage()])
    # Taken first, so that while a crawl runs every capture checked lies within the lengths read next.
    ids = capture_ids_by_file(catalog)
    files = [file for file in catalog.warcs.all() if file.state != WarcState.DOOMED]
    sizes = storage.files.sizes()
    for file in files:
        result.files += 1
        problems = list(_check_file(storage, file, sizes.get(file.name), ids.get(file.name, ()), result))
        result.problems += [f"{file.name}: {problem}" for problem in problems[:_MAX_PROBLEMS_A_FILE]]
        if len(problems) > _MAX_PROBLEMS_A_FILE:
            result.problems.append(f"{file.name}: and {len(problems) - _MAX_PROBLEMS_A_FILE:,} more")
    known = {file.name for file in catalog.warcs.all()}
    unknown = sorted(ids.keys() - known - {file.name for file in files})
    result.problems += [f"{name}: the catalog has captures in it, but not the file" for name in unknown]
    strangers = sorted(sizes.keys() - known)
    result.notes += [f"{name} is not in the catalog, and was not checked" for name in strangers]
    return result


def verify_with_replay(
    storage: Storage, settings: Settings, on_progress: Callable[[int], object] | None
) -> Verification:
    program = find_chromium(settings.chromium)  # Before hours of checking, and before the import of what needs it.
    from rorqual.jobs.maintenance.replaying.check import ReplayChecker  # noqa: PLC0415

    checker = ReplayChecker(storage, settings, program, on_progress)
    result = verify(storage)
    result.replay = checker.run()
    result.notes += checker.notes
    return result


def _check_file(
    storage: Storage, file: WarcFile, size: int | None, ids: Sequence[int], result: Verification
) -> Iterator[str]:
    if size is None or size < file.length:
        size = storage.files.size(file.name)  # It may have been joined from its parts while we listed them.
    if size is None:
        if file.length:
            yield "the file is missing"
        return
    if size < file.length:
        yield f"it has {size:,} of its {file.length:,} bytes; put it back, or crawl again to fetch the lost pages"
    elif size > file.length and file.state == WarcState.SEALED:
        yield f"its last whole record is followed by {plural(size - file.length, 'byte')}"
    elif size > file.length:
        result.notes.append(f"{file.name} has {plural(size - file.length, 'byte')} not yet committed, and not checked")
    captures = sorted(storage.catalog.captures.get(ids).values())
    starts = sorted({each.capture.start or 0 for each in captures if each.capture.warc == file.name})
    sound: dict[int, _Names] = {}
    with storage.files.open(file.name) as stream:
        while stream.tell() < min(size, file.length):
            offset = stream.tell()
            try:
                record = Record(stream, file.name)
                _check_digests(record)
                sound[offset] = _Names(*map(record.fields.get, _NAMING_FIELDS))
                result.records += 1
            except DamagedRecord as damage:
                yield f"offset {offset}: {damage.problem}"
                following = bisect_right(starts, offset)
                stream.seek(starts[following] if following < len(starts) else size)
    for _, _, capture in captures:
        if capture.outcome == "forgotten":
            continue
        if capture.warc == file.name:
            result.captures += 1
            found = sound.get(capture.start or 0)
            if found is None or found.record_id != capture.record_id:
                yield f"no sound record for {url_of(capture.url)} at offset {capture.start}"
            for back in filter(None, () if capture.stands_for else (capture.dom_back, capture.screenshot_back)):
                offset = (capture.start or 0) + (capture.length or 0) - back
                found = sound.get(offset)
                if found is None or found.refers_to != capture.record_id:
                    yield f"no sound rendering of {url_of(capture.url)} at offset {offset}"
        if capture.body_warc == file.name:
            found = sound.get(capture.body_start or 0)
            if found is None or found.payload_digest != labelled(capture.payload_digest or b""):
                yield f"no sound body for {url_of(capture.url)} at offset {capture.body_start}"


def _check_digests(record: Record) -> None:
    is_response = record.fields.get("WARC-Type") in ("response", "resource")
    head, rest = record.http_message() if is_response else (b"", record.block())
    block = hashlib.sha1(head, usedforsecurity=False)
    payload = hashlib.sha1(usedforsecurity=False)
    for data in rest:
        block.update(data)
        payload.update(data)
    if record.fields.get("WARC-Block-Digest") != labelled(block.digest()):
        raise DamagedRecord(record.place, "the block does not match its digest")
    if is_response and record.fields.get("WARC-Payload-Digest") != labelled(payload.digest()):
        raise DamagedRecord(record.place, "the payload does not match its digest")
