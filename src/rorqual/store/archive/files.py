"""Where WARC files are kept: the little that the archive asks of a folder or a bucket, and a folder that gives it."""

import fcntl
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

from rorqual.model.errors import StorageError
from rorqual.model.http import BLOCK
from rorqual.store import privacy
from rorqual.store.folder import sync_folder


class Appender(Protocol):
    length: int
    is_crowded: bool  # It has as many parts as it can have, so it must end here, whatever its size.

    def write(self, parts: Iterable[bytes]) -> None: ...

    def sync(self) -> None:
        """Once this returns, all that was written survives a power cut, and other machines can read it."""

    def close(self) -> None: ...


class Files(Protocol):
    name: str
    path: Path | None  # If it is a folder.

    def check(self) -> None:
        """Raise unless files can be written."""

    def sizes(self) -> dict[str, int]:
        """Of all files but the hidden ones, whose names start with a dot."""

    def size(self, name: str) -> int | None: ...

    def open(self, name: str) -> IO[bytes]: ...

    def append_to(self, name: str) -> Appender: ...

    def finish(self, name: str, length: int, *, writer_may_live: bool = False) -> None:
        """Give a file its final form, with this length. It can be interrupted and repeated."""

    def put(self, name: str, content: IO[bytes]) -> None:
        """Store a whole file, which appears whole or not at all."""

    def delete(self, name: str) -> None: ...


class FolderFiles:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._folder = path
        self.path: Path | None = path

    def check(self) -> None:
        if not self._folder.is_dir() or not os.access(self._folder, os.W_OK):
            raise StorageError(
                f"The archive is the folder {self.name}, which cannot be written to here; "
                "mount it at that path, or use an s3:// archive."
            )

    def sizes(self) -> dict[str, int]:
        names = (path.name for path in self._folder.glob("[!.]*") if path.is_file())
        return {name: size for name in names if (size := self.size(name)) is not None}

    def size(self, name: str) -> int | None:
        try:
            return (self._folder / name).stat().st_size
        except (FileNotFoundError, NotADirectoryError):
            return None

    def open(self, name: str) -> IO[bytes]:
        return open(f"{self._folder}/{name}", "rb")  # noqa: PTH123  A Path costs more than the opening.

    def append_to(self, name: str) -> Appender:
        return _FileAppender(self._folder / name)

    def finish(self, name: str, length: int, *, writer_may_live: bool = False) -> None:
        if writer_may_live:
            with self.open(name) as old:  # A writer that wakes up keeps the old file, which no longer has a name.
                self.put(name, old, length)
        elif (self.size(name) or 0) > length:
            with (self._folder / name).open("r+b") as file:
                file.truncate(length)
                _sync(file)

    def put(self, name: str, content: IO[bytes], length: int | None = None) -> None:
        draft = self._folder / f".{name}.{os.urandom(4).hex()}"
        try:
            with open(draft, "wb", opener=privacy.opener) as file:
                shutil.copyfileobj(content, file, BLOCK)
                if length is not None and length < file.tell():
                    file.truncate(length)
                _sync(file)
            draft.replace(self._folder / name)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(self._folder)

    def delete(self, name: str) -> None:
        # A `put` that was killed leaves its draft, which would outlive a purge.
        for path in [*self._folder.glob(f".{name}.*"), self._folder / name]:
            with suppress(FileNotFoundError):
                path.unlink()
                sync_folder(self._folder)


class _FileAppender:
    is_crowded = False

    def __init__(self, path: Path) -> None:
        self._file = open(path, "ab", buffering=BLOCK, opener=privacy.opener)  # noqa: SIM115 - until `close`
        self.length = self._file.tell()
        if not self.length:
            sync_folder(path.parent)

    def write(self, parts: Iterable[bytes]) -> None:
        self.length += sum(map(self._file.write, parts))

    def sync(self) -> None:
        _sync(self._file)

    def close(self) -> None:
        self._file.close()


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())
    if hasattr(fcntl, "F_FULLFSYNC"):  # On macOS, fsync leaves the data in the drive's cache.
        with suppress(OSError):  # Not every file system has it.
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
