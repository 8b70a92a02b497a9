"""Join a crawl whose catalog is in PostgreSQL, from any machine. It ends when the crawl does.

Settings and the archive's place come from the catalog, and credentials from PGPASSWORD, AWS_ACCESS_KEY_ID and
AWS_SECRET_ACCESS_KEY. It may be stopped or killed at any time.
"""

import argparse
import dataclasses
import signal

import rorqual
from rorqual.cli import common
from rorqual.cli.common import monitoring
from rorqual.model.text import plural
from rorqual.model.units import format_size

EXAMPLES = "  rorqual worker --catalog postgresql://rorqual@db/crawls --workers 4"

_ENDINGS = {
    "finished": "The crawl has finished.",
    "left": "Left the crawl.",
    "min-free": "Left the crawl, as a disk has less free space than --min-free.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--catalog", metavar="URL", required=True, help="postgresql://user@host/database")
    parser.add_argument("--workers", metavar="N", default=1, help="worker processes, best one a core (default: 1)")
    parser.add_argument("--concurrency", metavar="N", help="requests at a time here (default: as the crawl has it)")
    parser.add_argument("--wait", action="store_true", help="wait for a crawl to start, and stay for later ones")
    common.add_json(parser)
    monitoring.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    signals = []

    def interrupt(number: int, frame: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    with monitoring.watching(arguments) as on_progress:
        shift = rorqual.work(
            arguments.catalog,
            workers=arguments.workers,
            concurrency=arguments.concurrency,
            wait=arguments.wait,
            on_progress=on_progress,
        )
    reason = shift.stop_reason
    ending = _ENDINGS.get(reason, f"The crawl has stopped ({reason}); `rorqual crawl --catalog URL` resumes it.")
    done = f"{plural(shift.pages + shift.assets, 'URL')} ({format_size(shift.bytes)})"
    monitoring.report_end(f"{ending} This machine fetched {done}.", dataclasses.asdict(shift))
    if arguments.json:
        common.show_json(dataclasses.asdict(shift))
    else:
        common.show(f"{ending} This machine fetched {done}.")
    if reason == "left" and not signals:  # SIGTERM is how a service is stopped, and so no failure.
        return common.INTERRUPTED
    return common.COULD_NOT_RUN if reason in ("min-free", "login-lost") else common.DONE
