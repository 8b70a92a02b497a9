"""What the routes share: the collection, opened once for each request that runs at a time."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, TypeVar, cast

from fastapi import Depends, Request

from rorqual.api.collection import Collection
from rorqual.model.errors import StorageError
from rorqual.store.folder import Folder
from rorqual.web.background import BackgroundWork, wait_for

T = TypeVar("T")

_KEPT_OPEN = 4


class Served:
    def __init__(self, directory: str | os.PathLike[str], catalog: str | None, query_timeout: float) -> None:
        self.directory = directory
        self.catalog = catalog
        self.query_timeout = query_timeout
        self.downloads: set[Collection] = set()
        self._idle: list[Collection] = []
        self._jobs: dict[str, BackgroundWork[object]] = {}
        # Views whose last job outlasted its request. Beside a fast crawl every job would, so a late one counts too.
        self._overdue: set[str] = set()
        self._starting = threading.Lock()

    @contextmanager
    def collection(self) -> Iterator[Collection]:
        """For this thread alone. One that has lost its database, or whose folder was replaced, is opened anew."""
        collection = self._take()
        is_sound = True
        try:
            yield collection
        except StorageError:
            is_sound = False
            raise
        finally:
            if is_sound and len(self._idle) < _KEPT_OPEN:
                self._idle.append(collection)
            else:
                collection.close()

    @contextmanager
    def for_download(self) -> Iterator[Collection]:
        """One of its own. If its folder goes meanwhile, its records would pass for damaged and be left out."""
        with Collection(self.directory, catalog=self.catalog) as collection:
            self.downloads.add(collection)
            identity = Folder(self.directory).identity()
            try:
                yield collection
            finally:
                self.downloads.discard(collection)
            if Folder(self.directory).identity() != identity:
                raise StorageError("The collection was moved or replaced during the download; download it again.")

    def is_caught_up(self, view: str, catch_up: Callable[[Collection], object], patience: float = 2.0) -> bool:
        """Have a view catch up, and wait a little for that. If it takes longer, it goes on after the request."""

        def work() -> object:
            with self.collection() as collection:
                return catch_up(collection)

        with self._starting:
            job = self._jobs.get(view)
            if job is None or (job.has_ended() and view not in self._overdue):
                job = BackgroundWork(work, job)
                self._jobs[view] = job
        self._overdue.discard(view)
        if not wait_for([job], patience):
            self._overdue.add(view)
            return False
        return True

    def latest(self, view: str, count: Callable[[Collection], T], patience: float) -> T | None:
        """If counting takes longer than that, it is what the last count gave."""
        self.is_caught_up(view, count, patience)
        return cast(T | None, self._jobs[view].latest())

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _take(self) -> Collection:
        try:
            while (collection := self._idle.pop()).is_replaced():
                collection.close()
        except IndexError:
            return Collection(self.directory, catalog=self.catalog)
        return collection


async def _served(request: Request) -> Served:
    served: Served = request.app.state.served
    return served


TheServed = Annotated[Served, Depends(_served)]
