"""The process that follows a slow crawl with the indexes. It reads and parses each page once for all of them."""

import os
import threading
import time

from rorqual.model.errors import UnavailableError
from rorqual.process.parent import Parent
from rorqual.store import settings_file
from rorqual.store.storage import Location, Storage
from rorqual.views.indexes.audit.update import AuditIndex
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.follow.index import Index
from rorqual.views.indexes.incoming import IncomingIndex
from rorqual.views.indexes.rdf.update import RdfIndex
from rorqual.views.indexes.search.update import SearchIndex
from rorqual.views.indexes.similar import SimilarIndex

_NICENESS = 10  # With more, a question that waits for one of its locks could wait long on a busy machine.
_MOST_AT_A_TIME = 300  # Entries. Questions get their turn in between.
# A pass has a cost of its own, so it waits for so many entries or seconds.
_WORTH_A_PASS = 50
_LONGEST_WAIT = 30.0
_TICK = 0.25
_DEFERENCE = 5  # It rests so many times as long as others have kept it from a processor.


def _indexes(storage: Storage) -> list[Index]:
    """A crawl for data may bring dumps whose triple store is many times the archive. That waits to be asked for."""
    file = storage.folder.settings
    settings = settings_file.settings(file)
    audit = AuditIndex(storage, lambda: storage.catalog.scope(settings))
    triples = [] if settings.data else [RdfIndex(settings_file.scrape_rules(file))]
    return [audit, IncomingIndex(), SearchIndex(), SimilarIndex(), *triples]


def _follow(storage: Storage) -> None:
    follower = Follower(storage)
    while True:
        seen = storage.catalog.captures.last_id()
        began = time.monotonic()
        used = time.process_time()
        is_behind = follower.advance(_indexes(storage), _MOST_AT_A_TIME)
        kept_waiting = (time.monotonic() - began) - (time.process_time() - used)
        time.sleep(min(_LONGEST_WAIT, max(_TICK, _DEFERENCE * kept_waiting)))
        if not is_behind:
            _wait_for_entries(storage, seen)


def _wait_for_entries(storage: Storage, seen: int) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT
    while storage.catalog.captures.last_id() - seen < (_WORTH_A_PASS if time.monotonic() < deadline else 1):
        time.sleep(_TICK)


def _end_with(parent: Parent[None, Location]) -> None:
    parent.wait_for_disconnect()
    os._exit(0)


def _main(parent: Parent[None, Location]) -> None:
    location = parent.receive()
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    while True:
        try:
            with Storage(location) as storage:
                _follow(storage)
        except UnavailableError:
            time.sleep(_LONGEST_WAIT)


if __name__ == "__main__":
    os.nice(_NICENESS)
    with Parent[None, Location]() as crawl:
        _main(crawl)
