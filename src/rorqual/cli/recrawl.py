"""Visit again the pages that are due, and follow new links. An unchanged page costs a 304 and a revisit record.

A page is due when it is as likely as not to have changed, by what earlier visits saw. Sitemaps and feeds are
always read, and bring forward the pages that they call modified. It takes every setting of `crawl`.
"""

import argparse

import rorqual
from rorqual.cli import common
from rorqual.cli.common import monitoring
from rorqual.cli.common.crawl_flags import add_settings, options_of
from rorqual.cli.common.crawl_report import announce, conclude, summary
from rorqual.jobs.crawl.results import Interrupted, Result
from rorqual.model.settings import REVISITS

EXAMPLES = """\
  rorqual recrawl --all
  rorqual recrawl --budget 5000 --policy freshness
  rorqual recrawl --watch --hours 22-6"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options]"
    group = add_settings(parser, first=REVISITS)[REVISITS]
    group.add_argument("--all", action="store_true", help="visit every page again")
    group.add_argument("--budget", metavar="N", help="visit the N URLs that --policy values most, due or not")
    group.add_argument("--watch", action="store_true", help="keep going; --budget is then for each --revisit-after")
    group.add_argument("--hours", metavar="FROM-TO", help="with --watch: fetch only then, in local time, such as 22-6")


def run(arguments: argparse.Namespace) -> int:
    def tell(result: Result) -> None:
        common.say(" ".join(summary(result)[:2]), event="pass", run=result.run, changes=result.changes)

    try:
        with monitoring.watching(arguments) as display:
            result = rorqual.recrawl(
                arguments.dir,
                all=arguments.all,
                budget=arguments.budget,
                watch=arguments.watch,
                hours=arguments.hours,
                on_start=None if arguments.quiet else announce,
                on_progress=display,
                on_pass=None if arguments.quiet else tell,
                **options_of(arguments),
            )
    except Interrupted as interrupted:
        result = interrupted.result
    return conclude(result, arguments)
