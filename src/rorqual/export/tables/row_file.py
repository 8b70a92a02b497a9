"""Where rows go, and the format and compression that its name asks for."""

import gzip
import importlib
import io
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple, TextIO

from rorqual.model.errors import UsageError
from rorqual.store.folder import Folder
from rorqual.store.output.drafts import checked, draft_of, is_stream

FORMATS = {"jsonl": "JSON Lines", "json": "JSON", "csv": "CSV", "parquet": "Parquet"}
ENDINGS = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".parquet": "parquet"}

_OTHER_PACKING = (".bz2", ".xz", ".zst", ".br", ".zip", ".tar", ".tgz", ".7z", ".lz4")


class RowFile(NamedTuple):
    path: Path | None  # None is standard output.
    format: str
    is_gzipped: bool = False
    is_misnamed: bool = False  # Its ending is that of another format.
    stream: TextIO | None = None  # In place of standard output.

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The file takes the place of an earlier one only when it is whole."""
        if self.path is None:
            yield self.stream or sys.stdout
            return
        with (
            draft_of(self.path) as draft,
            draft.open("wb") as file,
            gzip.GzipFile("", "wb", 6, file, mtime=0) if self.is_gzipped else nullcontext(file) as packed,
            io.TextIOWrapper(packed, encoding="utf-8", newline="") as text,
        ):
            yield text


def row_file(
    path: Path | None,
    format: str | None,
    source: Folder,
    *,
    endings: Mapping[str, str] = ENDINGS,
    default: str | None = "jsonl",
    option: str | None = "--format",
) -> RowFile:
    """Refuses what cannot be written, before any work is done.

    `format` overrides the ending, and `option` is how the user gives it. `default` is for a name that says nothing.
    """
    name = checked(path, source).name.lower() if path else ""
    is_gzipped = name.endswith(".gz")
    _, dot, letters = name.removesuffix(".gz").rpartition(".")
    ending = dot and dot + letters
    if format is not None and format not in endings.values():
        raise UsageError(f"{format!r} is not a format; use one of {', '.join(dict.fromkeys(endings.values()))}.")
    if ending in _OTHER_PACKING:
        raise UsageError(f"Cannot pack {path} as {ending}; only the ending .gz compresses.")
    named = endings.get(ending)
    says_nothing = not ending or (path is not None and is_stream(path))
    format = format or named or (default if says_nothing else None)
    if format is None:
        remedy = f"end it with one of {' '.join(endings)}" + (f", or give {option}" if option else "")
        raise UsageError(f"Cannot tell the format of {path} from its name; {remedy}.")
    if format == "parquet":
        if is_gzipped:
            raise UsageError(f"Parquet is compressed already, and no reader opens it in gzip; take .gz off {path}.")
        if path is None and sys.stdout.isatty():
            raise UsageError("Parquet is not text; name a file with -o.")
        importlib.import_module("rorqual.export.tables.parquet")  # It says so if the extra is missing.
    return RowFile(path, format, is_gzipped, is_misnamed=named not in (None, format))
