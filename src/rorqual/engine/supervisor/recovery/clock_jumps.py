"""What a new writer does when the clock has been set back since the last."""

from rorqual.engine.supervisor.recovery.notes import write_note
from rorqual.store.archive.records import NoteKind
from rorqual.store.catalog import Catalog
from rorqual.store.storage import Storage

_LAST_SEEN = "clock"
_TOLERANCE = 1.0


def seconds_set_back(catalog: Catalog) -> float:
    """The least by which the clock must have been set back, or 0."""
    call = catalog.calls.last()
    noted = catalog.facts.get(_LAST_SEEN, call.started if call else 0.0)
    last_seen: float = max([noted, *(worker.seen for worker in catalog.workers.all())])
    jump = last_seen - catalog.database.now()
    return jump if jump > _TOLERANCE else 0.0


def adjust_to(storage: Storage, jump: float) -> None:
    """Move the stored waits back with the clock, or every host would wait out the jump."""
    catalog = storage.catalog
    extents = write_note(storage, [(NoteKind.CLOCK_SET_BACK, f"{jump:.0f} s")]) if jump else []
    with catalog.transaction():
        if jump:
            catalog.warcs.extend(extents)
            catalog.move_times_back(jump)
        note_time(catalog)


def note_time(catalog: Catalog) -> None:
    catalog.facts.set(_LAST_SEEN, catalog.database.now())
