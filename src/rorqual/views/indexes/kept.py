"""Answers that can only be worked out whole, such as ranks. An index keeps the last ones until it has newer."""

import sqlite3
import string
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

from rorqual.model.errors import UsageError
from rorqual.store.storage import Storage
from rorqual.views.indexes.follow.build import Build
from rorqual.views.indexes.follow.catch_up import is_current
from rorqual.views.indexes.follow.follower import Follower
from rorqual.views.indexes.follow.index import Index

MAX_LIMIT = 1000

T = TypeVar("T")


class Freshness(NamedTuple):
    is_there: bool
    is_current: bool
    is_being_written: bool  # The collection, so that new answers would be old at once.


class KeptAnswers(ABC):
    """With `catches_up`, each answer includes all that the log held when it was asked for. Otherwise it is the last."""

    def __init__(self, follower: Callable[[], Follower], *, catches_up: bool) -> None:
        self._follower = follower  # Asked for each answer, as the collection may have been opened anew.
        self._catches_up = catches_up

    def freshness(self) -> Freshness:
        follower = self._follower()
        storage = follower.storage
        index = self._index(storage)

        def look(build: Build) -> Freshness:
            is_new = is_current(storage, index, build, storage.catalog.log.end())
            return Freshness(self._is_there(build.db), is_new, storage.is_being_written())

        return follower.ask(index, look, catches_up=False)

    def catch_up(self) -> None:
        follower = self._follower()
        follower.ask(self._index(follower.storage), Build.position)

    @abstractmethod
    def _index(self, storage: Storage) -> Index:
        """One that works the answers out in `settle`."""

    @abstractmethod
    def _is_there(self, db: sqlite3.Connection) -> bool:
        """Whether it has any answers, however old."""

    def _ask(self, job: Callable[[sqlite3.Connection], T]) -> T:
        def attempt(builds: list[Build]) -> T:
            with closing(self._open(builds)) as build:
                return job(build.db)

        return self._follower().with_retries(attempt)

    def _stream(self, sql: str, values: Sequence[object]) -> Iterator[Any]:
        """The rows are of one moment, however slowly they are read."""
        with closing(self._follower().with_retries(self._open)) as build, build.errors():
            yield from build.db.execute(sql, values)

    def _open(self, builds: list[Build]) -> Build:
        """A snapshot that has answers. Where there are none yet, it catches up after all."""
        follower = self._follower()
        catches_up = self._catches_up
        while True:
            [build] = follower.open(self._index(follower.storage), catches_up=catches_up)
            builds[:] = [build]
            build.db.execute("BEGIN")
            if self._is_there(build.db):
                return build
            build.close()
            catches_up = True


def check_window(offset: int, limit: int) -> None:
    if not (0 <= offset < 2**31 and 1 <= limit <= MAX_LIMIT):
        raise UsageError(f"`offset` must be from 0 up, and `limit` from 1 to {MAX_LIMIT:,}.")


def as_in_urls(typed: str) -> str:
    """In lower case. Stored URLs are percent-encoded, and people type what their browser shows."""
    return quote(typed, safe=string.punctuation, errors="replace").lower()
