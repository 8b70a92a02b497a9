"""A collection that an import or a pull writes to, and makes if there is none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from rorqual.engine.supervisor.recovery import crash
from rorqual.model.errors import UsageError
from rorqual.model.options import read_options
from rorqual.model.settings import SETTINGS
from rorqual.store import settings_file
from rorqual.store.database.migrations import NoCollection
from rorqual.store.folder import Folder, storage_errors
from rorqual.store.storage import Location, Storage

Pathlike = str | os.PathLike[str]


class Destination:
    def __init__(self, directory: Pathlike, catalog: str | None, archive: Pathlike | None) -> None:
        given = {"catalog": catalog, "archive": archive}
        self._places = read_options(SETTINGS, {name: value for name, value in given.items() if value is not None})
        folder = Folder(directory)
        self.location = Location.of(folder)._replace(**self._places)
        if self.location.catalog and folder.catalog.exists():
            raise UsageError(f"{folder.name} has its catalog elsewhere; move a collection with `rorqual copy`.")

    def exists(self) -> bool:
        try:
            Storage(self.location).close()
        except NoCollection:
            return False
        return True

    @contextmanager
    def writing(self) -> Iterator[tuple[Storage, int]]:
        """Open it as its only writer, and recover it. Yields the storage, and the lock for workers to inherit."""
        try:
            storage = Storage(self.location)
        except NoCollection:
            storage = Storage(self.location, create=True)
        with storage, storage.writing() as lock, storage_errors(storage.folder):
            storage.prepare_archive()
            crash.after_crash(storage)
            self.save_location(storage)
            yield storage, lock

    def save_location(self, storage: Storage) -> None:
        """Note where the catalog and the archive are, so that later commands need no flags."""
        path = storage.folder.settings
        if storage.catalog.server and not path.exists():
            storage.fetch_settings()
        if self._places or not path.exists():
            settings_file.save(path, self._places, {})
        storage.publish()
