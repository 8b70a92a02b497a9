"""Whether a record can still be read. A new revisit record must not refer to one that cannot."""

from functools import lru_cache

from rorqual.model.records import Capture, Place
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord

_REMEMBERED = 20_000  # A site's logo is the original of thousands of revisits.


class RecordChecker:
    def __init__(self, archive: ArchiveReader) -> None:
        self._archive = archive
        self._records_at = lru_cache(_REMEMBERED)(self._read)

    def has_record(self, place: Place, record_id: str | None) -> bool:
        return self._records_at(place, 1) == (record_id,)

    def has_response(self, capture: Capture) -> bool:
        """With all that was stored for it: the body that it revisits, and any rendering."""
        start = capture.start or 0
        found = self._records_at(Place(capture.warc or "", start), capture.length or 1)
        if found[:1] != (capture.record_id,):
            return False
        return not capture.body_warc or bool(self._records_at(capture.payload_place, 1))

    def _read(self, place: Place, length: int) -> tuple[str | None, ...]:
        """The ids of the records that start in this range, or none if one is damaged. gzip's checksum is the test."""
        try:
            return tuple(record.fields.get("WARC-Record-ID") for record in self._archive.read_through(place, length))
        except DamagedRecord:
            return ()
