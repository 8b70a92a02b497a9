"""`export soif`."""

import argparse
import gzip
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.store.output.drafts import draft_of


def run(arguments: argparse.Namespace, path: Path | None, select: Mapping[str, Any]) -> int:
    if path is None and sys.stdout.isatty():  # Values are counted in bytes, so none can be made harmless.
        raise UsageError("SOIF holds crawled text as it is, which is not for a terminal; name a file with -o.")
    with common.collection(arguments) as collection, ExitStack() as stack:
        out: Any = sys.stdout.buffer
        if path:
            out = stack.enter_context(stack.enter_context(draft_of(path)).open("wb"))
            out = stack.enter_context(gzip.GzipFile("", "wb", 6, out)) if path.suffix == ".gz" else out
        objects = collection.soif(**select)
        count = sum(1 for each in objects if out.write(each))
    if path:
        common.say(f"Wrote {plural(count, 'summary object')} to {path}.")
    return conclude(count, objects.damaged)
