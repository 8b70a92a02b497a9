"""`export screenshots`."""

import argparse
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.model.errors import UsageError
from rorqual.model.text import plural
from rorqual.store.archive.reader import DamagedRecord
from rorqual.views.export import to_json


def run(arguments: argparse.Namespace, folder: Path | None, select: Mapping[str, Any]) -> int:
    """Prints a line of JSON for each file."""
    if folder is None or (folder.exists() and not folder.is_dir()):
        raise UsageError("Screenshots are PNG files; name a folder for them with -o.")
    count = 0
    with common.collection(arguments) as collection:
        for page in collection.pages(**select):
            try:
                image = page.screenshot
            except DamagedRecord as damage:
                common.say(str(damage))
                continue
            if image:
                folder.mkdir(parents=True, exist_ok=True)
                (path := folder / _file_name(page.url)).write_bytes(image)
                print(to_json({"url": page.url, "file": str(path)}))
                count += 1
    hint = "" if count else " `rorqual recrawl --all --render always --screenshots` takes them of stored pages."
    common.say(f"Wrote {plural(count, 'screenshot')} to {folder}.{hint}")
    return common.DONE


def _file_name(url: str) -> str:
    words = re.sub(r"[^A-Za-z0-9]+", "-", url.partition("://")[2])[:100].strip("-")
    return f"{words}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.png"
