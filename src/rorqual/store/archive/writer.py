"""Appending to WARC files.

The catalog learns of a file before it exists, and of its length only after that much is on disk.
So after a crash, cutting each open file back to its committed length leaves whole records only.
"""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from rorqual.model.http import BLOCK
from rorqual.model.records import Place
from rorqual.model.settings import Settings
from rorqual.model.version import VERSION
from rorqual.store.archive import records
from rorqual.store.folder import sync_folder


class Extent(NamedTuple):
    """How much of a file is safely on disk. A sealed file is never written again."""

    name: str
    length: int
    sealed: bool = False


def describe(settings: Settings) -> dict[str, str]:
    """The fields of a warcinfo record."""
    return {
        "software": f"Rorqual/{VERSION}",
        "format": "WARC File Format 1.1",
        "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
        "robots": "ignore" if settings.ignore_robots else "obey",
        "http-header-user-agent": settings.user_agent,
        **({"operator": settings.contact} if settings.contact else {}),
    }


class WarcWriter:
    def __init__(self, folder: Path, claim: Callable[[], str], max_size: int, about: Mapping[str, str]) -> None:
        """`claim` has the catalog name an open file, old or new, that is this writer's alone."""
        self._folder, self._claim, self._max_size, self._about = folder, claim, max_size, about
        self._file: IO[bytes] | None = None
        self._name = ""
        self._length = self._synced = 0
        self._full: list[Extent] = []

    def append(self, parts: Iterable[bytes]) -> tuple[Place, int]:
        """Write records that belong together, and return where they are and how long."""
        file = self._file or self._open()
        place = Place(self._name, self._length)
        length = sum(map(file.write, parts))
        self._length += length
        if self._length >= self._max_size:
            self._full.append(self._flush()._replace(sealed=True))
            self.close()
        return place, length

    def sync(self) -> list[Extent]:
        """Put all on disk, and return what the catalog should now commit."""
        extents, self._full = self._full, []
        if self._file and self._synced < self._length:
            extents.append(self._flush())
        return extents

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _flush(self) -> Extent:
        assert self._file is not None
        self._file.flush()
        os.fsync(self._file.fileno())
        self._synced = self._length
        return Extent(self._name, self._length)

    def _open(self) -> IO[bytes]:
        self._name = self._claim()
        file = self._file = (self._folder / self._name).open("ab", buffering=BLOCK)
        self._length = self._synced = file.tell()
        if not self._length:
            sync_folder(self._folder)
            self._length = sum(map(file.write, records.warcinfo(self._name, time.time(), self._about)))
        return file
