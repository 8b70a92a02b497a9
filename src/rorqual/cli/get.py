"""Print the main text of one page or file as Markdown. No collection is left behind.

A URL is fetched as in a crawl: under robots.txt, and rendered if it needs that. Exits 3 if there is no page or text.
"""

import argparse
import dataclasses

from rorqual.api.getting import get
from rorqual.cli import common
from rorqual.cli.common.crawl_flags import add_option, options_of
from rorqual.jobs.getting.web import GET_DEFAULTS, GET_SETTINGS
from rorqual.read.text.inline import without_controls

EXAMPLES = """\
  rorqual get https://example.org/docs/
  rorqual get report.pdf --format text
  rorqual get https://example.org/ --select article --json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s URL|FILE [options]"
    parser.add_argument("target", metavar="URL|FILE", help="a page, or an HTML, PDF, office or text file")
    parser.add_argument(
        "--format", choices=("markdown", "text", "json"), type=str.lower, default="markdown", help="default: markdown"
    )
    parser.add_argument("--json", action="store_const", const="json", dest="format", help="same as --format json")
    parser.add_argument("--select", metavar="CSS", help="the elements that hold the content (default: found by itself)")
    groups = {
        title: parser.add_argument_group(title) for title in dict.fromkeys(each.group for each in GET_SETTINGS.values())
    }
    for name, option in GET_SETTINGS.items():
        shown = option.with_default(GET_DEFAULTS[name]) if name in GET_DEFAULTS else option
        add_option(groups[option.group], name, shown)


def run(arguments: argparse.Namespace) -> int:
    page = get(arguments.target, select=arguments.select, **options_of(arguments))
    if arguments.format == "json":
        common.show_json(dataclasses.asdict(page))
    else:
        print(page.markdown if arguments.format == "markdown" else without_controls(page.text))
    return common.DONE
