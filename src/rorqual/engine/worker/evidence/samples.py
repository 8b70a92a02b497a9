"""Fetched pages in the form in which they are compared. Earlier ones are read back from the archive."""

from functools import lru_cache

from rorqual.engine.capture.reading import Captured
from rorqual.engine.stored_body import read_document
from rorqual.engine.worker.pending import Pending
from rorqual.model.outcomes import QUEUED
from rorqual.model.records import Capture, Entry
from rorqual.policy.evidence.likeness import Sample
from rorqual.read.document import Document
from rorqual.read.html.passages import passages_of
from rorqual.read.response import text_of
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord

_READ = 400_000
_REMEMBERED = 8


class Samples:
    def __init__(self, pending: Pending, archive: ArchiveReader) -> None:
        self._pending = pending
        self._archive = archive
        self._from_archive = lru_cache(_REMEMBERED)(self._read)

    def fresh(self, entry: Entry, captured: Captured) -> Sample | None:
        """Of a response that is being judged. One that is as it was brings no document."""
        if captured.document:
            return _sample(captured.capture, captured.document)
        copy = self._pending.good_copy(entry)
        return self._from_archive(copy.capture) if copy else None

    def stored(self, entry: Entry | None) -> tuple[Capture, Sample] | None:
        """None until it has been committed."""
        copy = self._pending.good_copy(entry) if entry else None
        sample = self._from_archive(copy.capture) if copy else None
        return (copy.capture, sample) if copy and sample else None

    def _read(self, capture: Capture) -> Sample | None:
        try:
            document = read_document(self._archive, capture, _READ)
        except DamagedRecord:  # For `verify` to report.
            return None
        return _sample(capture, document)


def awaits_commit(entry: Entry | None) -> bool:
    """Whether it has been fetched, but cannot be read back yet."""
    return entry is not None and entry.outcome != QUEUED and entry.status is not None and entry.capture is None


def _sample(capture: Capture, document: Document) -> Sample:
    return Sample(capture.url, capture.time, passages_of(text_of(document._replace(body=document.body[:_READ]))))
