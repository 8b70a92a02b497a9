"""The one way from an exchange to a capture."""

from collections.abc import Sequence

from rorqual.engine.capture.decoding import Decoded, Response, decode
from rorqual.engine.capture.guard import ReadGuard
from rorqual.engine.capture.reading import Captured, ExtraReader, Readers
from rorqual.read.document import Reader
from rorqual.read.response import bytes_to_read
from rorqual.store.catalog.captures import Logged


class Capturer:
    def __init__(self, own: Sequence[Reader], extra: Sequence[ExtraReader], guard: ReadGuard) -> None:
        self._readers = Readers(own, extra, guard)

    def capture(self, response: Response, known: Logged | None = None) -> Captured:
        """`known` is the URL's last good capture. A worker takes the two halves apart, and archives in between."""
        return self.read(self.decode(response, known))

    def decode(self, response: Response, known: Logged | None) -> Decoded:
        head = response.exchange.head
        keep = bytes_to_read(head.media_type()[0] if head else None, bool(self._readers.own))
        limit = response.settings.max_decoded_size
        for reader in self._readers.extra:
            limit = max(limit, reader.decoded_limit(response))
        return decode(response, known, keep=keep, limit=limit)

    def read(self, decoded: Decoded) -> Captured:
        return self._readers.read(decoded)
