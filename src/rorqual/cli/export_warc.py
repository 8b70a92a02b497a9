"""The `warc` kind of `export`."""

import argparse
from typing import Any

from rorqual.api import UsageError
from rorqual.cli import common
from rorqual.model.text import plural


def run(arguments: argparse.Namespace, select: dict[str, Any]) -> int:
    if arguments.output in (None, "-"):
        raise UsageError("`export warc` needs -o FILE.warc.gz, or -o FOLDER.")
    of_others = ("text", "source_graphs", "provenance", "report", "to")
    if arguments.format not in (None, "jsonl") or any(getattr(arguments, name) for name in of_others):
        raise UsageError("`export warc` takes only -o, --json and the filters.")
    with common.collection(arguments) as collection:
        exported = collection.export_warc(arguments.output, **select)
    if arguments.format:
        common.show_json(exported._asdict())
    common.say(f"Wrote {plural(exported.captures, 'capture')} to {arguments.output}.")
    return common.DONE
