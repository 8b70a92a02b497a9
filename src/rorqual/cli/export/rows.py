"""`export pages`, `links`, `items`, `failures` and `records`."""

import argparse
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude, warn_if_misnamed
from rorqual.export.tables.collected import export_dicts, export_failures, export_links, export_pages
from rorqual.export.tables.row_file import FORMATS, row_file
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.store.folder import Folder


def run(arguments: argparse.Namespace, path: Path | None, select: dict[str, Any]) -> int:
    if arguments.what in ("items", "failures") and any(
        value is not None and value is not False for value in select.values()
    ):
        raise UsageError(f"{arguments.what.title()} cannot be filtered; export them all.")
    to = row_file(path, arguments.format, Folder(arguments.dir))
    with common.collection(arguments) as collection:
        if arguments.what == "pages":
            pages = collection.pages(marks=arguments.marks, **select)
            result = export_pages(pages, to, text=arguments.text, select=arguments.select)
        elif arguments.what == "links":
            result = export_links(collection.links(text=arguments.text, **select), to, text=arguments.text)
        elif arguments.what == "items":
            result = export_dicts(collection.items(), to)
        elif arguments.what == "failures":
            result = export_failures(collection.failures(), to)
        else:
            result = export_dicts(collection.records(**select), to)
    if path:
        packing = " in gzip" if to.is_gzipped else ""
        common.say(f"Wrote {plural(result.rows, 'row')} to {path}, as {FORMATS[to.format]}{packing}.")
    warn_if_misnamed(to)
    if arguments.what in ("items", "failures"):
        return conclude(result.rows, result.damaged, f"No callback has left any {arguments.what} in this collection.")
    return conclude(result.rows, result.damaged)
