"""Add WARC, ARC, WACZ and SOIF files from any tool to a collection, or rebuild its lost catalog.

The same command again resumes, and adds nothing twice.
"""

import argparse
import dataclasses
from collections.abc import Callable

import rorqual
from rorqual.api.importing import import_archives, rebuild_catalog
from rorqual.cli import common, pull
from rorqual.jobs.federation.soif_files import holds_soif
from rorqual.jobs.importing.archives import Imported
from rorqual.model.errors import UsageError
from rorqual.model.text import plural

EXAMPLES = """\
  rorqual import 2019.warc.gz site.wacz old-crawls/
  rorqual import --rebuild -d crawl"""

_SKIPPED = {
    "not-http": "whose target is no URL of a scheme that can be crawled",
    "not-get": "with the answer to a CONNECT, or to a request of over 64 MiB",
    "forgotten": "of forgotten URLs",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*", help="plain or gzipped; or a folder of them")
    common.add_directory(parser)
    parser.add_argument("--rebuild", action="store_true", help="make the catalog anew from the collection's archive")
    parser.add_argument("--workers", metavar="N", type=int, help="processes (default: one for each core)")
    common.add_destination(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.files) == arguments.rebuild:
        raise UsageError("Give either the files to import or --rebuild; see `rorqual import --help`.")
    soif = list(filter(holds_soif, arguments.files))
    if soif:
        if len(soif) < len(arguments.files):
            raise UsageError(f"{soif[0]} is a SOIF file; import those in a command of their own.")
        places = {"catalog": arguments.catalog, "archive": arguments.archive}
        return pull.report([rorqual.import_soif(path, arguments.dir, **places) for path in soif], arguments)
    on_progress: Callable[[int], None] = common.now_and_then(lambda count: f"{plural(count, 'capture')} so far.")
    options = {name: getattr(arguments, name) for name in ("workers", "catalog", "archive")}
    try:
        if arguments.rebuild:
            result = rebuild_catalog(arguments.dir, on_progress=on_progress, **options)
        else:
            result = import_archives(arguments.files, arguments.dir, on_progress=on_progress, **options)
    except KeyboardInterrupt:
        common.say("Stopped. The same command goes on from here.")
        return common.INTERRUPTED
    for problem in result.problems:
        common.say(f"{problem}.", level="warning")
    if arguments.json:
        common.show_json(dataclasses.asdict(result))
    else:
        common.show(*_report(result, arguments.rebuild), f"Next: {common.command('status', arguments.dir)}")
    return common.DONE


def _report(result: Imported, is_rebuilt: bool) -> list[str]:
    what = f"{plural(result.captures, 'capture')} from {plural(result.files, 'file')}"
    run = f", as run {result.run}" if result.run else ""
    lines = [f"Rebuilt the catalog: {what}." if is_rebuilt else f"Imported {what}{run}."]
    if result.mended:
        lines.append(f"Mended {plural(result.mended, 'capture')} whose records were damaged or lost.")
    if result.duplicates:
        lines.append(f"The collection had {plural(result.duplicates, 'record')} already.")
    lines += [f"Skipped {plural(count, 'record')} {_SKIPPED[name]}." for name, count in result.skipped.items()]
    if result.damaged:
        lines.append(f"Passed over {plural(result.damaged, 'damaged record')}.")
    if result.unresolved:
        remedy = "their originals are lost" if is_rebuilt else "import the files that have the originals"
        lines.append(f"Unresolved: {plural(result.unresolved, 'revisit')}; {remedy}.")
    return lines
