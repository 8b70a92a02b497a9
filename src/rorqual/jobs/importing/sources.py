"""The files to import: those named, those in folders, and those in a WACZ."""

import hashlib
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from rorqual.model.errors import UsageError
from rorqual.store.storage import Storage

_ARCHIVE_NAME = re.compile(r"\.(w?arc(\.gz)?(\.open)?|wacz)$", re.IGNORECASE)


class SourceFile(NamedTuple):
    path: str
    size: int
    modified: int = 0
    member: str | None = None
    is_own: bool = False  # A file of the collection's archive, which stays where it is.

    @property
    def name(self) -> str:
        return f"{self.path}#{self.member}" if self.member else self.path

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:32]

    @contextmanager
    def open(self, storage: Storage) -> Iterator[IO[bytes]]:
        if self.member is None:
            with storage.files.open(self.path) if self.is_own else Path(self.path).open("rb") as file:
                yield file
            return
        # Copied out, since a zip member seeks by reading, and one bad byte in it would cost its whole end.
        with zipfile.ZipFile(self.path) as package, tempfile.TemporaryFile(dir=storage.folder.scratch) as copy:
            del package.getinfo(self.member).CRC  # Without it zipfile checks nothing, and each record is checked later.
            with package.open(self.member) as member:
                shutil.copyfileobj(member, copy)
            copy.seek(0)
            yield copy


def find_sources(paths: Iterable[str | os.PathLike[str]]) -> list[SourceFile]:
    found: dict[Path, Path] = {}
    for path in (Path(each).expanduser() for each in paths):
        if path.is_dir():
            inside = [
                each for each in sorted(path.rglob("[!.]*")) if _ARCHIVE_NAME.search(each.name) and each.is_file()
            ]
            if not inside:
                raise UsageError(f"There is no .warc, .arc or .wacz file in {path}; name the files themselves.")
        elif path.is_file():
            inside = [path]
        elif path.exists():
            raise UsageError(f"{path} is not an ordinary file; save the archive to one first.")
        else:
            raise UsageError(f"There is no file {path}; name WARC, ARC or WACZ files, or folders of them.")
        found |= {each.resolve(): each for each in inside}
    return [source for path in found.values() for source in _sources_in(path)]


def _sources_in(path: Path) -> list[SourceFile]:
    try:
        with path.open("rb") as file:
            is_package = file.read(4) == b"PK\x03\x04"
            status = path.stat()
        if not is_package:
            return [SourceFile(str(path), status.st_size, status.st_mtime_ns)]
        with zipfile.ZipFile(path) as package:
            members = [each for each in package.infolist() if _ARCHIVE_NAME.search(each.filename)]
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except zipfile.BadZipFile:
        members = []
    # A WACZ stores its files as they are, so their records can be found even when its directory is lost.
    return [SourceFile(str(path), each.file_size, status.st_mtime_ns, each.filename) for each in members] or [
        SourceFile(str(path), status.st_size, status.st_mtime_ns)
    ]
