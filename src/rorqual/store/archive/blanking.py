"""Taking credentials out of the stored responses of a logged-in crawl of format 2, which archived them as sent."""

from collections.abc import Iterator
from typing import IO

from rorqual.model.http import Spool
from rorqual.store.archive import records
from rorqual.store.archive.reader import DamagedRecord, Record

_COMPUTED = ("WARC-Block-Digest", "Content-Length")


def holds_credentials(file: IO[bytes], start: int) -> bool:
    """Of the record there, which is read no further than its head."""
    try:
        return _blanked_start(file, start) is not None
    except DamagedRecord:
        return False


def blanked_record(file: IO[bytes], start: int, scratch: str) -> Iterator[bytes] | None:
    """The record there, written anew, with the file left at the next one. None if it is damaged or needs no change."""
    payload = Spool(scratch)
    try:
        if (found := _blanked_start(file, start)) is None:
            return None
        fields, head, blocks = found
        for block in blocks:
            payload.write(block)
    except DamagedRecord:
        return None
    return records.record(fields, head, payload, payload.size)


def _blanked_start(file: IO[bytes], start: int) -> tuple[str, bytes, Iterator[bytes]] | None:
    file.seek(start)
    record = Record(file, "")
    if record.fields.get("WARC-Type") not in ("response", "revisit"):
        return None
    head, blocks = record.http_message()
    kept = "".join(f"{name}: {value}\r\n" for name, value in record.fields.items() if name not in _COMPUTED)
    fields, blanked = records.without_credentials(kept, head)
    return None if blanked == head else (fields, blanked, blocks)
