"""The pages that indexes read, and the records that turn out to be damaged."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rorqual.model.records import Place
from rorqual.store.archive.reader import ArchiveReader, DamagedRecord, Record
from rorqual.store.storage import Storage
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
        self.storage = storage
        self.shares = shares
        self._kept: dict[str, Variants] = {}
        self.source = Source(storage.catalog, self._archive)

    def pages(self, urls: Sequence[str]) -> Iterator[tuple[str, Variants]]:
        """As they are now. The URLs are distinct."""
        for start in range(0, len(urls), _URLS_PER_READ):
            some = urls[start : start + _URLS_PER_READ]
            found = current_variants(self.source, (url for url in some if url not in self._kept))
            for url in some:
                variants = found.pop(url, {})  # Popped, since a page that has been read holds its whole body.
                yield url, self._kept.setdefault(url, variants) if self.shares else variants

    def watch(self) -> set[Place]:
        """From now on, the records that cannot be read are added to this set."""
        self._archive.damaged = set()
        return self._archive.damaged

    def clear(self) -> None:
        self._kept.clear()
