"""The supervisor's frequent commits, for work that can be done again. They must not hold up the workers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from rorqual.engine.worker.write_lock import WriteLock
from rorqual.store.storage import Storage


@contextmanager
def quick_commit(storage: Storage) -> Iterator[None]:
    """On SQLite it takes its turn with the workers, as SQLite's own wait for a lock is a series of sleeps."""
    file = storage.catalog.file
    if file is None:
        with storage.catalog.transaction():
            yield
        return
    with closing(WriteLock(storage.folder.scratch)) as write_lock, file.commits(are_durable=False):
        write_lock.take(waits=True)
        with file.transaction():
            yield
