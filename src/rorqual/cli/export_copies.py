"""The `wacz` and `mirror` kinds of `export`."""

import argparse
import dataclasses
from typing import Any

from rorqual.api import UsageError
from rorqual.cli import common
from rorqual.model.text import plural

KINDS = {"wacz": "FILE.wacz", "mirror": "FOLDER"}

_SHOWN = 10


def run(arguments: argparse.Namespace, select: dict[str, Any]) -> int:
    what, target = arguments.what, arguments.output
    if target in (None, "", "-"):
        raise UsageError(f"`export {what}` needs -o {KINDS[what]}.")
    of_others = ("text", "source_graphs", "provenance", "report", "to")
    if arguments.format not in (None, "jsonl") or any(getattr(arguments, name) for name in of_others):
        raise UsageError(f"`export {what}` takes only -o, --json and the filters.")
    with common.collection(arguments) as collection:
        if what == "wacz":
            exported = collection.export_wacz(target, **select)
            result, lines = exported._asdict(), [f"Wrote {plural(exported.captures, 'capture')} to {target}."]
        else:
            mirror = collection.export_mirror(target, **select)
            result, lines = (
                dataclasses.asdict(mirror),
                [f"Wrote {plural(mirror.written, 'file')}; open {mirror.start}."],
            )
            lines += _some("Not written, as a link or a folder is in the way", mirror.left_alone)
            lines += _some("Damaged in the archive (see `rorqual verify`)", mirror.damaged)
    if arguments.format:
        common.show_json(result)
    for line in lines:
        common.say(line)
    return common.DONE


def _some(what: str, names: list[str]) -> list[str]:
    more = f" and {len(names) - _SHOWN:,} more, which --json lists" if len(names) > _SHOWN else ""
    return [f"{what}: {', '.join(names[:_SHOWN])}{more}."] if names else []
