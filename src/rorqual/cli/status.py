"""Show where a crawl stands. It works while the crawl runs."""

import argparse
import dataclasses

from rorqual.cli import common
from rorqual.model.text import plural
from rorqual.model.units import format_duration, format_size
from rorqual.model.vocabulary import RunKind
from rorqual.store.catalog.workers import WorkerState
from rorqual.views.reports.status import WorkerStatus

EXAMPLES = "  rorqual status -d sites"

_RESUMED_BY = {RunKind.IMPORT.value: "import FILE..."}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_collection(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with common.collection(arguments) as collection:
        status = collection.status()
    if arguments.json:
        common.show_json(dataclasses.asdict(status))
        return common.DONE
    state = {
        "running": "is running",
        "paused": "is paused; the pages of `rorqual serve` resume it",
        "finished": f"finished at {status.finished}",
        "stopped": f"stopped ({status.stop_reason})",
        "interrupted": "was interrupted",
    }[status.state]
    data = f", {plural(status.data, 'data file')}" if status.data else ""
    items = f", {plural(status.items, 'item')}" if status.items else ""
    is_shared = "://" in status.catalog
    elsewhere = f", at {status.archive}" if is_shared or "://" in status.archive else ""
    common.show(
        f"Run {status.run or 1} in {status.directory} {state}.",
        f"It started at {status.started}, from {plural(status.seeds, 'seed')}.",
        f"{plural(status.pages, 'page')}{data}, {plural(status.assets, 'asset')}, "
        f"{plural(status.redirects, 'redirect')}, {plural(status.errors, 'error')}{items}; "
        f"{status.remaining:,} left to fetch.",
        f"Archive: {format_size(status.archive_bytes)} in {plural(status.archive_files, 'WARC file')}{elsewhere}.",
        *(f"  {line}" for line in status.waiting),
        *(f"Source {common.source_line(source)}." for source in status.sources),
        *(_worker_lines(status.workers) if status.state == "running" or is_shared else ()),
        *common.count_lines(status.statuses, status.failed, status.refused, status.directory),
    )
    if status.state == "stopped" and status.stop_reason == "server-errors":
        common.show(f"Try those pages again with: {common.command('crawl', status.directory)} --retry-failed")
    elif status.state in ("stopped", "interrupted"):
        common.show(f"Resume with: {common.command(_RESUMED_BY.get(status.kind, status.kind), status.directory)}")
    return common.DONE


def _worker_lines(workers: list[WorkerStatus]) -> list[str]:
    lines = ["Workers:"] if workers else []
    for each in workers:
        where = f"{each.machine}, process {each.pid}" if each.pid else each.machine
        state = each.state
        if state == WorkerState.WORKING:
            state += f", {plural(each.hosts, 'host')}, seen {format_duration(max(0, each.silent_for))} ago"
        done = f"{plural(each.pages + each.assets, 'URL')} fetched, {format_size(each.bytes)}"
        lines.append(f"  {each.id:>4}  {where}: {state}; {done}, {plural(each.errors, 'error')}")
    return lines
