"""Audit a site: broken links and anchors, redirects, titles, duplicates, orphans, weight, markup and more.

With a URL, or a build folder and --base-url, it crawls afresh, and keeps the crawl only under -d. With neither, it
audits the collection as it is, and makes no request. Exits 1 for findings as grave as --fail-on, and 3 for no pages.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

from rorqual.api.collection import Collection
from rorqual.cli import common
from rorqual.cli.common import monitoring
from rorqual.cli.common.crawl_flags import add_option, options_of
from rorqual.cli.common.output import warn_if_misnamed
from rorqual.export.audit import WRITERS, verdict
from rorqual.export.tables.row_file import ENDINGS, row_file
from rorqual.model.errors import UsageError
from rorqual.model.options import flag_name
from rorqual.model.settings import CALL_BOUNDS, SETTINGS
from rorqual.store.folder import DEFAULT, Folder
from rorqual.views.indexes.audit.rules import CRITERIA, LISTS, SEVERITIES
from rorqual.views.indexes.audit.view import Audit

EXAMPLES = """\
  rorqual check https://example.org/docs/
  rorqual check public --base-url https://example.org/ --no-outside-links -o audit.xml -o audit.html
  rorqual check -d sites --fail-on warning --ignore slow-page --ignore-url '*/old/*'"""

_ENDINGS = {".txt": "text", ".xml": "junit", ".html": "html", ".htm": "html", **ENDINGS}
_SHOWN_SETTINGS = {
    *("scope", "include", "exclude", "depth", "max_pages", "max_time", "delay", "host_connections", "workers"),
    *("user_agent", "contact", "ignore_robots", "ignore_nofollow"),
    *("auth", "login", "login_field", "header", "cookies", "insecure", "catalog"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [URL ... | FOLDER --base-url URL] [options]"
    parser.add_argument("site", nargs="*", metavar="URL|FOLDER", help="what to crawl (default: nothing)")
    parser.add_argument("--base-url", metavar="URL", help="where the folder is to be published")
    common.add_directory(parser, default=None)
    common.add_json(parser)
    parser.add_argument("--format", choices=WRITERS, type=str.lower, help="of standard output, or of --output")
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="write a report here too: .txt, .json, .csv, .jsonl, .parquet, .xml (JUnit) or .html; may be repeated",
    )
    parser.add_argument(
        "--fail-on", choices=(*SEVERITIES, "never"), default="error", help="what makes it exit 1 (default: error)"
    )
    parser.add_argument(
        "--rule", choices=(*LISTS, *SEVERITIES), metavar="RULE", help="list all of one rule or severity, and no other"
    )
    monitoring.add_arguments(parser)
    faults = parser.add_argument_group("what counts as a fault")
    for name, option in CRITERIA.items():
        add_option(faults, name, option)
    crawling = parser.add_argument_group("the crawl (every setting of `rorqual crawl` is taken)")
    for name, option in (SETTINGS | CALL_BOUNDS).items():
        if name == "outside_links":
            option = option._replace(default=True)
        elif name not in _SHOWN_SETTINGS:
            option = option._replace(default=None, help=argparse.SUPPRESS)
        add_option(crawling, name, option)


def run(arguments: argparse.Namespace) -> int:
    source = Folder(arguments.dir or DEFAULT)
    files = [row_file(path, arguments.format, source, endings=_ENDINGS, default=None) for path in arguments.output]
    shown = row_file(None, _shown_format(arguments), source, endings=_ENDINGS)
    with ExitStack() as stack:
        audit = _audit(arguments, stack)
        summary = audit.summary()
        for to in (*files, shown):
            with to.open() as out:
                WRITERS[to.format](audit, out, arguments.rule, arguments.fail_on)
            warn_if_misnamed(to)
        if not summary.pages:
            first = next(audit.findings("error", pages=0), None) or next(audit.findings("unchecked", pages=0), None)
            cause = f" ({first.url}: {first.detail})" if first else ""
            remedy = "see that the folder has an index.html" if arguments.base_url else "give a URL that answers"
            common.say(f"rorqual: There are no pages to check{cause}; {remedy}.")
            return common.COULD_NOT_RUN
    if shown.format != "text" and not arguments.quiet:
        common.say(verdict(summary))
    return common.FINDINGS if summary.fails(arguments.fail_on) else common.DONE


def _audit(arguments: argparse.Namespace, stack: ExitStack) -> Audit:
    criteria = {name: value for name, value in vars(arguments).items() if name in CRITERIA}
    options = options_of(arguments)
    if arguments.site or arguments.base_url:
        from rorqual.api.checking import check  # noqa: PLC0415

        with monitoring.watching(arguments) as display:
            options |= criteria | {"base_url": arguments.base_url, "on_progress": display}
            return stack.enter_context(check(arguments.site, arguments.dir, **options))
    catalog = options.pop("catalog", None)
    if options:
        raise UsageError(f"--{flag_name(next(iter(options)))} is for a crawl, and `check` makes none without a URL.")
    collection = stack.enter_context(Collection(arguments.dir or "crawl", catalog=catalog))
    tell = None if arguments.quiet else common.now_and_then("Read {:,} captures for the audit.".format)
    return stack.enter_context(collection.audit(on_progress=tell, **criteria))


def _shown_format(arguments: argparse.Namespace) -> str:
    """That of standard output. With --output, --format is for the files."""
    if arguments.json:
        return "json"
    return arguments.format if arguments.format and not arguments.output else "text"
