"""A stretch of the log as an index gets it, with the pages that it names."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rorqual.model.records import Logged, Place
from rorqual.model.request_key import address_of
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord, Record
from rorqual.store.storage import Storage
from rorqual.views.indexes.follow.build import Build
from rorqual.views.pages.page import Page, Source
from rorqual.views.pages.selection import current_variants

Variants = dict[str, Page]  # A URL's page and its twin, by the keys of their rows.

_URLS_PER_READ = 500


class _WatchedArchive(ArchiveReader):
    """It notes each record that could not be read, however deep in a reader the error is caught."""

    def __init__(self, storage: Storage) -> None:
        super().__init__(lambda name: storage.files.open(name), storage.catalog.captures.response_of)
        self.damaged: set[Place] = set()

    @contextmanager
    def record_at(self, place: Place) -> Iterator[Record]:
        try:
            with super().record_at(place) as record:
                yield record
        except DamagedRecord:
            self.damaged.add(place)
            raise


class PageReader:
    """With `shares`, a page is kept until `clear`, so that it is read and parsed once for several indexes."""

    def __init__(self, storage: Storage, *, shares: bool = False) -> None:
        self._archive = _WatchedArchive(storage)
        self._shares = shares
        self._kept: dict[str, Variants] = {}
        self.source = Source(storage.catalog, self._archive)

    def pages(self, urls: Sequence[str]) -> Iterator[tuple[str, Variants]]:
        """As they are now. The URLs are distinct."""
        for start in range(0, len(urls), _URLS_PER_READ):
            some = urls[start : start + _URLS_PER_READ]
            found = current_variants(self.source, (url for url in some if url not in self._kept))
            for url in some:
                variants = found.pop(url, {})  # Popped, since a page that has been read holds its whole body.
                yield url, self._kept.setdefault(url, variants) if self._shares else variants

    def watch(self) -> set[Place]:
        """From now on, the records that cannot be read are added to this set."""
        self._archive.damaged = set()
        return self._archive.damaged

    def clear(self) -> None:
        self._kept.clear()


@dataclass
class Entries:
    logged: Sequence[Logged]
    again: Sequence[str]  # URLs whose records could not be read before, and may be readable now.
    end: int  # The entry at which this catching up ends.
    backlog: int  # About how many entries and URLs it takes in all.
    reader: PageReader
    build: Build

    def urls(self, among: Iterable[Logged] | None = None) -> list[str]:
        """Those that may have changed, each once."""
        named = (address_of(each.capture.url) for each in (self.logged if among is None else among))
        return list(dict.fromkeys([*self.again, *named]))

    @contextmanager
    def reading(self, url: str) -> Iterator[set[Place]]:
        """If a record cannot be read in here, the URL comes `again` once it can."""
        damaged = self.reader.watch()
        yield damaged
        self.build.set_damage(url, damaged)
