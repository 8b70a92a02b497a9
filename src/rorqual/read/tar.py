"""The files of a streamed tar archive. `tarfile` alone takes a damaged or missing header for the end."""

import tarfile
from collections.abc import Callable, Iterator
from typing import Self

from rorqual.model.http import BLOCK
from rorqual.read.body import DecodeError
from rorqual.read.streams import Blocks, as_file, blocks_of


class Tar:
    def __init__(self, blocks: Blocks, on_damage: Callable[[str], None]) -> None:
        self._blocks = blocks
        self._on_damage = on_damage
        self._failure: DecodeError | None = None
        self._is_at_end = False
        self._is_skipping = False

    def files(self) -> Iterator[tuple[str, Blocks]]:
        """Past a damaged header it goes on at the next sound one."""
        stream = as_file(self._until_failure())
        try:
            with tarfile.open(fileobj=stream, mode="r|", ignore_zeros=True, tarinfo=self._watched_headers()) as archive:
                while info := archive.next():
                    if info.isfile():
                        yield info.name, self._content(archive, info)
                    archive.members.clear()  # type: ignore[attr-defined]  # Or it remembers every one.
        except tarfile.TarError as error:
            raise self._failure or error from None
        if self._failure:
            raise self._failure
        if not self._is_at_end:
            raise tarfile.ReadError("it is cut short, before its end mark")

    def _until_failure(self) -> Blocks:
        """An error is held back, or it would take the good bytes in tarfile's buffer along."""
        try:
            yield from self._blocks
        except DecodeError as error:
            self._failure = error

    def _content(self, archive: tarfile.TarFile, info: tarfile.TarInfo) -> Blocks:
        if info.issparse() and (file := archive.extractfile(info)):
            yield from blocks_of(file)
            return
        left = info.size
        while left > 0:  # Not by `extractfile`, which drops a read that comes short.
            block = archive.fileobj.read(min(left, BLOCK))
            if not block:
                raise self._failure or DecodeError(f"{info.name} is cut short")
            left -= len(block)
            yield block

    def _watched_headers(self) -> type[tarfile.TarInfo]:
        note = self._note

        class Watched(tarfile.TarInfo):
            @classmethod
            def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
                try:
                    info = super().fromtarfile(archive)
                except tarfile.HeaderError as error:
                    note(type(error).__name__, archive.offset)
                    raise
                note(None, archive.offset)
                return info

        return Watched

    def _note(self, error: str | None, offset: int) -> None:
        if error is None:
            self._is_at_end = False
            self._is_skipping = False
        elif error == "EOFHeaderError":
            self._is_at_end = True
        elif error == "InvalidHeaderError" and not self._is_skipping:
            self._is_skipping = True
            self._on_damage(f"a bad header at byte {offset:,}")
