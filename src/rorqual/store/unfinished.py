"""The marks of a rebuild or a copy that is under way or was cut off. Until it ends, the collection is not whole.

One is in the folder, from before there is a catalog. The other is in the catalog, for those who have only its URL.
"""

import io
from typing import NamedTuple, Self

from rorqual.model.errors import StorageError
from rorqual.store.archive.files import FolderFiles
from rorqual.store.catalog import Catalog
from rorqual.store.folder import Folder

REBUILD = "rebuild"
COPY = "copy"

_FILE = ".unfinished"
_FACTS = {REBUILD: "rebuilding", COPY: "copying"}


class Unfinished(NamedTuple):
    job: str
    command: str  # That finishes it.

    @classmethod
    def in_folder(cls, folder: Folder) -> Self | None:
        try:
            job, _, command = (folder.path / _FILE).read_text("utf-8", "surrogateescape").partition("\n")
        except OSError:
            return None
        return cls(job, command)

    @classmethod
    def in_catalog(cls, catalog: Catalog) -> Self | None:
        for job, fact in _FACTS.items():
            if command := catalog.facts.get(fact):
                return cls(job, command if isinstance(command, str) else "rorqual import --rebuild")
        return None

    def mark_folder(self, folder: Folder) -> None:
        folder.path.mkdir(parents=True, exist_ok=True)
        FolderFiles(folder.path).put(_FILE, io.BytesIO("\n".join(self).encode("utf-8", "surrogateescape")))

    def mark_catalog(self, catalog: Catalog) -> None:
        catalog.facts.set(_FACTS[self.job], self.command)

    def clear_catalog(self, catalog: Catalog) -> None:
        catalog.facts.set(_FACTS[self.job], False)

    def clear_folder(self, folder: Folder) -> None:
        FolderFiles(folder.path).delete(_FILE)

    def error(self, name: str) -> StorageError:
        what = "its rebuild" if self.job == REBUILD else "a copy to it"
        return StorageError(
            f"{name} is not whole: {what} was cut off, or is still running; `{self.command}` finishes it."
        )
