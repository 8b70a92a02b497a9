"""A line about each collection. It is kept until the collection changes, as a large one takes a while to count."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from rorqual.api.collection import Collection
from rorqual.model.errors import RorqualError
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import Folder
from rorqual.web.background import BackgroundWork, wait_for


@dataclass(frozen=True)
class CollectionSummary:
    """`state` is as in `Status`, or else empty, unreadable (see `problem`), or counting if it is not known yet."""

    name: str
    state: str
    pages: int | None = None
    archive_bytes: int | None = None
    crawled: str | None = None
    problem: str | None = None


class _Count(NamedTuple):
    identity: str
    stamp: object
    job: BackgroundWork[CollectionSummary]


class Summaries:
    def __init__(self) -> None:
        self._turns = threading.Semaphore(2)
        self._counts: dict[str, _Count] = {}
        self._starting = threading.Lock()

    def of(self, folders: Sequence[Folder], patience: float | None) -> list[CollectionSummary]:
        """One that is not counted within so many seconds is as it was at the last look."""
        with self._starting:
            self._counts = {folder.path.name: self._count(folder) for folder in folders}
            jobs = {name: count.job for name, count in self._counts.items()}
        wait_for(jobs.values(), patience)
        return [job.latest() or CollectionSummary(name, "counting") for name, job in jobs.items()]

    def _count(self, folder: Folder) -> _Count:
        def work() -> CollectionSummary:
            with self._turns:
                return _summary_of(folder)

        stamp = _stamp_of(folder)
        identity = folder.identity()
        last = self._counts.get(folder.path.name)
        if last is None or last.identity != identity:
            return _Count(identity, stamp, BackgroundWork(work))
        summary = last.job.latest()
        is_current = stamp and stamp == last.stamp and summary and not summary.problem
        return (
            last if is_current or not last.job.has_ended() else _Count(identity, stamp, BackgroundWork(work, last.job))
        )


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
