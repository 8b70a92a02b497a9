"""A collection's pages, links, items and records as tables."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from rorqual.export.rows import Row
from rorqual.export.tables.columns import Columns, Scalar, columns_of
from rorqual.export.tables.row_file import RowFile
from rorqual.export.tables.writing import write_rows
from rorqual.model.errors import UsageError
from rorqual.views.pages.losses import Losses, Rows
from rorqual.views.pages.page import Page
from rorqual.views.pages.page_row import PageRow
from rorqual.views.pages.selection import LinkRow
from rorqual.views.pages.text import TEXT_FIELDS, check_selector, rows_of
from rorqual.views.reports.failed_calls import CallbackFailure

if TYPE_CHECKING:
    from rorqual.export.chunks.pages import Chunk


class RowExport(NamedTuple):
    rows: int
    damaged: list[str]  # The URLs whose records could not be read.


def export_pages(pages: Rows[Page], to: RowFile, *, text: bool, select: str | None) -> RowExport:
    if select is not None and not text:
        raise UsageError("`select` chooses the text of a page, so it needs text=True.")
    check_selector(select)
    columns = columns_of(PageRow, time=datetime) | dict.fromkeys(TEXT_FIELDS if text else (), Scalar.TEXT)
    losses = Losses()
    count = _write(rows_of(pages, losses, text=text, select=select), columns, to)
    return RowExport(count, list(dict.fromkeys(losses.urls + pages.damaged)))


def export_links(links: Rows[LinkRow], to: RowFile, *, text: bool) -> RowExport:
    columns = columns_of(LinkRow)
    if not text:
        del columns["text"]
    count = _write((dict(zip(columns, link, strict=False)) for link in links), columns, to)
    return RowExport(count, links.damaged)


def export_chunks(chunks: "Rows[Chunk]", to: RowFile) -> RowExport:
    from rorqual.export.chunks.pages import Chunk  # noqa: PLC0415

    columns = columns_of(Chunk, headings=list[str])
    count = _write(({**chunk._asdict(), "headings": list(chunk.headings)} for chunk in chunks), columns, to)
    return RowExport(count, chunks.damaged)


def export_failures(failures: Iterable[CallbackFailure], to: RowFile) -> RowExport:
    columns = columns_of(CallbackFailure) if to.format == "csv" else None  # In Parquet, a context has the user's types.
    return RowExport(_write(map(CallbackFailure._asdict, failures), columns, to), [])


def export_dicts(rows: Iterator[Row], to: RowFile) -> RowExport:
    """For items and records, whose keys are the user's."""
    count = _write(rows, None, to)
    return RowExport(count, rows.damaged if isinstance(rows, Rows) else [])


def _write(rows: Iterator[Row], columns: Columns | None, to: RowFile) -> int:
    with to.open() as out:
        return write_rows(rows, columns, out, to.format)
