"""The command line. A command has a file or a folder here, which parses its flags, calls the API and prints.

It needs `EXAMPLES`, `add_arguments`, `run`, a line in `COMMANDS`, and a docstring, which is its --help.
What several commands share is in `common`. `rorqual.NAME` loads a part of the API only when the call is reached.
"""

import contextlib
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import ModuleType

from rorqual.cli import common
from rorqual.cli.common import COULD_NOT_RUN, INTERRUPTED, WRONG_USAGE, Parser, say
from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.version import VERSION

COMMANDS = {
    "crawl": "start, extend or resume a crawl",
    "get": "print one page or file as Markdown",
    "discover": "find the sites behind a list of domains or a DNS zone",
    "recrawl": "visit again the pages that are due",
    "import": "add WARC, ARC, WACZ and SOIF files, or rebuild a lost catalog",
    "pull": "merge what other collections have gathered",
    "serve": "see and steer it in a browser; offer replay, an API, SPARQL and a feed",
    "ping": "say that a page has changed",
    "status": "show where a crawl stands",
    "why": "tell why a URL was or was not fetched",
    "export": "write out pages, links, items, records, RDF or WARC",
    "links": "list a page's links in and out, at any time",
    "history": "show the history of one page or one link",
    "diff": "tell what changed between two runs or moments",
    "graph": "rank pages or hosts, and export the link graph",
    "stats": "describe a collection",
    "check": "audit a site: broken links and anchors, duplicates, markup and more",
    "search": "search the text of the pages",
    "query": "run SPARQL on the RDF in the collection",
    "verify": "check the archive",
    "forget": "remove pages, and keep them out",
    "worker": "join a crawl on a cluster, from any machine",
    "copy": "copy a collection, to a cluster or back",
    "lab": "serve a synthetic web with known content, or score a crawler on one",
    "demo": "crawl the synthetic web, or a URL, and show what came of it",
}


def main(arguments: Sequence[str] | None = None) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = run(sys.argv[1:] if arguments is None else list(arguments))
        sys.stdout.flush()
    except RorqualError as error:
        say(f"rorqual: {error}", level="error", event="failed")
        return WRONG_USAGE if isinstance(error, UsageError) else COULD_NOT_RUN
    except KeyboardInterrupt:
        say("Stopped.")
        return INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would try to flush it again on exit.
        if isinstance(error, BrokenPipeError):
            return 0  # The reader, such as `head`, has had enough.
        say(f"rorqual: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        return COULD_NOT_RUN
    return code


def run(arguments: list[str]) -> int:
    """Only the chosen command's module is imported, which keeps the start quick."""
    if not arguments or arguments[0] not in COMMANDS:
        overview = Parser(
            prog="rorqual",
            description="A polite, fast, crash-safe crawler.",
            epilog="example:\n  rorqual crawl https://example.org/docs/ --max-pages 100",
        )
        overview.add_argument("--version", action="version", version=f"rorqual {VERSION}, {_way_to_links()}")
        commands = overview.add_subparsers(title="commands", metavar="COMMAND")
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        overview.parse_args(arguments)
        overview.print_help(sys.stderr)
        return WRONG_USAGE
    with _head_start(arguments[0]):
        return _run_command(arguments)


def _head_start(command: str) -> contextlib.AbstractContextManager[None]:
    """Imports are most of a short crawl, so its first worker loads while this process does."""
    if command not in ("crawl", "recrawl", "get"):
        return contextlib.nullcontext()
    from rorqual.process.child import start_early  # noqa: PLC0415

    return start_early("rorqual.engine.worker_process")


def _run_command(arguments: list[str]) -> int:
    module = _load(arguments[0])
    parser = Parser(prog=f"rorqual {arguments[0]}", description=module.__doc__, epilog=f"examples:\n{module.EXAMPLES}")
    module.add_arguments(parser)
    words = arguments[1:]
    if hasattr(module, "escape_words"):
        words = module.escape_words(words)
    parsed = parser.parse_intermixed_args(words)
    common.logs_json = getattr(parsed, "log_format", None) == "json"
    return int(module.run(parsed))


def _load(command: str) -> ModuleType:
    """Imports make many objects and no garbage. Freezing them saves the collector a search, now and at the exit."""
    gc.disable()
    try:
        return importlib.import_module(f"rorqual.cli.{command}")
    finally:
        gc.freeze()
        gc.enable()


def _way_to_links() -> str:
    kernel = importlib.import_module("rorqual.read.kernel")
    return "with its compiled kernel" if kernel.is_in_use else "in pure Python"
