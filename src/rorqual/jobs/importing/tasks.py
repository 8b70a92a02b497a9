"""What importing processes are asked to do."""

import zlib
from typing import NamedTuple

from rorqual.jobs.importing.sources import SourceFile

OVERLAP = 5  # The exit code of a process whose file has records in common with another's.


class Share(NamedTuple):
    """One of so many parts of all URLs."""

    number: int = 0
    of: int = 1

    def holds(self, url: str) -> bool:
        return zlib.crc32(url.encode()) % self.of == self.number


class ReadFile(NamedTuple):
    source: SourceFile
    share: Share


class ResolveRevisits(NamedTuple):
    share: Share
    may_infer: bool  # That a 304 which names no original stands for the answer before it.


Task = ReadFile | ResolveRevisits
