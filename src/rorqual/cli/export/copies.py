"""`export warc`, `wacz` and `mirror`."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.output import conclude
from rorqual.model.errors import UsageError
from rorqual.model.text import plural

KINDS = {"warc": "FILE.warc.gz, or -o FOLDER", "wacz": "FILE.wacz", "mirror": "FOLDER"}


def run(arguments: argparse.Namespace, path: Path | None, select: dict[str, Any]) -> int:
    what = arguments.what
    target = arguments.output  # As typed, since a last slash means a folder.
    if path is None or not target:
        raise UsageError(f"`export {what}` needs -o {KINDS[what]}.")
    with common.collection(arguments) as collection:
        if what == "mirror":
            mirror = collection.export_mirror(target, **select)
            result = dataclasses.asdict(mirror)
            lines = [
                f"Wrote {plural(mirror.written, 'file')}; open {mirror.start}.",
                *common.some("Not written, as a link or a folder is in the way", mirror.left_alone),
            ]
            count = mirror.written + len(mirror.left_alone)
        else:
            exported = (collection.export_warc if what == "warc" else collection.export_wacz)(target, **select)
            result = exported._asdict()
            count = exported.captures
            kept = f"No capture could be read, so {target} is left as it is."
            lines = [f"Wrote {plural(count, 'capture')} to {target}." if exported.files else kept]
    if arguments.format:
        common.show_json(result)
    for line in lines:
        common.say(line)
    return conclude(count, result["damaged"])
