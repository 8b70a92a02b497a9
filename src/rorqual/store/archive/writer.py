"""Appending to WARC files.

The catalog learns of a file before it exists, and of its length only after that much is on disk.
So after a crash, cutting each open file back to its committed length leaves whole records only.
"""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from rorqual.model.records import Place
from rorqual.model.settings import Settings
from rorqual.model.version import VERSION
from rorqual.store.archive import records
from rorqual.store.archive.files import Appender, Files


class Extent(NamedTuple):
    """How much of a file is safely stored. A full file is never written again."""

    name: str
    length: int
    is_full: bool = False


def describe(settings: Settings) -> dict[str, str]:
    """The fields of a warcinfo record."""
    return {
        "software": f"Rorqual/{VERSION}",
        "format": "WARC File Format 1.1",
        "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
        "robots": "ignore" if settings.ignore_robots else "obey",
        "http-header-user-agent": settings.user_agent + (f" (+{settings.contact})" if settings.contact else ""),
        **({"operator": settings.contact} if settings.contact else {}),
    }


class WarcWriter:
    def __init__(self, files: Files, claim: Callable[[], str], max_size: int, about: Mapping[str, str]) -> None:
        """`claim` has the catalog name an open file, old or new, that is this writer's alone."""
        self._files = files
        self._claim = claim
        self._max_size = max_size
        self._about = about
        self._file: Appender | None = None
        self._name = ""
        self._synced = 0
        self._full: list[Extent] = []

    def append(self, parts: Iterable[bytes]) -> tuple[Place, int]:
        """Write records that belong together, and return where they are and how long."""
        file = self._file or self._open()
        place = Place(self._name, file.length)
        file.write(parts)
        if file.length >= self._max_size or file.is_crowded:
            self._end(file)
        return place, file.length - place.offset

    def sync(self) -> list[Extent]:
        """Store all, and return what the catalog should now commit."""
        extents = self._full
        self._full = []
        if self._file and self._synced < self._file.length:
            extents.append(self._flush(self._file))
        return extents

    def finish(self) -> list[Extent]:
        """`sync`, with the last file full too."""
        if self._file:
            self._end(self._file)
        return self.sync()

    def _end(self, file: Appender) -> None:
        self._full.append(self._flush(file)._replace(is_full=True))
        file.close()
        self._file = None

    def _flush(self, file: Appender) -> Extent:
        if self._synced < file.length:
            file.sync()
            self._synced = file.length
        return Extent(self._name, file.length)

    def _open(self) -> Appender:
        self._name = self._claim()
        file = self._files.append_to(self._name)
        self._file = file
        self._synced = file.length
        if not file.length:
            file.write(records.warcinfo(self._name, time.time(), self._about))
        return file
