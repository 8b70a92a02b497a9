"""Bringing builds to the end of the log. Each commit moves a position with its data, so a kill loses only the last."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from rorqual.model.records import Logged
from rorqual.store.archive.reader import DamagedRecord
from rorqual.store.catalog.log import Position
from rorqual.store.storage import Storage
from rorqual.views.indexes.follow.build import Build, writing
from rorqual.views.indexes.follow.entries import Entries, PageReader
from rorqual.views.indexes.follow.index import Index, IndexProgress, OnProgress

_SHARED_AT_A_TIME = 16  # Pages that are kept, with their trees, for the next index.


def is_current(storage: Storage, index: Index, build: Build, end: Position) -> bool:
    return build.position().entry >= end.entry and index.is_settled(build) and not _mended_files(storage, build)


class CatchUp:
    """For the holder of the builds' locks."""

    def __init__(
        self, storage: Storage, pairs: Sequence[tuple[Index, Build]], end: Position, report: OnProgress
    ) -> None:
        self._storage = storage
        self._pairs = pairs
        self._end = end.entry
        self._report = report
        self._reader = PageReader(storage, shares=len(pairs) > 1)
        self._start = min(build.position().entry for _, build in pairs)

    def run(self) -> None:
        for index, build in self._pairs:
            self._read_mended(index, build)
        size = min(index.entries_per_commit for index, _ in self._pairs)
        log = self._storage.catalog.captures.after(self._start, until=self._end)
        reached = self._start
        while reached < self._end:
            logged = list(itertools.islice(log, size))
            reached = logged[-1].id if len(logged) == size else self._end
            self._commit(logged, reached)
            self._report(IndexProgress("reading", reached - self._start, self._end - self._start))
        for index, build in self._pairs:
            if not index.is_settled(build):
                index.settle(build, self._report)

    def _read_mended(self, index: Index, build: Build) -> None:
        urls = [url for warc in _mended_files(self._storage, build) for url in build.damaged_in(warc)]
        reader = PageReader(self._storage)
        for start in range(0, len(urls), index.entries_per_commit):
            again = urls[start : start + index.entries_per_commit]
            with writing(build.db):
                for url in again:
                    build.set_damage(url, ())
                index.apply(build, Entries((), again, self._end, len(urls), reader, build))

    def _commit(self, logged: Sequence[Logged], reached: int) -> None:
        positions = [build.position() for _, build in self._pairs]
        behind = [(*pair, at) for pair, at in zip(self._pairs, positions, strict=True) if at.entry < reached]
        with ExitStack() as stack:
            for _, build, _ in behind:
                stack.enter_context(writing(build.db))
            for some in self._steps(logged):
                for index, build, at in behind:
                    if news := [each for each in some if each.id > at.entry]:
                        index.apply(build, Entries(news, (), self._end, self._end - at.entry, self._reader, build))
                self._reader.clear()
            for _, build, at in behind:
                build.move_to(self._storage.catalog.log.position(at.log, reached))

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
