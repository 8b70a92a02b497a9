"""The part of `Collection` that holds the storage open, and opens it anew if its catalog is replaced."""

import os
import threading
from typing import Self

from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS, Settings
from rorqual.policy.routes import typed_address
from rorqual.policy.scope import Scope
from rorqual.store import settings_file
from rorqual.store.catalog import Catalog
from rorqual.store.folder import DEFAULT
from rorqual.store.storage import Storage
from rorqual.views.pages.page import Source
from rorqual.views.reports import why

_NO_FILE = -1


class OpenCollection:
    def __init__(self, directory: str | os.PathLike[str] = DEFAULT, *, catalog: str | None = None) -> None:
        """A collection in PostgreSQL can be opened by its `catalog` alone, on any machine."""
        self._place = read_options(SETTINGS, {"catalog": catalog})["catalog"]
        self._open_storage = Storage.find(directory, self._place)
        self._folder = self._open_storage.folder
        self._catalog_identity = self._folder.catalog_identity()
        self._is_closed = False
        self._last_source: Source | None = None
        self._opening = threading.RLock()  # Threads may share a collection, and must not each open its parts.

    def is_replaced(self) -> bool:
        """Whether the catalog's file was deleted, rebuilt or restored since it was opened. The next use reopens it."""
        return self._folder.catalog_identity() != self._catalog_identity

    def close(self) -> None:
        self._is_closed = True
        self._open_storage.index_folder.close()
        self._open_storage.close()

    @property
    def _storage(self) -> Storage:
        """Opened anew if the catalog was replaced, or it would go on answering from its deleted file."""
        with self._opening:
            if self.is_replaced() and not self._is_closed:
                self._open_storage.close()  # First, since closing it later would drop the new one's locks too.
                self._catalog_identity = _NO_FILE
                self._open_storage = Storage.find(self._folder.path, self._place)
                self._catalog_identity = self._folder.catalog_identity()
            return self._open_storage

    @property
    def _catalog(self) -> Catalog:
        return self._storage.catalog

    @property
    def _source(self) -> Source:
        storage = self._storage
        # It is kept for what it has learnt about each site.
        if self._last_source is None or self._last_source.catalog is not storage.catalog:
            self._last_source = Source(storage.catalog, storage.archive, storage.absolute_location)
        return self._last_source

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Collection({self._folder.name!r})"

    def _known_as(self, url: str) -> str:
        return why.stored_page(self._catalog, self._scope(), typed_address(url))

    def _settings(self) -> Settings:
        return settings_file.settings(self._folder.settings)

    def _scope(self) -> Scope:
        return self._catalog.scope(self._settings())
