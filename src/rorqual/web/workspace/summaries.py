"""A line about each collection. It is kept until the collection changes, as a large one takes a while to count."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass

from rorqual.api.collection import Collection
from rorqual.model.errors import RorqualError
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import Folder


@dataclass(frozen=True)
class CollectionSummary:
    """`state` is as in `Status`, or else empty, unreadable (see `problem`), or counting if it is not known yet."""

    name: str
    state: str
    pages: int | None = None
    archive_bytes: int | None = None
    crawled: str | None = None
    problem: str | None = None


@dataclass
class _Count:
    identity: str
    stamp: object
    job: Future[CollectionSummary]
    earlier: CollectionSummary

    def summary(self) -> CollectionSummary:
        return self.job.result() if self.job.done() else self.earlier


class Summaries:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(2)
        self._counts: dict[str, _Count] = {}
        self._starting = threading.Lock()

    def of(self, folders: Sequence[Folder], patience: float | None) -> list[CollectionSummary]:
        """One that is not counted within so many seconds is as it was at the last look."""
        with self._starting:
            self._counts = {folder.path.name: self._count(folder) for folder in folders}
            counts = list(self._counts.values())
        wait([count.job for count in counts], patience)
        return [count.summary() for count in counts]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _count(self, folder: Folder) -> _Count:
        name = folder.path.name
        stamp = _stamp_of(folder)
        last = self._counts.get(name)
        identity = folder.identity()
        if last and last.identity != identity:
            last = None
        if last and (not last.job.done() or (stamp and stamp == last.stamp and not last.summary().problem)):
            return last
        earlier = last.summary() if last else CollectionSummary(name, "counting")
        return _Count(identity, stamp, self._pool.submit(_summary_of, folder), earlier)


def _stamp_of(folder: Folder) -> object:
    """None if only counting can tell: a crawl is running, or the catalog is on a server."""
    if folder.is_being_written() or not folder.catalog.exists():
        return None
    stamp = []
    for path in folder.path.glob(f"{folder.catalog.name}*"):
        with suppress(OSError):
            facts = path.stat()
            if facts.st_size and not path.name.endswith("-shm"):  # Readers leave these traces too.
                stamp.append((facts.st_ino, facts.st_size, facts.st_mtime_ns))
    return sorted(stamp)


def _summary_of(folder: Folder) -> CollectionSummary:
    name = folder.path.name
    try:
        with Collection(folder.path) as collection:
            status = collection.status()
    except NoCollection:
        return CollectionSummary(name, "empty")
    except RorqualError as error:
        return CollectionSummary(name, "unreadable", problem=str(error))
    return CollectionSummary(name, status.state, status.pages, status.archive_bytes, status.finished or status.started)
