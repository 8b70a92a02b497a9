"""Recognising and opening a SOIF file, plain or gzipped."""

import contextlib
import gzip
import mmap
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

from rorqual.jobs.destination import Pathlike
from rorqual.model.errors import UsageError
from rorqual.read.soif import is_soif


def holds_soif(path: Pathlike) -> bool:
    if Path(path).is_file():  # A pipe can be read only once.
        with contextlib.suppress(OSError, EOFError, zlib.error), _opened(Path(path)) as file:
            return is_soif(file.read(4096))
    return False


@contextlib.contextmanager
def mapped(path: Path) -> Iterator[mmap.mmap]:
    """Its bytes, decompressed to a temporary file if need be, so that a large one takes no memory."""
    with _opened(path) as file, tempfile.TemporaryFile() as plain:
        if isinstance(file, gzip.GzipFile):
            try:
                shutil.copyfileobj(file, plain)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise UsageError(f"{path} is a damaged gzip file: {error}.") from None
            plain.flush()
        with mmap.mmap((plain if plain.tell() else file).fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data


def _opened(path: Path) -> gzip.GzipFile | BufferedReader:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return gzip.GzipFile(path) if is_packed else path.open("rb")
