"""Each export of the command line as a download, by the name of its file."""

import importlib.util
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from rorqual.api.collection import Collection
from rorqual.export import rdf
from rorqual.export.tables.collected import (
    RowExport,
    export_chunks,
    export_dicts,
    export_failures,
    export_links,
    export_pages,
)
from rorqual.export.tables.row_file import FORMATS, RowFile
from rorqual.model.errors import UsageError
from rorqual.store.scratch import ScratchSet
from rorqual.web.streaming import as_text

if TYPE_CHECKING:
    from rorqual.read.rdf.report import Report

Among = ScratchSet | None  # The URLs in view, or None for all.
Export = Callable[[Collection, Among, BinaryIO], list[str]]  # It returns the URLs whose records could not be read.
_Table = Callable[[Collection, Among, RowFile], RowExport]


def has_parquet() -> bool:
    return importlib.util.find_spec("pyarrow") is not None


def _pages(collection: Collection, among: Among, to: RowFile, *, text: bool = False) -> RowExport:
    return export_pages(collection.pages(marks=True, among=among), to, text=text, select=None)


def _links(collection: Collection, among: Among, to: RowFile, *, text: bool = False) -> RowExport:
    return export_links(collection.links(text=text, among=among), to, text=text)


def _failures(collection: Collection, among: Among, to: RowFile) -> RowExport:
    return export_failures((each for each in collection.failures() if among is None or each.url in among), to)


def _table(write: _Table, format: str, collection: Collection, among: Among, out: BinaryIO) -> list[str]:
    check_format(format)
    with as_text(out) as text:
        return write(collection, among, RowFile(None, format, stream=text)).damaged


def check_format(format: str) -> None:
    if format == "parquet" and not has_parquet():
        raise UsageError("Rorqual was installed without Parquet; download CSV or JSON Lines instead.")


def _rdf(format: str, collection: Collection, among: Among, out: BinaryIO) -> list[str]:
    damaged = []

    def note(report: "Report") -> None:
        if report.damaged:
            damaged.append(report.url)

    rdf.write(collection.quads(on_report=note, among=among), out, rdf.Layout(format, None))
    return damaged


def _soif(collection: Collection, among: Among, out: BinaryIO) -> list[str]:
    objects = collection.soif(among=among)
    out.writelines(objects)
    return objects.damaged


_TABLES: dict[str, _Table] = {
    "pages": _pages,
    "pages-text": partial(_pages, text=True),
    "links": _links,
    "links-text": partial(_links, text=True),
    "chunks": lambda collection, among, to: export_chunks(collection.chunks(among=among), to),
    "items": lambda collection, among, to: export_dicts(collection.items(among=among), to),
    "records": lambda collection, among, to: export_dicts(collection.records(among=among), to),
    "failures": _failures,
}

EXPORTS: dict[str, Export] = {
    **{f"{name}.{format}": partial(_table, write, format) for name, write in _TABLES.items() for format in FORMATS},
    **{f"rdf{endings[0]}": partial(_rdf, format) for format, endings in rdf.FORMATS.items()},
    "archive.warc.gz": lambda collection, among, out: collection.streamed(among).warc(out),
    "archive.wacz": lambda collection, among, out: collection.streamed(among).wacz(out),
    "mirror.zip": lambda collection, among, out: collection.streamed(among).mirror(out),
    "markdown.zip": lambda collection, among, out: collection.streamed(among).markdown(out),
    "screenshots.zip": lambda collection, among, out: collection.streamed(among).screenshots(out),
    "llms.txt": lambda collection, among, out: collection.streamed(among).llms(out),
    "llms-full.txt": lambda collection, among, out: collection.streamed(among).llms(out, full=True),
    "summaries.soif": _soif,
}
