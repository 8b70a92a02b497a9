"""`export soif`."""

import argparse
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude
from rorqual.export.soif import soif_file
from rorqual.model.errors import UsageError
from rorqual.model.text import plural


def run(arguments: argparse.Namespace, path: Path | None, select: Mapping[str, Any]) -> int:
    if path is None and sys.stdout.isatty():  # Values are counted in bytes, so none can be made harmless.
        raise UsageError("SOIF holds crawled text as it is, which is not for a terminal; name a file with -o.")
    file = soif_file(path) if path else nullcontext(sys.stdout.buffer)
    with common.collection(arguments) as collection, file as out:
        objects = collection.soif(**select)
        count = 0
        for each in objects:
            out.write(each)
            count += 1
    if path:
        common.say(f"Wrote {plural(count, 'summary object')} to {path}.")
    return conclude(count, objects.damaged)
