"""Start, extend or resume a crawl. The same command again goes on where it stopped.

Durations read 0.5, 90s or 2h, and sizes 2GB. A pattern is a glob on the whole URL; re: starts a
regular expression. Settings are saved with the collection: `default` resets one, `none` empties a list.
"""

import argparse
import select
import sys
from pathlib import Path

from rorqual.api.crawling import crawl
from rorqual.cli.common import monitoring
from rorqual.cli.common.crawl_flags import add_settings, options_of
from rorqual.cli.common.crawl_report import announce, conclude
from rorqual.jobs.crawl.results import Interrupted
from rorqual.model.settings import WHAT
from rorqual.model.text import decode_file, read_file

EXAMPLES = """\
  rorqual crawl https://example.org/docs/ --contact you@example.org
  rorqual crawl --seeds sites.csv -d sites --scope host --exclude '*/login*' --max-time 2h"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [URL ...] [options]"
    parser.add_argument(
        "urls", nargs="*", metavar="URL", help="a seed, or a suffix such as .ac.uk; - reads seeds from standard input"
    )
    groups = add_settings(parser, first=WHAT)
    groups[WHAT].add_argument(
        "--seeds", action="append", default=[], metavar="FILE", help="a list of URLs, or a CSV file with a URL column"
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        with monitoring.watching(arguments) as display:
            on_start = None if arguments.quiet else announce
            options = options_of(arguments)
            result = crawl(_seeds(arguments), arguments.dir, on_start=on_start, on_progress=display, **options)
    except Interrupted as interrupted:
        result = interrupted.result
    return conclude(result, arguments)


def _seeds(arguments: argparse.Namespace) -> list[str]:
    seeds = [url for url in arguments.urls if url != "-"]
    for path in arguments.seeds:
        if path != "-":
            seeds += _listed(read_file(path), path)
    is_asked = "-" in arguments.urls + arguments.seeds
    # A resume takes no seeds, and must not hang on a pipe that a scheduler has left open.
    is_piped = not seeds and sys.stdin and not sys.stdin.isatty() and _expects_seeds(arguments)
    if is_asked or is_piped:
        text = decode_file(sys.stdin.buffer.read(), "Standard input")
        if is_asked or text.strip():
            seeds += _listed(text, "Standard input")
    return seeds


def _listed(text: str, name: str) -> list[str]:
    from rorqual.jobs.crawl.seed_lists import parse_seeds  # noqa: PLC0415

    return parse_seeds(text, name)


def _expects_seeds(arguments: argparse.Namespace) -> bool:
    """Whether standard input has something to read soon. A new crawl needs seeds, so it waits longest for them."""
    if "catalog" in arguments:  # It may hold a crawl, or none yet.
        patience = 0.5
    elif Path(arguments.dir or "crawl", "rorqual.toml").exists():
        patience = 0.05
    else:
        patience = 10
    readable, _, _ = select.select([sys.stdin], [], [], patience)
    return bool(readable)
