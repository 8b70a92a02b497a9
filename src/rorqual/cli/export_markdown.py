"""`export markdown`."""

import argparse
import dataclasses
from typing import Any

from rorqual.api import UsageError
from rorqual.cli import common
from rorqual.model.text import plural

_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("text and Markdown")
    group.add_argument("--select", metavar="CSS", help="the elements that hold the content (default: found by itself)")
    group.add_argument("--prune", action="store_true", help="for markdown: remove the files of pages that are gone")


def check(arguments: argparse.Namespace) -> None:
    if arguments.prune and arguments.what != "markdown":
        raise UsageError("--prune goes with `export markdown`.")
    has_text = arguments.what == "markdown" or (arguments.what == "pages" and arguments.text)
    if arguments.select is not None and not has_text:
        raise UsageError("--select goes with `export markdown` or `export pages --text`.")


def run(arguments: argparse.Namespace, filters: dict[str, Any]) -> int:
    folder = arguments.output
    if folder in (None, "", "-"):
        raise UsageError("`export markdown` writes a file for each page; name their folder with -o DIR.")
    if arguments.format not in (None, "jsonl") or arguments.text:
        raise UsageError("--format and --text do not go with `export markdown`; for rows use `export pages --text`.")
    with common.collection(arguments) as collection:
        result = collection.export_markdown(folder, select=arguments.select, prune=arguments.prune, **filters)
    if arguments.format:
        common.show_json(dataclasses.asdict(result))
        return common.DONE
    removed = f", {result.removed:,} removed" if arguments.prune else ""
    common.say(f"Wrote {plural(result.written, 'file')} to {folder}; {result.unchanged:,} unchanged{removed}.")
    if result.without_text:
        cause = f"no text in {arguments.select!r}" if arguments.select else "no text"
        common.say(f"Left out {plural(result.without_text, 'page')} with {cause}.")
    for names, what in (
        (result.left_alone, "Left alone, as edited or not written by an export (move them away to have them renewed)"),
        (result.damaged, "Damaged in the archive (see `rorqual verify`)"),
    ):
        if names:
            more = f" and {len(names) - _SHOWN:,} more, which --json lists" if len(names) > _SHOWN else ""
            common.say(f"{what}: {', '.join(names[:_SHOWN])}{more}.")
    return common.DONE
