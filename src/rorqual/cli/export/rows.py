"""`export pages`, `links`, `items` and `records`."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from rorqual.api.collection import Collection
from rorqual.cli import common
from rorqual.cli.common.output import conclude, output
from rorqual.export.rows import write_rows
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.views.pages.losses import Losses, Rows
from rorqual.views.pages.page import PAGE_FIELDS
from rorqual.views.pages.selection import LinkRow
from rorqual.views.pages.text import TEXT_FIELDS, check_selector, row_with_text

T = TypeVar("T")


def run(arguments: argparse.Namespace, path: Path | None, select: dict[str, Any]) -> int:
    format = arguments.format or ("csv" if path and path.suffix.lower() == ".csv" else "jsonl")
    with common.collection(arguments) as collection:
        losses = Losses()
        rows, fields = _rows(collection, arguments, select, format, losses)
        with output(path) as out:
            count = write_rows(rows, fields, out, format)
    if path:
        common.say(f"Wrote {plural(count, 'row')} to {path}, as {'CSV' if format == 'csv' else 'JSON Lines'}.")
    return conclude(count, losses.urls)


def _rows(
    collection: Collection, arguments: argparse.Namespace, select: dict[str, Any], format: str, losses: Losses
) -> tuple[Iterator[Mapping[str, Any]], Sequence[str]]:
    if arguments.what == "pages":
        check_selector(arguments.select)
        pages = _noting(collection.pages(marks=arguments.marks, **select), losses)
        if arguments.text:
            return (row_with_text(page, arguments.select, losses) for page in pages), (*PAGE_FIELDS, *TEXT_FIELDS)
        return (page.as_dict() for page in pages), PAGE_FIELDS
    if arguments.what == "links":
        fields = LinkRow._fields if arguments.text else LinkRow._fields[:-1]
        links = _noting(collection.links(text=arguments.text, **select), losses)
        return (dict(zip(fields, link, strict=False)) for link in links), fields
    if arguments.what == "items" and any(value is not None and value is not False for value in select.values()):
        raise UsageError("Items cannot be filtered; export them all.")
    rows = collection.items if arguments.what == "items" else partial(collection.records, **select)
    # A CSV file needs all its columns first, which takes a pass of its own.
    names = {name: None for row in rows() for name in row} if format == "csv" else {}
    return _noting(rows(), losses), list(names)


def _noting(rows: Iterator[T], losses: Losses) -> Iterator[T]:
    """The rows; after the last, the URLs that damage has cost them are added to `losses`."""
    yield from rows
    for url in rows.damaged if isinstance(rows, Rows) else ():
        losses.add(url)
