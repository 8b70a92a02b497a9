"""Tell why a URL was or was not fetched: the path from the seed, or the rule that refused it."""

import argparse
import dataclasses

from rorqual.cli import common

EXAMPLES = "  rorqual why https://example.org/docs/old.html"

_STEPS_SHOWN = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    common.add_collection(parser)
    common.add_marks(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with common.collection(arguments) as collection:
        why = collection.why(arguments.url, marks=arguments.marks)
    if arguments.json:
        common.show_json(dataclasses.asdict(why) | {"path": [step._asdict() for step in why.path]})
        return common.DONE
    common.show(why.url, f"  {why.outcome}: {why.meaning}" + (f" ({why.detail})" if why.detail else ""))
    if why.status:
        common.show(f"  status {why.status} at {why.time}")
    common.show(*(f"  {note}" for note in why.notes))
    steps = [f"  {step.reason:<9}{step.url}" for step in why.path]
    if len(steps) > _STEPS_SHOWN:
        steps[_STEPS_SHOWN // 2 : -_STEPS_SHOWN // 2] = [f"  ... {len(steps) - _STEPS_SHOWN:,} more; --json has all"]
    if steps:
        common.show(f"Path from the seed (depth {why.depth}):", *steps)
    return common.DONE
