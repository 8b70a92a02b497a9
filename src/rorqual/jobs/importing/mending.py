"""Taking a record from an import in the place of the collection's own copy, when that can no longer be read."""

from rorqual.model.records import Capture, Logged, Place
from rorqual.model.vocabulary import RunKind
from rorqual.store.archive.checker import RecordChecker
from rorqual.store.storage import Storage


class Mending:
    def __init__(self, storage: Storage) -> None:
        self._catalog = storage.catalog
        self._checker = RecordChecker(storage.archive)
        self._kinds = {run.id: run.kind for run in storage.catalog.runs.all()}
        self.pending: dict[int, Logged] = {}

    def is_needed(self, known: Logged) -> bool:
        capture = known.capture
        if not capture.warc or capture.outcome == "forgotten" or known.id in self.pending:
            return False
        is_there = self._checker.has_record(Place(capture.warc, capture.start or 0), capture.record_id)
        return not (is_there and self.has_response(capture))

    def has_response(self, capture: Capture) -> bool:
        return self._checker.has_response(self._catalog.captures.response_of(capture))

    def run_of(self, known: Logged) -> tuple[int, RunKind]:
        """The new record names the run of the old, for a rebuild."""
        return known.run, self._kinds.get(known.run, RunKind.IMPORT)

    def add(self, known: Logged, stored_anew: Capture) -> None:
        """It keeps its place in its URL's history."""
        old = known.capture
        self.pending[known.id] = known._replace(capture=stored_anew._replace(role=old.role, stale=old.stale))

    def save(self) -> None:
        """Inside the caller's transaction."""
        captures = self._catalog.captures
        moved = {}
        for logged in captures.get(list(self.pending)).values():  # An import may have changed what came before it.
            old = logged.capture
            new = self.pending[logged.id].capture._replace(previous=old.previous)
            captures.replace([logged._replace(capture=new)])
            if old.payload_digest and old.payload_digest == new.payload_digest:  # An export may have decoded it.
                moved[old.payload_place] = new.payload_place
        for name in {place.warc for place in moved}:  # Later revisits, which the import need not have.
            for logged in list(captures.in_file(name)):
                if logged.capture.body_warc and (place := moved.get(logged.capture.payload_place)):
                    capture = logged.capture._replace(body_warc=place.warc, body_start=place.offset)
                    captures.replace([logged._replace(capture=capture)])
        self._catalog.log.mark_rewritten()
        self.pending = {}
