"""Show where a crawl stands. It works while the crawl runs."""

import argparse
import dataclasses

from rorqual.api import Collection
from rorqual.cli import common
from rorqual.model.text import plural
from rorqual.model.units import format_size

EXAMPLES = "  rorqual status -d sites"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_directory(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with Collection(arguments.dir) as collection:
        status = collection.status()
    if arguments.json:
        common.show_json(dataclasses.asdict(status))
        return common.DONE
    state = {
        "running": "is running",
        "finished": f"finished at {status.finished}",
        "stopped": f"stopped ({status.stop_reason})",
        "interrupted": "was interrupted",
    }[status.state]
    items = f", {plural(status.items, 'item')}" if status.items else ""
    common.show(
        f"Run {status.run or 1} in {status.directory} {state}.",
        f"It started at {status.started}, from {plural(status.seeds, 'seed')}.",
        f"{plural(status.pages, 'page')}, {plural(status.assets, 'asset')}{items}; {status.remaining:,} left to fetch.",
        f"Archive: {format_size(status.archive_bytes)} in {plural(status.archive_files, 'WARC file')}.",
        *(f"  {line}" for line in status.waiting),
        *common.count_lines(status.statuses, status.failed, status.refused, status.directory),
    )
    if status.state in ("stopped", "interrupted"):
        common.show(f"Resume with: {common.command('crawl', status.directory)}")
    return common.DONE
