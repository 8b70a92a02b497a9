"""A folder of collections, each in a folder of its name."""

import os
import shutil
import unicodedata
from contextlib import suppress
from pathlib import Path

from rorqual.model.errors import BusyError, StorageError, UsageError
from rorqual.model.text import printable
from rorqual.store.folder import Folder, storage_errors

LONGEST_NAME = 60  # At four bytes a character, that is within what any file system takes.

# These have a meaning in a path on some system, or in a URL.
_RESERVED = '/\\:*?"<>|#%'


class WorkspaceFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"Cannot use {path} as a workspace: {error.strerror}.") from None
        if Folder(self.path).catalog.exists():
            raise UsageError(f"{path} is a collection; a workspace is a folder with collections in it.")

    def collections(self) -> list[Folder]:
        names = sorted((path.name for path in self.path.glob("*")), key=str.casefold)
        return [folder for folder in map(self.find, names) if folder]

    def find(self, name: str) -> Folder | None:
        """The one way from a name to a path. A symbolic link could lead out of the workspace."""
        if _fault_of(name):
            return None
        folder = Folder(self.path / name)
        with suppress(OSError):
            if not folder.path.is_symlink() and (folder.is_collection() or folder.is_empty()):
                return folder
        return None

    def create(self, typed: str) -> str:
        """Gives the name as it is stored. A collection of that name that is still empty will do."""
        name = tidy_name(typed)
        found = self.find(name)
        if not (found and found.is_empty()):
            self._check_is_free(name)
            folder = Folder(self.path / name)
            with storage_errors(folder):
                folder.path.mkdir()
        return name

    def rename(self, folder: Folder, name: str) -> None:
        self.check_renaming(folder, name)
        with folder.writing(), storage_errors(folder):
            folder.path.rename(self.path / name)

    def check_renaming(self, folder: Folder, name: str) -> None:
        self._check_is_free(name, but_for=folder.path.name)
        if folder.is_being_written():
            raise BusyError("A crawl is running in this collection; stop it, and then rename it.")

    def delete(self, folder: Folder) -> None:
        """Files that the user has put into its folder stay."""
        if folder.is_being_written():
            raise BusyError("Another program is writing to this collection; stop it, and then delete it.")
        with folder.writing(), storage_errors(folder):
            for path in folder.own_paths():
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)
        with suppress(OSError):
            folder.path.rmdir()

    def _check_is_free(self, name: str, but_for: str | None = None) -> None:
        """Some file systems take no heed of letter case, and people take little."""
        for other in (path.name for path in self.path.iterdir()):
            if other != but_for and unicodedata.normalize("NFC", other).casefold() == name.casefold():
                raise UsageError(f"The name “{other}” is taken; choose another.")


def tidy_name(typed: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if fault := _fault_of(name):
        raise UsageError(fault)
    return name


def _fault_of(name: str) -> str | None:
    if not name.strip():
        return "Give the collection a name, such as “Town council 2027”."
    if len(name) > LONGEST_NAME:
        return f"A name may have {LONGEST_NAME} characters, and this one has {len(name):,}."
    if name.startswith("."):
        return "A name cannot start with a dot."
    if marks := [mark for mark in name if mark in _RESERVED or printable(mark) != mark]:
        return f"A name cannot have “{printable(marks[0])}” in it; try one such as “example.org” or “Town council”."
    return None
