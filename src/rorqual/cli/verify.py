"""Check every record of the archive against its digests and the catalog. Exits 1 if anything is damaged."""

import argparse
import dataclasses

from rorqual.cli import common
from rorqual.model.text import plural

EXAMPLES = "  rorqual verify -d sites"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_collection(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with common.collection(arguments) as collection:
        found = collection.verify()
    if arguments.json:
        common.show_json({"ok": found.ok, **dataclasses.asdict(found)})
    else:
        checked = (
            f"{plural(found.captures, 'capture')}, {plural(found.records, 'record')}, {plural(found.files, 'file')}"
        )
        verdict = "All is sound" if found.ok else f"Found {plural(len(found.problems), 'problem')}"
        common.show(*found.problems, *found.notes, f"{verdict}: {checked}.")
    return common.DONE if found.ok else common.FINDINGS
