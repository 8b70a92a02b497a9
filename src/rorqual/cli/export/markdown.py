"""`export markdown`."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude
from rorqual.export.markdown.pages import MarkdownExport
from rorqual.model.errors import UsageError
from rorqual.model.text import plural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("text and Markdown")
    group.add_argument("--select", metavar="CSS", help="the elements that hold the content (default: found by itself)")
    group.add_argument("--prune", action="store_true", help="for markdown: remove the files of pages that are gone")


def run(arguments: argparse.Namespace, path: Path | None, filters: dict[str, Any]) -> int:
    folder = arguments.output
    if path is None or not folder:
        raise UsageError("`export markdown` writes a file for each page; name their folder with -o DIR.")
    with common.collection(arguments) as collection:
        result = collection.export_markdown(folder, select=arguments.select, prune=arguments.prune, **filters)
    if arguments.format:
        common.show_json(dataclasses.asdict(result))
    else:
        _tell(result, arguments)
    selected = result.written + result.unchanged + result.without_text + result.views + len(result.left_alone)
    return conclude(selected, result.damaged)


def _tell(result: MarkdownExport, arguments: argparse.Namespace) -> None:
    removed = f", {result.removed:,} removed" if arguments.prune else ""
    common.say(
        f"Wrote {plural(result.written, 'file')} to {arguments.output}; {result.unchanged:,} unchanged{removed}."
    )
    if result.without_text:
        cause = f"no text in {arguments.select!r}" if arguments.select else "no text"
        common.say(f"Left out {plural(result.without_text, 'URL')} with {cause}.")
    if result.views:
        common.say(f"Left out {plural(result.views, 'other view')} of known pages; see `view_of` in `export pages`.")
    what = "Left alone, as edited or not written by an export (move them away to have them renewed)"
    for line in common.some(what, result.left_alone):
        common.say(line)
