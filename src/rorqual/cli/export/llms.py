"""`export llms`."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude
from rorqual.model.errors import UsageError
from rorqual.model.text import plural


def run(arguments: argparse.Namespace, path: Path | None, filters: dict[str, Any]) -> int:
    if path is None or not arguments.output:
        raise UsageError("`export llms` writes llms.txt and llms-full.txt; name their folder with -o DIR.")
    with common.collection(arguments) as collection:
        result = collection.export_llms(path, select=arguments.select, **filters)
    if arguments.format:
        common.show_json(dataclasses.asdict(result))
    elif result.pages:
        common.say(f"Wrote {plural(result.pages, 'page')} to llms.txt and llms-full.txt in {path}.")
        if result.left_out:
            common.say(f"Left out {plural(result.left_out, 'URL')}: without text, copies, soft 404s or noindex.")
    return conclude(result.pages, result.damaged, "No selected page has text to list, so nothing was written.")
