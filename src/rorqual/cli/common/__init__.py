"""What the commands share: exit codes, common flags, and printing crawled text safely.

Every command imports this file, and so it imports nothing heavy. Nothing in this folder imports a command.
"""

import argparse
import contextlib
import re
import shlex
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import rorqual
from rorqual.export.rows import to_json
from rorqual.model.errors import UsageError
from rorqual.model.outcomes import MEANINGS
from rorqual.model.text import plural, printable
from rorqual.model.units import format_moment

if TYPE_CHECKING:
    from rorqual.views.reports.status import SourceStatus

T = TypeVar("T")

_SHOWN = 10

logs_json = False

DONE = 0
FINDINGS = 1
WRONG_USAGE = 2
COULD_NOT_RUN = 3
INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(**options, allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter)

    def error(self, message: str) -> NoReturn:
        unknown = re.search(r"unrecognized arguments:.*?(--[\w-]+)", message)
        if unknown:
            import difflib  # noqa: PLC0415

            close = difflib.get_close_matches(unknown[1], self._option_string_actions, 1)
            message = f"there is no option {unknown[1]}" + (f" (did you mean {close[0]}?)" if close else "")
        raise UsageError(f"{message}; see `{self.prog} --help`.")


def add_directory(parser: argparse.ArgumentParser, default: str | None = "crawl") -> None:
    parser.add_argument("-d", "--dir", metavar="DIR", default=default, help="the collection (default: ./crawl)")


def add_collection(parser: argparse.ArgumentParser) -> None:
    add_directory(parser)
    parser.add_argument("--catalog", metavar="URL", help="or the collection in this PostgreSQL catalog")


def add_destination(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--catalog", metavar="URL", help="for a new collection: its PostgreSQL catalog")
    parser.add_argument("--archive", metavar="URL|DIR", help="for a new collection: where its WARC files go")


def collection(arguments: argparse.Namespace) -> "rorqual.Collection":
    return rorqual.Collection(arguments.dir, catalog=arguments.catalog)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_marks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--marks",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="look for duplicates and soft 404s, which reads each new page once (default: yes)",
    )


def show(*lines: str) -> None:
    """A result, on standard output."""
    for line in lines:
        print(printable(line))


def show_json(value: object) -> None:
    print(to_json(value))


def say(line: str, *, level: str = "info", event: str = "note", **fields: object) -> None:
    """Progress or a complaint, on standard error. A crawl goes on even if nobody is listening."""
    if logs_json:
        line = to_json({"time": format_moment(time.time()), "level": level, "event": event, "message": line} | fields)
    with contextlib.suppress(OSError):
        print(printable(line), file=sys.stderr, flush=True)


def now_and_then(words: Callable[[T], str], every: float = 5.0) -> Callable[[T], None]:
    """A callback for progress that says these words every few seconds."""
    said = time.monotonic()

    def on_progress(progress: T) -> None:
        nonlocal said
        if time.monotonic() > said + every:
            said = time.monotonic()
            say(words(progress))

    return on_progress


def command(words: str, directory: str) -> str:
    """A command to suggest, for this collection."""
    flag = "--catalog" if directory.startswith("postgresql://") else "-d"
    return f"rorqual {words}" + ("" if directory == "crawl" else f" {flag} {shlex.quote(directory)}")


def some(what: str, names: Sequence[str]) -> list[str]:
    """A line with the first few, if there are any."""
    more = f" and {len(names) - _SHOWN:,} more, which --json lists" if len(names) > _SHOWN else ""
    return [f"{what}: {', '.join(names[:_SHOWN])}{more}."] if names else []


def source_line(source: "SourceStatus") -> str:
    limit = f", only {' '.join(source.sites)}" if source.sites else ""
    when = f"pulled at {source.pulled}" if source.pulled else "not yet pulled to its end"
    return f"{source.name}: {plural(source.pages, 'URL')}, {when}{limit}{', delegated' * source.delegated}"


def count_lines(
    statuses: Mapping[int, int], failed: Mapping[str, int], refused: Mapping[str, int], directory: str
) -> list[str]:
    """What went wrong and what was left out, and the command that lists the URLs behind each count."""
    errors = {status: count for status, count in statuses.items() if status >= 400}
    lines = []
    for title, counts, flag in (
        ("Error statuses", errors, "--status"),
        ("Failed", failed, "--outcome"),
        ("Refused", refused, "--outcome"),
    ):
        if counts:
            lines.append(
                f"{title}, listed by `{command(f'export pages {flag} {next(iter(counts))}', directory)}` and so on:"
            )
            lines += [
                f"  {count:>9,}  {name}" + (f": {MEANINGS[str(name)]}" if name in MEANINGS else "")
                for name, count in counts.items()
            ]
    return lines
