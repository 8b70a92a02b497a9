"""Taking a record from an import in the place of the collection's own copy, when that can no longer be read."""

from rorqual.model.records import Capture, Place
from rorqual.store.archive.soundness import Soundness
from rorqual.store.catalog.captures import Logged
from rorqual.store.storage import Storage


class Mending:
    def __init__(self, storage: Storage) -> None:
        self._catalog = storage.catalog
        self._soundness = Soundness(storage.archive)
        self.pending: dict[int, Logged] = {}

    def is_needed(self, known: Logged) -> bool:
        capture = known.capture
        if not capture.warc or capture.outcome == "forgotten" or known.id in self.pending:
            return False
        is_there = self._soundness.of_record(Place(capture.warc, capture.start or 0), capture.record_id)
        return not (is_there and self.has_response(capture))

    def has_response(self, capture: Capture) -> bool:
        return self._soundness.of_response(self._catalog.captures.response_of(capture))

    def add(self, known: Logged, stored_anew: Capture) -> None:
        """It keeps its place in its URL's history."""
        old = known.capture
        self.pending[known.id] = known._replace(capture=stored_anew._replace(role=old.role, stale=old.stale))

    def save(self) -> None:
        """Inside the caller's transaction."""
        captures = self._catalog.captures
        for logged in captures.get(list(self.pending)).values():  # An import may have changed what came before it.
            mended = self.pending[logged.id].capture._replace(previous=logged.capture.previous)
            captures.replace([logged._replace(capture=mended)])
        self._catalog.log.mark_rewritten()
        self.pending = {}
