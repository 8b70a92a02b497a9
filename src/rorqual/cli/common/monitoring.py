"""What `crawl` and `worker` tell of themselves while they run: progress, a log, and metrics."""

import argparse
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from rorqual.cli import common
from rorqual.cli.common.progress import progress_display
from rorqual.jobs.crawl.results import Progress


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = {name: getattr(record, name) for name in ("event", "worker", "run") if hasattr(record, name)}
        common.say(record.getMessage(), level=record.levelname.lower(), **fields)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-q", "--quiet", action="store_true", help="print no progress")
    parser.add_argument(
        "--log-format",
        choices=("text", "json"),
        type=str.lower,
        default="text",
        help="of standard error (default: text)",
    )
    parser.add_argument("--metrics", metavar="[HOST:]PORT", help="serve Prometheus metrics (default HOST: 127.0.0.1)")


@contextmanager
def watching(arguments: argparse.Namespace) -> Iterator[Callable[[Progress], None] | None]:
    log = logging.getLogger("rorqual")
    handler = _StderrHandler()
    log.setLevel(logging.WARNING if arguments.quiet else logging.INFO)
    with ExitStack() as stack:
        for logger in (log, logging.getLogger("psycopg")):
            logger.addHandler(handler)
            stack.callback(logger.removeHandler, handler)
        watchers = [] if arguments.quiet else [stack.enter_context(progress_display())]
        if arguments.metrics:
            from rorqual.cli.common.metrics import serving  # noqa: PLC0415

            watchers.append(stack.enter_context(serving(arguments.metrics)))

        def tell_all(progress: Progress) -> None:
            for watcher in watchers:
                watcher(progress)

        yield tell_all if watchers else None


def report_end(message: str, result: Mapping[str, Any]) -> None:
    """The result is on standard output, but a log should have it too."""
    if common.logs_json:
        common.say(message, event="ended", **result)
