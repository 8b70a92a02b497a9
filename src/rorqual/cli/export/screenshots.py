"""`export screenshots`."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude
from rorqual.export.screenshots import save_screenshot, screenshots_of
from rorqual.model.errors import UsageError
from rorqual.model.text import plural

_HINT = " `rorqual recrawl --all --render always --screenshots` takes them of stored pages."


def run(arguments: argparse.Namespace, folder: Path | None, select: Mapping[str, Any]) -> int:
    """Prints a line of JSON for each file."""
    if folder is None or (folder.exists() and not folder.is_dir()):
        raise UsageError("Screenshots are PNG files; name a folder for them with -o.")
    count = 0
    with common.collection(arguments) as collection:
        shots = screenshots_of(collection.pages(**select))
        for url, image in shots:
            common.show_json({"url": url, "file": str(save_screenshot(folder, url, image))})
            count += 1
    hint = "" if count or shots.damaged else _HINT
    common.say(f"Wrote {plural(count, 'screenshot')} to {folder}.{hint}")
    return conclude(count, shots.damaged)
