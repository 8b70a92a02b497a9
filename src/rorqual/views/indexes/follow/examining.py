"""The half of an index that reads pages, and where it runs: here, or on all cores."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from rorqual.model.records import Place
from rorqual.store.storage import Storage
from rorqual.views.indexes.follow.page_reader import PageReader, Variants
from rorqual.views.pages import readers

Known = TypeVar("Known")
Found = TypeVar("Found")


class Examiner(ABC, Generic[Known, Found]):
    """It may run in another process, so it has no build, and what goes in and out is pickled."""

    def __init__(self, reader: PageReader) -> None:
        self.reader = reader

    @abstractmethod
    def examine(self, url: str, variants: Variants, known: Known) -> Found:
        """What the index keeps of the URL as it is now. `known` is what the index has told it about that URL."""

    def __call__(self, task: list[tuple[str, Known]]) -> list[tuple[Found | None, set[Place]]]:
        """With the records that could not be read."""
        known = dict(task)
        results: list[tuple[Found | None, set[Place]]] = []
        for url, variants in self.reader.pages(list(known)):
            damaged = self.reader.watch()
            found = None
            with readers.going_past(url):
                found = self.examine(url, variants, known[url])
            results.append((found, damaged))
        return results


class Examiners:
    """Those of one catching up. A reader that shares its pages between indexes keeps all the work here."""

    def __init__(self, reader: PageReader) -> None:
        self.reader = reader
        self._here: dict[type, Examiner[Any, Any]] = {}
        self._pools: dict[type, readers.ReaderPool[Any, Any]] = {}

    def run(
        self, kind: type[Examiner[Known, Found]], asked: Mapping[str, Known], backlog: int
    ) -> Iterator[tuple[str, Found | None, set[Place]]]:
        """A page that defeats or kills its reader gives None."""
        tasks = list(readers.in_tasks(asked.items()))
        answers: Iterator[Sequence[tuple[Found | None, set[Place]] | None]]
        if backlog >= readers.PARALLEL_FROM and not self.reader.shares:
            answers = self._pool(kind).read(tasks)
        else:
            answers = map(self._examiner(kind), tasks)
        for task, results in zip(tasks, answers, strict=True):
            for (url, _), result in zip(task, results, strict=True):
                if result is None:
                    logging.getLogger("rorqual").warning("%s is left out, as its reader died on it.", url)
                found, damaged = result or (None, set())
                yield url, found, damaged

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()

    def _examiner(self, kind: type[Examiner[Known, Found]]) -> Examiner[Known, Found]:
        if kind not in self._here:
            self._here[kind] = kind(self.reader)
        return self._here[kind]

    def _pool(self, kind: type[Examiner[Any, Any]]) -> readers.ReaderPool[Any, Any]:
        if kind not in self._pools:
            location = self.reader.storage.absolute_location
            self._pools[kind] = readers.ReaderPool(partial(readers.over_storage, location, partial(_make, kind)))
        return self._pools[kind]


def _make(kind: type[Examiner[Known, Found]], storage: Storage) -> Examiner[Known, Found]:
    return kind(PageReader(storage))
