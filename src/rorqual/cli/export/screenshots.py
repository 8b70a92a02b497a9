"""`export screenshots`."""

import argparse
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude
from rorqual.export import safe_folder
from rorqual.export.rows import to_json
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.views.pages.losses import salvaged
from rorqual.views.pages.page import Page

_HINT = " `rorqual recrawl --all --render always --screenshots` takes them of stored pages."


def run(arguments: argparse.Namespace, folder: Path | None, select: Mapping[str, Any]) -> int:
    """Prints a line of JSON for each file."""
    if folder is None or (folder.exists() and not folder.is_dir()):
        raise UsageError("Screenshots are PNG files; name a folder for them with -o.")
    count = 0
    with common.collection(arguments) as collection:
        shots = salvaged(collection.pages(**select), _screenshot_of)
        for url, image in shots:
            name = _file_name(url)
            folder.mkdir(parents=True, exist_ok=True)
            with safe_folder.opened(folder, ()) as descriptor:
                safe_folder.replace(name, descriptor, [image])
            print(to_json({"url": url, "file": str(folder / name)}))
            count += 1
    hint = "" if count or shots.damaged else _HINT
    common.say(f"Wrote {plural(count, 'screenshot')} to {folder}.{hint}")
    return conclude(count, shots.damaged)


def _screenshot_of(page: Page) -> tuple[str, bytes] | None:
    image = page.screenshot
    return (page.url, image) if image else None


def _file_name(url: str) -> str:
    words = re.sub(r"[^A-Za-z0-9]+", "-", url.partition("://")[2])[:100].strip("-")
    return f"{words}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.png"
