"""`export chunks`."""

import argparse
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude, warn_if_misnamed
from rorqual.export.chunks import MAX_CHARS
from rorqual.export.tables.collected import export_chunks
from rorqual.export.tables.row_file import row_file
from rorqual.model.text import plural
from rorqual.store.folder import Folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("chunks")
    group.add_argument(
        "--max-chars", metavar="N", type=int, help=f"characters in a chunk's text (default: {MAX_CHARS})"
    )


def run(arguments: argparse.Namespace, path: Path | None, filters: dict[str, Any]) -> int:
    to = row_file(path, arguments.format, Folder(arguments.dir))
    max_chars = MAX_CHARS if arguments.max_chars is None else arguments.max_chars
    with common.collection(arguments) as collection:
        result = export_chunks(collection.chunks(max_chars=max_chars, select=arguments.select, **filters), to)
    if path:
        common.say(f"Wrote {plural(result.rows, 'row')} to {path}.")
    warn_if_misnamed(to)
    cause = "No chunk has changed since that cursor." if arguments.since else "No selected page has any text."
    return conclude(result.rows, result.damaged, cause)
