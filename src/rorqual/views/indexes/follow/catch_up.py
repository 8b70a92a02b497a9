"""Bringing builds to the end of the log. Each commit moves a position with its data, so a kill loses only the last."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress

from rorqual.model.records import Logged
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog.log import Position
from rorqual.store.storage import Storage
from rorqual.views.indexes.follow.build import Build, writing
from rorqual.views.indexes.follow.entries import Entries
from rorqual.views.indexes.follow.examining import Examiners
from rorqual.views.indexes.follow.index import Index, IndexProgress, OnProgress
from rorqual.views.indexes.follow.page_reader import PageReader
from rorqual.views.indexes.follow.second_look import Provisional, stage_of

_SHARED_AT_A_TIME = 16  # Pages that are kept, with their trees, for the next index.


def is_current(storage: Storage, index: Index, build: Build, end: Position) -> bool:
    if build.position().entry < end.entry or not index.is_settled(build) or _mended_files(storage, build):
        return False
    return not (index.looks_twice and Provisional(build.db, storage.catalog, stage_of(storage)).is_due())


class CatchUp:
    """For the holder of the builds' locks."""

    def __init__(self, storage: Storage, pairs: Sequence[tuple[Index, Build]], end: int, report: OnProgress) -> None:
        self._storage = storage
        self._pairs = pairs
        self._end = end
        self._report = report
        self._examiners = Examiners(PageReader(storage, shares=len(pairs) > 1))
        self._start = min(build.position().entry for _, build in pairs)
        self._stage = stage_of(storage)

    def run(self) -> None:
        with closing(self._examiners):
            for index, build in self._pairs:
                mended = [url for warc in _mended_files(self._storage, build) for url in build.damaged_in(warc)]
                self._read_again(index, build, mended)
                self._look_twice(index, build)
            self._read_log()
        for index, build in self._pairs:
            if not index.is_settled(build):
                index.settle(build, self._report)

    def _look_twice(self, index: Index, build: Build) -> None:
        provisional = self._provisional(index, build)
        if provisional and provisional.is_due():
            self._read_again(index, build, list(provisional.changed()))
            with writing(build.db):
                if provisional.has_any():
                    index.after_crawl(build)
                provisional.finish_look()

    def _read_again(self, index: Index, build: Build, urls: list[str]) -> None:
        size = _SHARED_AT_A_TIME if len(self._pairs) > 1 else index.entries_per_commit
        for start in range(0, len(urls), size):
            again = urls[start : start + size]
            with writing(build.db):
                for url in again:
                    build.set_damage(url, ())
                self._apply(index, build, (), again, len(urls))
            self._examiners.reader.clear()

    def _read_log(self) -> None:
        size = min(index.entries_per_commit for index, _ in self._pairs)
        log = self._storage.catalog.captures.after(self._start, until=self._end)
        reached = self._start
        while reached < self._end:
            logged = list(itertools.islice(log, size))
            reached = logged[-1].id if len(logged) == size else self._end
            self._commit(logged, reached)
            self._report(IndexProgress("reading", reached - self._start, self._end - self._start))

    def _commit(self, logged: Sequence[Logged], reached: int) -> None:
        positions = [build.position() for _, build in self._pairs]
        behind = [(*pair, at) for pair, at in zip(self._pairs, positions, strict=True) if at.entry < reached]
        with ExitStack() as stack:
            for _, build, _ in behind:
                stack.enter_context(writing(build.db))
            for some in self._steps(logged):
                for index, build, at in behind:
                    if news := [each for each in some if each.id > at.entry]:
                        self._apply(index, build, news, (), self._end - at.entry)
                self._examiners.reader.clear()
            for _, build, at in behind:
                build.move_to(self._storage.catalog.log.position(at.log, reached))

    def _apply(self, index: Index, build: Build, logged: Sequence[Logged], again: Sequence[str], backlog: int) -> None:
        provisional = self._provisional(index, build)
        index.apply(build, Entries(logged, again, self._end, backlog, self._examiners, build, provisional))

    def _provisional(self, index: Index, build: Build) -> Provisional | None:
        return Provisional(build.db, self._storage.catalog, self._stage) if index.looks_twice else None

    def _steps(self, logged: Sequence[Logged]) -> Iterator[Sequence[Logged]]:
        size = _SHARED_AT_A_TIME if len(self._pairs) > 1 else max(1, len(logged))
        return (logged[start : start + size] for start in range(0, len(logged), size))


def _mended_files(storage: Storage, build: Build) -> list[str]:
    """The WARC files in which a record that could not be read now can."""
    mended: list[str] = []
    for place in build.damage_samples():
        if place.warc not in mended:
            with suppress(DamagedRecord):
                list(storage.archive.read_through(place, 1))
                mended.append(place.warc)
    return mended
