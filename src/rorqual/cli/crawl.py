"""Start, extend or resume a crawl. The same command again goes on where it stopped.

Durations read 0.5, 90s or 2h, and sizes 2GB. A pattern is a glob on the whole URL; re: starts a
regular expression. Settings are saved with the collection: `default` resets one, `none` empties a list.
"""

import argparse
import dataclasses
import select
import sys
from pathlib import Path
from typing import Any

from rorqual.api.crawling import crawl
from rorqual.cli import common
from rorqual.cli.common import monitoring
from rorqual.cli.common.crawl_report import announce, summary
from rorqual.jobs.crawl.results import Interrupted, Result
from rorqual.model.options import Option, flag_name
from rorqual.model.settings import CALL, CALL_BOUNDS, CLUSTER, EXTENSIONS, SETTINGS, WHAT
from rorqual.model.text import decode_file, read_file
from rorqual.model.units import format_duration, format_size

EXAMPLES = """\
  rorqual crawl https://example.org/docs/ --contact you@example.org
  rorqual crawl --seeds sites.csv -d sites --scope host --exclude '*/login*' --max-time 2h"""

_OPTIONS = SETTINGS | CALL_BOUNDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [URL ...] [options]"
    parser.add_argument(
        "urls", nargs="*", metavar="URL", help="a seed, or a suffix such as .ac.uk; - reads seeds from standard input"
    )
    add_settings(parser, first=WHAT)[WHAT].add_argument(
        "--seeds", action="append", default=[], metavar="FILE", help="a list of URLs, or a CSV file with a URL column"
    )


def add_settings(parser: argparse.ArgumentParser, first: str) -> dict[str, Any]:
    """The flags that `crawl` and `recrawl` share. Returns their groups, by title."""
    common.add_directory(parser, default=None)
    common.add_json(parser)
    monitoring.add_arguments(parser)
    titles = dict.fromkeys([first, CALL, *(each.group for each in _OPTIONS.values())])
    groups = {title: parser.add_argument_group(title) for title in titles}
    for name, option in _OPTIONS.items():
        add_option(groups[option.group], name, option)
    groups[WHAT].add_argument("--retry-failed", action="store_true", help="try the URLs that failed once more")
    groups[EXTENSIONS].add_argument(
        "--without-code",
        action="store_true",
        help="go on without the rules and readers that a Python program gave; what they refused stays refused",
    )
    groups[CLUSTER].add_argument("--ray", metavar="ADDRESS", help="run the workers on this Ray cluster, not here")
    return groups


def add_option(group: Any, name: str, option: Option) -> None:
    how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
    if option.metavar:
        how = {"action": "append" if isinstance(option.default, tuple) else "store", "metavar": option.metavar}
    group.add_argument(f"--{flag_name(name)}", default=argparse.SUPPRESS, help=_help(option), **how)


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    names = (*_OPTIONS, "retry_failed", "without_code", "ray")
    return {name: value for name, value in vars(arguments).items() if name in names}


def run(arguments: argparse.Namespace) -> int:
    try:
        with monitoring.watching(arguments) as display:
            on_start = None if arguments.quiet else announce
            options = options_of(arguments)
            result = crawl(_seeds(arguments), arguments.dir, on_start=on_start, on_progress=display, **options)
    except Interrupted as interrupted:
        result = interrupted.result
    return conclude(result, arguments)


def conclude(result: Result, arguments: argparse.Namespace) -> int:
    monitoring.report_end(summary(result)[0], dataclasses.asdict(result))
    if arguments.json:
        common.show_json(dataclasses.asdict(result))
    else:
        common.show(*summary(result))
    if result.stop_reason == "interrupted":
        return common.INTERRUPTED
    if result.stop_reason == "min-free":
        common.say("rorqual: The disk has less free space than --min-free; free some and run the same command again.")
        return common.COULD_NOT_RUN
    if result.got_seeds or result.pages:
        return common.DONE
    what = "pages" if result.changes else "seeds"
    cause = (
        f"was fetched before --{result.stop_reason}" if result.stop_reason.startswith("max-") else "could be fetched"
    )
    common.say(" ".join([f"rorqual: None of the {what} {cause}.", *result.notes[:1]]))
    return common.COULD_NOT_RUN


def _seeds(arguments: argparse.Namespace) -> list[str]:
    seeds = [url for url in arguments.urls if url != "-"]
    for path in arguments.seeds:
        seeds += _listed(read_file(path), path) if path != "-" else []
    is_asked = "-" in arguments.urls + arguments.seeds
    # A resume takes no seeds, and must not hang on a pipe that a scheduler has left open.
    is_piped = not seeds and sys.stdin and not sys.stdin.isatty() and _expects_seeds(arguments)
    if is_asked or is_piped:
        text = decode_file(sys.stdin.buffer.read(), "Standard input")
        seeds += _listed(text, "Standard input") if is_asked or text.strip() else []
    return seeds


def _listed(text: str, name: str) -> list[str]:
    from rorqual.jobs.crawl.seed_lists import parse_seeds

    return parse_seeds(text, name)


def _expects_seeds(arguments: argparse.Namespace) -> bool:
    is_new = not Path(arguments.dir or "crawl", "rorqual.toml").exists() and "catalog" not in arguments
    return bool(select.select([sys.stdin], [], [], 10 if is_new else 0.5 if "catalog" in arguments else 0.05)[0])


def _help(option: Option) -> str:
    default = option.default
    if default is None or default == () or "(default" in option.help:
        return option.help.replace("%", "%%")
    if isinstance(default, bool):
        default = "yes" if default else "no"
    elif isinstance(default, int | float) and option.metavar in ("SIZE", "DURATION"):
        default = (format_size if option.metavar == "SIZE" else format_duration)(default).replace(" ", "")
    return f"{option.help} (default: {default})"
