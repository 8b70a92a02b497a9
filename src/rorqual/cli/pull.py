"""Merge the feed of another collection's `rorqual serve` into this one. With no URL, update every known source.

Only what is new is fetched, and the same command again resumes.
"""

import argparse
import dataclasses
from collections.abc import Callable

import rorqual
from rorqual.cli import common
from rorqual.jobs.federation.pulled import Pulled
from rorqual.model.errors import UsageError
from rorqual.model.units import format_duration, format_size

EXAMPLES = """\
  rorqual pull https://search.example.org/ --token env:EXAMPLE_TOKEN -d broker
  rorqual pull http://cam.example.org:8080/ --site cam.ac.uk --delegate
  rorqual pull -d broker
  rorqual pull --drop https://search.example.org/"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urls", metavar="URL", nargs="*", help="where a collection is served")
    common.add_directory(parser)
    parser.add_argument("--site", action="append", help="take only this site and its subdomains; `none` lifts that")
    parser.add_argument("--token", help="the source's token; or env:NAME or file:PATH, which are remembered")
    parser.add_argument(
        "--delegate", action=argparse.BooleanOptionalAction, help="leave the source's sites out of our own crawl"
    )
    parser.add_argument("--drop", action="store_true", help="withdraw all that the source brought, and forget it")
    parser.add_argument("--list", action="store_true", help="show the known sources")
    common.add_destination(parser)
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.list:
        return _list(arguments)
    if arguments.drop and not arguments.urls:
        raise UsageError("Name the source to drop; `rorqual pull --list` shows them.")
    try:
        results = _pull_or_drop(arguments)
    except KeyboardInterrupt:
        common.say("Stopped. The same command goes on from here.")
        return common.INTERRUPTED
    return report(results, arguments)


def report(results: list[Pulled], arguments: argparse.Namespace) -> int:
    for result in results:
        if arguments.json:
            common.show_json(dataclasses.asdict(result))
        elif not result.error or result.bytes:
            common.show(f"{result.source}: {_in_words(result)}, in {format_duration(result.elapsed)}.")
        if result.refused:
            common.say("What was refused lies outside the source's --site, or has been forgotten here.")
        if result.error:
            common.say(f"rorqual: cannot pull {result.source}: {result.error}.", level="error")
    if not arguments.json and any(each.added for each in results):
        common.show(f"Next: {common.command('search WORDS', arguments.dir)}")
    return common.COULD_NOT_RUN if any(each.error for each in results) else common.DONE


def _pull_or_drop(arguments: argparse.Namespace) -> list[Pulled]:
    if arguments.drop:
        return [rorqual.drop_source(url, arguments.dir, catalog=arguments.catalog) for url in arguments.urls]
    on_progress: Callable[[Pulled], None] = common.now_and_then(lambda now: f"{now.source}: {_in_words(now)} so far.")
    options = {name: getattr(arguments, name) for name in ("token", "delegate", "catalog", "archive")}
    return rorqual.pull(arguments.urls, arguments.dir, sites=arguments.site, on_progress=on_progress, **options)


def _list(arguments: argparse.Namespace) -> int:
    with common.collection(arguments) as collection:
        sources = collection.sources()
    for source in sources:
        if arguments.json:
            common.show_json(dataclasses.asdict(source))
        else:
            common.show(common.source_line(source))
    if not sources:
        common.say("There are no sources yet; `rorqual pull URL` adds one.")
    return common.DONE


def _in_words(result: Pulled) -> str:
    counts = {name: getattr(result, name) for name in ("added", "updated", "removed", "refused", "invalid")}
    words = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "nothing new"
    return f"{words} ({format_size(result.bytes)})" if result.bytes else words
