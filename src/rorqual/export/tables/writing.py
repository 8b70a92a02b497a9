"""Writing rows in any of the formats, whether or not their columns are known beforehand."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rorqual.export.rows import Row, write_csv, write_json, write_jsonl
from rorqual.export.tables.columns import Columns, ColumnType, widen


def write_rows(rows: Iterable[Row], columns: Columns | None, out: TextIO, format: str) -> int:
    """Returns the number of rows. Without `columns`, they are found from the rows."""
    if format == "jsonl":
        return write_jsonl(rows, out)
    if format == "json":
        return write_json(rows, out)
    if columns is None:
        # Reading the source twice would lose the keys that a running crawl adds in between.
        with spooling() as spool:
            found: dict[str, ColumnType] = {}
            for row in rows:
                widen(found, row)
                spool.add(row)
            return write_rows(spool, found, out, format)
    if format == "csv":
        return write_csv(rows, list(columns), out)
    from rorqual.export.tables.parquet import write_parquet  # noqa: PLC0415

    return write_parquet(rows, columns, out.buffer)


class RowSpool:
    """Rows that wait on disk."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def add(self, row: Row) -> None:
        self._file.write(json.dumps(row) + "\n")

    def __iter__(self) -> Iterator[Row]:
        self._file.seek(0)
        return map(json.loads, self._file)


@contextmanager
def spooling() -> Iterator[RowSpool]:
    with tempfile.TemporaryFile("w+", encoding="ascii") as file:
        yield RowSpool(file)
