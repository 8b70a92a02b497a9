"""The process that follows a slow crawl with the indexes. Those that read a page's text share it."""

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


def _text_indexes(storage: Storage) -> list[Index]:
    audit = AuditIndex(storage, lambda: storage.catalog.scope(settings_file.settings(storage.folder.settings)))
    return [audit, IncomingIndex(), SearchIndex(), SimilarIndex()]


def _advance(storage: Storage) -> bool:
    """Returns whether entries are left. Triples come last, as they can cost more than all the rest."""
    follower = Follower(storage)
    file = storage.folder.settings
    if follower.advance(_text_indexes(storage), _MOST_AT_A_TIME):
        return True
    # A crawl for data may bring dumps whose triple store is many times the archive. That waits to be asked for.
    is_for_data = settings_file.settings(file).data
    return not is_for_data and follower.advance([RdfIndex(settings_file.scrape_rules(file))], _MOST_AT_A_TIME)


def _follow(storage: Storage) -> None:
    while True:
        seen = storage.catalog.captures.last_id()
        began = time.monotonic()
        used = time.process_time()
        is_behind = _advance(storage)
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
