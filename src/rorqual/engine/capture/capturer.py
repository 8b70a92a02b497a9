"""The one way from an exchange to a capture."""

from collections.abc import Sequence

from rorqual.engine.capture.decoding import Decoded, Fetched, decode
from rorqual.engine.capture.file_links import needs_file_reader, with_file_links
from rorqual.engine.capture.guard import ReadGuard
from rorqual.engine.capture.reading import UNARCHIVED, Archived, Captured, ExtraReader, KeepLinks, Readers
from rorqual.model.records import Logged
from rorqual.read.document import Reader
from rorqual.read.response import bytes_to_read


class Capturer:
    def __init__(
        self, own: Sequence[Reader], extra: Sequence[ExtraReader], guard: ReadGuard, keep_links: KeepLinks
    ) -> None:
        self._readers = Readers(own, extra, guard, keep_links)

    def capture(self, fetched: Fetched, known: Logged | None = None) -> Captured:
        """`known` is the URL's last good capture. A worker takes the two halves apart, and archives in between."""
        decoded = self.decode(fetched, known)
        return self.read(with_file_links(decoded) if needs_file_reader(decoded) else decoded, UNARCHIVED)

    def decode(self, fetched: Fetched, known: Logged | None) -> Decoded:
        head = fetched.exchange.head
        keep = bytes_to_read(head.media_type()[0] if head else None, bool(self._readers.own))
        limit = fetched.settings.max_decoded_size
        for reader in self._readers.extra:
            limit = max(limit, reader.decoded_limit(fetched))
        return decode(fetched, known, keep=keep, limit=limit)

    def read(self, decoded: Decoded, archived: Archived) -> Captured:
        return self._readers.read(decoded, archived)
